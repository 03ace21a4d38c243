import numpy as np
import pytest
from support import rigs
from support.characters import A_POSE, Character, walk
from support.converting import converted
from support.dolls import Doll
from support.gltf import skinned
from support.maths import degrees, degrees_apart, move, turn
from support.scenes import read
from support.viewer import Viewer
from truepose.core.humanoid.mapping.search import find_humanoid
from truepose.core.humanoid.poses.reference import generated_pose

# Arms wrung about their length, elbows bent, palms turned, fists clenched, one leg turned out and one bent.
AWKWARD = {
    "leftUpperArm": (70, 10, -50),
    "leftLowerArm": (0, -60, 0),
    "leftHand": (80, 0, 15),
    "rightUpperArm": (-40, 0, 30),
    "rightLowerArm": (0, 45, 0),
    "rightHand": (-60, 10, 0),
    "leftUpperLeg": (0, 20, 0),
    "rightUpperLeg": (-30, 0, 0),
    "rightLowerLeg": (60, 0, 0),
    "rightFoot": (-30, 0, 0),
} | {f"left{finger}{part}": (0, 0, -70) for finger in ("Index", "Middle") for part in ("Proximal", "Intermediate")}


@pytest.mark.parametrize("make", [rigs.mixamo, rigs.daz, rigs.loose_feet])
@pytest.mark.parametrize(("kind", "droop"), [("TPose", 0), ("APose", 45), ("IPose", 90)])
def test_generated_poses_are_within_a_degree_and_change_nothing_else(make, kind, droop, tmp_path):
    character = Character(make(), seed=4, rest=AWKWARD, place=turn((0, 130, 0)))
    source = skinned(character).write(tmp_path / "a.gltf")
    result = converted(source, poses=(kind[0],))
    at, rest = {role: result.places(kind)[name] for role, name in character.roles.items()}, character.places(AWKWARD)
    for side, sign in (("left", 1), ("right", -1)):
        arm = (sign * np.cos(np.radians(droop)), -np.sin(np.radians(droop)), 0)
        segments = {("UpperArm", "LowerArm"): arm, ("LowerArm", "Hand"): arm, ("IndexProximal", "IndexDistal"): arm}
        segments |= dict.fromkeys([("UpperLeg", "LowerLeg"), ("LowerLeg", "Foot")], (0, -1, 0))
        segments["ThumbMetacarpal", "ThumbDistal"] = np.add(arm, (0, 0, 1))
        for (a, b), wanted in segments.items():
            if side + a in at:
                assert degrees(at[side + b] - at[side + a], wanted) < 1, (side, a)
        for a, b in (("UpperArm", "LowerArm"), ("LowerLeg", "Foot")):
            assert np.linalg.norm(at[side + b] - at[side + a]) == pytest.approx(
                np.linalg.norm(rest[side + b] - rest[side + a])
            )
    assert degrees(at["leftUpperLeg"] - at["rightUpperLeg"], (1, 0, 0)) < 1
    assert result.poses == {"RestPose": "RestPose", kind: kind}
    assert result.points() == pytest.approx(Viewer(source).points(), abs=1e-6)


def test_hinges_palms_and_soles_come_back_as_modelled(tmp_path):
    character = Character(rigs.mixamo(), seed=5, rest=AWKWARD)
    posed, modelled = converted(skinned(character).write(tmp_path / "a.gltf")).named("TPose"), character.worlds({})
    for role, name in character.roles.items():
        if role.endswith(("Arm", "Hand", "Leg", "Foot")):  # the modelled limbs are up to 5 degrees from straight
            assert degrees_apart(posed[name], modelled[name]) < (1 if role.endswith("Foot") else 6), role
    assert posed["mixamorig:LeftFoot"][1, 3] == pytest.approx(character.places(AWKWARD)["leftFoot"][1], abs=1e-4)


@pytest.mark.parametrize("bend", [(-35, 0, 0), (0, 0, -35)])
@pytest.mark.parametrize("has_toes", [True, False])
def test_a_knee_that_was_rigged_backward_or_sideways_does_not_twist_its_leg(bend, has_toes, tmp_path):
    rig = rigs.mixamo()
    for toes in () if has_toes else (rig.roles["leftToes"], rig.roles["rightToes"]):
        rig.bones = {name: bone for name, bone in rig.bones.items() if bone.parent != toes}
        rig.bones[toes].is_weighted, rig.bones[toes].role = False, None  # it only marks where the foot ends
    character = Character(rig, rest={"leftLowerLeg": bend, "leftFoot": tuple(-np.array(bend))})
    posed, modelled = converted(skinned(character).write(tmp_path / "a.gltf")).named("TPose"), character.worlds({})
    for name in (character.roles[role] for role in ("leftUpperLeg", "leftLowerLeg", "leftFoot")):
        assert degrees_apart(posed[name], modelled[name]) < 10, name


def test_toe_bones_that_point_to_the_heels_do_not_turn_the_legs_round(tmp_path):
    doll = Doll(rig := rigs.smpl())  # its skin keeps its toes in front
    for side in ("left", "right"):
        rig.bones[rig.roles[side + "Toes"]].at = rig.at(side + "Foot") * (1, 0.2, 1) - (0, 0, 0.035)
    scene = read(doll.fbx().write(tmp_path / "a.fbx"))
    scene.mapping = find_humanoid(scene).roles
    worlds = scene.worlds(generated_pose(scene, "TPose"))
    for role in ("hips", "leftUpperLeg", "leftFoot", "rightFoot"):
        assert degrees_apart(worlds[scene.index()[rig.roles[role]]], np.eye(4)) < 10, role


def test_a_clip_with_no_bind_pose_gets_a_sound_t_pose(tmp_path):
    character = Character(rigs.mixamo())
    scene = read(character.fbx({"walk": walk()}, skinned=False, saved=walk()[22] | AWKWARD).write(tmp_path / "a.fbx"))
    scene.mapping = find_humanoid(scene).roles
    worlds = scene.worlds(generated_pose(scene, "TPose"))
    for role in ("hips", "head", "leftUpperArm", "rightLowerArm", "leftHand", "rightUpperLeg", "rightFoot"):
        assert degrees_apart(worlds[scene.index()[scene.mapping[role].name]], np.eye(4)) < 7, role


def test_a_chibi_in_big_boots_stands_as_it_was_bound_whatever_its_clips_do(tmp_path):
    rig = rigs.mixamo(legs=0.2)  # ankles 9 cm up, on legs of 17 cm
    crouch = {"shift": (0, -0.06, 0), "rightFoot": (35, 0, 0)}
    result = converted(Doll(rig, rest=A_POSE).fbx({"crouch": [crouch] * 3}).write(tmp_path / "chibi.fbx"))
    for role in ("leftFoot", "rightFoot", "leftToes", "rightToes"):
        assert result.places("TPose")[rig.roles[role]][1] == pytest.approx(rig.at(role)[1], abs=0.005)


def test_the_t_pose_is_on_the_floor_though_the_stand_and_every_clip_float(tmp_path):
    doll = Character(rigs.mixamo(), rest=A_POSE, place=move(0, 0.13, 0))
    result = converted(doll.fbx({"idle": [{"head": (turn, 0, 0)} for turn in (0, 5, 0)]}).write(tmp_path / "a.fbx"))
    assert result.points("idle")[:, 1].min() > 0.1 and result.points("TPose")[:, 1].min() == pytest.approx(0, abs=0.01)
