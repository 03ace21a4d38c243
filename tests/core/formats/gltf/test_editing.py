import numpy as np
import pytest
from support import rigs
from support.characters import A_POSE, Character
from support.converting import converted
from support.example import png
from support.gltf import skinned
from support.maths import degrees_apart, turn
from support.places import validate
from support.viewer import Viewer
from truepose.core.errors import TruePoseError
from truepose.core.report import Report

TIMES = (0, 0.3, 1, 1.7)


def lying_down():
    """Under a node turned 90 degrees and scaled 100, with a clip of each interpolation."""
    gltf = skinned(Character(rigs.smpl(), seed=1, rest=A_POSE), -90, 100)
    spline = [[0, 0.01, 0], [0, 0, 0.01], [0, 0.01, 0], [0.01, 0, 0], [0.002, 0, 0.01], [0.01, 0, 0]]
    gltf.animate("move", [("Pelvis", "translation", [0, 2], spline, "CUBICSPLINE"),
                          ("Pelvis", "rotation", [0, 1], [[0, 0, 0, 1], [0, 0.6, 0, 0.8]], "STEP"),
                          ("L_Knee", "translation", [0, 2], [[0, 0, 0], [0, 0.004, 0]], "LINEAR")])  # fmt: skip
    return gltf


def plays_alike(a, b):
    return all(
        a.points(clip, t) == pytest.approx(b.points(clip, t), abs=2e-5) for clip in (None, "move") for t in TIMES
    )


def test_root_scale_and_turn_go_and_no_vertex_moves(tmp_path):
    source = lying_down().write(tmp_path / "a.gltf")
    result = converted(source)
    assert plays_alike(result, Viewer(source))
    assert result.named()["Armature"] == pytest.approx(np.eye(4))
    assert np.linalg.norm(np.array(result.worlds())[:, :3, :3], axis=1) == pytest.approx(1)
    assert [sampler["interpolation"] for sampler in result.samplers("move").values()] == [
        "CUBICSPLINE",
        "STEP",
        "LINEAR",
    ]
    assert (result.poses, next(iter(result.animations))) == ({"RestPose": "APose", "TPose": "TPose"}, "move")


@pytest.mark.parametrize(
    "options", [{}, {"poses": ("T", "A", "I"), "stand": "T", "bone_names": "humanoid", "draft": "2026-11"}]
)
def test_a_second_run_changes_nothing(options, tmp_path):
    converted(lying_down().write(tmp_path / "a.gltf"), **options)
    converted(tmp_path / "out.glb", name="again.glb", **options)
    assert (tmp_path / "again.glb").read_bytes() == (tmp_path / "out.glb").read_bytes()
    validate(tmp_path / "out.glb")


def test_unknown_extensions_extras_and_images_are_kept(tmp_path):
    gltf = lying_down()
    gltf.extend("ACME_notes", {"text": "é"})
    gltf.json |= {"extras": [1], "images": [{"uri": "my%20skin.png"}]}
    (tmp_path / "my skin.png").write_bytes(picture := png([[[9, 9, 9]]]))
    result = converted(gltf.write(tmp_path / "a.gltf"))
    assert (result.json["extensions"]["ACME_notes"], result.json["extras"]) == ({"text": "é"}, [1])
    assert result.view(result.json["images"][0]["bufferView"]) == picture
    assert converted(tmp_path / "a.gltf", name="b.gltf").json["images"] == [{"uri": "b_textures/my%20skin.png"}]


@pytest.mark.parametrize("obstacle", ["MSFT_lod", "KHR_physics_rigid_bodies"])
def test_an_unsafe_step_is_skipped_and_said(obstacle, tmp_path):
    gltf, report = lying_down(), Report()
    gltf.extend(obstacle, {})
    result = converted(gltf.write(tmp_path / "a.gltf"), report)
    assert result.named()["Armature"][0, 0] == pytest.approx(100)
    assert "TPose" in result.poses
    assert "not removed" in report.warnings[0] and obstacle in report.warnings[0]


def test_paths_in_a_file_reach_nothing_that_they_should_not(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "secret.bin").write_bytes(b"private " * 8)
    gltf, report = lying_down(), Report()
    gltf.json["images"] = [{"uri": "../secret.bin"}]
    converted(source := gltf.write(tmp_path / "inner" / "a.gltf"), report)
    assert b"private" not in source.with_name("out.glb").read_bytes() and "secret.bin" in report.warnings[0]
    source.write_text('{"asset": {"version": "2.0"}, "buffers": [{"uri": "../../secret.bin", "byteLength": 8}]}')
    with pytest.raises(TruePoseError, match="outside its project"):
        converted(source)


def test_drafts_are_read_and_written_both_ways(tmp_path):
    later = converted(lying_down().write(tmp_path / "a.gltf"), draft="2026-11")
    rigs_of = later.json["extensions"]["KHR_character_skeleton_mapping"]["skeletalRigMappings"]
    assert later.json["extensions"]["KHR_character"] == {} and set(later.poses.values()) == {"a_pose", "t_pose"}
    assert rigs_of["vrm1_humanoid"]["hips"] == {"node": later.names.index("Pelvis")}
    earlier = converted(tmp_path / "out.glb", name="back.glb", draft="2026-07")
    assert earlier.json["extensions"]["KHR_character"] == {"rootNode": 0} and set(earlier.poses.values()) == {
        "APose",
        "TPose",
    }
    assert earlier.mapping()["hips"] == "Pelvis" and "extensionsRequired" not in earlier.json


@pytest.mark.parametrize("layout", ["root", "skin", "skin poses"])
@pytest.mark.parametrize("name", ["KHR_character_skeleton_bindpose", "KHR_avatar_skeleton_bindpose"])
def test_the_old_bind_pose_extension_is_migrated(layout, name, tmp_path):
    character = Character(rigs.smpl(), seed=2, rest=A_POSE)
    gltf, worlds = skinned(character, -90), character.worlds({})
    matrices = [{"matrix": worlds[bone.name].T.ravel().tolist()} for bone in character.bones]
    if layout == "root":
        gltf.extend(name, {"jointBindPoses": [entry | {"joint": i + 1} for i, entry in enumerate(matrices)]})
    else:
        pose = {"poseType": "TPose", "bindPoses": matrices}
        gltf.extend(name, pose if layout == "skin" else {"poses": [pose]}, gltf.json["skins"][0])
    result = converted(gltf.write(tmp_path / "a.gltf"))
    assert result.poses == {"TPose": "TPose"} and name.encode() not in (tmp_path / "out.glb").read_bytes()
    assert result.named("TPose")["L_Wrist"] == pytest.approx(worlds["L_Wrist"], abs=1e-5)


@pytest.mark.parametrize("version", [0, 1])
def test_a_vrms_own_mapping_stands(version, tmp_path):
    character = Character(rigs.mixamo(""), place=turn((0, 180, 0)))
    gltf, roles = (
        skinned(character),
        {r: n for r, n in character.roles.items() if "hest" not in r} | {"spine": "Spine1"},
    )
    if version:
        gltf.extend(
            "VRMC_vrm", {"humanoid": {"humanBones": {role: {"node": gltf.node(n)} for role, n in roles.items()}}}
        )
    else:
        old = {
            role.replace("ThumbProximal", "ThumbIntermediate").replace("ThumbMetacarpal", "ThumbProximal"): n
            for role, n in roles.items()
        }
        gltf.extend(
            "VRM", {"humanoid": {"humanBones": [{"bone": role, "node": gltf.node(n)} for role, n in old.items()]}}
        )
    result = converted(gltf.write(tmp_path / "a.vrm"))
    assert result.mapping() == roles and result.places("TPose")["LeftHand"][0] > 0.7


def test_a_pose_in_shorts_at_any_time_is_read_and_a_false_label_is_warned_of(tmp_path):
    gltf, report = skinned(Character(rigs.smpl())), Report()
    shorts = gltf.accessor([[0, 0, -23170, 23170]], np.int16, normalized=True)
    gltf.animate("mine", [("L_Shoulder", "rotation", [5], shorts, "LINEAR")], {})
    assert converted(gltf.write(tmp_path / "a.gltf"), report).poses == {"mine": "TPose", "TPose": "TPose"}
    assert report.warnings == ["The pose 'mine' is no TPose, since the left arm is 90 degrees below level"]


@pytest.mark.parametrize("stand", ["bind", "T"])
def test_clips_play_the_same_whatever_the_nodes_stand_in_and_are_called(stand, tmp_path):
    gltf = lying_down()
    gltf.json["nodes"][gltf.node("Head")]["rotation"] = [0, 0, 0, 1]
    source = gltf.write(tmp_path / "a.gltf")
    result = converted(source, stand=stand, bone_names="humanoid")
    assert all(result.points("move", t) == pytest.approx(Viewer(source).points("move", t), abs=2e-5) for t in TIMES)
    assert result.points() == pytest.approx(result.points("TPose" if stand == "T" else "RestPose"), abs=1e-5)
    assert {"Hips", "LeftUpperArm", "RightToes"} <= set(result.joints)


def test_influences_are_limited_and_the_error_is_reported(tmp_path):
    gltf = skinned(Character(rigs.smpl()))
    attributes, count = gltf.json["meshes"][0]["primitives"][0]["attributes"], gltf.json["accessors"][0]["count"]
    head = gltf.node("Head") - 1
    for i, (slots, weights) in enumerate([([0, 1, 2, 3], [0.3, 0.2, 0.2, 0.2]), ([head, 0, 0, 0], [0.1, 0, 0, 0])]):
        attributes |= {
            f"JOINTS_{i}": gltf.accessor([slots] * count, np.uint16),
            f"WEIGHTS_{i}": gltf.accessor([weights] * count),
        }
    gltf.animate("nod", [("Head", "translation", [0, 1], [[0, 0.1, 0.02], [0, 0.6, 0.02]], "LINEAR")])
    source, warned, limited = gltf.write(tmp_path / "a.gltf"), Report(), Report()
    converted(source, warned, write_poses=False)
    assert "up to 5 influences" in warned.warnings[0]
    result = converted(source, limited, max_influences=4, write_poses=False)
    assert "JOINTS_1" not in result.primitives()[0][1]["attributes"]
    moved = max(np.linalg.norm(result.points("nod", t) - Viewer(source).points("nod", t), axis=1).max() for t in (0, 1))
    reported = float(limited.warnings[0].split()[-2]) / 1000
    assert moved <= reported + 1e-5 < 0.05  # which is what leaving out the head's tenth would cost
    assert len(result.json["accessors"]) == len(gltf.json["accessors"]) - 2 and not result.poses
    validate(tmp_path / "out.glb")


def test_a_creature_gets_its_rest_pose_and_nothing_else(tmp_path):
    result = converted(skinned(Character(rigs.quadruped())).write(tmp_path / "a.gltf"))
    assert (result.poses, result.mapping()) == ({"RestPose": "RestPose"}, {})
    assert degrees_apart(result.named("RestPose")["Head"], np.eye(4)) < 1e-4
