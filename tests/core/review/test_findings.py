"""Each finding, on a good character that has been spoiled in one way."""

import json

import numpy as np
import pytest
from support import beasts, rigs
from support.characters import Character, walk
from support.converting import converted
from support.dolls import Doll
from support.fbx import BOX, BOX_FACES, Fbx
from support.gltf import skinned
from support.maths import move, turn
from support.retargeting import WALKER, clip_file
from support.scenes import read
from truepose.core.humanoid.poses.reference import map_humanoid
from truepose.core.options import ReadOptions
from truepose.core.pipeline.run import run_pipeline
from truepose.core.recipes.recipe import Recipe
from truepose.core.report import Report
from truepose.core.review.character import Character as Examined
from truepose.core.review.findings.motion import examine_clips, examine_facings
from truepose.core.review.findings.stand import examine_stand
from truepose.core.review.record import restore_record
from truepose.core.review.sheet import examine_file

STANDING = [{}] * 31


def hero(**settings):
    return Doll(rigs.smpl(), rings=4, **settings)


def findings(fbx, folder, **options):
    converted(fbx.write(folder / "hero.fbx"), report := Report(), **options)
    assert {each["code"] for each in report.warning_details} == {each["code"] for each in report.findings}
    return report.findings


def in_own_clip(folder, poses, fbx=None, name="clip", loops=False):
    """As a review finds them."""
    scene, report = read((fbx or hero().fbx({name: poses})).write(folder / "own.fbx")), Report()
    map_humanoid(scene, None, report)
    scene.clips[0].loops = loops
    for examine in (examine_stand, examine_facings):
        examine(Examined(scene), report)
    examine_clips(Examined(scene), scene.clips, report)
    return report.findings


def shifted(poses, by):
    return [pose | {"shift": np.add(pose.get("shift", (0, 0, 0)), by(frame / 30))} for frame, pose in enumerate(poses)]


def borrowed(folder, poses):
    return [WALKER.fbx({"Take 001": poses}, skinned=False).write(folder / "clip.fbx")]


def test_a_right_conversion_has_no_warning_and_what_it_left_out_is_a_note(tmp_path):
    waving = [pose | {"leftIndexProximal": (0, 0, frame)} for frame, pose in enumerate(walk())]
    converted(hero().fbx().write(tmp_path / "a.fbx"), report := Report(), clip_files=borrowed(tmp_path, waving))
    assert not report.warnings


@pytest.mark.parametrize("scale", [0.026, 2.5])
def test_odd_size(scale, tmp_path):
    character = Character(rigs.smpl(), scale=scale)
    height = np.ptp(np.concatenate([box for box, _ in character.boxes({}).values()])[:, 1])
    (found,) = (each for each in findings(character.fbx(), tmp_path) if each["code"] != "untextured")
    assert (found["code"], found["amount"]) == ("odd-size", pytest.approx(height, rel=0.01))


@pytest.mark.parametrize(
    ("angles", "words"), [((0, 180, 0), "faces -Z"), ((0, 90, 0), "faces +X"), ((90, 0, 0), "lies 90")]
)
def test_odd_facing(angles, words, tmp_path):
    converted(skinned(Character(rigs.smpl(), place=turn(angles))).write(tmp_path / "a.gltf"), report := Report())
    (found,) = report.findings
    assert found["code"] == "odd-facing" and words[:-1] in found["message"]


def test_own_clips_that_face_away_from_the_stand(tmp_path):
    (found,) = in_own_clip(tmp_path, [{"hips": (0, 180, 0)}] * 9)
    assert found["code"] == "odd-facing" and "faces -Z, but it stands facing +Z" in found["message"]


@pytest.mark.parametrize("offset", [-0.2, 0.3])
def test_a_stand_off_the_floor(offset, tmp_path):
    saved = {"shift": (0, offset, 0), "spine": (20, 0, 0)}
    (found,) = findings(hero().fbx(saved=saved), tmp_path)
    assert (found["code"], found["amount"]) == ("off-the-floor", pytest.approx(offset, abs=0.01))
    assert found["message"].startswith("The stand") and not findings(hero().fbx(saved=saved), tmp_path, stand="T")


def test_a_character_with_its_origin_at_the_hips(tmp_path):
    converted(skinned(Character(rigs.smpl(), place=move((0, -0.9, 0)))).write(tmp_path / "a.gltf"), report := Report())
    (found,) = report.findings
    assert found["message"].startswith("The character is sunk") and found["amount"] == pytest.approx(-0.9, abs=0.05)


@pytest.mark.parametrize(
    ("color", "is_found"), [((0.8, 0.8, 0.8), True), ((0.8, 0.3, 0.1), False), ((0.03,) * 3, False), ((0, 0, 0), True)]
)
def test_untextured(color, is_found, tmp_path):
    character = Character(rigs.smpl())
    fbx = character.fbx()
    fbx.add("Material", "paint", properties={"DiffuseColor": color}, to=character.body)
    assert [(each["code"], "'paint'" in each["message"]) for each in findings(fbx, tmp_path)] == [
        ("untextured", True)
    ] * is_found


@pytest.mark.parametrize(("name", "is_found"), [("FurWhite", False), ("Fur", True)])
def test_a_white_coat_beside_a_pink_nose_is_not_untextured(name, is_found, tmp_path):
    character = Character(rigs.smpl())
    (fbx := character.fbx()).add("Material", name, properties={"DiffuseColor": (0.8, 0.8, 0.8)}, to=character.body)
    fbx.mesh(nose := fbx.model("nose", character.models[character.roles["head"]], "Mesh"), 0.02 * BOX, BOX_FACES)
    fbx.add("Material", "Pink", properties={"DiffuseColor": (0.8, 0.4, 0.7)}, to=nose)
    assert [each["code"] for each in findings(fbx, tmp_path)] == ["untextured"] * is_found


def test_a_review_knows_of_the_uvs_that_were_dropped(tmp_path):
    converted(Character(rigs.smpl()).fbx().write(tmp_path / "a.fbx"), target="web")
    (found,) = examine_file(tmp_path / "out.glb", ReadOptions())["report"]["findings"]
    assert (found["code"], found["amount"]) == ("untextured", pytest.approx(1))


def test_a_review_knows_of_a_grey_that_is_meant(tmp_path):
    character = Character(rigs.smpl())
    (fbx := character.fbx()).add("Material", "paint", properties={"DiffuseColor": (0.7, 0.7, 0.7)}, to=character.body)
    scene = read(fbx.write(tmp_path / "a.fbx"))
    next(node for node in scene.nodes if node.mesh).materials[0].is_color_chosen = True
    run_pipeline(scene, Recipe(tmp_path / "a.fbx", tmp_path / "out.glb"), Report())
    assert not examine_file(tmp_path / "out.glb", ReadOptions())["report"]["findings"]


def test_stacked_characters(tmp_path):
    first, fbx = hero(), Fbx()
    first.fbx(fbx=fbx)
    for belly in (1.2, 1.4):
        hero(belly=belly)._skin(fbx, first.models)
    (found,) = findings(fbx, tmp_path)
    assert (found["code"], found["amount"]) == ("stacked-characters", 3)


def test_a_hooded_robe_that_ends_at_the_ankles_is_no_second_character(tmp_path):
    body, robe = hero(), hero(belly=1.2)
    for role in ("leftFoot", "rightFoot", "leftToes", "rightToes", "leftLowerLeg", "rightLowerLeg"):
        robe.shapes[robe.roles[role]][0, 1] += 0.12
    robe._skin(fbx := body.fbx(), body.models)
    assert "stacked-characters" not in [each["code"] for each in findings(fbx, tmp_path)]


def test_a_clip_file_is_not_measured_by_its_floor(tmp_path):
    fbx = hero().fbx({"clip": walk()}, skinned=False)
    fbx.mesh(fbx.model("Floor", kind="Mesh"), BOX * (1, 0, 1), BOX_FACES)
    assert not findings(fbx, tmp_path)


def test_a_suit_over_a_body_is_no_second_character(tmp_path):
    body, suit = hero(), hero(belly=1.2)
    del suit.shapes[suit.roles["head"]]
    suit._skin(fbx := body.fbx(), body.models)
    assert not findings(fbx, tmp_path)


@pytest.mark.parametrize(
    "poses",
    [
        walk(),
        shifted(walk(), lambda time: (0, 0, -0.9 * time)),
        shifted(STANDING, lambda time: (0, 2 * time * (1 - time), 0)),
    ],
    ids=["a walk", "a walk on the spot", "a jump"],
)
def test_sound_clips_have_no_finding(poses, tmp_path):
    assert not in_own_clip(tmp_path, poses, loops=True)
    assert not findings(hero().fbx(), tmp_path, clip_files=borrowed(tmp_path, poses))


@pytest.mark.parametrize("offset", [-0.15, 0.15])
def test_a_clip_off_the_floor(offset, tmp_path):
    (found,) = in_own_clip(tmp_path, shifted(walk(), lambda _: (0, offset, 0)))
    assert (found["code"], found["clip"], found["amount"]) == ("off-the-floor", "clip", pytest.approx(offset, abs=0.02))
    assert not in_own_clip(tmp_path, shifted(walk(), lambda _: (0, offset, 0)), name="Swim")


@pytest.mark.parametrize(
    ("spoil", "code"), [((0, 0.15, 0), "off-the-floor"), ((0, -0.15, 0), "off-the-floor"), ((0, 0, 0.4), "feet-slide")]
)
def test_a_borrowed_clip_is_held_to_its_source(spoil, code, tmp_path):
    converted(hero().fbx().write(tmp_path / "a.fbx"), clip_files=[clip_file(tmp_path)], tolerance=0)
    scene, report = read(tmp_path / "out.glb"), Report()
    restore_record(tmp_path / "out.glb", scene)
    hips = scene.clips[0].track(scene.mapping["hips"].name, "translation")
    hips.values = hips.values + np.outer(hips.times if spoil[2] else np.ones(len(hips.times)), spoil)
    examine_clips(Examined(scene), scene.clips, report)
    (found,) = report.findings
    assert found["code"] == code and ("where its source does not" in found["message"]) == (not spoil[2])
    assert found["amount"] == pytest.approx(spoil[1] or spoil[2] / 2, abs=0.04)  # a foot is down for half a second


def test_feet_slide_where_the_travel_outruns_the_stride(tmp_path):
    (found,) = in_own_clip(tmp_path, shifted(walk(), lambda time: (0, 0, 0.6 * time)))
    assert (found["code"], found["amount"]) == ("feet-slide", pytest.approx(0.3, abs=0.08)) and "Ankle" in found["node"]


def test_a_pop_is_found_at_its_frame(tmp_path):
    poses = walk()
    poses[20] = poses[20] | {"leftUpperArm": (0, 0, 80)}
    (found,) = findings(hero().fbx(), tmp_path, clip_files=borrowed(tmp_path, poses))
    assert (found["code"], found["seconds"]) == ("pop", pytest.approx(20.5 / 30, abs=0.02))
    assert found["node"] == hero().roles["leftHand"] and found["amount"] > 0.8
    assert "as its source does" in found["message"]


def test_a_loop_with_an_open_seam(tmp_path):
    assert not in_own_clip(tmp_path, walk()[:46]) and not in_own_clip(tmp_path, walk()[:30], loops=True)
    (found,) = in_own_clip(tmp_path, walk()[:46], loops=True)
    assert (found["code"], found["seconds"]) == ("loop-seam", pytest.approx(1.5))


@pytest.mark.parametrize(("centre", "is_found"), [((0, 1.75, 0), True), ((0, -0.1, 0), False), ((3, 1.7, 0), False)])
def test_a_hat_is_left_behind_but_a_plinth_and_a_lamp_are_not(centre, is_found, tmp_path):
    fbx = hero().fbx({"clip": walk()})
    fbx.box(fbx.model("Hat", kind="Mesh"), 0.2, centre)
    found = in_own_clip(tmp_path, None, fbx)
    codes = ["part-not-fastened", "part-left-behind"] * is_found
    assert [(each["code"], each["node"]) for each in found] == [(code, "Hat") for code in codes]
    for each in found[1:]:
        assert each["amount"] == pytest.approx(1.8, abs=0.1) and each["seconds"] == pytest.approx(2)


def test_all_that_is_left_behind_is_named(tmp_path):
    fbx = hero().fbx({"clip": walk()})
    for name, centre in (("Hat", (0, 1.75, 0)), ("Pack", (0, 1.3, -0.2))):
        fbx.box(fbx.model(name, kind="Mesh"), 0.2, centre)
    (found,) = (each for each in in_own_clip(tmp_path, None, fbx) if each["code"] == "part-left-behind")
    assert "'Hat'" in found["message"] and "'Pack'" in found["message"]


def test_a_box_between_the_feet_is_no_plinth(tmp_path):
    fbx = hero().fbx({"clip": walk()})
    fbx.box(fbx.model("Collider", kind="Mesh"), 0.12, (0, 0.06, 0))
    assert ("part-left-behind", "Collider") in [
        (each["code"], each["node"]) for each in in_own_clip(tmp_path, None, fbx)
    ]


def test_a_creature_that_skates_or_sinks(tmp_path):
    dog = Character(beasts.four_legged())
    for path, code in (({"Y": [0, 0], "Z": [0, 3]}, "feet-slide"), ({"Y": [-0.3, -0.3]}, "off-the-floor")):
        fbx = dog.fbx()
        fbx.animate(fbx.take("Stride", 0, 1), dog.models["root"], "T", [0, 1], **path)
        assert [each["code"] for each in in_own_clip(tmp_path, None, fbx) if each["clip"]] == [code]


def test_a_mirrored_character_is_not_taken_to_face_backward(tmp_path):
    converted(skinned(Character(rigs.mixamo())).write(tmp_path / "a.gltf"), name="b.gltf")
    content = json.loads((tmp_path / "b.gltf").read_text())
    content["nodes"][0]["scale"] = [-1, 1, 1]
    (tmp_path / "b.gltf").write_text(json.dumps(content))
    at = converted(tmp_path / "b.gltf", report := Report(), face_forward=True).places()
    assert at["mixamorig:LeftToeBase"][2] > at["mixamorig:LeftFoot"][2] and not report.findings
