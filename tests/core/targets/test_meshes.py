import numpy as np
import pytest
from support import rigs
from support.characters import A_POSE, Character, walk
from support.converting import converted
from support.fbx import BOX, Fbx
from support.gltf import Gltf, skinned
from support.maths import cloud_distance, peak_bytes
from support.places import run, validate
from support.recipes import built
from support.scenes import read
from support.targets import dressed, put_gltfpack_on_the_path
from truepose.api import TruePoseError
from truepose.core.report import Report
from truepose.core.rig.influences import limit_influences


@pytest.fixture
def gltf():
    return skinned(Character(rigs.unreal(), rest=A_POSE))


def is_compressed(viewer, primitive):
    view = viewer.json["accessors"][primitive["attributes"]["POSITION"]]["bufferView"]
    return "extensions" in viewer.json["bufferViews"][view]


def codes(report):
    return [each["code"] for each in report.warning_details]


def test_lines_custom_attributes_and_extras_survive_compression(gltf, tmp_path):
    primitives = gltf.json["meshes"][0]["primitives"]
    attributes, count = primitives[0]["attributes"], gltf.json["accessors"][0]["count"]
    primitives[0]["extras"], gltf.json["nodes"][0]["extras"] = {"part": "body"}, {"team": 2}
    primitives.append({"attributes": attributes | {"_HEAT": gltf.accessor(np.arange(count) / 7)}, "mode": 1})
    primitives.append({"attributes": attributes | {"POSITION": gltf.accessor(np.zeros((count, 3)))}})
    primitives.append({"attributes": attributes | {"_COLOR_0": gltf.accessor(np.full((count, 4), 0.25))}, "mode": 5})
    gltf.animate("nod", [("head", "rotation", [0, 0.37], [[0, 0, 0, 1], [0.6, 0, 0, 0.8]], "LINEAR")])
    viewer = converted(gltf.write(tmp_path / "a.gltf"), report := Report(), mesh_compression="meshopt")
    body, lines, _, strip = written = [primitive for _, primitive in viewer.primitives()]
    assert all(is_compressed(viewer, primitive) for primitive in written) and not report.warnings
    heat = viewer.read(lines["attributes"]["_HEAT"])[viewer.read(lines["indices"]).astype(int)].ravel()
    assert lines["mode"] == 1 and np.array_equal(heat, (np.arange(count) / 7).astype(np.float32))
    assert len(viewer.read(strip["indices"])) == 3 * (count - 2) and "mode" not in strip
    assert (viewer.read(strip["attributes"]["_COLOR_0"]) == 0.25).all()
    assert (body["extras"], viewer.nodes[0]["extras"]) == ({"part": "body"}, {"team": 2})
    assert viewer.key_times("nod", "head", "rotation") == pytest.approx([0, 0.37])
    validate(tmp_path / "out.glb")


def test_the_web_drops_what_nothing_reads_unless_told_not_to(tmp_path):
    source = Character(rigs.mixamo(), seed=1).fbx({"walk": walk(), "wait": [{}] * 31}).write(tmp_path / "hero.fbx")
    lean = converted(source, report := Report(), target="web")
    whole = converted(source, name="whole.glb", target="web", drop_unused=False)
    assert ["TEXCOORD_0" in each.primitives()[0][1]["attributes"] for each in (lean, whole)] == [False, True]
    assert "unused-attributes" in [each["code"] for each in report.note_details]
    assert len(lean.samplers("wait")) == 1 < len(whole.samplers("wait")) and lean.duration("wait") == 1


@pytest.mark.parametrize("is_gltf", [False, True])
@pytest.mark.slow
def test_the_web_is_as_small_as_gltfpack_makes_it_and_plays_as_the_source(is_gltf, tmp_path, monkeypatch):
    put_gltfpack_on_the_path(monkeypatch)
    character, clips = Character(rigs.mixamo(), seed=1), {f"walk{i}": walk(40 * i) for i in range(3)}
    source = character.fbx(clips).write(tmp_path / "hero.fbx")
    plain = converted(source, name="plain.glb", tolerance=0)
    small = converted(tmp_path / "plain.glb" if is_gltf else source, target="web")
    run("gltfpack", "-cc", "-i", tmp_path / "plain.glb", "-o", tmp_path / "packed.glb")
    assert (tmp_path / "out.glb").stat().st_size < (tmp_path / "packed.glb").stat().st_size
    assert (small.paths(), small.poses, small.mapping()) == (plain.paths(), plain.poses, character.roles)
    for frame in range(0, len(clips["walk2"]), 7):
        truth = np.concatenate([box for box, _ in character.boxes(clips["walk2"][frame]).values()])
        assert cloud_distance(small.points("walk2", frame / 30), truth) < 0.002 * 1.8


def test_a_gltfs_own_clips_are_reduced_only_on_request(gltf, tmp_path):
    times = np.linspace(0, 1, 101)
    gltf.animate("rise", [("head", "translation", times, np.outer(times, (0, 0.1, 0)), "LINEAR")])
    source = gltf.write(tmp_path / "a.gltf")
    counts = [len(converted(source, tolerance=each).key_times("rise", "head", "translation")) for each in (None, 1e-3)]
    assert counts == [101, 2]


def globe(folder):
    """A skinned ball of 3,200 triangles, whose weights and blend shape follow from each vertex's height."""
    gltf, (u, v) = Gltf(), np.mgrid[0 : 2 * np.pi : 41j, 0.1:3:41j].reshape(2, -1)
    points = np.column_stack([np.cos(u) * np.sin(v), np.cos(v), np.sin(u) * np.sin(v)])
    cells, up = (np.arange(40)[:, None] * 41 + np.arange(40)).reshape(-1, 1), (1 + points[:, 1:2]) / 2
    attributes = {
        "POSITION": gltf.accessor(points),
        "JOINTS_0": gltf.accessor(np.tile([0, 1, 0, 0], (len(u), 1)), np.uint16),
        "WEIGHTS_0": gltf.accessor(np.hstack([1 - up, up, 0 * up, 0 * up])),
    }
    indices = gltf.accessor((cells + np.array([0, 41, 1, 1, 41, 42])).ravel(), np.uint16)
    primitive = {"attributes": attributes, "indices": indices, "targets": [{"POSITION": gltf.accessor(up * (0, 0, 1))}]}
    gltf.json |= {"meshes": [{"primitives": [primitive]}], "skins": [{"joints": [0, 1]}], "scenes": [{"nodes": [0, 2]}]}
    gltf.json["nodes"] = [{"name": "low", "children": [1]}, {"name": "high"}, {"name": "ball", "mesh": 0, "skin": 0}]
    return gltf.write(folder / "globe.gltf")


def test_simplified_meshes_keep_their_form_weights_and_shapes(tmp_path, monkeypatch):
    put_gltfpack_on_the_path(monkeypatch)
    viewer = converted(globe(tmp_path), max_triangles=500)
    ((_, primitive),) = viewer.primitives()
    points, corners = viewer.read(primitive["attributes"]["POSITION"]), viewer.read(primitive["indices"]).astype(int)
    assert 400 < len(corners) / 3 <= 500 and len(points) == len(np.unique(corners))
    assert np.linalg.norm(points[corners.reshape(-1, 3)].mean(axis=1), axis=1).min() > 0.95
    up = pytest.approx((1 + points[:, 1]) / 2, abs=1e-6)
    assert viewer.read(primitive["attributes"]["WEIGHTS_0"])[:, 1] == up
    assert viewer.read(primitive["targets"][0]["POSITION"])[:, 2] == up
    validate(tmp_path / "out.glb")


def test_vertices_far_from_their_origin_are_not_rounded(gltf, tmp_path):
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
    viewer = converted(gltf.write(tmp_path / "a.gltf"), report := Report(), target="web", max_triangles=10)
    assert "EXT_meshopt_compression" in viewer.json["extensionsRequired"] and codes(report) == ["no-gltfpack"]


def test_a_gltfpack_that_fails_is_quoted(gltf, tmp_path, monkeypatch):
    (tmp_path / "gltfpack").write_text("#!/bin/sh\necho 'Error: out of memory' >&2\nexit 1\n")
    (tmp_path / "gltfpack").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TruePoseError, match="gltfpack could not simplify the meshes: Error: out of memory"):
        converted(gltf.write(tmp_path / "a.gltf"), max_triangles=10)
    assert not (tmp_path / "out.glb").exists()


@pytest.mark.parametrize("flags", [["-noq"], ["-kn", "-ac", "-noq"], ["-cc"]])
@pytest.mark.slow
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


@pytest.mark.slow
def test_a_recipe_is_built_again_once_gltfpack_is_there(tmp_path, monkeypatch):
    def triangles():
        viewer, _ = built(tmp_path, "[options]\nmax_triangles = 500\n", character="globe.gltf")
        return len(viewer.read(viewer.primitives()[0][1]["indices"])) / 3

    globe(tmp_path)
    with monkeypatch.context() as bare:
        bare.setenv("PATH", str(tmp_path))
        assert triangles() == 3200
    put_gltfpack_on_the_path(monkeypatch)
    assert triangles() <= 500


def test_the_heaviest_influences_stay_in_the_first_set(gltf, tmp_path):
    attributes, count = gltf.json["meshes"][0]["primitives"][0]["attributes"], gltf.json["accessors"][0]["count"]
    for i, (joints, weight) in enumerate((([8, 7, 6, 5], 0.2), ([1, 2, 3, 4], 0.05))):
        attributes[f"JOINTS_{i}"] = gltf.accessor(np.tile(joints, (count, 1)), np.uint16)
        attributes[f"WEIGHTS_{i}"] = gltf.accessor(np.full((count, 4), weight))
    viewer = converted(gltf.write(tmp_path / "a.gltf"), mesh_compression="meshopt")
    assert viewer.read(viewer.primitives()[0][1]["attributes"]["WEIGHTS_0"]) == pytest.approx(0.2, abs=1 / 255)


def test_a_file_that_cannot_be_compressed_again_stays_compressed(gltf, tmp_path):
    converted(gltf.write(tmp_path / "a.gltf"), name="small.gltf", target="web")
    source = tmp_path / "small.gltf"
    source.write_text(source.read_text().replace('"extensionsUsed": [', '"extensionsUsed": ["EXT_unheard_of",'))
    viewer = converted(source, report := Report(), target="web")
    assert is_compressed(viewer, viewer.primitives()[0][1]) and codes(report) == ["meshes-not-compressed"]


def test_far_instances_count_in_the_tolerance_of_the_node_that_turns_them(tmp_path):
    gltf, times = Gltf(), np.linspace(0, 1, 61)
    gltf.json["meshes"] = [{"primitives": [{"attributes": {"POSITION": gltf.accessor(np.eye(3) / 100)}}]}]
    gltf.json["nodes"] = [{"name": "ring", "mesh": 0}]
    places = {"TRANSLATION": gltf.accessor([(1, 0, 0), (-1, 0, 0)])}
    gltf.extend("EXT_mesh_gpu_instancing", {"attributes": places}, gltf.json["nodes"][0])
    half = 0.2 * np.sin(np.pi * times)
    keys = np.column_stack([0 * half, np.sin(half), 0 * half, np.cos(half)])
    gltf.animate("sway", [("ring", "rotation", times, keys, "LINEAR")])
    viewer = converted(gltf.write(tmp_path / "a.gltf"), tolerance=1e-3)
    ends = np.array([viewer.worlds("sway", time)[0][:3, 0] for time in times])
    assert ends[:, 2] == pytest.approx(-np.sin(2 * half), abs=1e-3)


def pulled_box(tmp_path, weights, pulls):
    """A box of 1 m whose joints each have one weight for all of it, and move along X by `pulls` in a second."""
    fbx = Fbx()
    layer, root = fbx.take("pull", 0, 1), fbx.model("root", kind="LimbNode")
    joints = [fbx.model(f"j{i}", root, kind="LimbNode") for i in range(len(weights))]
    for joint, pull in zip(joints, pulls, strict=True):
        fbx.animate(layer, joint, "T", [0, 1], X=[0, pull])
    clusters = [(joint, np.eye(4), range(8), [weight] * 8) for joint, weight in zip(joints, weights, strict=True)]
    fbx.skin(fbx.box(fbx.model("box", kind="Mesh")), clusters)
    return fbx.write(tmp_path / "box.fbx")


def test_four_influences_are_fitted_to_move_as_five_did(tmp_path):
    weights, pulls = [0.3, 0.25, 0.2, 0.15, 0.1], [0, 0.1, 0, 0.1, 1]
    result = converted(pulled_box(tmp_path, weights, pulls), max_influences=4)
    assert "JOINTS_1" not in result.primitives()[0][1]["attributes"]
    assert cloud_distance(result.points("pull", 1), BOX + np.array([np.dot(weights, pulls), 0, 0])) < 1e-3
    validate(tmp_path / "out.glb")


@pytest.mark.parametrize(("pull", "component"), [(0.1, 5121), (30, 5123)])
def test_weights_get_sixteen_bits_where_their_joints_part_widely(pull, component, tmp_path):
    result = converted(pulled_box(tmp_path, [0.7, 0.3], [0, pull]), target="web")
    assert result.json["accessors"][result.primitives()[0][1]["attributes"]["WEIGHTS_0"]]["componentType"] == component
    assert cloud_distance(result.points("pull", 1), BOX + np.array([0.3 * pull, 0, 0])) < 0.002
    validate(tmp_path / "out.glb")


def test_keys_of_two_tracks_that_nearly_coincide_do_not_become_a_step(tmp_path):
    fbx, times = Fbx(), np.arange(31) / 30
    layer, places = fbx.take("dart", 0, 1), 20 * np.sin(np.arange(31) ** 2)
    for name, late in (("a", 0), ("b", 6e-4), ("c", 6e-4)):
        fbx.box(model := fbx.model(name, kind="Mesh"))
        fbx.animate(layer, model, "T", times + late * (np.arange(31) % 10 == 5), X=places)
    source = fbx.write(tmp_path / "darts.fbx")
    small, plain = converted(source, target="web"), converted(source, name="plain.glb")
    for time in times[5::10] + 5e-4:
        assert cloud_distance(small.points("dart", time), plain.points("dart", time)) < 0.004


def test_the_fit_needs_no_memory_for_joints_that_a_mesh_does_not_use(tmp_path):
    scene = read(pulled_box(tmp_path, [0.3, 0.25, 0.2, 0.15, 0.1], [0, 0.1, 0, 0.1, 1]))
    skin = next(node.mesh.skin for node in scene.nodes if node.mesh)
    skin.joints += [scene.add("spare", is_joint=True) for _ in range(995)]
    skin.mesh_to_joint = np.tile(skin.mesh_to_joint, (200, 1, 1))
    assert peak_bytes(limit_influences, scene, 4, Report()) < 60e6
