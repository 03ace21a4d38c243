"""Characters that have no legs, or no limbs between the trunk and their hands and shoes."""

import numpy as np
import pytest
from support import beasts, rigs
from support.characters import Character
from support.converting import converted
from support.dolls import Doll
from support.fbx import BOX, BOX_FACES
from truepose import api
from truepose.core.report import Report


def skittle(drop):
    """A trunk of two bones, with a pair of branches on the upper one that end `drop` below it."""
    rig = rigs.Rig()
    rig.chain(["j1", "j2", "j3"], None, (0, 0.1, 0), (0, 0.5, 0))
    for side, sign in (("a", 1), ("b", -1)):
        rig.chain([f"{side}1", f"{side}2"], "j2", (sign * 0.2, 0.6, 0), (sign * 0.15, -drop, 0))
    return Character(rig)


@pytest.mark.parametrize(("drop", "arms"), [(0.15, 2), (-0.4, 0)])
def test_unnamed_branches_that_hang_from_a_spine_are_arms(drop, arms, tmp_path):
    body = api.inspect(skittle(drop).fbx().write(tmp_path / "a.fbx"))["body"]
    assert sum(label.startswith("arm") for label in body["chains"]) == arms


def test_floating_hands_are_a_pair_though_one_was_bound_raised(tmp_path):
    rig = beasts.floating()
    rig.bones["handR"].at = rig.bones["handR"].at + np.array([0, 0.2, 0.3])
    names = {name: name for name in rig.bones} | {"handL": "hand_L", "handR": "hand_R"}
    chains = api.inspect(Character(rig, names=names).fbx().write(tmp_path / "a.fbx"))["body"]["chains"]
    assert (chains["arm_1_left"][0], chains["arm_1_right"][0]) == ("hand_L", "hand_R")


def slime(height):
    """A lump with a bone from its middle to each side. That is `height` up, and 0.3 over its underside."""
    rig = rigs.Rig()
    rig.add("core", None, (0, height, 0))
    sides = {"Left": (0.25, 0, 0), "Right": (-0.25, 0, 0), "Front": (0, 0, 0.25), "Back": (0, 0, -0.25)}
    for name in sides:
        rig.add(name, "core", (0, height, 0))
    doll = Doll(rig)
    for name, offset in sides.items():
        doll.shapes[name] = np.array([np.add(offset, (0, height, 0)), (0.25, 0.3, 0.25)])
    return doll


def test_the_sides_of_a_slime_are_no_wings(tmp_path):
    assert api.inspect(slime(0.3).fbx().write(tmp_path / "a.fbx"))["body"]["build"] == "thing of no known build"


@pytest.mark.parametrize(("height", "lowest"), [(0, 0), (1, 0.7)])
def test_a_limbless_body_is_raised_out_of_the_floor_but_may_hover(height, lowest, tmp_path):
    result = converted(slime(height).fbx().write(tmp_path / "a.fbx"), on_floor=True)
    assert result.points()[:, 1].min() == pytest.approx(lowest, abs=1e-4)


@pytest.mark.parametrize(("height", "beak", "depths"), [(0, 0.5, [-0.4]), (0.4, 0.5, []), (0, 0, []), (-0.4, 0.5, [])])
def test_a_ball_with_a_beak_is_warned_of_when_half_of_it_is_under_the_floor(height, beak, depths, tmp_path):
    rig = rigs.Rig()
    rig.chain(["j1", "j2"], None, (0, height - 0.2, 0), (0, 0.3, 0))
    doll = Doll(rig)
    doll.shapes = {"j1": np.array([(0, height, 0), (0.4,) * 3]), "j2": np.array([(0, height, beak), (0.1,) * 3])}
    converted(file := doll.fbx().write(tmp_path / "a.fbx"), report := Report())
    assert [each["amount"] for each in report.findings] == pytest.approx(depths, abs=1e-4)
    converted(file, report := Report(), name="raised.glb", on_floor=True)
    assert not report.findings


@pytest.mark.parametrize(("count", "is_sure"), [(3, True), (1, False)])
def test_a_slime_that_was_saved_facing_away_from_its_own_clips(count, is_sure, tmp_path):
    takes = {f"hop{i}": [{"core": (frame, 0, 0)} for frame in range(4)] for i in range(count)}
    file = slime(0.3).fbx(takes, saved={"core": (0, 180, 0)}).write(tmp_path / "a.fbx")
    before = converted(file, report := Report())
    assert [each["code"] for each in report.findings] == ["odd-facing"] * is_sure
    after = converted(file, report := Report(), name="turned.glb", face_forward=True)
    assert not report.findings
    assert after.points("hop0", 0.1) == pytest.approx(before.points("hop0", 0.1), abs=1e-3)
    assert after.points() == pytest.approx(before.points("hop0", 0) if is_sure else before.points(), abs=1e-3)


def test_a_large_head_over_loose_bones_has_a_trunk_and_arms_and_faces_as_its_eyes_do(tmp_path):
    rig = rigs.Rig()
    rig.add("root", None, (0, 0, 0), is_weighted=False)
    for name, at in (("j1", (0, 0.6, 0)), ("j2", (0, 1, 0)), ("j3", (0, 0.8, 0.25)), ("j4", (0, 0.8, -0.25))):
        rig.add(name, "root", at)
    doll = Doll(rig)
    doll.shapes["j1"] = np.array([(0, 0.5, 0), (0.15, 0.35, 0.15)])
    doll.shapes["j2"] = np.array([(0, 1.25, 0), (0.35, 0.35, 0.35)])
    for name, z in (("j3", 0.32), ("j4", -0.32)):
        doll.shapes[name] = np.array([(0, 0.62, z), (0.05, 0.18, 0.05)])
    fbx = doll.fbx()
    for z in np.linspace(-0.1, 0.1, 12):  # a face
        place = doll.worlds({})["j2"]
        geometry = fbx.mesh(fbx.model(f"eye{z}", kind="Mesh"), BOX * 0.02 + (-0.34, 1.25, z), BOX_FACES)
        fbx.skin(geometry, [(doll.models["j2"], place, np.arange(8), np.ones(8))])
    body = api.inspect(path := fbx.write(tmp_path / "a.fbx"))["body"]
    assert (body["trunk"][0], body["chains"]["head"][0], body["chains"]["arm_1_left"][0]) == ("j1", "j2", "j3")
    converted(path, report := Report())
    assert any("faces -X" in each for each in report.warnings)
