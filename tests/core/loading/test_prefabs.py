"""A prefab as an input. Unity's X points the other way than glTF's."""

import numpy as np
import pytest
from support import rigs
from support.characters import Character
from support.converting import converted
from support.fbx import Fbx
from support.maths import move
from support.prefabs import (
    BUILT_IN,
    ROOT_OBJECT,
    ROOT_TRANSFORM,
    Asset,
    assets,
    human,
    inner,
    link,
    looks,
    material,
    mesh_link,
    middle,
    remaps,
    sword,
    twins,
    write_meta,
)
from support.recipes import built
from truepose.core.errors import TruePoseError
from truepose.core.formats.unity.xxhash import xxhash64
from truepose.core.loading.prefab import shows_model
from truepose.core.options import ReadOptions
from truepose.core.project.project import Project
from truepose.core.report import Report

SKINNED, FIRST_SLOT = "SkinnedMeshRenderer", "m_Materials.Array.data[0]"
HIDE_B = inner("GameObject", "B"), "m_IsActive", 0
CUBE = {"fileID": 10202, "guid": BUILT_IN}
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"


def near(*values):
    return pytest.approx(values, abs=1e-4)


@pytest.fixture
def folder(tmp_path):
    return assets(tmp_path)


@pytest.fixture
def model(folder):
    return twins(folder / "twins.fbx")


def instance_of(source, *changes, name="hero", **more):
    (file := Asset()).instance(source, *changes, **more)
    return file.write(source.with_name(f"{name}.prefab"))


def unpacked(model, mesh=None, hand_name="Hand", **renderer):
    """Gives a prefab that draws A, and the transforms of its root and its hand."""
    file = Asset()
    root = file.object("hero")
    hand = file.object(hand_name, file.object("Hips", root, (0, 1, 0)), (-1, 0, 0))
    file.draw(file.object("A", root), mesh or mesh_link(model, "A"), bones=[hand], **renderer)
    return file, root, hand


def test_the_hash_is_xxhash64():
    assert xxhash64(b"") == 0xEF46DB3751D8E999 - 2**64 and xxhash64(b"abc") == 0x44BC2CF5AD770999
    assert xxhash64(b"Type:GameObject->//RootNode/root0") == ROOT_OBJECT
    assert xxhash64(b"Type:Transform->//RootNode/root/Transform0") == ROOT_TRANSFORM


def test_an_instance_has_its_own_meshes_materials_scale_and_shapes(folder):
    red, blue = material(folder / "red.mat"), material(folder / "blue.mat", (0, 0, 1))
    model = twins(folder / "twins.fbx", externalObjects=remaps(skin=blue))
    changes = [(ROOT_TRANSFORM, f"m_LocalScale.{axis}", 2) for axis in "xyz"]
    changes += [(ROOT_TRANSFORM, "m_LocalPosition.x", 30), (ROOT_TRANSFORM, "m_LocalRotation.y", 1)]
    changes += [(inner(SKINNED, "A"), FIRST_SLOT, link(red)), (12345, "m_IsActive", 0), (ROOT_OBJECT, "m_IsActive", 0)]
    changes += [(inner(SKINNED, "A"), "m_BlendShapeWeights.Array.data[1]", 50)]
    result = converted(instance_of(model, HIDE_B, *changes), report := Report())
    assert looks(result) == {"A": ["blue", "red"]} and "B" not in result.names and not report.warnings
    assert middle(result) == near(2, 3, 0) and np.ptp(result.points(), axis=0) == near(2, 2, 2)
    assert middle(result, None, "wave", 1) == near(2, 5, 0)


@pytest.mark.parametrize(
    ("changes", "more"),
    [
        ([(inner(SKINNED, "B"), "m_Enabled", 0)], {}),
        ([(inner(SKINNED, "B"), "m_CastShadows", 3)], {}),
        ([(inner(SKINNED, "B"), "m_Mesh", {"fileID": 0})], {}),
        ([], {"m_RemovedComponents": [{"fileID": inner(SKINNED, "B")}]}),
        ([], {"m_RemovedGameObjects": [{"fileID": inner("GameObject", "B")}]}),
        ([HIDE_B, (inner("GameObject", "Hips"), "m_IsActive", 0)], {}),
    ],
    ids=["disabled", "shadow", "no-mesh", "no-renderer", "removed", "inactive-bones"],
)
def test_each_way_of_hiding_a_mesh(changes, more, model):
    result = converted(instance_of(model, *changes, **more))
    assert list(looks(result)) == ["A"] and middle(result) == near(1, 1, 0)


@pytest.mark.parametrize(
    ("settings", "file_id"),
    [
        ({"fileIDToRecycleName": {100000: "//RootNode", 100002: "A", 100004: "B"}}, 100004),
        ({"internalIDToNameTable": [{"first": {1: 100008}, "second": "B"}]}, 100008),
        ({"meshes": {"fileIdsGeneration": 1}}, xxhash64(b"Type:GameObject->B0")),
    ],
    ids=["2018", "upgraded", "2019.1"],
)
def test_older_file_ids(settings, file_id, folder):
    model = twins(folder / "twins.fbx", **settings)
    assert list(looks(converted(instance_of(model, (file_id, "m_IsActive", 0))))) == ["A"]


def test_a_variant_of_a_variant_reaches_the_models_objects(model, folder):
    red, blue = material(folder / "red.mat"), material(folder / "blue.mat")
    base = instance_of(model, HIDE_B, (inner(SKINNED, "B"), FIRST_SLOT, link(red)), name="base")

    def nested(file_id):
        return (1000 ^ file_id) & 0x7FFFFFFFFFFFFFFF

    swap = [(nested(inner("GameObject", name)), "m_IsActive", state) for name, state in (("A", 0), ("B", 1))]
    variant = instance_of(base, *swap, name="variant")
    assert looks(converted(variant)) == {"B": ["red"]}
    last = instance_of(variant, (nested(nested(inner(SKINNED, "B"))), FIRST_SLOT, link(blue)))
    assert looks(converted(last)) == {"B": ["blue"]}


def test_a_prop_hangs_from_its_bone_by_its_pivot(model, folder):
    prop, file = sword(folder / "sword.fbx"), Asset()
    hand = file.stripped(file.instance(model, HIDE_B), model, inner("Transform", "Hips/Hand"))
    place = [(ROOT_TRANSFORM, f"m_LocalPosition.{axis}", at) for axis, at in zip("xyz", (-0.5, 0, 0), strict=True)]
    file.instance(prop, *place, (ROOT_OBJECT, "m_Name", "Blade"), parent=hand)
    file.object("Muzzle", hand)
    result = converted(file.write(folder / "hero.prefab"))
    assert middle(result, "Blade") == near(1.5, 1.1, 0) and middle(result, "Blade", "wave", 1) == near(1.5, 2.1, 0)
    assert any(path.endswith("Hand/Muzzle") for path in result.paths())


@pytest.mark.parametrize("hand_name", ["Hand", "Hand 1", "Renamed"])
def test_an_unpacked_prefab_finds_its_bones(hand_name, model, folder):
    file, root, hand = unpacked(model, hand_name=hand_name, m_BlendShapeWeights=[0, 100])
    file.draw(file.object("B", file.object("off", root, active=0)), mesh_link(model, "B"), bones=[hand])
    file.documents[hand][2]["m_LocalPosition"]["z"] = 3
    result = converted(file.write(folder / "hero.prefab"))
    assert list(looks(result)) == ["A"] and middle(result) == near(1, 2, 3) and hand_name in result.joints


def test_unpacked_bones_follow_a_model_that_was_rescaled_since(folder):
    fbx, file, joints = Fbx(), Asset(), [0]
    bones = [root := file.object("snake")]
    for number in range(5):
        joints.append(fbx.model(f"bone{number}", joints[-1], "LimbNode", T=(0, 1, 0)))
        bones.append(file.object(f"bone{number}", bones[-1], (0, 1, 0)))
    fbx.skin(fbx.box(fbx.model("head", kind="Mesh"), 1, (0, 5, 0)), [(joints[-1], move((0, 5, 0)), range(8), [1] * 8)])
    model = write_meta(fbx.write(folder / "snake.fbx"), meshes={"globalScale": 3})
    file.draw(file.object("head", root), mesh_link(model, "head"), bones=bones[-1:])
    assert middle(converted(file.write(folder / "snake.prefab"))) == near(0, 15, 0)


def test_the_form_from_before_2018(folder):
    model = twins(folder / "twins.fbx", fileIDToRecycleName={4300000: "B", 4300002: "A"})
    file, *_ = unpacked(model, link(model, 4300000))
    file.add("Prefab", m_Modification={"m_Modifications": []}, m_ParentPrefab={"fileID": 0}, m_IsPrefabParent=1)
    path = file.write(folder / "hero.prefab")
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert looks(converted(path)) == {"A": ["skin"]}  # B's mesh, on an object that is called A


def test_bones_that_unity_hides_come_back_with_their_props(model, folder):
    file = Asset()
    root = file.object("hero")
    file.draw(file.object("A", root), mesh_link(model, "A"), bones=[])
    file.draw(file.object("Ball", file.object("Hand", root, (-1, 1, 0)), (0, 0, 1)), CUBE)
    result = converted(file.write(folder / "hero.prefab"))
    assert middle(result, "A", "wave", 1) == near(1, 2, 0) and middle(result, "Ball", "wave", 1) == near(1, 2, 1)


def test_a_humanoid_keeps_its_bone_map_and_stands_on_the_floor(folder):
    character = Character(rigs.mixamo(""))
    roles = {role: bone for role, bone in character.roles.items() if "Toes" not in role}
    model = write_meta(character.fbx().write(folder / "man.fbx"), humanDescription=human(roles), animationType=3)
    file = Asset()
    file.instance(model, (ROOT_TRANSFORM, "m_LocalPosition.y", -1), parent=file.object("Player", at=(5, 1, 5)))
    result = converted(file.write(folder / "player.prefab"))
    assert result.mapping() == roles and result.places()["Hips"] == near(*character.places({})["hips"])


@pytest.mark.parametrize(
    ("file_id", "size"), [(10202, (1, 1, 1)), (10206, (1, 2, 1)), (10207, (1, 1, 1)), (10208, (1, 2, 1))]
)
def test_unitys_own_meshes(file_id, size, folder):
    file = Asset()
    file.draw(file.object("thing"), {"fileID": file_id, "guid": BUILT_IN}, material(folder / "red.mat"))
    result = converted(path := file.write(folder / "thing.prefab"))
    assert np.ptp(result.points(), axis=0) == near(*size) and result.faces_outward()
    assert looks(result) == {"thing": ["red"]} and not shows_model(path, Project())


def test_an_unpainted_shape_on_no_bone_is_only_a_marker(model, folder):
    file, root, hand = unpacked(model)
    for name, parent in (("marker", root), ("club", hand)):
        file.on(shape := file.object(name, parent), "MeshFilter", m_Mesh=CUBE)
        file.on(shape, "MeshRenderer", m_Materials=[{"fileID": 10303, "guid": BUILT_IN}])
    file.draw(file.object("plinth", root), CUBE, material(folder / "red.mat"))
    assert sorted(looks(converted(file.write(folder / "hero.prefab")))) == ["A", "club", "plinth"]


def test_only_one_level_of_detail_is_drawn(model, folder):
    file, root, hand = unpacked(model)
    fine, coarse = max(file.documents), file.draw(file.object("B", root), mesh_link(model, "B"), bones=[hand])
    file.on(root, "LODGroup", m_LODs=[{"renderers": [{"renderer": {"fileID": each}}]} for each in (fine, coarse)])
    assert list(looks(converted(file.write(folder / "hero.prefab")))) == ["A"]
    assert list(looks(converted(folder / "hero.prefab", read_options=ReadOptions(lod=1)))) == ["B"]


def test_a_prefab_is_a_part_or_a_prop_in_a_recipe(model, folder):
    only_a = instance_of(model, HIDE_B)
    instance_of(model, (inner("GameObject", "A"), "m_IsActive", 0), name="coat")
    instance_of(sword(folder / "sword.fbx"), name="blade")
    text = 'parts = ["coat.prefab"]\nattach = [{ file = "blade.prefab", bone = "Hand" }]\n'
    result, _ = built(folder, text, character=only_a.name)
    assert sorted(looks(result)) == ["A", "B", "blade"] and middle(result, "blade") == near(1, 1.1, 0)


@pytest.mark.parametrize("name", ["red.mat", "sword.fbx", "prop.prefab"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "not in its project"),
        (LFS, "Git LFS"),
        (bytes(64), "cannot be read"),
        (b"%YAML 1.1\n--- !u", "cannot be"),
    ],
    ids=["missing", "lfs", "binary", "damaged"],
)
def test_a_faulty_asset_is_named_and_the_rest_converts(name, content, cause, model, folder):
    red, prop = material(folder / "red.mat"), instance_of(sword(folder / "sword.fbx"), name="prop")
    file = Asset()
    body = file.instance(model, HIDE_B, (inner(SKINNED, "A"), FIRST_SLOT, link(red)))
    file.instance(prop, parent=file.stripped(body, model, ROOT_TRANSFORM))
    (folder / name).write_bytes(content) if content else (folder / name).unlink()
    result = converted(file.write(folder / "hero.prefab"), report := Report())
    (warning,) = report.warnings
    assert cause in warning and name in warning
    assert middle(result, "A") == near(1, 1, 0)


def test_a_prefab_that_shows_nothing_says_why(model, folder):
    (file := Asset()).on(file.object("smoke"), "ParticleSystemRenderer")
    with pytest.raises(TruePoseError, match=r"smoke\.prefab: it shows no mesh\. Particles"):
        converted(smoke := file.write(folder / "smoke.prefab"))
    hero = instance_of(model)
    assert shows_model(hero, Project()) and not shows_model(smoke, Project())
    model.write_bytes(LFS)
    with pytest.raises(TruePoseError, match=r"Git LFS.*twins\.fbx"):
        converted(hero)
    hero.write_bytes(bytes(64))
    with pytest.raises(TruePoseError, match=r"hero\.prefab: it is binary"):
        converted(hero)
    assert shows_model(hero, Project())


def test_cycles_and_huge_prefabs_are_refused(model, folder):
    instance_of(first := instance_of(folder / "b.prefab", name="a"), name="b")
    with pytest.raises(TruePoseError, match=r"cycle: a\.prefab > b\.prefab > a\.prefab"):
        converted(first)
    wide = deep = model
    for level in range(65):
        deep = instance_of(deep, name=f"deep{level}")
    for level in range(9):
        root = (file := Asset()).object("root")
        for _ in range(10):
            file.instance(wide, parent=root)
        wide = file.write(folder / f"wide{level}.prefab")
    for path, what in ((deep, "depth of nested prefabs is 65"), (wide, "number of objects")):
        with pytest.raises(TruePoseError, match=what):
            converted(path)


def test_a_prefab_that_has_lost_its_end_says_so(model, folder):
    path = unpacked(model)[0].write(folder / "hero.prefab")
    path.write_text(
        path.read_text().replace("  m_Name: hero", "  m_Component:\n  - component: {fileID: 7}\n  m_Name: hero")
    )
    converted(path, report := Report())
    assert ["damaged" in warning and "hero.prefab" in warning for warning in report.warnings] == [True]


def test_objects_that_are_each_others_parents_are_refused(model, folder):
    file, _, hand = unpacked(model)
    file.documents[hand - 2][2]["m_Father"] = {"fileID": hand}
    with pytest.raises(TruePoseError, match="does not hang from its root"):
        converted(file.write(folder / "hero.prefab"))


@pytest.mark.slow
def test_a_damaged_prefab_or_meta_is_never_a_bug(folder):
    table = {100000: "//RootNode", 4300000: "A"}
    clips = {"clipAnimations": [{"name": "x", "firstFrame": 2, "lastFrame": 9, "loopTime": 1, "cycleOffset": 0.5}]}
    red, meshes = material(folder / "red.mat"), {"globalScale": 2, "useFileScale": 1}
    settings = {
        "fileIDToRecycleName": table,
        "animations": clips,
        "meshes": meshes,
        "externalObjects": remaps(skin=red),
    }
    model = twins(folder / "twins.fbx", humanDescription=human({"hips": "Hips"}), animationType=3, **settings)
    file, _, hand = unpacked(model, m_BlendShapeWeights=[5])
    file.stripped(file.instance(model, (100000, "m_Name", "twin"), parent=hand), model, ROOT_TRANSFORM)
    prefab, random, outcomes = file.write(folder / "hero.prefab"), np.random.default_rng(0), set()
    for path in [prefab, folder / "twins.fbx.meta"] * 30:
        lines = (whole := path.read_text()).splitlines()
        row = random.integers(len(lines))
        value = random.choice(["[1]", "{a: b}", "", "x", "1e999", "0", "1000", "-1e30"])
        lines[row] = f"{lines[row].partition(':')[0]}: {value}" if random.random() < 0.8 else ""
        path.write_text("\n".join(lines))
        try:
            outcomes.add(bool(converted(prefab) and converted(model, name="model.glb")))
        except TruePoseError:
            outcomes.add(False)
        path.write_text(whole)
    assert outcomes == {True, False}
