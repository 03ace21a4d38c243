"""An FBX in a Unity project: its .meta's scale, bone map, clips and materials."""

import json

import numpy as np
import pytest
from PIL import Image
from support import rigs
from support.characters import Character, walk
from support.converting import converted
from support.fbx import Fbx
from support.maths import apply, move, turn
from support.places import truepose
from support.prefabs import (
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
    twins,
    write_meta,
)
from support.recipes import built, clip
from support.viewer import Viewer
from truepose.core.options import ReadOptions
from truepose.core.report import Report
from truepose.core.review.inspection import inspect_file

LOOP = {"name": "Loop", "takeName": "take", "firstFrame": 0, "lastFrame": 30, "loopTime": 1, "loopBlend": 0}
STEP = {"name": "Step", "takeName": "take", "firstFrame": 15, "lastFrame": 45, "mirror": 1}
STEP |= {"events": [{"time": 0.25, "functionName": "Footfall"}]}
ROOM = move((2, 0.5, 1)) @ turn((0, 60, 0))


@pytest.fixture
def folder(tmp_path):
    return assets(tmp_path)


def walker(path, *clips, is_off_centre=False, kind=3):
    """Writes a walk along +Z. Off centre, it starts at (2, 0.5, 1) and heads 60 degrees to the left."""
    poses = walk()
    if is_off_centre:
        poses = [pose | {"hips": (0, 60, 0), "shift": apply(ROOM, np.array(pose["shift"]))} for pose in poses]
    Character(rigs.smpl()).fbx({"take": poses}).write(path)
    return write_meta(path, animations={"clipAnimations": list(clips)}, animationType=kind)


def at(result, role, name, time):
    return result.places(name, time)[result.mapping()[role]]


def stride(result, name, time=0.0):
    return (at(result, "leftFoot", name, time) - at(result, "rightFoot", name, time))[2]


@pytest.mark.parametrize(
    ("settings", "options", "size"),
    [
        ({"meshes": {"globalScale": 2, "useFileScale": 1}}, {}, 2),
        ({"meshes": {"globalScale": 0.03, "useFileScale": 0}}, {}, 3),
        ({"meshes": {"globalScale": 0.04}, "serializedVersion": 16}, {}, 4),
        ({"meshes": {"globalScale": 2}}, {"ignore_unity": True}, 1),
        ({"meshes": {"globalScale": 2}}, {"source_unit": 0.05}, 5),
    ],
    ids=["factor", "no-unit", "unity-4", "ignored", "own-unit"],
)
def test_the_scale(settings, options, size, folder):
    result = converted(twins(folder / "twins.fbx", **settings), read_options=ReadOptions(**options))
    assert middle(result, "A", "wave", 1) == pytest.approx([size, 2 * size, 0], abs=1e-4)


def test_the_bone_map_is_used_unless_it_does_not_fit_or_the_user_has_one(folder):
    character = Character(rigs.mixamo(""))
    model, roles = character.fbx().write(folder / "hero.fbx"), dict(character.roles)
    roles["chest"] = roles.pop("upperChest")
    assert converted(write_meta(model, humanDescription=human(roles), animationType=3)).mapping() == roles
    (own := folder / "map.json").write_text(json.dumps({"chest": "Spine1"}))
    assert converted(model, mapping_file=own).mapping() == roles | {"chest": "Spine1"}
    for settings in ({"animationType": 2}, {"humanDescription": human(roles | {"hips": "Gone"})}):
        write_meta(model, **{"humanDescription": human(roles), "animationType": 3} | settings)
        assert converted(model).mapping() == character.roles


def test_cuts_come_out_as_a_characters_as_a_clip_files_and_in_inspect(folder):
    model = walker(folder / "mocap.fbx", LOOP, STEP)
    hero = Character(rigs.smpl()).fbx().write(folder / "hero.fbx")
    bare = converted(model, read_options=ReadOptions(ignore_unity=True))
    assert bare.clips == ["take"]
    for result in (converted(model), converted(hero, name="hero.glb", clip_files=(model,))):
        assert result.clips == ["Loop", "Step"] and result.duration("Step") == pytest.approx(1)
        assert result.animations["Loop"]["extras"] == {"loop": True}
        assert result.animations["Step"]["extras"] == {"events": [{"name": "Footfall", "seconds": 0.25}]}
        assert stride(result, "Step") == pytest.approx(-stride(bare, "take", 0.5), abs=0.01) and stride(result, "Step")
    assert [take["name"] for take in inspect_file(model, ReadOptions())["takes"]] == ["Loop", "Step"]


def test_a_loop_without_loop_pose_keeps_its_motion(folder):
    open_loop = LOOP | {"lastFrame": 15}
    result = converted(walker(folder / "a.fbx", open_loop, open_loop | {"name": "Closed", "loopBlend": 1}))
    assert (
        stride(result, "Loop", 0.5) == pytest.approx(-stride(result, "Loop"), abs=0.01) and stride(result, "Loop") > 0.2
    )
    assert stride(result, "Closed", 0.5) == pytest.approx(stride(result, "Closed"), abs=0.02)


def test_loop_pose_leaves_a_clip_whose_ends_meet(folder):
    fbx = Fbx()
    fbx.box(box := fbx.model("box", kind="Mesh"))
    fbx.animate(fbx.take("take", 0, 1), box, "R", [0, 0.5, 1], Z=[0, 90, 0])  # it bounces back at the seam
    model = write_meta(fbx.write(folder / "a.fbx"), animations={"clipAnimations": [LOOP | {"loopBlend": 1}]})
    assert converted(model).named("Loop", 0.1)["box"] == pytest.approx(turn((0, 0, 18)), abs=1e-3)


def test_root_settings_place_a_humanoid_and_no_other_rig(folder):
    based = {"keepOriginalOrientation": 0, "keepOriginalPositionXZ": 0, "keepOriginalPositionY": 0, "heightFromFeet": 1}
    clips = [LOOP | based, LOOP | based | {"name": "Left", "orientationOffsetY": 90, "mirror": 1}]
    clips += [LOOP | {"name": "Raised", "level": -0.5}]
    result = converted(walker(folder / "a.fbx", *clips, is_off_centre=True))
    plain = converted(walker(folder / "b.fbx", LOOP), name="b.glb")
    start, way = at(plain, "hips", "Loop", 0), at(plain, "hips", "Loop", 1) - at(plain, "hips", "Loop", 0)
    assert at(result, "hips", "Loop", 0) == pytest.approx(start, abs=0.03)
    assert at(result, "hips", "Loop", 1) == pytest.approx(start + way, abs=0.03)
    assert at(result, "hips", "Left", 1) == pytest.approx(start + way[::-1], abs=0.06)
    assert at(result, "hips", "Raised", 0)[1] == pytest.approx(start[1] + 0.5 + 0.47, abs=0.06)
    generic = converted(walker(folder / "c.fbx", clips[0], is_off_centre=True, kind=2), name="c.glb")
    assert at(generic, "hips", "Loop", 0) == pytest.approx(start + ROOM[:3, 3], abs=1e-3)


def test_a_cycle_offset_changes_the_pose_and_not_the_way(folder):
    result = converted(walker(folder / "a.fbx", LOOP, LOOP | {"name": "Late", "cycleOffset": 0.3}))
    for time in (0, 0.2, 0.69, 0.71, 1):
        assert stride(result, "Late", time) == pytest.approx(stride(result, "Loop", (time + 0.3) % 1), abs=5e-3)
        assert at(result, "hips", "Late", time) == pytest.approx(at(result, "hips", "Loop", time), abs=5e-3)


def test_a_recipe_from_release_1_1_means_the_take_and_has_nothing_applied_twice(folder):
    text = clip("Step", take='"take"', frames=[15, 45], mirror="true", events='[{ name = "Footfall", seconds = 0.25 }]')
    model = walker(folder / "hero.fbx", STEP | {"name": "take", "keepOriginalPositionXZ": 0})
    with_meta, _ = built(folder, text)
    model.with_name("hero.fbx.meta").unlink()
    without, _ = built(folder, text)
    assert (
        with_meta.clips == ["Step"] and with_meta.animations["Step"]["extras"] == without.animations["Step"]["extras"]
    )
    assert with_meta.points("Step", 0.4) == pytest.approx(without.points("Step", 0.4))


def test_a_recipe_names_a_cut_and_its_own_edits_win(folder):
    walker(folder / "hero.fbx", LOOP, STEP)
    text = clip("a", take='"Step"') + clip("b", take='"Step"', mirror="false") + clip("c", take='"Loop"', loop="false")
    result, _ = built(folder, text + clip("d", take='"Step"', seconds=[0.5, 1]) + clip("e"))
    assert stride(result, "a") == pytest.approx(-stride(result, "b"), abs=0.01) and abs(stride(result, "a")) > 0.2
    assert "extras" not in result.animations["c"] and result.duration("e") == pytest.approx((len(walk()) - 1) / 30)
    assert result.points("d", 0) == pytest.approx(result.points("a", 0.5), abs=1e-3)


@pytest.mark.slow
def test_init_writes_a_recipe_that_builds_what_convert_gives(folder):
    settings = {"cycleOffset": 0.5, "orientationOffsetY": 30, "level": -0.1, "keepOriginalOrientation": 0}
    model = walker(folder / "hero.fbx", LOOP | settings, STEP)
    truepose("init", model, "-o", folder / "hero.toml")
    truepose("build", folder / "hero.toml")
    from_recipe, direct = Viewer(folder / "build" / "hero.glb"), converted(model)
    for name in ("Loop", "Step"):
        assert from_recipe.points(name, 0.8) == pytest.approx(direct.points(name, 0.8), abs=1e-3)


def test_a_cut_may_lie_beyond_the_range_that_its_take_states(folder):
    fbx = Fbx()
    fbx.box(box := fbx.model("box", kind="Mesh"))
    fbx.animate(fbx.take("take", 0, 1), box, "T", [0, 10], X=[0, 10])
    clips = [{"name": "late", "takeName": "renamed since", "firstFrame": 150, "lastFrame": 180}]
    result = converted(
        write_meta(fbx.write(folder / "a.fbx"), animations={"clipAnimations": clips}), report := Report()
    )
    assert middle(result, None, "late", 1)[0] == pytest.approx(6, abs=1e-3) and not report.warnings


@pytest.mark.parametrize("is_imported", [0, 1])
def test_a_hidden_mesh_shows_unless_visibility_is_imported(is_imported, folder):
    fbx = Fbx()
    fbx.box(fbx.model("seen", kind="Mesh")), fbx.box(fbx.model("unseen", kind="Mesh", Visibility=0.0))
    model = write_meta(fbx.write(folder / "a.fbx"), meshes={"importVisibility": is_imported})
    assert ("unseen" in looks(converted(model, drop_hidden=True))) != is_imported


def test_a_take_is_called_after_the_at_sign_and_a_legacy_rig_loops_by_its_wrap_mode(folder):
    result = converted(twins(folder / "hero@greet.fbx", animations={"animationWrapMode": 2}, animationType=1))
    assert result.clips == ["greet"] and result.animations["greet"]["extras"] == {"loop": True}


@pytest.mark.parametrize(
    ("naming", "search", "files", "taken"),
    [
        (1, 0, ["Pack/Models/Materials/skin", "Pack/Materials/skin"], 0),
        (1, 0, ["Pack/Materials/skin"], None),
        (1, 1, ["Materials/skin", "Pack/Materials/Skin", "Other/Materials/skin"], 1),
        (1, 1, ["Other/Materials/skin"], None),
        (1, 2, ["Other/skin"], 0),
        (2, 1, ["Materials/skin", "Materials/twins-skin"], 1),
    ],
)
def test_the_search_for_materials(naming, search, files, taken, folder):
    for number, file in enumerate(files):
        material(folder / f"{file}.mat", np.eye(3)[number].tolist())
    settings = {"materialName": naming, "materialSearch": search, "materialLocation": 0}
    result = converted(twins(folder / "Pack" / "Models" / "twins.fbx", materials=settings))
    ((_, primitive),) = result.primitives("B")
    color = result.json["materials"][primitive["material"]]["pbrMetallicRoughness"]["baseColorFactor"][:3]
    assert (color.index(1) if sorted(color) == [0, 0, 1] else None) == taken


def test_the_plainest_prefab_dresses_what_the_meta_does_not(folder):
    red, blue, gold = (material(folder / f"{name}.mat") for name in ("red", "blue", "gold"))
    model = twins(folder / "twins.fbx", externalObjects=remaps(cloth=gold))
    for name, own in (("Knight", red), ("Alternative_Knight", blue), ("Knight_Copy", red)):
        slots = (("A", 0), ("A", 1), ("B", 0))
        changes = [(inner("SkinnedMeshRenderer", m), f"m_Materials.Array.data[{i}]", link(own)) for m, i in slots]
        (file := Asset()).instance(model, *changes)
        file.write(folder / f"{name}.prefab")
    result = converted(model, report := Report())
    assert looks(result) == {"A": ["red", "gold"], "B": ["red"]}
    (detail,) = (detail for detail in report.note_details if detail["code"] == "unity-prefabs-differ")
    assert detail["subjects"] == ["Alternative_Knight.prefab"] and "'Knight.prefab'" in str(detail["messages"])
    assert looks(converted(model, read_options=ReadOptions(ignore_unity=True)))["B"] == ["skin"]


@pytest.mark.parametrize(
    ("remapped", "is_textured", "shown"), [("skin", True, "paint"), ("skin", False, "skin"), ("gold", True, "gold")]
)
def test_a_prefabs_images_replace_a_plain_material_that_was_only_extracted(remapped, is_textured, shown, folder):
    Image.new("RGB", (4, 4), "blue").save(image := folder / "paint.png")
    model = twins(folder / "twins.fbx", externalObjects=remaps(skin=material(folder / f"{remapped}.mat")))
    dressed(prefab := Asset(), model, material(folder / "paint.mat", image=write_meta(image) if is_textured else None))
    prefab.write(folder / "Hero.prefab")
    assert looks(converted(model))["B"] == [shown]


def dressed(file, model, paint, mesh="B"):
    changes = [(inner("SkinnedMeshRenderer", mesh), "m_Materials.Array.data[0]", link(paint))] if paint else []
    file.instance(model, *changes)


@pytest.mark.parametrize(
    ("given", "shown"), [(["red"], "red"), (["red", "blue", "blue"], "blue"), (["red", None], "skin")]
)
def test_scenes_dress_a_model_that_no_prefab_uses(given, shown, folder):
    model, scene = twins(folder / "twins.fbx"), Asset()
    scene.object("Camera")
    for name in given:
        dressed(scene, model, name and material(folder / f"{name}.mat"))
    scene.write(folder / "Level.unity")
    assert looks(converted(model, report := Report()))["B"] == [shown]
    assert any("the scene 'Level.unity'" in line for line in report.corrections) == (shown != "skin")
    dressed(prefab := Asset(), model, None)
    prefab.write(folder / "Hero.prefab")
    assert looks(converted(model))["B"] == ["skin"]


def test_a_model_that_was_unpacked_in_a_scene_is_dressed(folder):
    model, scene = twins(folder / "twins.fbx"), Asset()
    place = scene.object("B", parent=scene.object("Crowd"))
    renderer = scene.draw(place, mesh_link(model, "B"), material(folder / "red.mat"), bones=[])
    path = scene.write(folder / "Level.unity")
    parts = f"  m_Component:\n  - component: {{fileID: {place}}}\n  - component: {{fileID: {renderer}}}\n"
    path.write_text(path.read_text().replace("  m_Name: B\n", f"{parts}  m_Name: B\n"))
    assert looks(converted(model))["B"] == ["red"]


def test_clips_that_a_model_with_no_takes_lists_are_a_note(folder):
    fbx = Fbx()
    fbx.box(fbx.model("box", kind="Mesh"), 100, (0, 50, 0))
    (model := folder / "box.fbx").write_bytes(fbx.content(binary=True))
    converted(write_meta(model, animations={"clipAnimations": [LOOP]}), report := Report())
    assert "meta-clip-left-out" in [each["code"] for each in report.note_details]
    assert not any("clips" in line for line in report.warnings)


def test_a_build_is_stale_once_a_material_changes(folder):
    twins(folder / "hero.fbx", externalObjects=remaps(skin=material(folder / "red.mat")))
    assert built(folder)[1].outputs and not built(folder)[1].outputs
    material(folder / "red.mat", (0, 1, 0))
    assert built(folder)[1].outputs


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"a: [", "not valid YAML"), (bytes(64), "binary"), (b"a: 1\n<<<<<<< HEAD\n", "merge conflict")],
)
def test_a_damaged_meta_is_named_and_the_bare_file_converts(content, cause, folder):
    model = twins(folder / "twins.fbx")
    (folder / "twins.fbx.meta").write_bytes(content)
    result = converted(model, report := Report())
    assert result.clips == ["wave"] and any(cause in each and "twins.fbx.meta" in each for each in report.warnings)


@pytest.mark.parametrize(
    ("meshes", "options", "sets"),
    [({}, {}, 1), ({"skinWeightsMode": 1, "maxBonesPerVertex": 8}, {}, 2), ({}, {"max_influences": 8}, 2)],
)
def test_a_vertex_keeps_as_many_bones_as_in_unity(meshes, options, sets, folder):
    fbx = Fbx()
    root = fbx.model("root", kind="LimbNode")
    bones = [fbx.model(f"bone{i}", root, "LimbNode", T=(0, i, 0)) for i in range(6)]
    box = fbx.box(fbx.model("box", kind="Mesh"), 1)
    fbx.skin(box, [(bone, move((0, i, 0)), range(8), np.full(8, 1 / 6)) for i, bone in enumerate(bones)])
    result = converted(write_meta(fbx.write(folder / "a.fbx"), meshes=meshes), report := Report(), **options)
    ((_, primitive),) = result.primitives()
    assert sum(name.startswith("JOINTS") for name in primitive["attributes"]) == sets
    assert sets == 2 or not any("influences" in line for line in report.warnings)


@pytest.mark.parametrize(("own", "shown", "taken"), [(0.1, 10, 10), (0.1, 2000, 1), (1, 1.5, 1)])
def test_a_model_of_an_odd_size_takes_its_prefabs(own, shown, taken, folder):
    model = write_meta(Character(rigs.smpl(), scale=own).fbx().write(folder / "hero.fbx"))
    bare = np.ptp(converted(model).points()[:, 1])
    (file := Asset()).instance(model, parent=file.object("Player", scale=shown))
    file.write(folder / "player.prefab")
    assert np.ptp(converted(model).points()[:, 1]) == pytest.approx(bare * taken, rel=1e-4)
