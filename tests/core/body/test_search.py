import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import beasts, rigs
from support.characters import BOX_FACES, Character
from support.converting import converted
from support.fbx import BOX, Fbx
from support.gltf import skinned
from support.maths import move, turn
from truepose import api
from truepose.core.report import Report


def body_of(character, folder):
    return api.inspect(character.fbx().write(folder / "beast.fbx"))["body"]


@pytest.mark.parametrize("degrees", [0, 90, 180, 35])
@pytest.mark.parametrize("loose_feet", [False, True])
def test_a_quadruped_is_found_with_no_names_and_any_facing(degrees, loose_feet, tmp_path):
    character = beasts.disguised(beasts.four_legged(loose_feet=loose_feet), degrees)
    body, names = body_of(character, tmp_path), character.names
    wanted = {"head": ["neck", "head"], "tail": ["tail0", "tail3"]}
    for order, end in ((1, "front"), (2, "hind")):
        for side in ("left", "right"):
            wanted[f"leg_{order}_{side}"] = [
                f"{end}{i}{side[0].upper()}" for i in ((0, 1, 2) if loose_feet else (0, 2))
            ]
    assert body["build"] == "quadruped" and body["trunk"] == [names[f"spine{i}"] for i in range(3)]
    assert body["chains"] == {label: [names[bone] for bone in bones] for label, bones in wanted.items()}


@pytest.mark.parametrize(
    ("rig", "build", "limbs"),
    [
        (beasts.legless(), "snake", 0),
        (beasts.legless(fins=True), "swimmer", 2),
        (beasts.many_legged(3), "many-legged creature", 6),
        (beasts.many_legged(4), "many-legged creature", 8),
        (beasts.floating(), "biped", 4),
        (rigs.smpl(), "humanoid", 4),
    ],
)
def test_builds(rig, build, limbs, tmp_path):
    body = body_of(Character(rig, seed=2), tmp_path)
    assert (body["build"], sum("_" in label for label in body["chains"])) == (build, limbs)


def test_a_creature_gets_a_rest_pose_on_the_floor_and_nothing_of_a_humanoids(tmp_path):
    result = converted(skinned(Character(beasts.many_legged(4), place=move(0, -0.2, 0))).write(tmp_path / "a.gltf"))
    assert result.poses == {"RestPose": "RestPose"} and not result.mapping()
    assert result.points("RestPose")[:, 1].min() == pytest.approx(0, abs=0.01) and result.points()[:, 1].min() < -0.15


def mapping(folder, **content):
    (folder / "map.json").write_text(json.dumps({"version": 2} | content))
    return folder / "map.json"


def test_a_mapping_file_says_that_it_is_no_humanoid_and_corrects_its_body(tmp_path):
    character = Character(rigs.smpl())
    file = mapping(tmp_path, humanoid=False, body={"Arm Left": None, "wing_left": [character.roles["leftLowerArm"]]})
    result = converted(character.fbx().write(tmp_path / "a.fbx"), Report(), mapping_file=file)
    assert not result.mapping() and "TPose" not in result.poses.values()
    api.review([tmp_path / "out.glb"], tmp_path / "a.html")
    assert "A biped with 1 arm, 2 legs and 1 wing" in (tmp_path / "a.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"body": {"tentacle": "tail0"}}, "'tentacle' is no part of a body"),
        ({"body": {"tail": ["tail3", "tail0"]}}, "'tail0' is not below 'tail3'"),
        ({"body": {"tail": "tail9"}}, "bones that the skeleton lacks: 'tail9'"),
        ({"body": {"tail": "tail0"}, "bones": {"hips": "spine0"}}, "but not both"),
        ({"humanoid": "no"}, "must be true or false"),
    ],
)
def test_a_body_that_cannot_be_used_is_refused(content, message, tmp_path):
    with pytest.raises(api.TruePoseError, match=f"map.json: .*{message}"):
        converted(
            Character(beasts.four_legged()).fbx().write(tmp_path / "a.fbx"), mapping_file=mapping(tmp_path, **content)
        )


@pytest.mark.slow
def test_any_skeleton_gets_some_plan_and_takes_its_own_clips_at_another_size(tmp_path):
    for seed in range(12):
        random, rig = np.random.default_rng(seed), rigs.Rig()
        rig.add("0", None, (0, random.random(), 0))
        for number in range(1, random.integers(2, 9)):
            parent, at = str(random.choice([*rig.bones])), random.integers(-1, 2, 3) * random.choice([0, 0.3, 0.3])
            for side in (1, -1) if at[0] else (1,):
                rig.add(f"{number}{side}", parent, rig.bones[parent].at + at * (side, 1, 1))
        clip = (
            Character(rig)
            .fbx({"nod": [{"0": (frame, 0, 0)} for frame in range(9)]}, seed % 2)
            .write(tmp_path / "b.fbx")
        )
        result = converted(
            Character(rig, scale=2).fbx().write(tmp_path / "a.fbx"), report := Report(), clip_files=[clip]
        )
        assert not report.errors and np.isfinite(result.points("b", 0.2)).all(), seed


@pytest.mark.parametrize("degrees", [0, 180])
def test_a_spiders_long_abdomen_is_not_its_head(degrees, tmp_path):
    rig = rigs.Rig()
    rig.add("root", None, (0, 0.2, 0))
    rig.chain(["waist", "belly0", "belly1", "belly2", "belly3"], "root", (0, 0.2, -0.1), (0, 0.01, -0.12))
    rig.add("face", "root", (0, 0.2, 0.04))
    for side, sign in beasts.SIDES:
        rig.add(f"fang{side}", "face", (sign * 0.04, 0.17, 0.12))
        for pair, out in enumerate((1.1, 0.3, -0.2, -0.9)):
            above = "waist"
            for i, (x, y) in enumerate(((0.05, 0.18), (0.1, 0.18), (0.45, 0.35), (0.8, 0.01))):
                above = rig.add(f"leg{pair}{i}{side}", above, (sign * x, y, out * x - 0.05))
    body = body_of(character := beasts.disguised(rig, degrees), tmp_path)
    assert body["chains"]["head"][-1] == character.names["face"]


@pytest.mark.parametrize("rise", [0, 0.08])
def test_a_bird_that_sits_up_with_spread_wings_is_no_biped(rise, tmp_path):
    rig = rigs.Rig()
    rig.chain(["hips", "chest", "neck", "head"], None, (0, 0.2, 0), (0, 0.1, 0.02))
    rig.chain(["rump", "fan"], "hips", (0, 0.17, -0.1), (0, -0.05, -0.1))
    for side, sign in beasts.SIDES:
        rig.chain([f"low{i}{side}" for i in range(2)], "hips", (sign * 0.05, 0.19, 0), (0, -0.18, 0.02))
        rig.chain([f"high{i}{side}" for i in range(4)], "chest", (sign * 0.06, 0.3, 0), (sign * 0.22, rise, 0))
    body = body_of(beasts.disguised(rig), tmp_path)
    assert body["build"] == "bird" and {"wing_1_left", "leg_1_left"} < body["chains"].keys()


@pytest.mark.parametrize("names", ["a b c d e f", "Hip Knee Ankle Shoulder Elbow Wrist"])
def test_a_bird_that_sits_up_is_no_humanoid_for_having_knees_and_elbows(names, tmp_path):
    rig, names = rigs.Rig(), names.split()
    rig.chain(["hips", "spine", "chest", "neck", "head"], None, (0, 0.2, 0), (0, 0.06, 0.01))
    rig.chain(["rump", "fan"], "hips", (0, 0.17, -0.1), (0, -0.05, -0.1))
    for side, sign in beasts.SIDES:
        rig.chain([f"{name}_{side}" for name in names[:3]], "hips", (sign * 0.05, 0.19, 0), (0, -0.09, 0.005))
        wing = [f"{name}_{side}" for name in (*names[3:], "tip")]
        rig.chain(wing, "chest", (sign * 0.06, 0.33, 0.02), (sign * 0.22, 0, 0))
    assert body_of(Character(rig), tmp_path)["build"] == "bird"


def test_long_ears_are_no_arms(tmp_path):
    rig = rigs.Rig()
    rig.chain(["Hips", "Spine1", "Spine2", "Top"], None, (0, 0.6, 0), (0, 0.3, 0))
    for side, sign in beasts.SIDES:
        rig.chain([f"Leg{i}_{side}" for i in range(3)], "Hips", (sign * 0.2, 0.55, 0), (0, -0.26, 0.01))
        rig.chain([f"Ear{i}_{side}" for i in range(3)], "Spine2", (sign * 0.3, 1.2, 0), (sign * 0.2, -0.15, 0))
    body = body_of(Character(rig), tmp_path)
    assert body["build"] == "biped" and "arm_1_left" not in body["chains"]


class Ball(Character):
    """The first bones of its legs carry their skin so many times more."""

    def __init__(self, rig, flanks):
        super().__init__(rig)
        self._flanks = flanks

    def _skin(self, fbx, models):
        super()._skin(fbx, models)
        for name in ("low0L", "low0R") * self._flanks:
            geometry = fbx.mesh(fbx.model("Flank", kind="Mesh"), self.boxes({})[name][0], BOX_FACES)
            fbx.skin(geometry, [(models[name], self.worlds({})[name], np.arange(8), np.ones(8))])


@pytest.mark.parametrize("flanks", [0, 6])
def test_a_ball_whose_limbs_all_start_at_its_middle_is_a_biped(flanks, tmp_path):
    rig = rigs.Rig()
    rig.add("ball", None, (0, 0.2, 0))
    for side, sign in beasts.SIDES:
        rig.chain([f"low{i}{side}" for i in range(2)], "ball", (0, 0.46, 0), (sign * 0.12, -0.44, 0))
        rig.chain([f"high{i}{side}" for i in range(2)], "ball", (0, 0.46, 0), (sign * 0.3, -0.03, 0))
    body = body_of(Ball(rig, flanks), tmp_path)
    assert body["chains"]["leg_1_left"][0] == ("low1L" if flanks else "low0L")
    assert body["build"] == "biped" and {"arm_1_left", "leg_1_left"} < body["chains"].keys()


def test_names_tell_a_long_collar_from_an_arm_and_a_leg_from_a_hand(tmp_path):
    rig = rigs.Rig()
    rig.add("root", None, (0, 0.85, 0), is_weighted=False)
    rig.chain(["Spine", "Neck", "Head"], "root", (0, 0.9, 0), (0, 0.35, 0))
    for side, sign in (("Left", 1), ("Right", -1)):
        rig.add(f"{side} Shoulder", "Spine", (sign * 0.05, 1.4, 0))
        rig.chain([f"{side} Upper Arm", f"{side} Forearm"], f"{side} Shoulder", (sign * 0.3, 1.25, 0), (0, -0.45, 0))
        rig.chain([f"{side} Leg", f"{side} Shin"], "root", (sign * 0.25, 0.8, 0), (0, -0.25, 0))
    chains = body_of(Character(rig), tmp_path)["chains"]
    assert chains["arm_1_left"] == ["Left Upper Arm", "Left Forearm"] and chains["leg_1_left"][0] == "Left Leg"


def test_a_pelvis_beside_the_legs_is_in_the_trunk(tmp_path):
    rig = rigs.Rig()
    rig.add("root", None, (0, 0, 0), is_weighted=False)
    rig.chain(["pelvis", "chest", "head"], "root", (0, 0.8, 0), (0, 0.35, 0))
    for side, sign in beasts.SIDES:
        rig.chain([f"arm{i}{side}" for i in range(2)], "chest", (sign * 0.2, 1.3, 0), (sign * 0.3, 0, 0))
        rig.chain([f"leg{i}{side}" for i in range(2)], "root", (sign * 0.15, 0.8, 0), (0, -0.5, 0))
    assert body_of(Character(rig), tmp_path)["trunk"] == ["pelvis", "chest"]


def test_a_flat_skeleton_with_a_pelvis_in_halves_is_joined_from_its_hips(tmp_path):
    rig, aims = rigs.Rig(), {}
    rig.add("root", None, (0, 0, 0), is_weighted=False)

    def line(names, start, step):
        for i, name in enumerate(names):
            aims[rig.add(name, "root", np.add(start, np.multiply(step, i)))] = step

    line(["tail1", "tail0", *(f"spine{i}" for i in range(4)), "neck", "head"], (0, 1, -1.2), (0, 0, 0.3))
    for side, sign in beasts.SIDES:
        line([f"pelvis.{side}"], (0, 0.85, -0.5), (sign * 0.1, 0.2, 0))
        line([f"shoulder.{side}"], (sign * 0.1, 1.05, 0.25), (sign * 0.1, -0.1, 0.2))
        for end, z in (("hind", -0.58), ("front", 0.3)):
            line([f"{end}_leg{i}.{side}" for i in range(4)], (sign * 0.2, 0.9, z), (0, -0.28, 0))
    character = Character(rig)
    for name, aim in aims.items():
        character.axes[name] = turn(Rotation.align_vectors(aim, (0, 1, 0))[0].as_euler("xyz", True))
    body = body_of(character, tmp_path)
    assert body["trunk"] == [f"spine{i}" for i in range(4)]
    assert body["chains"]["tail"] == ["tail0", "tail1"] and body["chains"]["leg_2_left"][0] == "hind_leg0.L"
    assert "arm_1_left" not in body["chains"]


def test_a_body_of_one_bone_is_a_trunk_with_a_tail_and_its_crest_is_no_head(tmp_path):
    rig = rigs.Rig()
    rig.add("root", None, (0, 0, 0), is_weighted=False)
    rig.add("body", "root", (0, 0.4, 0))
    rig.add("hair", "body", (0, 0.8, 0.4))
    rig.chain(["tail0", "tail1"], "body", (0, 0.5, -0.4), (0, 0, -0.15))
    for side, sign in beasts.SIDES:
        for end, z in (("front", 0.25), ("hind", -0.25)):
            rig.chain([f"{end}_leg{i}.{side}" for i in range(2)], "body", (sign * 0.15, 0.35, z), (0, -0.33, 0))
    body = body_of(Character(rig), tmp_path)
    assert body["trunk"] == ["body"] and body["chains"]["tail"] == ["tail0", "tail1"] and "head" not in body["chains"]


def test_a_pelvis_above_the_joint_that_the_legs_hang_from_is_the_hips(tmp_path):
    rig = beasts.four_legged()
    rig.bones = {"root": rig.bones["root"], "pelvis": None} | rig.bones
    rig.bones["spine0"].parent = rig.add("pelvis", "root", (0, 0.65, -0.5))
    assert body_of(Character(rig), tmp_path)["trunk"][:2] == ["pelvis", "spine0"]


def test_a_short_thigh_is_kept_for_the_name_of_the_shin_below_it(tmp_path):
    rig = rigs.Rig()
    rig.chain(["hips", "chest", "head"], None, (0, 0.6, -0.3), (0, 0, 0.5))
    for side, sign in beasts.SIDES:
        for parent, z in (("hips", -0.3), ("chest", 0.2)):
            above = parent
            for bone, x, y in (("top", 0.05, 0.6), ("knee", 0.17, 0.55), ("low", 0.17, 0.02)):
                above = rig.add(
                    f"{parent}_{bone}.{side}".replace("hips", "a").replace("chest", "b"), above, (sign * x, y, z)
                )
    assert body_of(Character(rig), tmp_path)["chains"]["leg_2_left"][0] == "a_top.L"


def test_arms_beside_wings_are_arms(tmp_path):
    rig = rigs.Rig()
    rig.chain(["body", "neck", "head"], None, (0, 1, 0), (0, 0.1, 0.1))
    for side, sign in beasts.SIDES:
        rig.chain([f"arm{i}.{side}" for i in range(3)], "body", (sign * 0.1, 1, 0.1), (sign * 0.3, 0, 0))
        rig.chain([f"wing{i}.{side}" for i in range(3)], "body", (sign * 0.1, 1.2, -0.1), (sign * 0.2, 0.1, -0.1))
    chains = body_of(Character(rig), tmp_path)["chains"]
    assert (chains["arm_1_left"][0], chains["wing_1_left"][0]) == ("arm0.L", "wing0.L")


def test_a_shell_is_no_tail_to_swim_with(tmp_path):
    rig = rigs.Rig()
    rig.chain(["body", "spine", "head"], None, (0, 0.04, -0.3), (0, 0, 0.3))
    rig.chain(["shell", "horn"], "spine", (0, 0.35, -0.1), (0, 0.02, -0.3))
    body = body_of(Character(rig), tmp_path)
    assert body["build"] == "thing of no known build" and "tail" not in body["chains"]


def test_two_pelvis_bones_in_a_row_are_no_arm(tmp_path):
    rig = beasts.four_legged()
    for side, sign in beasts.SIDES:
        rig.chain(
            [f"ORG-pelvis.{side}", f"DEF-pelvis.{side}"], "spine0", (sign * 0.05, 0.45, -0.35), (sign * 0.1, 0.3, 0)
        )
    assert {label.partition("_")[0] for label in body_of(Character(rig), tmp_path)["chains"]} == {"head", "tail", "leg"}


def test_named_sides_settle_the_facing_of_a_flat_and_lopsided_figure(tmp_path):
    rig = rigs.Rig()
    rig.chain(["body", "chest", "head"], None, (0, 0.6, 0), (0, 0.3, 0))
    for (side, sign), rise in zip(beasts.SIDES, (0.15, -0.1), strict=True):
        rig.chain([f"arm{i}.{side}" for i in range(2)], "chest", (sign * 0.15, 0.95, 0), (sign * 0.25, rise, 0))
        rig.chain([f"leg{i}.{side}" for i in range(2)], "body", (sign * 0.1, 0.5, 0), (0, -0.4, 0))
        for finger in range(4):
            at = (sign * 0.6, 0.95 + 2 * rise + 0.04 * (finger // 2), 0.05 * (-1) ** finger)
            rig.add(f"finger{finger}.{side}", f"arm1.{side}", at)
    chains = body_of(Character(rig), tmp_path)["chains"]
    assert (chains["leg_1_left"][0], chains["leg_1_right"][0]) == ("leg0.L", "leg0.R")


def test_shoes_that_turn_about_one_point_are_legs_and_no_feet_of_the_arms(tmp_path):
    fbx = Fbx()
    top, boxes = fbx.model("rig"), {}

    def bone(name, parent, at, size, centre):
        above, start = boxes[parent] if parent else (top, 0)
        boxes[name] = fbx.model(name, above, "LimbNode", T=np.subtract(at, start)), at
        fbx.mesh(fbx.model(f"{name}_", boxes[name][0], "Mesh"), BOX * size + np.subtract(centre, at), BOX_FACES)

    bone("a", None, (0, 0.08, 0), (0.6, 0.75, 0.5), (0, 0.5, 0))
    bone("b", "a", (0, 0.85, 0), (0.25, 0.6, 0.25), (0, 1.2, 0))
    for i, sign in enumerate((1, -1)):
        bone(f"c{i}", "a", (0, 0.85, 0), (0.3, 0.15, 0.1), (sign * 0.2, 0.75, 0))
        bone(f"d{i}", f"c{i}", (sign * 0.35, 0.65, 0), (0.1, 0.3, 0.1), (sign * 0.52, 0.5, 0))
        bone(f"e{i}", None, (0, 0.08, 0), (0.35, 0.12, 0.45), (sign * 0.25, 0.06, 0.15))
    body = api.inspect(fbx.write(tmp_path / "a.fbx"))["body"]
    assert (body["build"], body["chains"]["leg_1_left"][0], body["chains"]["arm_1_left"][-1]) == ("biped", "e0", "d0")
