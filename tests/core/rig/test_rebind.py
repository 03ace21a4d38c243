"""The option `bind`, for a file that is written whole and for one that is patched."""

import json

import numpy as np
import pytest
from support import gltf, rigs
from support.characters import A_POSE, Character, walk
from support.converting import converted
from support.maths import cloud_distance
from support.places import validate
from truepose.core.model.roles import ROLES
from truepose.core.report import Report


def vertices(result, name="POSITION"):
    return np.concatenate([result.read(primitive["attributes"][name]) for _, primitive in result.primitives()])


def skinning(result, clip):
    skin = result.json["skins"][0]
    binds = result.read(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
    return np.array(result.worlds(clip))[skin["joints"]] @ binds


@pytest.fixture
def source(tmp_path):
    Character(rigs.smpl(), seed=3, rest=A_POSE).fbx({"walk": walk()}, saved=walk()[7]).write(tmp_path / "a.fbx")
    return tmp_path / "a.fbx"


@pytest.mark.parametrize("is_patched", [False, True])
@pytest.mark.parametrize("letter", ["T", "I"])
def test_the_skin_is_attached_in_that_pose_and_plays_as_before(letter, is_patched, source):
    before = converted(source, name="plain.glb", poses=("A", letter), root_motion="keep")
    source = source.with_name("plain.glb") if is_patched else source
    after = converted(source, bind=letter, poses=("A", letter), root_motion="extract")
    assert cloud_distance(vertices(after), before.points(f"{letter}Pose")) < 1e-4
    name = next(name for name, kind in after.poses.items() if kind == f"{letter}Pose")
    assert np.abs(skinning(after, name) - np.eye(4)).max() < 1e-4
    for clip, time in ((None, 0), ("walk", 0.3), ("walk", 0.8)):
        assert cloud_distance(after.points(clip, time), before.points(clip, time)) < 5e-4
    for _, primitive in after.primitives():  # the boxes are shaded flat
        corners = after.read(primitive["indices"]).astype(int).reshape(-1, 3)
        a, b, c = after.read(primitive["attributes"]["POSITION"])[corners.T]
        normals, facing = after.read(primitive["attributes"]["NORMAL"])[corners[:, 0]], np.cross(b - a, c - a)
        assert (np.sum(normals * facing, axis=1) > 0.999 * np.linalg.norm(facing, axis=1)).all()
    validate(source.with_name("out.glb"))


def test_morph_targets_tangents_and_shared_weights_follow(tmp_path):
    file = gltf.skinned(Character(rigs.smpl(), rest=A_POSE), root_turn=-90, root_scale=0.01)
    primitive = file.json["meshes"][0]["primitives"][0]
    count = file.json["accessors"][primitive["attributes"]["POSITION"]]["count"]
    slots = np.arange(count) // 6
    up = np.tile([0, 0.1, 0], (count, 1))
    primitive["attributes"] |= {
        "NORMAL": file.accessor(np.tile([1, 0, 0], (count, 1))),
        "TANGENT": file.accessor(np.tile([0, 1, 0, -1], (count, 1))),
        "JOINTS_0": file.accessor(np.column_stack([slots, np.maximum(slots - 1, 0), 0 * slots, 0 * slots]), np.uint16),
        "WEIGHTS_0": file.accessor(np.tile([0.75, 0.25, 0, 0], (count, 1))),
    }
    primitive["targets"], file.json["meshes"][0]["weights"] = [{"POSITION": file.accessor(up)}], [1]
    file.write(tmp_path / "a.gltf")
    before, after = converted(tmp_path / "a.gltf", name="plain.glb"), converted(tmp_path / "a.gltf", bind="T")
    offsets = after.read(after.primitives()[0][1]["targets"][0]["POSITION"])
    assert vertices(after) + offsets == pytest.approx(before.points("TPose"), abs=1e-5)
    along = offsets / np.linalg.norm(offsets, axis=1, keepdims=True)
    assert vertices(after, "TANGENT") == pytest.approx(np.column_stack([along, -np.ones(count)]), abs=1e-5)
    assert np.abs(along[:, 0]).max() > 0.5


def test_weights_that_do_not_sum_to_one_shrink_nothing(tmp_path):
    results = []
    for total in (1, 0.5):
        file = gltf.skinned(Character(rigs.smpl(), rest=A_POSE))
        attributes = file.json["meshes"][0]["primitives"][0]["attributes"]
        count = file.json["accessors"][attributes["POSITION"]]["count"]
        attributes["WEIGHTS_0"] = file.accessor(np.tile([total, 0, 0, 0], (count, 1)))
        file.write(tmp_path / "a.gltf")
        results.append(vertices(converted(tmp_path / "a.gltf", bind="T")))
    assert results[1] == pytest.approx(results[0], abs=1e-6)


def test_a_creature_is_left_as_it_is_with_the_reason(tmp_path):
    file, report = gltf.skinned(Character(rigs.smpl(), rest=A_POSE)), Report()
    file.write(tmp_path / "a.gltf")
    (tmp_path / "none.json").write_text(json.dumps(dict.fromkeys(ROLES)))
    before = converted(tmp_path / "a.gltf", name="plain.glb")
    after = converted(tmp_path / "a.gltf", report, bind="T", mapping_file=tmp_path / "none.json")
    assert np.array_equal(vertices(after), vertices(before))
    assert "bind pose was not changed, because the skeleton is not a humanoid" in report.warnings[0]
