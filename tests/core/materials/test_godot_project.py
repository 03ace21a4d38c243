"""The materials that a Godot project gives a model, and the images that a web game's code would."""

import json
from hashlib import md5

import pytest
from support.converting import converted
from support.gltf import Gltf
from support.looks import FbxSquare, assert_looks, encoded, halves, linear, ramp, ramp_at, to_linear
from truepose.core.options import ReadOptions
from truepose.core.report import Report

IMPORT = """[params]
_subresources={
"materials": {
"paint": {
"use_external/enabled": %s,
"use_external/path": "res://paint.tres"
}
}
}
"""
PAINT = """[gd_resource type="StandardMaterial3D" format=3]
[ext_resource type="Texture2D" path="res://ramp.png" id="1_a"]
[resource]
albedo_texture = ExtResource("1_a")
roughness = 0.25
uv1_scale = Vector3(0.5, 0.5, 1)
uv1_offset = Vector3(0.1, 0.2, 0)
"""
SCENE = """[gd_scene format=3]
[ext_resource type="PackedScene" path="res://%s" id="1_m"]
[sub_resource type="%s" id="red"]
albedo_color = Color(1, 0.5, 0, 1)
[node name="Skin" type="Node3D" groups=["a"]]
[node name="model" parent="." instance=ExtResource("1_m")]
[node name="square" parent="model" index="0"]
surface_material_override/0 = SubResource("red")
"""


def gltf_square(path, name="square", materials=({"name": "paint"},)):
    gltf, corners = Gltf(), [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)]
    places, uvs = [(x, y, 0) for x, y in corners], [(x, 1 - y) for x, y in corners]
    primitive = {"attributes": {"POSITION": gltf.accessor(places), "TEXCOORD_0": gltf.accessor(uvs)}}
    primitive["indices"] = gltf.accessor(range(6), "uint16")
    gltf.json |= {"nodes": [{"name": name, "mesh": 0}], "meshes": [{"primitives": [primitive]}]}
    if materials:
        gltf.json["materials"], primitive["material"] = list(materials), 0
    return gltf.write(path)


def in_project(folder, kind="gltf", is_external="true"):
    model = gltf_square(folder / "square.gltf") if kind == "gltf" else FbxSquare(folder).saved()
    (folder / "ramp.png").write_bytes(encoded(ramp()))
    for name, text in (("project.godot", ""), ("paint.tres", PAINT), (f"{model.name}.import", IMPORT % is_external)):
        (folder / name).write_text(text)
    return model


@pytest.mark.parametrize("kind", ["gltf", "fbx"])
def test_an_external_material_and_then_a_scenes_override_are_taken(kind, tmp_path):
    model = in_project(tmp_path, kind)
    # Godot reads (0.8, 0.4) from the top left at 0.5 * (0.8, 0.4) + (0.1, 0.2).
    assert_looks(converted(model), {(0.8, 0.6): {"color": ramp_at(0.5, 0.6), "roughness": 0.25, "metallic": 0}})
    (tmp_path / "skin.tscn").write_text(SCENE % (model.name, "StandardMaterial3D"))
    assert_looks(converted(model), {(0.8, 0.6): {"color": to_linear([1, 0.5, 0]), "double_sided": False}})
    assert "textures" not in converted(model, read_options=ReadOptions(godot_materials=False)).json


def test_a_triplanar_texture_lies_by_the_uvs_with_a_warning(tmp_path):
    model = in_project(tmp_path)
    (tmp_path / "paint.tres").write_text(f"{PAINT}uv1_triplanar = true\n")
    assert_looks(converted(model, report := Report()), {(0.8, 0.6): {"color": ramp_at(0.8, 0.6)}})
    assert [each["code"] for each in report.warning_details] == ["godot-triplanar"]


@pytest.mark.parametrize("spoil", ["off", "damaged"])
def test_an_import_that_names_nothing_changes_nothing(spoil, tmp_path):
    model = in_project(tmp_path, is_external={"off": "false", "damaged": '{"'}[spoil])
    assert converted(model, report := Report()).json["materials"] == [{"name": "paint"}] and not report.warnings


def test_a_shader_is_named_and_a_material_outside_the_project_is_not_read(tmp_path):
    (project := tmp_path / "game").mkdir()
    model = in_project(project)
    (project / "paint.tres").rename(tmp_path / "paint.tres")
    (project / "square.gltf.import").write_text((IMPORT % "true").replace("res://", "res://../"))
    for scene in ("", SCENE % (model.name, "ShaderMaterial")):
        (project / "skin.tscn").write_text(scene)
        assert converted(model, report := Report()).json["materials"] == [{"name": "paint"}]
        assert [each["code"] for each in report.warning_details] == ["godot-material"]


@pytest.mark.parametrize(("mesh", "is_taken"), [("Maria_Body", True), ("Sword", False)])
def test_a_gltf_with_no_materials_gets_the_set_of_its_folder(mesh, is_taken, tmp_path):
    (folder := tmp_path / "maria").mkdir()
    (folder / ".git").mkdir()
    (folder / "maria_diffuse.png").write_bytes(encoded(halves((255, 0, 0), (0, 0, 255))))
    result = converted(gltf_square(folder / "all.gltf", mesh, ()))
    assert ("materials" in result.json) == is_taken
    assert_looks(result, {(0.2, 0.5): {"color": linear(255, 0, 0), "metallic": 0}} if is_taken else {})


def test_a_texture_that_names_only_its_cached_copy_is_found(tmp_path):
    model = in_project(tmp_path)
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "ramp.png").write_bytes(encoded(ramp()[::-1]))
    cached = f'load_path = "res://.godot/imported/ramp.png-{md5(b"res://ramp.png").hexdigest()}.s3tc.ctex"'
    unique = f'[sub_resource type="CompressedTexture2D" id="1_a"]\n{cached}\n[resource]'
    (tmp_path / "paint.tres").write_text(PAINT.replace("[resource]", unique).replace("ExtResource", "SubResource"))
    assert_looks(converted(model), {(0.8, 0.6): {"color": ramp_at(0.5, 0.6)}})


@pytest.mark.parametrize(("skipped", "kept"), [(["helper"], ["square"]), (["helper", "square"], ["helper", "square"])])
def test_a_mesh_that_the_import_skips_is_left_out_unless_all_are(skipped, kept, tmp_path):
    document = json.loads((model := in_project(tmp_path)).read_text())
    document["nodes"].append({"name": "helper", "mesh": 0})
    model.write_text(json.dumps(document | {"scenes": [{"nodes": [0, 1]}]}))
    entries = ",".join(f'"PATH:{name}": {{"import/skip_import": true}}' for name in skipped)
    (tmp_path / "square.gltf.import").write_text(f'[params]\n_subresources={{"nodes": {{{entries}}}}}\n')
    assert sorted(node["name"] for node in converted(model).json["nodes"] if "mesh" in node) == kept


@pytest.mark.parametrize("has_color_map", [False, True])
def test_a_shader_is_only_a_note_if_the_model_has_a_colour_map(has_color_map, tmp_path):
    document = json.loads((model := in_project(tmp_path)).read_text())
    maps = {"emissiveTexture": {"index": 0}, "emissiveFactor": [1, 1, 1]}
    maps |= {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}} if has_color_map else {}
    document["materials"][0] |= maps
    model.write_text(json.dumps(document | {"images": [{"uri": "ramp.png"}], "textures": [{"source": 0}]}))
    (tmp_path / "skin.tscn").write_text(SCENE % (model.name, "ShaderMaterial"))
    converted(model, report := Report())
    assert bool(report.warnings) != has_color_map
