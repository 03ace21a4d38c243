import numpy as np
import pytest
from support import rigs
from support.avatars import HEAD, avatar
from support.characters import A_POSE, Character
from support.converting import converted
from support.example import png
from support.fbx import BOX, Fbx
from support.gltf import skinned
from support.maths import apply, cloud_distance, move, turn
from support.outfits import assembled, bones_for, garment
from support.places import validate
from support.shows import drawn, swap
from support.targets import noisy
from truepose.core.report import Report

CHARACTER = Character(rigs.mixamo(prefix=""), seed=1)
ACT = [{}] * 15 + [{"rightUpperArm": (10, 40, 60), "head": (30, 0, 0)}] * 16
SHOTS = (None, 0), ("act", 0.2), ("act", 0.9)


@pytest.fixture
def knight(tmp_path):
    """A body, a mirrored helmet with a plume of another material, and a sword that turns in the hand."""
    fbx = CHARACTER.fbx({"act": ACT})
    layer = next(values[0] for kind, values, _ in fbx.objects if kind == "AnimationLayer")
    helmet = fbx.model("Helmet", CHARACTER.models["Head"], "Mesh", T=(0, 0.1, 0), S=(-1, 2, 1))
    sword = fbx.model("Sword", CHARACTER.models["RightHand"], "Mesh", T=(0.1, 0, 0))
    uvs = np.tile([[0.5, 0.5], [1, 0.5], [1, 1], [0.5, 1]], (6, 1))
    dome = fbx.box(helmet, 0.2, uvs={"UVMap": uvs}, materials=[0, 0, 0, 0, 1, 1])
    fbx.box(sword, 0.1, (0, 0, 0.4), uvs={"other": uvs})
    fbx.animate(layer, sword, "R", [0, 1], Y=[0, 90])
    fbx.texture(steel := fbx.add("Material", "Steel", to=CHARACTER.body), "DiffuseColor", "a.png", png(noisy(4, 2)))
    for model in (helmet, sword):
        fbx.connect(steel, model)
    fbx.add("Material", "Plume", to=helmet)
    for geometry, name, end in ((CHARACTER.geometry, "puff", 100), (dome, "puff", 100), (dome, "dent", 30)):
        slider = fbx.slider(geometry, name, {100: np.full((8, 3), 0.05)})
        fbx.animate(layer, slider, "DeformPercent", [0, 1], DeformPercent=[0, end])
    fbx.slider(CHARACTER.geometry, "dent", {100: np.full((8, 3), -0.05)})
    return fbx.write(tmp_path / "knight.fbx")


def signed_volume(viewer):
    """Of the standing meshes. It is the same for two files only if their triangles face the same way."""
    points, worlds, start, volume = viewer.points(), viewer.worlds(), 0, 0
    for node, primitive in viewer.primitives():
        corners = points[start + viewer.read(primitive["indices"]).astype(int).reshape(-1, 3)]
        volume += np.linalg.det(corners).sum() * np.sign(np.linalg.det(worlds[node]))
        start += len(viewer.read(primitive["attributes"]["POSITION"]))
    return volume


def uvs_by_material(viewer):
    found = {}
    for _, primitive in viewer.primitives():
        uvs = set(map(tuple, viewer.read(primitive["attributes"]["TEXCOORD_0"])))
        found.setdefault(viewer.json["materials"][primitive["material"]]["name"], set()).update(uvs)
    return found


@pytest.mark.parametrize("is_gltf", [False, True])
def test_each_material_is_one_draw_call_and_all_plays_as_before(is_gltf, knight):
    apart = converted(knight, name="apart.glb")
    merged = converted(knight.with_name("apart.glb") if is_gltf else knight, merge_meshes=True)
    assert (len(apart.primitives()), len(merged.primitives()), len(merged.json["materials"])) == (4, 2, 2)
    for shot in SHOTS:
        assert cloud_distance(merged.points(*shot), apart.points(*shot)) < 3e-4
    assert signed_volume(merged) == pytest.approx(signed_volume(apart), rel=1e-4)
    assert uvs_by_material(merged) == uvs_by_material(apart) and merged.mapping() == CHARACTER.roles
    assert sorted(name.rpartition("_")[2] for name in merged.json["meshes"][-1]["extras"]["targetNames"]) == [
        "dent",
        "dent",
        "puff",
    ]
    assert set(apart.paths()) < set(merged.paths()) and len(merged.json["skins"]) == 1
    validate(knight.with_name("out.glb"))


def test_a_part_that_was_bound_in_another_pose_is_merged_exactly(tmp_path):
    (tmp_path / ".git").mkdir()
    hero, posed = (
        CHARACTER.fbx({"act": ACT}).write(tmp_path / "hero.fbx"),
        Character(CHARACTER.rig, seed=1, rest=A_POSE),
    )
    parts = (garment(posed, bones_for(posed, "Arm", "hest", "Shoulder")).write(tmp_path / "coat.fbx"),)
    apart, merged = (assembled(hero, options={"merge_meshes": each}, parts=parts) for each in (False, True))
    assert (len(apart.primitives()), len(merged.primitives())) == (2, 1)
    assert cloud_distance(merged.points("act", 1), apart.points("act", 1)) < 3e-4
    validate(tmp_path / "assembled.glb")


def test_still_meshes_are_merged_without_a_skin(tmp_path):
    fbx = Fbx()
    fbx.box(fbx.model("Lid", table := fbx.model("Table", kind="Mesh", R=(0, 45, 0)), "Mesh", T=(2, 0, 0)))
    fbx.box(table)
    merged = converted(fbx.write(tmp_path / "table.fbx"), merge_meshes=True)
    truth = np.concatenate([apply(turn((0, 45, 0)) @ place, BOX) for place in (np.eye(4), move(2, 0, 0))])
    assert (
        len(merged.primitives()) == 1 and "skins" not in merged.json and cloud_distance(merged.points(), truth) < 1e-5
    )


def test_what_a_clip_shows_and_hides_stays_apart(tmp_path):
    source = swap(tmp_path / "swap.fbx")
    merged = converted(source, report := Report(), merge_meshes=True)
    assert drawn(merged, "change", 0) == {"body_merged", "cloak", "sword"}
    assert drawn(merged, "change", 0.9) == {"body_merged", "armour", "axe"}
    assert "meshes-not-merged" in [each["code"] for each in report.note_details]


def wear(gltf, name, parent, size=0.2, **fields):
    """Hangs a triangle, with a blend shape if it has weights, from a node, and gives its own node's index."""
    nodes, meshes, corners = gltf.json["nodes"], gltf.json["meshes"], gltf.accessor(np.eye(3) * size)
    primitive = {"attributes": {"POSITION": corners}} | (
        {"targets": [{"POSITION": corners}]} if "weights" in fields else {}
    )
    meshes.append({"primitives": [primitive]})
    nodes[gltf.node(parent)].setdefault("children", []).append(len(nodes))
    nodes.append({"name": name, "mesh": len(meshes) - 1, **fields})
    return len(nodes) - 1


def mesh_names(viewer):
    return {node["name"] for node in viewer.nodes if "mesh" in node}


@pytest.mark.parametrize(("size", "scales"), [(0.2, (0, 1)), (0.2, (1e-4, 1)), (0.2, (1, 0)), (200, (1e-3, 2e-3))])
def test_a_prop_that_a_clip_scales_keeps_its_form_for_the_web(size, scales, tmp_path):
    wear(gltf := skinned(CHARACTER), "Gun", "RightHand", size, scale=[scales[0]] * 3)
    gltf.animate("draw", [("Gun", "scale", [0, 1], np.outer(scales, np.ones(3)), "LINEAR")])
    apart = converted(source := gltf.write(tmp_path / "a.gltf"), name="apart.glb")
    merged = converted(source, merge_meshes=True, target="web")
    assert max(cloud_distance(merged.points("draw", at), apart.points("draw", at)) for at in (0, 1)) < 2e-3


def test_a_pose_keeps_its_blend_shapes(tmp_path):
    wear(gltf := skinned(CHARACTER), "Hat", "Head", weights=[0])
    gltf.animate("Proud", [("Hat", "weights", [0], [1], "STEP")], tag={"poseType": "Proud"})
    apart = converted(source := gltf.write(tmp_path / "a.gltf"), name="apart.glb")
    merged = converted(source, merge_meshes=True)
    assert len(merged.primitives()) == 1 and cloud_distance(merged.points("Proud"), apart.points("Proud")) < 1e-5


def test_levels_of_detail_and_godots_colliders_stay_apart(tmp_path):
    gltf, apart = skinned(CHARACTER), {"Hat_LOD0", "Hat_LOD1", "Skull-colonly"}
    for name in (*sorted(apart), "Color_Wheel"):
        wear(gltf, name, "Head")
    assert mesh_names(converted(gltf.write(tmp_path / "a.gltf"), merge_meshes=True)) == {*apart, "Body mesh_merged"}


@pytest.mark.parametrize("is_old", [False, True])
def test_an_avatars_meshes_stay_on_their_springs_and_hidden_from_its_own_eyes(is_old, tmp_path):
    gltf = avatar(is_old)
    glasses, *_ = (wear(gltf, *each) for each in (("Glasses", HEAD), ("Bow", "Hair"), ("Hat", HEAD)))
    stated = (
        {"mesh": 1, "firstPersonFlag": "ThirdPersonOnly"} if is_old else {"node": glasses, "type": "thirdPersonOnly"}
    )
    gltf.json["extensions"]["VRM" if is_old else "VRMC_vrm"]["firstPerson"] = {"meshAnnotations": [stated]}
    merged = converted(gltf.write(tmp_path / "a.gltf"), name="out.vrm", merge_meshes=True)
    assert mesh_names(merged) == {"Body mesh", "Glasses", "Bow_merged"}
    merged.nodes[merged.names.index("Hair")]["translation"][1] += 5  # as its spring might
    assert (merged.points(name="Bow_merged")[:, 1] > 5).sum() == 3
    validate(tmp_path / "out.vrm")


def test_a_gltf_with_an_animated_material_does_not_keep_the_old_meshes_too(tmp_path):
    wear(gltf := skinned(CHARACTER), "Hat", "Head")
    gltf.json["materials"] = [{"name": "Glass", "alphaMode": "MASK"}]
    gltf.animate("fade", [("Head", "pointer", [0, 1], [0, 1], "LINEAR")])
    gltf.json["animations"][0]["channels"][0]["target"] = target = {"path": "pointer"}
    gltf.extend("KHR_animation_pointer", {"pointer": "/materials/0/alphaCutoff"}, target)
    merged = converted(gltf.write(tmp_path / "a.gltf"), report := Report(), merge_meshes=True)
    assert len(merged.json["meshes"]) == 1 and not report.warnings
    assert (
        merged.json["materials"][0]["name"] == "Glass" and merged.animations["fade"]["channels"][0]["target"] == target
    )
    validate(tmp_path / "out.glb")
