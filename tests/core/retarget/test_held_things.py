"""What a character holds or wears on a bone, a socket or nothing, once it borrows clips."""

import numpy as np
import pytest
from support import rigs
from support.characters import Character
from support.converting import converted
from support.dolls import Doll
from support.fbx import BOX, BOX_FACES
from support.maths import apply, move
from support.retargeting import WALKER, clip_file
from truepose.core.report import Report

ARMS_DOWN = {"leftUpperArm": (0, 0, -80), "rightUpperArm": (0, 0, 80)}


class Swordsman(Character):
    """Its sword is bound beside it, and lies in its hand in any other pose."""

    def moves(self, pose):
        moved, grip = super().moves(pose), self.rig.at("rightHand") - self.rig.bones["Sword"].at
        return moved | {"Sword": moved[self.roles["rightHand"]] @ move(grip) @ move((-0.03, 0, 0))} if pose else moved


@pytest.mark.parametrize("shown_in", ["bind", "stand", "clip"])
def test_a_sword_whose_bone_hangs_from_the_hips_stays_in_the_hand(shown_in, tmp_path):
    rig = rigs.smpl()
    grip = rig.at("rightHand") + np.array([-0.03, 0, 0])
    rig.add("Sword", rig.roles["hips"], grip if shown_in == "bind" else (-1.4, 0.9, 0))
    hero = (Character if shown_in == "bind" else Swordsman)(rig, seed=3)
    settings = {"stand": {"saved": ARMS_DOWN}, "clip": {"takes": {"idle": [ARMS_DOWN] * 3}}}.get(shown_in, {})
    result = converted(hero.fbx(**settings).write(tmp_path / "a.fbx"), clip_files=[clip_file(tmp_path, "stroll")])
    hand, rest = hero.roles["rightHand"], hero.worlds({})
    for worlds in (result.named("stroll", time) for time in (0, 0.4, 1)):
        wanted = apply(worlds[hand] @ np.linalg.inv(rest[hand]), grip[None])[0]
        assert worlds["Sword"][:3, 3] == pytest.approx(wanted, abs=3e-3)


def test_a_pouch_beside_a_hanging_hand_stays_on_the_hips(tmp_path):
    rig = rigs.smpl()
    rig.add("Pouch", hips := rig.roles["hips"], rig.at("leftUpperLeg") + np.array([0.07, 0, 0]))
    fbx = Character(rig, rest=ARMS_DOWN).fbx()
    result = converted(fbx.write(tmp_path / "a.fbx"), clip_files=[clip_file(tmp_path)])
    for worlds in (result.named("walk", time) for time in (0, 0.4)):
        offset = (np.linalg.inv(worlds[hips]) @ worlds["Pouch"])[:3, 3]
        assert offset == pytest.approx(rig.bones["Pouch"].at - rig.at("hips"), abs=1e-4)


@pytest.mark.parametrize("is_loose", [False, True])
def test_a_large_helmet_on_a_socket_or_on_nothing_keeps_out_of_the_floor(is_loose, tmp_path):
    doll = Doll(rigs.smpl(), rings=4)
    fbx, head, middle = doll.fbx(), doll.rig.at("head"), np.array([0, 0.32, 0])
    socket = 0 if is_loose else fbx.model("Socket", doll.models[doll.roles["head"]])
    fbx.box(helmet := fbx.model("Helmet", socket, "Mesh"), 0.15, middle / 2 + head * is_loose)
    fbx.box(fbx.model("Crest", helmet, "Mesh"), 0.5, middle + head * is_loose)
    prone = [{"hips": (90, 0, 0), "shift": (0, 0.12 - WALKER.rig.at("hips")[1], 0)}] * 9
    clip = WALKER.fbx({"x": prone}, skinned=False).write(tmp_path / "lie.fbx")
    result = converted(fbx.write(tmp_path / "a.fbx"), report := Report(), clip_files=[clip])
    heights = result.points("lie", 0.1)[:, 1]
    assert -0.04 < heights.min() < heights.max() < 1.2 and not report.warnings


def test_a_rigid_sword_on_a_bone_outside_the_hips_stays_on_the_back(tmp_path):
    rig = rigs.smpl()
    rig.interpose("root", (0, 0, 0), rig.roles["hips"], is_weighted=False)
    rig.add("Sheath", "root", rig.at("chest") + np.array([0, 0, -0.13]), is_weighted=False)
    fbx = (hero := Doll(rig, rings=4)).fbx()
    fbx.mesh(fbx.model("Sword", hero.models["Sheath"], kind="Mesh"), BOX * (0.04, 0.3, 0.04), BOX_FACES)
    result = converted(fbx.write(tmp_path / "a.fbx"), clip_files=[clip_file(tmp_path)])
    for places in (result.places("walk", time) for time in (0, 0.5, 1)):
        assert np.linalg.norm(places["Sheath"] - places[rig.roles["chest"]]) == pytest.approx(0.13, abs=0.02)
