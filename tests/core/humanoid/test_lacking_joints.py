import json

import numpy as np
import pytest
from support import rigs
from support.characters import A_POSE, Character, walk
from support.converting import converted
from support.gltf import skinned
from support.retargeting import clip_file
from support.scenes import read
from truepose.core.options import ReadOptions
from truepose.core.report import Report
from truepose.core.review.inspection import inspect_file

NAMED = "hips spine chest - neck head", "shoulder.{} arm.{} forearm.{} hand.{} thigh.{} shin.{} foot.{} -"
UNNAMED = "a b c - d e", "- g{} h{} i{} j{} k{} l{} -"


class Stumps(Character):
    """Has the skin of whole limbs, but no joints for these roles."""

    def __init__(self, names=NAMED, lacking=("Hand", "Foot"), loose=(), **settings):
        whole, rig = (rigs.plain(*names, None) for _ in range(2))
        self.whole = Character(whole, **settings)
        rig.bones = {name: bone for name, bone in rig.bones.items() if not bone.role.endswith(lacking)}
        for bone in rig.bones.values():
            bone.parent = None if bone.role.endswith(loose) else bone.parent
        super().__init__(rig, **settings)
        self.moves = self.whole.moves

    def boxes(self, pose):
        return {name: box for name, box in self.whole.boxes(pose).items() if name in self.rig.bones}


def t_pose(character, tmp_path, **options):
    result = converted(character.fbx().write(tmp_path / "a.fbx"), report := Report(), **options)
    assert "doubtful-mapping" not in report.warnings
    return {role: result.places("TPose", 0)[name] for role, name in result.mapping().items()}, result.mapping()


@pytest.mark.parametrize("names", [NAMED, UNNAMED])
def test_limbs_with_no_hands_or_feet_get_a_t_pose(names, tmp_path):
    at, mapping = t_pose(character := Stumps(names, rest=A_POSE, seed=1), tmp_path)
    assert character.roles.items() <= mapping.items()
    assert at["leftHand"] - at["leftUpperArm"] == pytest.approx((0.49, 0, 0), abs=0.03)
    assert at["rightFoot"] - at["rightUpperLeg"] == pytest.approx((0, -0.76, 0), abs=0.03)


def test_legs_that_start_beside_the_spine_get_hips_only_when_a_humanoid_is_needed(tmp_path):
    character = Stumps(UNNAMED, lacking=(), loose=("UpperLeg",), rest=A_POSE)
    assert len(converted(character.fbx().write(tmp_path / "b.fbx"), name="b.glb").joints) == len(character.bones)
    at, mapping = t_pose(character, tmp_path, poses=("T",))
    assert (mapping["hips"], mapping["spine"], mapping["leftFoot"]) == ("hips", "a", "lLeft")
    assert at["hips"] == pytest.approx((0, 0.98, 0), abs=0.01)


def test_the_joints_that_are_added_to_a_gltf_are_in_its_skin(tmp_path):
    converted(skinned(Stumps()).write(tmp_path / "a.gltf"))
    joints = read(tmp_path / "out.glb").joints()
    assert {"forearm.Left_end", "shin.Right_end"} <= {joint.label for joint in joints}


@pytest.mark.parametrize(
    ("stated", "added"), [({"neck": None}, 4), ({"leftHand": "forearm.Left_end"}, 4), ({"humanoid": False}, 0)]
)
def test_a_mapping_file_may_correct_the_result_or_refuse_it(stated, added, tmp_path):
    (path := tmp_path / "map.json").write_text(json.dumps(stated))
    converted((character := Stumps()).fbx().write(tmp_path / "a.fbx"), mapping_file=path)
    assert len(read(tmp_path / "out.glb").joints()) == len(character.bones) + added


def test_legs_of_one_bone_get_no_feet(tmp_path):
    converted((character := Stumps(lacking=("LowerLeg", "Foot"))).fbx().write(tmp_path / "a.fbx"))
    assert len(read(tmp_path / "out.glb").joints()) == len(character.bones)


@pytest.mark.parametrize("settings", [{}, {"lacking": ("Hand",)}, {"loose": ("UpperLeg",)}])
def test_a_clip_of_its_own_rig_is_still_copied(settings, tmp_path):
    character, report = Stumps(seed=2, **settings), Report()
    clips = [character.fbx({"own": walk()[:12]}, skinned=False).write(tmp_path / "step.fbx")]
    result = converted(character.fbx().write(tmp_path / "a.fbx"), report, clip_files=clips, on_floor=False)
    assert "leftHand" in result.mapping() and not report.clips[0]["unmatched_channels"]
    places = result.places(report.clips[0]["name"], 9 / 30)
    for name, world in character.worlds(walk()[9]).items():
        assert np.linalg.norm(places[name] - world[:3, 3]) < 2e-3, name


def test_inspect_shows_the_roles_that_would_be_added_but_counts_what_the_file_has(tmp_path):
    facts = inspect_file(path := (character := Stumps()).fbx().write(tmp_path / "a.fbx"), ReadOptions())
    assert facts["humanoid"]["leftHand"] == "forearm.Left_end"
    assert (facts["skeletons"][0]["joints"], facts["nodes"]) == (len(character.bones), len(read(path).nodes))


def on_a_root(is_weighted=False, **settings):
    """Makes a character whose legs and spine hang from a joint on the floor."""
    root = (rig := rigs.plain(*NAMED, None)).bones["hips"]
    root.at, root.is_weighted = np.zeros(3), is_weighted
    return Character(rig, names={name: name.replace("hips", "base") for name in rig.bones}, **settings)


def test_hips_are_added_below_a_root_on_the_floor_which_then_stays_there(tmp_path):
    source = (character := on_a_root(seed=3)).fbx().write(tmp_path / "a.fbx")
    result = converted(source, report := Report(), clip_files=[clip_file(tmp_path)], on_floor=False)
    assert result.mapping()["hips"] == "hips" and "root-as-hips" not in {
        each["code"] for each in report.warning_details
    }
    thighs = (character.rig.at("leftUpperLeg") + character.rig.at("rightUpperLeg")) / 2
    assert result.places()["hips"] == pytest.approx(thighs, abs=1e-4)
    assert result.places("walk", 1)["base"] == pytest.approx((0, 0, 0), abs=1e-4)


@pytest.mark.parametrize(("is_weighted", "poses"), [(False, None), (True, ("T",))])
def test_a_root_that_keeps_the_role_of_the_hips_is_warned_of(is_weighted, poses, tmp_path):
    result = converted(on_a_root(is_weighted).fbx().write(tmp_path / "a.fbx"), report := Report(), poses=poses)
    assert result.mapping()["hips"] == "base" and "root-as-hips" in {each["code"] for each in report.warning_details}


def test_a_clip_that_moves_the_root_is_still_copied_once_there_are_hips(tmp_path):
    character, report, poses = on_a_root(seed=2), Report(), walk(90)[:12]
    clips = [character.fbx({"own": poses}, skinned=False).write(tmp_path / "step.fbx")]
    result = converted(character.fbx().write(tmp_path / "a.fbx"), report, clip_files=clips)
    assert result.mapping()["hips"] == "hips" and not report.clips[0]["unmatched_channels"]
    places = result.places(report.clips[0]["name"], 9 / 30)
    for name, world in character.worlds(poses[9]).items():
        assert np.linalg.norm(places[character.names[name]] - world[:3, 3]) < 2e-3, name
