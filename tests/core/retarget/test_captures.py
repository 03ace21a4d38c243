"""Clips from capture systems: skeletons that rest as no body, in every format, and the options that correct them."""

import json
import re

import pytest
from support import rigs
from support.bvh import Folded, bvh_file
from support.characters import A_POSE, Character, walk
from support.converting import converted
from support.maths import degrees, turn
from support.places import truepose
from support.retargeting import FRAMES, SEGMENTS, onto, places
from truepose import api
from truepose.core.errors import TruePoseError
from truepose.core.options import ReadOptions
from truepose.core.report import Report

HERO = Character(rigs.unreal(), seed=3, rest=A_POSE)


def nameless(rig):
    return {bone.name: f"j{number}" for number, bone in enumerate(rig.ordered())}


def saved_as(kind, actor, folder):
    if kind == "bvh":
        return bvh_file(folder / "walk.bvh", actor, walk())
    fbx = actor.fbx({"walk": walk()}, skinned="skin" in kind).write(folder / "walk.fbx")
    if kind.startswith("glb"):
        converted(fbx, name="walk.glb", write_poses=False)
    return folder / f"walk.{kind[:3]}"


def assert_walks(result, actor):
    for frame in FRAMES:
        ours, theirs = places(result, HERO, frame), actor.places(walk()[frame])
        feet = [(side + "Foot", side + "Toes") for side in ("left", "right")]
        for start, end in (*SEGMENTS, *feet, ("hips", "head")):
            assert degrees(ours[end] - ours[start], theirs[end] - theirs[start]) < (
                1 if (start, end) in SEGMENTS else 6
            )
        assert min(ours["leftFoot"][1], ours["rightFoot"][1]) == pytest.approx(HERO.rig.at("leftFoot")[1], abs=0.01)


@pytest.mark.parametrize("kind", ["bvh", "fbx", "fbx with a skin", "glb", "glb with a skin"])
@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.slow
def test_a_skeleton_that_rests_as_no_body(kind, is_named, tmp_path):
    actor = Folded(rig := rigs.mixamo(), names=None if is_named else nameless(rig))
    clip = saved_as(kind, actor, tmp_path)
    assert_walks(onto(HERO, tmp_path, clip, contacts=False), actor)
    alone = converted(clip, report := Report())
    assert alone.mapping() == actor.roles and "TPose" in alone.poses.values()
    of_folded_skin = {"untextured", "joint-twisted"} if "skin" in kind else set()  # a T-pose does wring it
    assert {detail["code"] for detail in report.warning_details} <= {"odd-facing", *of_folded_skin}


@pytest.mark.parametrize("skinned", [True, False])
def test_a_skeleton_that_rests_with_its_hips_at_the_origin_does_not_float(skinned, tmp_path):
    actor = Character(rigs.mixamo(), rest={"shift": (0, -0.95, 0)})
    clip = actor.fbx({"walk": walk()}, skinned).write(tmp_path / "walk.fbx")
    assert_walks(onto(HERO, tmp_path, clip, contacts=False), actor)


@pytest.mark.parametrize("thigh", ["UpLeg", "Hip"])
def test_a_joint_that_leads_from_the_hips_to_a_leg_is_not_the_thigh(thigh, tmp_path):
    rig = rigs.plain(
        "Hips Spine Spine1 - Neck Head",
        f"{{}}Collar {{}}Shoulder {{}}Elbow {{}}Wrist {{}}{thigh} {{}}Knee {{}}Ankle {{}}Toe",
        None,
    )
    for side in ("Left", "Right"):
        rig.interpose(f"{side[0]}HipJoint", rig.at("hips"), side + thigh)
    rig.interpose("Neck1", (rig.at("neck") + rig.at("head")) / 2, "Head")
    rig.ends("head")
    result = converted(bvh_file(tmp_path / "a.bvh", actor := Character(rig), walk()), report := Report())
    assert result.mapping() == actor.roles and not report.warnings


def test_choices_are_told_once_for_a_folder(tmp_path):
    (folder := tmp_path / "clips").mkdir()
    for number in range(7):
        bvh_file(folder / f"{number}.bvh", Character(rigs.smpl()), walk()[:3], unit=0.01 if number else 1)
    onto(HERO, tmp_path, folder, report=(report := Report()))
    assert [line for line in report.corrections if line.startswith("In ")] == [
        "In '0', '1', '2' and 4 more, took +Y to be up",
        "In '0', took the unit to be 1 m",
        "In '1', '2', '3' and 3 more, took the unit to be 1 cm",
    ]


def test_an_up_axis_and_a_unit_are_for_the_capture_and_spare_the_character(tmp_path):
    hero = HERO.fbx().write(tmp_path / "hero.fbx")
    clip = bvh_file(tmp_path / "walk.bvh", Character(rigs.mixamo(), place=turn((90, 0, 0))), walk())
    asked = ReadOptions(source_up="Z", source_unit=0.02)
    result = converted(hero, report := Report(), read_options=asked, clip_files=[clip], contacts=False)
    assert "In 'walk', took +Z to be up, as asked" in report.corrections
    assert result.points() == pytest.approx(converted(hero, name="plain.glb").points())
    assert_walks(result, Character(rigs.mixamo()))


def test_a_doubtful_mapping_is_a_warning_that_a_clip_map_ends(tmp_path):
    actor = Character(rigs.one_bone_trunk())
    clip = actor.fbx({"walk": walk()}, skinned=False).write(tmp_path / "walk.fbx")
    onto(HERO, tmp_path, clip, report=(report := Report()))
    assert any("'hips', 'spine' in these clips: 'walk'" in line and "--clip-map" in line for line in report.warnings)
    (tmp_path / "map.json").write_text(json.dumps({"hips": actor.roles["hips"]}))
    onto(HERO, tmp_path, clip, report=(report := Report()), clip_mapping_file=tmp_path / "map.json")
    assert "doubtful-clip-mapping" not in [detail["code"] for detail in report.warning_details]


def test_a_clip_map_is_used_for_the_files_that_have_its_bones(tmp_path):
    actor = Character(rigs.mixamo())
    nodding = [pose | {"head": (40, 0, 0)} for pose in walk()]
    clips = (
        bvh_file(tmp_path / "walk.bvh", actor, nodding),
        bvh_file(tmp_path / "other.bvh", Character(rigs.daz()), nodding),
    )
    (tmp_path / "map.json").write_text(json.dumps({"head": actor.roles["neck"], "neck": None}))
    result = onto(HERO, tmp_path, *clips, report=(report := Report()), clip_mapping_file=tmp_path / "map.json")

    def nod(clip):
        head = HERO.roles["head"]
        return degrees(result.named(clip, 0)[head][:3, :3] @ HERO.axes[head][1, :3], [0, 1, 0])

    assert (nod("walk"), nod("other")) == pytest.approx((5, 45), abs=4)
    assert any("was not used for files that lack such bones: 'other'" in line for line in report.warnings)


def test_a_clip_map_is_checked_once_and_never_overwritten(tmp_path):
    heroes = [HERO.fbx().write(tmp_path / f"{name}.fbx") for name in "ab"]
    clip, mapping = bvh_file(tmp_path / "walk.bvh", Character(rigs.smpl()), walk()[:3]), tmp_path / "map.gltf"
    mapping.write_text('{"hipz": "Pelvis"}')
    done = truepose("convert", *heroes, "--clips", clip, "--clip-map", mapping, "-o", tmp_path / "out", status=1)
    assert done.stderr.count("did you mean 'hips'") == 1 and not (tmp_path / "out").exists()
    mapping.write_text("{}")
    with pytest.raises(TruePoseError, match="never overwritten"):
        converted(heroes[0], name=mapping.name, clip_files=[clip], clip_mapping_file=mapping)


def test_inspect_finds_a_humanoid_of_plain_nulls(tmp_path):
    actor, path = Character(rigs.smpl()), tmp_path / "nulls.fbx"
    path.write_bytes(actor.fbx({"walk": walk()[:3]}, skinned=False).content(False).replace(b"LimbNode", b"Null"))
    assert api.inspect(path)["humanoid"] == actor.roles


def test_sides_that_defy_their_names_are_doubted(tmp_path):
    rig = rigs.mixamo()
    names = {
        name: re.sub("Left|Right", lambda side: "Right" if side[0] == "Left" else "Left", name) for name in rig.bones
    }
    result = converted(
        bvh_file(tmp_path / "a.bvh", actor := Character(rig, names=names), walk()[:9]), report := Report()
    )
    assert result.mapping() == actor.roles and "Check the bones" in report.warnings[0]


def test_named_limbs_that_were_measured_foreshortened_are_still_a_pair(tmp_path):
    rig = rigs.mixamo()
    for name in rig.family(rig.roles["leftLowerArm"]):
        rig.bones[name].at[0] = 0.17 + 0.6 * (rig.bones[name].at[0] - 0.17)
    result = converted(bvh_file(tmp_path / "video.bvh", actor := Character(rig), walk()[:9]))
    assert result.mapping() == actor.roles
