import numpy as np
import pytest
from support import rigs
from support.characters import A_POSE, Character
from support.converting import converted
from support.gltf import skinned
from support.places import run, validate
from support.recipes import built
from support.targets import dressed, put_gltfpack_on_the_path
from truepose.api import TruePoseError
from truepose.core.report import Report


@pytest.fixture
def gltf():
    return skinned(Character(rigs.unreal(), rest=A_POSE))


def is_compressed(viewer, primitive):
    view = viewer.json["accessors"][primitive["attributes"]["POSITION"]]["bufferView"]
    return "extensions" in viewer.json["bufferViews"][view]


def codes(report):
    return [each["code"] for each in report.warning_details]


def test_only_what_gltfpack_would_keep_whole_is_compressed(gltf, tmp_path, monkeypatch):
    put_gltfpack_on_the_path(monkeypatch)
    primitives = gltf.json["meshes"][0]["primitives"]
    attributes, count = primitives[0]["attributes"], gltf.json["accessors"][0]["count"]
    primitives[0]["extras"], gltf.json["nodes"][0]["extras"] = {"part": "body"}, {"team": 2}
    primitives.append({"attributes": attributes | {"_HEAT": gltf.accessor(np.arange(count))}})
    primitives.append({"attributes": attributes | {"POSITION": gltf.accessor(np.zeros((count, 3)))}})
    primitives.append({"attributes": dict(attributes)})
    gltf.animate("nod", [("head", "rotation", [0, 0.37], [[0, 0, 0, 1], [0.6, 0, 0, 0.8]], "LINEAR")])
    viewer = converted(gltf.write(tmp_path / "a.gltf"), report := Report(), mesh_compression="meshopt")
    written = [primitive for _, primitive in viewer.primitives()]
    assert [is_compressed(viewer, primitive) for primitive in written] == [True, False, False, True]
    assert np.array_equal(viewer.read(written[1]["attributes"]["_HEAT"]).ravel(), np.arange(count))
    assert (written[0]["extras"], viewer.nodes[0]["extras"]) == ({"part": "body"}, {"team": 2})
    assert viewer.key_times("nod", "head", "rotation") == pytest.approx([0, 0.37])
    assert codes(report) == ["meshes-not-compressed"]
    validate(tmp_path / "out.glb")


def test_colour_sets_that_do_not_tint_keep_their_names(gltf, tmp_path, monkeypatch):
    put_gltfpack_on_the_path(monkeypatch)
    count = gltf.json["accessors"][0]["count"]
    colors = {"_COLOR_0": np.ones((count, 4)), "_COLOR_1": np.full((count, 4), 0.25)}
    gltf.json["meshes"][0]["primitives"][0]["attributes"] |= {name: gltf.accessor(c) for name, c in colors.items()}
    viewer = converted(gltf.write(tmp_path / "a.gltf"), mesh_compression="meshopt")
    ((_, primitive),) = viewer.primitives()
    assert is_compressed(viewer, primitive)
    assert primitive["attributes"].keys() == {"POSITION", "JOINTS_0", "WEIGHTS_0", *colors}
    validate(tmp_path / "out.glb")


def test_vertices_far_from_their_origin_are_not_rounded(gltf, tmp_path, monkeypatch):
    put_gltfpack_on_the_path(monkeypatch)
    gltf.json["meshes"][0]["primitives"] = [{"attributes": {"POSITION": gltf.accessor(np.eye(3) * 0.123 + 5000)}}]
    del gltf.json["nodes"][-1]["skin"]
    viewer = converted(gltf.write(tmp_path / "a.gltf"), mesh_compression="meshopt")
    ((_, primitive),) = viewer.primitives()
    assert is_compressed(viewer, primitive)
    assert viewer.json["accessors"][primitive["attributes"]["POSITION"]]["max"] == pytest.approx(
        [5000.123] * 3, abs=1e-3
    )


def test_with_no_gltfpack_the_file_is_still_written(gltf, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    viewer = converted(gltf.write(tmp_path / "a.gltf"), report := Report(), target="web")
    assert "extensionsRequired" not in viewer.json and codes(report) == ["no-gltfpack"]


def test_a_gltfpack_that_fails_is_quoted(gltf, tmp_path, monkeypatch):
    (tmp_path / "gltfpack").write_text("#!/bin/sh\necho 'Error: out of memory' >&2\nexit 1\n")
    (tmp_path / "gltfpack").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TruePoseError, match="gltfpack could not compress the meshes: Error: out of memory"):
        converted(gltf.write(tmp_path / "a.gltf"), target="web")
    assert not (tmp_path / "out.glb").exists()


@pytest.mark.parametrize("flags", [["-noq"], ["-kn", "-ac", "-noq"], ["-cc"]])
def test_poses_that_gltfpack_stripped_are_tagged_again(tmp_path, monkeypatch, flags):
    put_gltfpack_on_the_path(monkeypatch)
    converted(dressed(tmp_path), name="tagged.glb")
    run("gltfpack", "-i", tmp_path / "tagged.glb", "-o", tmp_path / "stripped.glb", *flags)
    assert b"KHR_character" not in (tmp_path / "stripped.glb").read_bytes()
    viewer = converted(tmp_path / "stripped.glb", report := Report())
    assert [each["name"] for each in viewer.json["animations"] if each["name"] in viewer.clips] == ["walk", "breathe"]
    assert sorted(viewer.poses) == ["RestPose", "TPose"] and viewer.poses["TPose"] == "TPose"
    assert {sampler["interpolation"] for sampler in viewer.animations["TPose"]["samplers"]} == {"STEP"}
    assert len(viewer.json["animations"]) == 4 and "wrong-pose-label" not in codes(report)


def test_a_recipe_is_built_again_once_gltfpack_is_there(gltf, tmp_path, monkeypatch):
    gltf.write(tmp_path / "a.gltf")
    text = '[options]\ntarget = "web"\n'
    with monkeypatch.context() as bare:
        bare.setenv("PATH", str(tmp_path))
        assert "extensionsRequired" not in built(tmp_path, text, character="a.gltf")[0].json
    put_gltfpack_on_the_path(monkeypatch)
    assert "EXT_meshopt_compression" in built(tmp_path, text, character="a.gltf")[0].json["extensionsRequired"]
