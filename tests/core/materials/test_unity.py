"""Unity's .mat files, by the rules of their shaders."""

import pytest
from support import rigs
from support.characters import Character
from support.converting import converted
from support.look_cases import LEFT
from support.looks import FbxSquare, assert_looks, encoded, halves, linear
from support.prefabs import assets, link, remaps, write_meta
from support.unity_looks import BLUE, CASES, RED, URP_LIT, graph, mat, shader_file, square, texture
from truepose import api
from truepose.core.formats.unity.xxhash import xxhash64
from truepose.core.loading.reading import read_source
from truepose.core.options import ReadOptions
from truepose.core.project.project import Project
from truepose.core.report import Report

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 5\n"


@pytest.fixture
def folder(tmp_path):
    return assets(tmp_path)


@pytest.mark.parametrize("name", CASES)
def test_the_look(name, tmp_path):
    source, probes = CASES[name](tmp_path)
    assert_looks(converted(source, report := Report()), probes)
    lost = ["the toon shading or the outline of the shader 'My/Toon'"] if "own_properties" in name else []
    lost += ["the outline of the shader 'My/Inked'"] * ("an_outline" in name)
    assert [line.removeprefix("glTF cannot hold ").partition(", in these")[0] for line in report.warnings] == lost


def test_unlit_and_point_filtering_reach_the_file(folder):
    result = converted(
        square(folder, 10752, _MainTex=texture(folder, "a", RED, BLUE, textureSettings={"filterMode": 0}))
    )
    assert result.json["materials"][0]["extensions"] == {"KHR_materials_unlit": {}}
    assert result.json["samplers"][0]["magFilter"] == 9728


def test_a_gltf_is_read_as_unlit_and_pixelated(folder):
    image = texture(folder, "a", RED, BLUE, textureSettings={"filterMode": 0})
    api.convert(square(folder, 10752, _MainTex=image), output := folder / "out.glb")
    scene = read_source(output, ReadOptions(), Project(ReadOptions()), Report())
    (material,) = (each for node in scene.nodes for each in node.materials)
    assert material.is_unlit and material.textures["base_color"].placement.is_pixelated and not material.lost_features


def test_a_detail_map_that_repeats_more_than_the_colour_is_named(folder):
    maps = {"_BaseMap": texture(folder, "a", RED, RED), "_DetailAlbedoMap": texture(folder, "d", BLUE, BLUE)}
    result = converted(square(folder, URP_LIT, "_DETAIL_MULX2", scale=(4, 4), **maps), report := Report())
    assert_looks(result, {LEFT: {"color": linear(*RED)}})
    assert "the detail maps" in report.warnings[0]


def test_heights_become_normals_only_where_the_meta_says_so(folder):
    heights = texture(folder, "h", (0, 0, 0), (255, 255, 255), textureType=1, bumpmap={"convertToNormalMap": 1})
    assert_looks(converted(square(folder, _BumpMap=heights)), {LEFT: {"normal": (0, 0, 1)}})


def test_no_set_is_attached_to_a_stated_material(folder):
    (folder / "paint_BaseColor.png").write_bytes(encoded([[BLUE]]))
    assert_looks(converted(square(folder, _Color=(1, 0, 0))), {LEFT: {"color": (1, 0, 0)}})


@pytest.mark.parametrize("fault", ["missing", "pointer", "damaged"])
def test_a_lost_image_is_named_and_not_searched_for(fault, folder):
    image = texture(folder, "skin", RED, RED)
    source = square(
        folder, 46, "_EMISSION", _MainTex=image, _EmissionMap=image, _EmissionColor=(1, 1, 1), _Color=(0, 1, 0)
    )
    (folder / "skin.jpg").write_bytes(encoded([[BLUE]], "JPEG"))
    if fault == "missing":
        image.unlink(), (folder / "skin.png.meta").unlink()
    else:
        image.write_bytes(POINTER if fault == "pointer" else b"nothing")
    assert_looks(converted(source, report := Report()), {LEFT: {"color": (0, 1, 0), "emission": (0, 0, 0)}})
    words = {"missing": "'paint.mat' refers to the texture _MainTex", "pointer": "LFS pointers: 'skin.png'"}
    assert any(words.get(fault, "not images: 'skin.png'") in line for line in report.warnings)


@pytest.mark.parametrize("name", ["a.shader", "a.shadergraph"])
def test_a_damaged_shader_leaves_the_usual_names(name, folder):
    source = square(folder, shader_file(folder / name, "{nonsense"), _MainTex=texture(folder, "a", RED, BLUE))
    assert_looks(converted(source, report := Report()), {LEFT: {"color": linear(*RED)}})
    assert name in report.warnings[0] and "damaged" in report.warnings[0]


def test_a_graph_that_cannot_be_followed_gives_its_main_texture(folder):
    nodes, edges = {"noise": "Voronoi", "BaseColor": "Block"}, [("noise", 3, "BaseColor", 0)]
    shader = graph(folder / "odd.shadergraph", {"_Albedo_Map": ("Texture2D", {})}, nodes, edges)
    source = square(folder, shader, _Albedo_Map=texture(folder, "a", RED, BLUE))
    assert_looks(converted(source, report := Report()), {LEFT: {"color": linear(*RED)}})
    assert "the nodes that work out the colour of the shader 'odd'" in report.warnings[0]


@pytest.mark.parametrize(
    ("properties", "look"),
    [
        ({"_BaseColor_Step": 0.5, "_BaseColor": (1, 0, 0), "_Color": (0, 0, 1)}, {"color": (linear(*RED)[0], 0, 0)}),
        ({"_UseEmission": 0, "_EmissionColor": (1, 1, 1), "_Cull": 0}, {"emission": (0, 0, 0), "double_sided": True}),
        ({"_EnableEmission": 1, "_EmissionColor": (1, 0, 0), "_EmissionStrength": 3}, {"emission": (3, 0, 0)}),
        ({"_MToonVersion": 39, "_EmissionColor": (0, 1, 0), "_DstBlend": 10}, {"emission": (0, 1, 0), "mode": "BLEND"}),
    ],
    ids=["uts", "liltoon", "poiyomi", "mtoon"],
)
def test_toon_shaders_from_packages(properties, look, folder):
    source = square(folder, "ab" * 16, _MainTex=texture(folder, "a", RED, BLUE), **properties)
    assert_looks(converted(source, report := Report()), {LEFT: look})
    assert "'paint.mat' refers to a shader" in report.warnings[0]


def test_a_texture_of_unknown_use_is_named(folder):
    shader = shader_file(folder / "a.shader", 'Shader "Odd" { Properties { _Wobble_Noise ("", 2D) = "white" {} } }')
    converted(square(folder, shader, _Wobble_Noise=texture(folder, "a", RED, BLUE)), report := Report())
    assert "the effect of '_Wobble_Noise' of the shader 'Odd'" in report.warnings[0]


def test_a_variant_of_itself_is_damaged(folder):
    parent = mat(folder / "parent.mat", more={"m_Parent": link(folder / "paint.mat")})
    converted(square(folder, more={"m_Parent": link(parent)}), report := Report())
    assert "a variant of itself" in report.warnings[0] and "paint.mat" in report.warnings[0]


@pytest.mark.parametrize(
    ("has_image", "own", "color"),
    [(False, {}, (0, 1, 0)), (False, {"_Color": (1, 0, 0)}, (1, 0, 0)), (True, {}, linear(*RED))],
)
def test_a_variant_of_a_material_inside_a_model_is_laid_over_that(has_image, own, color, folder):
    model = FbxSquare(folder.parent, {"DiffuseColor": (0.0, 1.0, 0.0)})
    if has_image:
        model.map("DiffuseColor", texture(folder, "a", RED, BLUE).name)
    path = model.saved().rename(folder / "square.fbx")
    parent = link(path, xxhash64(b"Type:Material->paint0"))
    variant = mat(folder / "paint.mat", more={"m_Parent": parent}, _Glossiness=0.25, **own)
    result = converted(write_meta(path, externalObjects=remaps(paint=variant)), report := Report())
    assert_looks(result, {LEFT: {"color": color, "roughness": 0.75}})
    assert not report.warnings


def test_a_parent_that_its_model_lacks_is_named(folder):
    converted(square(folder, more={"m_Parent": link(folder / "square.fbx", 5)}), report := Report())
    assert "a parent material (in 'square.fbx')" in report.warnings[0] and "damaged" not in str(report.warnings)


def test_a_graph_that_lights_itself_through_its_emission_is_not_black(folder):
    nodes = {"light": "CustomFunction", "BaseColor": "Block", "Emission": "Block"}
    properties = {"_Color_Texture": ("Texture2D", {}), "_Dark": ("Vector1", 0)}
    shader = graph(
        folder / "toon.shadergraph", properties, nodes, [("_Dark", 0, "BaseColor", 0), ("light", 3, "Emission", 0)]
    )
    source = square(folder, shader, _Color_Texture=texture(folder, "a", RED, BLUE))
    assert_looks(converted(source, report := Report()), {LEFT: {"color": linear(*RED), "emission": (0, 0, 0)}})
    assert "the toon shading" in report.warnings[0]


@pytest.mark.parametrize(
    ("keywords", "code", "glow"),
    [
        ("_LIT", "\n#ifdef _LIT\no.Emission = _Glow * _Flash;\n#else\no.Emission = 0;\n#endif\n", 0.25),
        ("", "\n#if defined(_LIT)\no.Emission = _Glow * _Flash;\n#else\no.Emission = 0;\n#endif\n", 0),
        ("", "o.Emission = _Glow * sin(_Flash);", 0),
    ],
)
def test_a_flash_does_not_white_out_the_texture(keywords, code, glow, folder):
    listed = '_MainTex ("", 2D) = "white" {}\n_Glow ("", Color) = (1,1,1,1)\n_Flash ("", Float) = 0.25'
    program = f"CGPROGRAM\nvoid surf (Input i) {{{code}}}\nENDCG"
    text = f'Shader "Hit" {{ Properties {{\n{listed}\n}} SubShader {{ {program} }} }}'
    source = square(folder, shader_file(folder / "a.shader", text), keywords, _MainTex=texture(folder, "a", RED, BLUE))
    assert_looks(converted(source, report := Report()), {LEFT: {"color": linear(*RED), "emission": (glow,) * 3}})
    assert ["the glow" in line for line in report.warnings] == [True] * ("sin" in code)


def test_a_lost_colour_image_is_named_and_the_models_own_stands_in(folder):
    source = square(folder, _MainTex=(lost := texture(folder, "skin", BLUE, BLUE)))
    lost.unlink()
    FbxSquare(folder.parent).map("DiffuseColor", "own.png", halves(RED, RED)).saved().replace(source)
    assert_looks(converted(source, report := Report()), {LEFT: {"color": linear(*RED)}})
    assert "'skin.png', of which only the .meta is left" in report.warnings[0]


@pytest.mark.parametrize(("grey", "is_warned"), [(0.55, False), (0.588, True), (0.8, True), (1, True)])
def test_a_grey_that_a_mat_chooses_is_not_untextured_but_a_default_one_is(grey, is_warned, folder):
    fbx = (character := Character(rigs.smpl())).fbx()
    fbx.add("Material", "paint", to=character.body)
    paint = mat(folder / "paint.mat", _Color=(grey,) * 3)
    converted(write_meta(fbx.write(folder / "hero.fbx"), externalObjects=remaps(paint=paint)), report := Report())
    assert ("untextured" in [each["code"] for each in report.warning_details]) == is_warned
