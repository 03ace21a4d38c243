import numpy as np
import pytest
from support.converting import converted
from support.fbx import BOX, Fbx
from support.maths import apply, cloud_distance, move, stretch, turn
from support.scenes import points_at, read
from truepose.core.report import Report


def test_in_betweens_are_passed_through(tmp_path):
    fbx = Fbx()
    slider = fbx.slider(fbx.box(fbx.model("box", kind="Mesh")), "bulge", {25: BOX, 100: 2 * BOX}, percent=12.5)
    fbx.animate(fbx.take("swell", 0, 1), slider, "DeformPercent", [0, 1], DeformPercent=[0, 100])
    scene = read(fbx.write(tmp_path / "a.fbx"))
    assert {shape.name: shape.weight for shape in scene.nodes[0].mesh.shapes} == {"bulge_25": 0.5, "bulge": 0}
    weights = [track.sample(np.array([0.1, 0.5, 1]))[:, 0] for track in scene.clips[0].on("weights").values()]
    assert np.array(weights) == pytest.approx(np.array([[0.4, 2 / 3, 0], [0, 1 / 3, 1]]), abs=1e-3)


def test_weights_are_normalised_and_unweighted_vertices_follow_their_node(tmp_path):
    fbx = Fbx()
    geometry = fbx.box(model := fbx.model("box", kind="Mesh"))
    joints = [fbx.model(name, kind="LimbNode", T=(x, 0, 0)) for name, x in (("a", 4), ("b", 8))]
    fbx.skin(geometry, [(joints[0], np.eye(4), [0, 1], [3, 0.1]), (joints[1], np.eye(4), [0], [1])])
    fbx.animate(fbx.take("lift", 0, 1), model, "T", [0, 1], Y=[0, 2])
    shifts = [[5, 0, 0], [4, 0, 0], *[[0, 2, 0]] * 6]
    assert points_at(read(fbx.write(tmp_path / "a.fbx")), 1) == pytest.approx(BOX + shifts)


def test_meshes_bound_in_different_poses_and_with_uneven_scale_stay_exact(tmp_path):
    fbx, expected = Fbx(), []
    joint = fbx.model("joint", base := fbx.model("base", kind="LimbNode"), "LimbNode", T=(0, 1, 0), R=(0, 0, 30))
    for bind in (move(0, 1, 0), turn((40, 0, 0)) @ stretch(1, 2, 3), stretch(2)):
        clusters = [(base, np.eye(4), range(5), np.ones(5)), (joint, bind, range(5, 8), np.ones(3))]
        fbx.skin(fbx.box(fbx.model("box", kind="Mesh")), clusters)
        expected += [BOX[:5], apply(move(0, 1, 0) @ turn((0, 0, 30)) @ np.linalg.inv(bind), BOX[5:])]
    scene = read(fbx.write(tmp_path / "a.fbx"))
    assert cloud_distance(points_at(scene), np.concatenate(expected)) < 1e-9
    assert [node.is_helper for node in scene.joints()] == [False, False, True, True]


def test_an_animated_node_above_a_skeleton_belongs_to_it(tmp_path):
    fbx = Fbx()
    fbx.model("pelvis", biped := fbx.model("Bip01", still := fbx.model("group")), "LimbNode")
    fbx.animate(layer := fbx.take("walk", 0, 1), biped, "T", [0, 1], Z=[0, 1])
    fbx.animate(layer, still, "T", [0, 1], Z=[0, 0])
    assert [joint.label for joint in read(fbx.write(tmp_path / "a.fbx")).joints()] == ["Bip01", "pelvis"]


@pytest.mark.parametrize(("smoothness", "levels", "codes"), [(3, 2, ["subdivision"]), (0, 2, []), (3, 0, [])])
def test_a_smoothed_mesh_is_named(tmp_path, smoothness, levels, codes):
    fbx, report = Fbx(), Report()
    parts = {"Vertices": np.eye(3).ravel(), "PolygonVertexIndex": np.int32([0, 1, ~2])}
    parts |= {"Smoothness": smoothness, "RenderDivisionLevels": levels}
    children = [(name, [value], []) for name, value in parts.items()]
    fbx.add("Geometry", "cage", "Mesh", children=children, to=fbx.model("cage", kind="Mesh"))
    converted(fbx.write(tmp_path / "a.fbx"), report)
    assert [detail["code"] for detail in report.warning_details] == codes


def test_what_cannot_be_carried_is_named(tmp_path):
    fbx, report = Fbx(), Report()
    geometry = fbx.box(model := fbx.model("box", kind="Mesh"))
    fbx.add("Geometry", "hull", "NurbsSurface", to=fbx.model("boat"))
    fbx.add("Deformer", "cloth", "VertexCacheDeformer", to=geometry)
    fbx.animate(fbx.take("blink", 0, 1), model, "Mood", [0, 1], Mood=[1, 0])
    read(fbx.write(tmp_path / "a.fbx"), report)
    for word in ("NURBS", "'hull'", "Vertex caches", "box.Mood"):
        assert word in " ".join(report.warnings)


def test_a_byte_order_mark_crlf_and_an_upper_case_extension_change_nothing(tmp_path):
    fbx = Fbx()
    fbx.box(fbx.model('say "hi"', kind="Mesh", T=(1, 0, 0)))
    path = tmp_path / "модель 1.FBX"
    path.write_bytes(b"\xef\xbb\xbf" + fbx.content(binary=False).replace(b"\n", b"\r\n"))
    scene = read(path)
    assert scene.nodes[0].label == 'say "hi"'
    assert points_at(scene) == pytest.approx(BOX + np.array([1, 0, 0]))


def test_the_scene_names_its_file_and_holds_no_number_that_json_lacks(tmp_path):
    fbx = Fbx()
    fbx.model("a", custom={"reach": np.inf})
    scene = read(path := fbx.write(tmp_path / "a.fbx"))
    assert (scene.files_read, scene.nodes[0].properties) == ({path}, {"reach": "inf"})


@pytest.mark.parametrize(("program", "hidden"), [("Maya", {"spare", "sword"}), ("Blender", set()), ("3ds Max", set())])
def test_a_hidden_maya_group_hides_its_meshes_but_a_skeleton_or_an_armature_does_not(program, hidden, tmp_path):
    fbx = Fbx(program=program)
    group = fbx.model("group", Visibility=0.0)
    hips = fbx.model("hips", group, "LimbNode", Visibility=0.0)
    parents = {"spare": group, "sword": fbx.model("weapons", group), "helmet": hips, "body": 0}
    for name, parent in parents.items():
        fbx.box(fbx.model(name, parent, "Mesh"))
    nodes = read(fbx.write(tmp_path / "a.fbx")).nodes
    assert {node.label for node in nodes if node.mesh and node.is_hidden} == hidden


def test_a_hidden_mesh_stays_hidden_on_a_helper(tmp_path):
    fbx = Fbx()
    geometry = fbx.box(fbx.model("shown", kind="Mesh"))
    fbx.connect(geometry, fbx.model("spare", kind="Mesh", Visibility=0.0, GeometricTranslation=(1, 0, 0)))
    nodes = read(fbx.write(tmp_path / "a.fbx")).nodes
    assert {node.label: node.is_hidden for node in nodes if node.mesh} == {"shown": False, "spare_geometry": True}


def test_a_rigs_control_curves_get_only_a_note(tmp_path):
    fbx, report = Fbx(), Report()
    fbx.add("Geometry", "ring", "NurbsCurve", to=fbx.model("control"))
    read(fbx.write(tmp_path / "a.fbx"), report)
    assert not report.warnings and "'ring'" in report.notes[0]


def test_weights_of_vertices_that_were_cut_from_the_mesh_are_left_out(tmp_path):
    fbx = Fbx()
    joint = fbx.model("joint", kind="LimbNode", T=(2, 0, 0))
    fbx.skin(fbx.box(fbx.model("box", kind="Mesh")), [(joint, np.eye(4), range(12), [1] * 12)])
    assert cloud_distance(converted(fbx.write(tmp_path / "a.fbx")).points(), BOX + np.array([2, 0, 0])) < 1e-5
