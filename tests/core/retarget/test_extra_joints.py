"""Joints and nodes that have no role: twist joints, bones that rest on a limb, sockets and props."""

import numpy as np
import pytest
from support import rigs
from support.characters import A_POSE, Character, walk
from support.converting import converted
from support.maths import degrees_apart
from support.retargeting import WALKER, onto


def rolled(character, folder, pose):
    """How far each joint has turned, in degrees, between the T-pose and `pose`."""
    result = onto(character, folder, WALKER.fbx({"x": [{}, pose]}).write(folder / "roll.fbx"))
    before, after = (result.named("roll", time) for time in (0, 1 / 30))
    return {name: degrees_apart(before[name], after[name]) for name in character.names}


def test_twist_joints_of_upper_arms_and_thighs_take_their_share(tmp_path):
    rig = rigs.unreal()
    rig.along("upperarm_twist_00_l", "leftUpperArm", "leftLowerArm", 0)
    rig.along("pauldron_l", "leftUpperArm", "leftLowerArm", 0)
    turns = rolled(Character(rig, seed=2), tmp_path, {"leftUpperArm": (60, 0, 0), "rightUpperLeg": (0, 40, 0)})
    wanted = {"upperarm_l": 60, "pauldron_l": 60, "UpperArm_twist_01_L": 30, "upperarm_twist_00_l": 0, "hand_l": 60}
    wanted |= {"thigh_r": 40, "UpperLeg_twist_01_R": 20, "calf_r": 40}
    assert {name: turns[name] for name in wanted} == pytest.approx(wanted, abs=3)


def test_an_upper_arm_that_is_cut_in_two_rolls_more_toward_the_elbow(tmp_path):
    turns = rolled(Character(rigs.daz(), seed=2), tmp_path, {"leftUpperArm": (60, 0, 0)})
    assert [turns[name] for name in ("lShldrBend", "lUpperArmTwist", "lForearmBend")] == pytest.approx(
        [27, 60, 60], abs=3
    )


@pytest.mark.parametrize(("height", "follows"), [(1, True), (0, False)])
def test_a_skinned_joint_above_the_hips_goes_with_them_unless_it_is_on_the_floor(height, follows, tmp_path):
    rig = rigs.mixamo()
    rig.interpose("COM", rig.at("hips") * height, hips := rig.roles["hips"])
    character = Character(rig, seed=3)
    result, rest = onto(character, tmp_path), character.worlds({})
    worlds = result.named("walk", 1)
    assert result.mapping()["hips"] == hips and worlds[hips][2, 3] > 0.5
    moved = worlds[hips] @ np.linalg.inv(rest[hips]) if follows else np.eye(4)
    assert worlds["COM"] == pytest.approx(moved @ rest["COM"], abs=2e-3)


def with_ik_bones(**proportions):
    rig = rigs.unreal(**proportions)
    rig.interpose("ik_hand_gun", rig.at("rightHand"), "ik_Hand_L", "ik_Hand_R", is_weighted=False)
    return Unreal(rig, seed=6, rest=A_POSE)


class Unreal(Character):
    """Its IK bones rest on the limbs in any rest pose."""

    def moves(self, pose):
        moved = super().moves(pose)
        return moved | {name: moved[limb] for name, limb in ON_LIMBS.items() if name in moved}


ON_LIMBS = {"ik_hand_gun": "hand_r", "ik_Hand_R": "hand_r", "ik_Hand_L": "hand_l", "ik_Foot_L": "foot_l"}


@pytest.mark.parametrize("source", ["another rig", "no IK bones", "other proportions"])
@pytest.mark.parametrize("contacts", [False, True])
@pytest.mark.slow
def test_bones_that_rest_on_a_limb_stay_on_it(source, contacts, tmp_path):
    character, plain = with_ik_bones(), rigs.unreal()
    plain.bones = {name: bone for name, bone in plain.bones.items() if not name.startswith("ik_")}
    walker = {
        "another rig": WALKER,
        "no IK bones": Character(plain, 6, A_POSE),
        "other proportions": with_ik_bones(legs=1.2),
    }[source]
    result = onto(character, tmp_path, walker.fbx({"x": walk()[:31]}).write(tmp_path / "walk.fbx"), contacts=contacts)
    rest = character.worlds(A_POSE)
    for worlds in (result.named("walk", time) for time in (0, 0.4, 1)):
        for name, limb in ON_LIMBS.items():
            assert worlds[name] == pytest.approx(worlds[limb] @ np.linalg.inv(rest[limb]) @ rest[name], abs=2e-3)


def test_bones_that_rest_on_a_limb_go_with_it_into_a_generated_pose(tmp_path):
    places = converted(with_ik_bones().fbx().write(tmp_path / "hero.fbx")).places("TPose")
    assert places["hand_l"][1] == pytest.approx(places["upperarm_l"][1], abs=1e-3)
    for name, limb in ON_LIMBS.items():
        assert places[name] == pytest.approx(places[limb], abs=1e-4)


@pytest.mark.parametrize(
    "make", [rigs.mixamo, lambda: rigs.mixamo(arms=0.8), rigs.biped], ids=["copied", "resized", "retargeted"]
)
def test_a_keyed_socket_and_a_loose_prop_of_the_same_name_come_along(make, tmp_path):
    def armed(character, **settings):
        fbx = character.fbx(**settings)
        socket = fbx.model("weapon_socket", character.models[character.roles["rightHand"]], T=(-0.05, 0, 0))
        return fbx, socket, fbx.model("ball", T=(1, 0, 0))

    fbx, socket, ball = armed(Character(rigs.mixamo()), takes={"x": [{}, {"spine": (0, 0, 0.5)}]}, skinned=False)
    layer = next(values[0] for kind, values, _ in fbx.objects if kind == "AnimationLayer")
    fbx.animate(layer, socket, "R", [0, 1 / 30], X=[0, 80])
    fbx.animate(layer, ball, "T", [0, 1 / 30], Y=[0, 2])
    hero, socket, ball = armed(character := Character(make()))
    hero.box(hero.model("sword", socket, "Mesh"), 0.1)
    result = converted(hero.write(tmp_path / "hero.fbx"), clip_files=[fbx.write(tmp_path / "twirl.fbx")])
    before, after = (result.named("twirl", time) for time in (0, 1 / 30))
    assert degrees_apart(before["sword"], after["sword"]) == pytest.approx(80, abs=1)
    assert np.linalg.norm((after["sword"] - after[character.roles["rightHand"]])[:3, 3]) == pytest.approx(
        0.05, abs=1e-3
    )
    assert after["ball"][:3, 3] == pytest.approx([1, 2, 0], abs=0.01)


@pytest.mark.parametrize(("is_bare", "leader"), [(True, "leftLowerArm"), (False, "leftUpperArm")])
def test_a_skinned_bone_beside_a_forearm_goes_with_it_if_that_has_no_skin(is_bare, leader, tmp_path):
    rig = rigs.mixamo()
    rig.add("radius", rig.roles["leftUpperArm"], rig.at("leftLowerArm"))
    rig.bones[rig.roles["leftLowerArm"]].is_weighted = not is_bare
    turns = rolled(Character(rig, seed=2), tmp_path, {"leftLowerArm": (0, -70, 0)})
    assert turns[rig.roles["leftLowerArm"]] == pytest.approx(70, abs=3)
    assert turns["radius"] == pytest.approx(turns[rig.roles[leader]], abs=1)
