"""Finding textures that a file names, and sets that it does not."""

import io
import os
import time

import numpy as np
import pytest
from PIL import Image
from support.converting import converted
from support.fbx import Fbx
from truepose.core import limits
from truepose.core.options import ReadOptions
from truepose.core.report import Report

RED, GREEN, BLUE = (200, 0, 0), (0, 200, 0), (0, 0, 200)


@pytest.fixture(autouse=True)
def project_root(tmp_path):
    """Keeps the search out of the other tests' folders."""
    (tmp_path / ".git").mkdir()


def lay_out(folder, images):
    for name, color in images.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGBA" if len(color) == 4 else "RGB", (4, 4), color).save(folder / name)


def model(path, link=None, materials=("Armour",)):
    fbx = Fbx()
    fbx.box(
        box := fbx.model("Torso", kind="Mesh"),
        uvs={"map": np.full((24, 2), 0.5)},
        materials=np.arange(6) % len(materials),
    )
    for name in materials:
        material = fbx.add("Material", name, to=box)
        if link:
            fbx.texture(material, "DiffuseColor", link)
    return fbx.write(path)


def texels(source, report=None, **options):
    """The colour of each of the first material's textures."""
    result = converted(source, report, read_options=ReadOptions(**options))
    material, found = result.json["materials"][0], {}
    for slot, info in (material | material["pbrMetallicRoughness"]).items():
        if slot.endswith("Texture"):
            image = result.json["images"][result.json["textures"][info["index"]]["source"]]
            found[slot.removesuffix("Texture")] = (
                Image.open(io.BytesIO(result.view(image["bufferView"]))).convert("RGB").getpixel((0, 0))
            )
    return found


def codes(report):
    return [each["code"] for each in report.warning_details]


@pytest.mark.parametrize(
    "place",
    ["art/heroes/Textures/SKIN.PNG", "art/shared/a/b/skin.tif", "maps/Skin.tga.png", "art/heroes/models/skin.bmp"],
)
def test_a_texture_is_found_further_off_in_any_case_and_format_unless_the_search_is_off(place, tmp_path):
    lay_out(tmp_path, {place: RED})
    source, found, kept = model(tmp_path / "art/heroes/models/a.fbx", "D:\\work\\skin.tga"), Report(), Report()
    assert texels(source, found) == {"baseColor": RED} and not found.warnings
    assert [line for line in found.corrections if "skin.tga" in line and place.rpartition("/")[2] in line]
    assert texels(source, kept, texture_search=False) == {}
    assert codes(kept) == ["texture-missing"] and "--textures" in kept.warnings[0]


def test_the_nearest_wins_and_then_the_one_in_the_models_own_folder(tmp_path):
    lay_out(tmp_path, {"tabard.png": BLUE, "pack/maps/Elf/tabard.png": GREEN, "pack/maps/Orc/tabard.tga": RED})
    report = Report()
    assert texels(model(tmp_path / "pack/models/orc.fbx", "tabard.png"), report) == {"baseColor": RED}
    assert not report.warnings
    lay_out(tmp_path, {"pack/maps/Imp/tabard.png": BLUE})
    texels(model(tmp_path / "pack/models/troll.fbx", "tabard.png"), report)
    assert codes(report) == ["texture-ambiguous"] and "Elf" in report.warnings[0] and "Imp" in report.warnings[0]


@pytest.mark.parametrize("fence", [".git", "project.godot", "Game.uproject", "home", "Downloads", "height"])
def test_the_search_stays_inside_the_project_and_out_of_the_home_folder(fence, tmp_path, monkeypatch):
    top = tmp_path / ("Downloads" if fence == "Downloads" else "user")
    source = model(top / "game" / ("a/b/c/d" if fence == "height" else "models") / "a.fbx", "skin.png")
    lay_out(top, {"private/skin.png": RED})
    if fence in ("home", "Downloads"):
        monkeypatch.setenv("HOME", str(top if fence == "home" else tmp_path))
    elif fence != "height":
        (top / "game" / fence).touch()
    assert texels(source) == {}
    lay_out(top, {"game/maps/skin.png": GREEN})
    assert texels(source) == {"baseColor": GREEN}


def test_the_search_stops_at_its_limit_and_says_so(tmp_path, monkeypatch):
    lay_out(tmp_path, {f"junk{i}/other.png": BLUE for i in range(20)} | {"z/skin.png": RED})
    monkeypatch.setattr(limits, "SEARCHED_ENTRIES", 25)
    assert texels(model(tmp_path / "models/a.fbx", "skin.png"), report := Report()) == {}
    assert codes(report) == ["texture-search-limit", "texture-missing"]


def test_a_folder_is_listed_once_for_a_batch_and_again_when_it_changes(tmp_path, monkeypatch):
    lay_out(tmp_path, {"maps/one.png": RED})
    sources, listed, scandir = (
        [model(tmp_path / f"models/{name}.fbx", f"{name}.png") for name in ("one", "two")],
        [],
        os.scandir,
    )
    os.utime(tmp_path / "maps", (time.time() - 60,) * 2)
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    assert [texels(source) for source in sources] == [{"baseColor": RED}, {}] and listed.count(tmp_path / "maps") == 1
    lay_out(tmp_path, {"maps/two.png": GREEN})
    assert texels(sources[1]) == {"baseColor": GREEN}


LEANING = (128, 150, 253)
SETS = {
    "Substance": {
        "Hero_Armour_Base_color.png": RED,
        "Hero_Armour_Roughness.png": (50,) * 3,
        "Hero_Armour_Metallic.png": (250,) * 3,
        "Hero_Armour_Normal_OpenGL.png": LEANING,
        "Hero_Armour_Normal_DirectX.png": BLUE,
        "Hero_Armour_Normal.png": RED,
    },
    "Unity": {
        "Armour_AlbedoTransparency.png": RED,
        "Armour_MetallicSmoothness.png": (250, 250, 250, 205),
        "Armour_Normal.png": LEANING,
    },
    "Unreal": {"T_Armour_D.tga": RED, "T_Armour_ORM.tga": (255, 50, 250), "T_Armour_N.tga": (128, 105, 253)},
    "kind first": {
        "AlbedoHero.png": RED,
        "RoughnessHero.png": (50,) * 3,
        "Metallic_Hero.png": (250,) * 3,
        "NormalHero.png": LEANING,
    },
    "by model": {
        "hero-albedo-2k.png": RED,
        "hero-gloss-2k.png": (205,) * 3,
        "hero-metalness-2k.png": (250,) * 3,
        "hero-nor_dx-2k.png": (128, 105, 253),
    },
}


@pytest.mark.parametrize("link", [None, "gone.png"])
@pytest.mark.parametrize("convention", SETS)
def test_a_set_that_is_named_after_the_material_or_the_model_is_attached(convention, link, tmp_path):
    lay_out(tmp_path / "Textures", SETS[convention] | {"ArmourSpikes_BaseColor.png": BLUE})
    source, report = model(tmp_path / "Models" / "SK_Hero.fbx", link, ["M_Armour"]), Report()
    found = texels(source, report)
    assert [*found["baseColor"], *found["metallicRoughness"][1:], *found["normal"]] == pytest.approx(
        [*RED, 50, 250, *LEANING], abs=2
    )
    assert not report.warnings and any("M_Armour" in line for line in report.corrections)
    assert texels(source, texture_search=False) == {}


@pytest.mark.parametrize(
    "names",
    [
        ("a/Armour_BaseColor.png", "b/Armour_BaseColor.png"),
        ("Armour_Red_Albedo.png", "Armour_Blue_Albedo.png"),
        ("Hero Red.png", "Hero Blue.png"),
    ],
)
def test_a_choice_of_sets_is_named_and_none_is_attached(names, tmp_path):
    lay_out(tmp_path / "Textures", dict(zip(names, (RED, BLUE), strict=True)))
    assert texels(model(tmp_path / "hero.fbx"), report := Report()) == {}
    assert codes(report) == ["texture-set-ambiguous"] and all(name in report.warnings[0] for name in names)


@pytest.mark.parametrize(
    ("image", "materials"),
    [
        ("hero/hero.png", ["Armour"]),  # a preview
        ("hero/Material_BaseColor.png", ["Material"]),
        ("orc/Textures/Armour_BaseColor.png", ["Armour"]),
        ("hero/Hero_BaseColor.png", ["Armour", "Visor"]),
        ("Images/Armour.png", ["Armour"]),
        ("Textures/Icons/Armour.png", ["Armour"]),
        ("Art/Sprites/Hero_N.png", ["Armour"]),
        ("hero/Eye_R.png", ["Eye"]),
        ("hero/Hero_Arm.png", ["Armour"]),
        ("hero/NormalHero.png", ["Armour"]),
    ],
)
def test_what_is_not_plainly_its_own_is_left_alone(image, materials, tmp_path):
    lay_out(tmp_path, {image: RED})
    model(tmp_path / "orc" / "Models" / "orc.fbx")
    assert texels(model(tmp_path / "hero" / "hero.fbx", materials=materials)) == {}


@pytest.mark.parametrize("name", ["Mat_001__VillagerTexture_png_001", "None__VillagerTexture.png"])
def test_an_image_that_blender_put_in_the_materials_name_is_attached(name, tmp_path):
    lay_out(tmp_path, {"Textures/VillagerTexture.png": RED, "Textures/Mat_001.png": BLUE})
    assert texels(model(tmp_path / "Models/a.fbx", materials=[name, "Visor"])) == {"baseColor": RED}


@pytest.mark.parametrize(
    ("link", "image", "is_taken"),
    [
        ("diffuse.png", "orc/Textures/diffuse.png", False),
        ("Material_Base_Color.png", "orc/Textures/Material_Base_Color.png", False),
        ("diffuse.png", "Textures/diffuse.png", True),
        ("palette.png", "orc/Textures/palette.png", True),
        ("knight.psd", "UI/Portraits/knight.png", False),
        ("knight.png", "Sprites/knight.png", True),
    ],
)
def test_a_link_is_not_led_to_another_models_image_or_to_a_portrait(link, image, is_taken, tmp_path):
    lay_out(tmp_path, {image: RED})
    model(tmp_path / "orc/Models/orc.fbx")
    assert texels(model(tmp_path / "hero/hero.fbx", link)) == ({"baseColor": RED} if is_taken else {})


def test_only_a_folder_that_the_user_names_is_searched_past_the_limit(tmp_path, monkeypatch):
    lay_out(tmp_path / "Textures", {f"junk{i}/other.png": BLUE for i in range(20)} | {"z/skin.png": RED})
    monkeypatch.setattr(limits, "SEARCHED_ENTRIES", 25)
    source = model(tmp_path / "a.fbx", "skin.png")
    assert texels(source) == {}
    assert texels(source, texture_folders=(tmp_path / "Textures",)) == {"baseColor": RED}


def boxes(path, names, material=None):
    fbx = Fbx()
    shared = fbx.add("Material", material) if material else None
    for name in names:
        fbx.box(box := fbx.model(name, kind="Mesh"), uvs={"map": np.full((24, 2), 0.5)})
        if shared:
            fbx.connect(shared, box)
    return fbx.write(path)


def test_a_file_with_no_materials_gets_the_set_of_its_name(tmp_path):
    source = boxes(tmp_path / "Characters/Archer.fbx", ["Body", "Bow"])
    assert texels(source) == {}
    lay_out(tmp_path, {"Textures/Archer.png": RED})
    assert texels(source) == {"baseColor": RED}
    assert [primitive["material"] for _, primitive in converted(source).primitives()] == [0, 0]


def test_one_meshs_set_is_not_spread_over_another_that_has_its_own(tmp_path):
    source = boxes(tmp_path / "a.fbx", ["Body", "Bow"], "lambert1")
    lay_out(tmp_path, {"Body_Albedo.png": RED})
    assert texels(source) == {"baseColor": RED}
    lay_out(tmp_path, {"Bow_Albedo.png": BLUE})
    assert texels(source, report := Report()) == {} and codes(report) == ["texture-set-ambiguous"]


@pytest.mark.parametrize(("folder", "is_taken"), [("Hero", True), ("Textures", False), ("Villain", False)])
def test_a_default_materials_set_is_taken_only_from_the_models_own_folder(folder, is_taken, tmp_path):
    lay_out(tmp_path / folder, {"lambert1_Base_Color.png": RED})
    assert bool(texels(model(tmp_path / "Hero_Rig.fbx", materials=["lambert1"]))) == is_taken


def test_a_default_materials_set_is_taken_from_beside_that_of_another_material(tmp_path):
    lay_out(tmp_path / "Textures", {"lambert1_Base_Color.png": RED, "Visor_Base_Color.png": BLUE})
    converted(model(tmp_path / "Hero.fbx", materials=["lambert1", "Visor"]), report := Report())
    assert any("'lambert1'" in line and "Textures/lambert1_Base_Color.png" in line for line in report.corrections)


@pytest.mark.parametrize(
    ("link", "image", "is_taken"),
    [
        ("Robot_Color.tga", "Robot_Albedo.png", True),
        ("Robot_Color.tga", "Toon Robot_Color.png", True),
        ("Robot_Color.tga", "Evil Robot_Color.png", False),
        ("Body_Color.tga", "Toon Body_Color.png", False),
        (None, "Kyle_Albedo.png", True),
    ],
)
def test_an_image_that_was_renamed_within_its_pack_is_found(link, image, is_taken, tmp_path):
    lay_out(tmp_path / "Toon/Textures", {image: RED})
    assert bool(texels(model(tmp_path / "Toon/Models/Kyle_Model_Final.fbx", link))) == is_taken


def test_images_that_only_begin_like_a_material_are_no_choice(tmp_path):
    lay_out(tmp_path / "Textures", {"MetalBar.png": RED, "MetalHeat.png": BLUE, "Hero_UV.png": RED, "Hero_UV.tga": RED})
    assert texels(model(tmp_path / "hero.fbx", materials=["Metal"]), report := Report()) == {} and not report.warnings


@pytest.mark.parametrize("earlier", ["web/hero.gltf", "Models/hero.gltf"])
def test_the_images_of_an_earlier_output_are_no_textures(earlier, tmp_path):
    lay_out(tmp_path, {"Textures/Characters/old skin.png": RED})
    source = model(tmp_path / "Models/hero.fbx", "C:/art/old skin.png")
    converted(source, name=tmp_path / earlier, preview=tmp_path / "old skin.png")
    lay_out(tmp_path, {"Textures/Characters/old skin.png": GREEN})
    assert texels(source) == {"baseColor": GREEN}
    converted(source, name=tmp_path / earlier)
    assert Image.open((tmp_path / earlier).parent / "hero_textures/old skin.png").getpixel((0, 0)) == GREEN


def test_an_artists_images_in_the_folder_of_an_outputs_images_are_still_found(tmp_path):
    lay_out(tmp_path, {"hero_textures/skin.tga": RED})
    source = model(tmp_path / "hero.fbx", "C:/art/skin.png")
    converted(source, name="hero.gltf")
    lay_out(tmp_path, {"hero_textures/skin.tga": GREEN})
    assert (tmp_path / "hero_textures/skin.png").exists() and texels(source) == {"baseColor": GREEN}


@pytest.mark.parametrize(
    ("folder", "is_used", "is_taken"),
    [("Sprites", True, True), ("Sprites", False, False), ("Orc/Sprites", True, False)],
)
def test_a_generic_name_is_taken_from_among_sprites_if_a_unity_material_uses_it(folder, is_used, is_taken, tmp_path):
    lay_out(assets := tmp_path / "Assets", {f"{folder}/Color.png": RED})
    (assets / folder / "Color.png.meta").write_text(f"fileFormatVersion: 2\nguid: {'a' * 32}\n")
    (assets / "Suit.mat").write_text(f"m_Texture: {{fileID: 2800000, guid: {('a' if is_used else 'b') * 32}, type: 3}}")
    assert texels(model(assets / "Models/hero.fbx", "D:/art/Color.png")) == ({"baseColor": RED} if is_taken else {})
