"""Skin and props that come apart in a pose or a clip that was made here, on a good character with one wrong bone."""

import numpy as np
import pytest
from support import beasts, rigs
from support.characters import Character, walk
from support.converting import converted
from support.dolls import Doll
from support.fbx import BOX, BOX_FACES
from support.gltf import skinned
from support.maths import move, peak_bytes, turn
from support.scenes import read
from truepose.core.animation.motion import pose_clip
from truepose.core.clips.sources import note_sources
from truepose.core.humanoid.poses.reference import map_humanoid
from truepose.core.maths import trs
from truepose.core.model.mesh import Mesh
from truepose.core.model.roles import Role
from truepose.core.model.track import Kind, Track
from truepose.core.options import ReadOptions
from truepose.core.report import Report
from truepose.core.review.character import Character as Examined
from truepose.core.review.findings.motion import examine_clips
from truepose.core.review.findings.stand import examine_stand
from truepose.core.review.sheet import examine_file

CODES = {"part-left-behind", "skin-torn", "joint-twisted", "skin-collapsed", "hand-on-edge"}
CODES |= {"stray-weights", "prop-out-of-hand"}
ARM_DOWN = {"leftUpperArm": (0, 0, -80)}


def found_in(fbx, folder, spoil=None):
    """The findings of a character whose own clips pass for borrowed ones."""
    scene, report = read(fbx.write(folder / "hero.fbx")), Report()
    map_humanoid(scene, None, report)
    note_sources(scene.clips, scene, "source", scene)
    if spoil:
        spoil(scene)
    examine_stand(Examined(scene), report)
    examine_clips(Examined(scene), scene.clips, report)
    return [each for each in report.findings if each["code"] in CODES]


def with_staff(parent, poses=None):
    """A doll with a staff through its left palm, on a bone of its own."""
    doll = Doll(rig := rigs.smpl(), rings=4)
    fbx = doll.fbx(poses and {"clip": poses})
    place, above = move(rig.at("leftHand") + np.array([0.06, 0, 0])), doll.worlds({})[doll.roles[parent]]
    bone = fbx.model("staff", doll.models[doll.roles[parent]], "LimbNode", T=(np.linalg.inv(above) @ place)[:3, 3])
    geometry = fbx.mesh(fbx.model("Staff", kind="Mesh"), BOX * [0.02, 0.02, 1.6] + place[:3, 3], BOX_FACES)
    fbx.skin(geometry, [(bone, place, np.arange(8), np.ones(8))])
    return fbx


def test_a_staff_that_a_clip_takes_the_hand_from(tmp_path):
    assert not found_in(with_staff("leftHand", [ARM_DOWN] * 9), tmp_path)
    (found,) = found_in(with_staff("hips", [ARM_DOWN] * 9), tmp_path)
    assert (found["code"], found["clip"], found["node"]) == ("part-left-behind", "clip", "staff")
    rig = rigs.smpl()
    arm = np.linalg.norm(rig.at("leftHand") - rig.at("leftUpperArm"))
    assert found["amount"] == pytest.approx(arm, abs=0.08) and "'Staff', on 'staff'" in found["message"]


@pytest.mark.parametrize(("way", "is_found"), [([0.6, 0.6], True), ([0, 2], False)])
def test_a_staff_that_is_keyed_aside_but_not_one_that_is_thrown(way, is_found, tmp_path):
    def key(scene):
        keys = np.outer(way, [1, 0, 0])
        scene.clips[0].set_track("staff", "translation", Track(np.array([0, 0.25]), keys, Kind.VECTOR))

    assert bool(found_in(with_staff("leftHand", [{}] * 9), tmp_path, key)) == is_found


def with_t_pose(name, change):
    def spoil(scene):
        pose, row = scene.saved_pose(), scene.index()[name]
        pose[row] = trs.from_matrix(trs.to_matrix(pose[row]) @ change)
        scene.poses = [pose_clip(scene, pose, "TPose", "TPose")]

    return spoil


def test_a_staff_that_the_t_pose_takes_from_the_hand(tmp_path):
    (found,) = found_in(with_staff("leftHand"), tmp_path, with_t_pose("staff", move((0, 0.5, 0))))
    assert (found["code"], found["clip"], found["seconds"]) == ("part-left-behind", "TPose", None)
    assert found["amount"] == pytest.approx(0.5 - 0.03, abs=0.03)


def test_a_joint_that_is_twisted_half_a_turn(tmp_path):
    doll = Doll(rigs.smpl(), rings=4)
    for pose in ({"leftLowerLeg": (170, 0, 0)}, {"leftUpperArm": (175, 0, 0)}):  # kneeling, and an arm turned over
        assert not found_in(doll.fbx({"clip": [pose] * 9}), tmp_path)
    (found,) = found_in(doll.fbx({"clip": [{"leftUpperLeg": (0, 175, 0)}] * 9}), tmp_path)
    assert (found["code"], found["node"]) == ("joint-twisted", doll.roles["leftUpperLeg"])
    assert found["amount"] == pytest.approx(175, abs=12)


@pytest.mark.parametrize("parent", ["hips", None])
def test_skin_that_is_tied_to_a_bone_outside_the_body(parent, tmp_path):
    doll = Doll(rig := rigs.smpl(), rings=4)
    fbx, hips = doll.fbx({"clip": walk()}), doll.roles["hips"]
    belt = fbx.model("belt", doll.models[hips] if parent else 0, "LimbNode", T=(0, 0, 0) if parent else rig.at("hips"))
    geometry = fbx.mesh(fbx.model("Belt", kind="Mesh"), BOX * 0.25 + rig.at("hips"), BOX_FACES)
    halves = zip((doll.models[hips], belt), np.arange(8).reshape(2, 4), strict=True)
    fbx.skin(geometry, [(joint, move(rig.at("hips")), half, np.ones(4)) for joint, half in halves])
    torn = [each for each in found_in(fbx, tmp_path) if each["code"] == "skin-torn"]
    assert [(each["node"], round(each["amount"], 1)) for each in torn] == ([] if parent else [("belt", 1.8)])


@pytest.mark.parametrize(("role", "is_found"), [("leftLowerArm", False), ("hips", True)])
def test_a_vertex_that_is_weighted_to_a_far_bone(role, is_found, tmp_path):
    doll = Doll(rig := rigs.smpl(), rings=4)
    fbx = doll.fbx({"clip": [ARM_DOWN] * 9})
    geometry = fbx.mesh(fbx.model("Cuff", kind="Mesh"), BOX * 0.02 + rig.at("leftHand"), BOX_FACES)
    shares = (("leftHand", np.arange(7)), (role, np.array([7])))
    fbx.skin(geometry, [(doll.models[doll.roles[r]], move(rig.at(r)), own, np.ones(len(own))) for r, own in shares])
    found = found_in(fbx, tmp_path)
    assert [(each["code"], each["node"]) for each in found] == [("stray-weights", doll.roles["hips"])] * is_found
    chord = 2 * np.linalg.norm(rig.at("leftHand") - rig.at("leftUpperArm")) * np.sin(np.radians(80 / 2))
    assert [each["amount"] for each in found] == pytest.approx([chord] * is_found, abs=0.06)


def test_weights_that_sum_to_more_than_one_draw_nothing_out(tmp_path):
    doll = Doll(rig := rigs.smpl(), rings=4)
    fbx = doll.fbx({"clip": [{"shift": (0, 0, 8)}] * 9})
    geometry = fbx.mesh(fbx.model("Cuff", kind="Mesh"), BOX * 0.02 + rig.at("leftHand"), BOX_FACES)
    fbx.skin(geometry, [(doll.models[doll.roles["leftHand"]], move(rig.at("leftHand")), np.arange(8), np.ones(8))])

    def spoil(scene):
        scene.nodes[scene.index()["Cuff"]].mesh.skin.weights[7] = 1.7

    assert not found_in(fbx, tmp_path, spoil)


def test_a_leg_with_no_parent_bends_and_does_not_tear(tmp_path):
    rig = beasts.four_legged(legs=0.8)
    rig.bones["front0L"].parent = None
    fbx = (dog := Character(rig)).fbx()
    geometry = fbx.mesh(fbx.model("Brisket", kind="Mesh"), BOX * 0.15 + rig.bones["front1L"].at, BOX_FACES)
    halves = (("spine2", np.arange(4)), ("front1L", np.arange(4, 8)))
    fbx.skin(geometry, [(dog.models[name], move(rig.bones[name].at), own, np.ones(4)) for name, own in halves])
    source = Character(beasts.four_legged())
    poses = [pose | {"spine0": (-20, 0, 0)} for pose in beasts.stride()]
    clip = source.fbx({"rear": poses}).write(tmp_path / "rear.fbx")
    converted(fbx.write(tmp_path / "a.fbx"), report := Report(), clip_files=[clip])
    assert "skin-torn" not in {each["code"] for each in report.findings}


@pytest.mark.parametrize("gap", [0, 0.6])
def test_a_club_that_was_saved_away_from_its_hand(gap, tmp_path):
    doll = Doll(rigs.smpl(), rings=4)
    fbx = doll.fbx()
    club = fbx.model("Club", doll.models[doll.roles["leftHand"]], "Mesh", T=(0, gap, 0))
    fbx.mesh(club, BOX * [0.02, 0.02, 1], BOX_FACES)
    found = [(each["code"], each["node"], each["amount"]) for each in found_in(fbx, tmp_path)]
    assert found == [("prop-out-of-hand", "Club", pytest.approx(gap, abs=0.08))] * bool(gap)


def misbound(folder, mesh_node):
    """A figure whose vertices are a hundredth of what its bind matrices are for."""
    boxes = (character := Character(rigs.smpl())).boxes({})
    gltf, points = skinned(character), np.concatenate([box[[0, 1, 3, 4, 6, 7]] for box, _ in boxes.values()])
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = gltf.accessor(
        points @ turn((90, 0, 0))[:3, :3] / 100
    )
    gltf.json["nodes"][-1] |= mesh_node
    return gltf.write(folder / "hero.gltf"), points


def test_binds_that_leave_out_the_transform_of_their_mesh_are_mended(tmp_path):
    path, points = misbound(tmp_path, {"rotation": [0.5**0.5, 0, 0, 0.5**0.5], "scale": [100] * 3})
    assert [each["code"] for each in examine_file(path, ReadOptions())["report"]["findings"]] == ["skin-collapsed"]
    converted(path, report := Report())
    assert not report.warnings
    scene = read(tmp_path / "out.glb")
    assert next(scene.surfaces(scene.worlds()))[1] == pytest.approx(points, abs=1e-4)


def test_binds_that_cannot_be_mended_are_named_and_nothing_else_is(tmp_path):
    converted(misbound(tmp_path, {})[0], report := Report())
    assert [each["code"] for each in report.findings] == ["skin-collapsed"]
    assert report.findings[0]["amount"] == pytest.approx(100, rel=0.15)


@pytest.mark.parametrize(("radii", "is_found"), [((0.07, 0.06, 0.015), True), ((0.07, 0.05, 0.05), False)])
def test_a_flat_hand_with_no_thumb_stands_on_edge_but_a_fist_does_not(radii, is_found, tmp_path):
    rig = rigs.smpl()
    for name in rig.family(rig.roles["leftHand"])[1:]:
        del rig.bones[name]
    doll = Doll(rig, rings=4)
    doll.shapes[hand := doll.roles["leftHand"]][1] = radii
    assert [(each["code"], each["node"]) for each in found_in(doll.fbx(), tmp_path)] == [
        ("hand-on-edge", hand)
    ] * is_found


@pytest.mark.parametrize(("size", "is_found"), [((2, 1.9, 0.5), True), ((9, 0.01, 9), False), ((20, 9, 20), False)])
def test_a_body_that_is_not_bound_is_found_but_not_a_floor_or_a_room(size, is_found, tmp_path):
    fbx = Character(rigs.mixamo()).fbx(skinned=False)
    corners = (BOX - np.min(BOX, axis=0)) / np.ptp(BOX, axis=0) - [0.5, 0, 0.5]
    fbx.mesh(fbx.model("Statue", kind="Mesh"), corners * size, BOX_FACES)
    converted(fbx.write(tmp_path / "a.fbx"), report := Report())
    assert ("skeleton-unbound" in [each["code"] for each in report.findings]) == is_found


def test_hundreds_of_instances_on_two_bones_are_examined_in_little_memory(tmp_path):
    scene = read(Character(rigs.smpl()).fbx({"clip": walk()[:9]}).write(tmp_path / "hero.fbx"))
    map_humanoid(scene, None, report := Report())
    note_sources(scene.clips, scene, "source", scene)
    for role in (Role.HEAD, Role.HIPS):
        spike = Mesh("spike", 0.1 * np.array(BOX), np.ravel(BOX_FACES), np.full(6, 4))
        places = trs.make(np.random.default_rng(0).uniform(-0.1, 0.1, (300, 3)))
        scene.add("spikes", scene.mapping[role], mesh=spike, instances=places)
    assert peak_bytes(examine_clips, Examined(scene), scene.clips, report) < 200e6
    assert not CODES & {each["code"] for each in report.findings}


def test_a_creature_whose_skin_is_one_point_takes_a_clip(tmp_path):
    rig = rigs.Rig()
    for name, x in (("a", 0), ("b", 1), ("c", -1)):
        rig.add(name, None, (x, 0, 0))
    gltf = skinned(Character(rig))
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = gltf.accessor(np.zeros((18, 3)))
    clip = Character(rigs.smpl()).fbx({"walk": walk()[:6]}, skinned=False).write(tmp_path / "walk.fbx")
    converted(gltf.write(tmp_path / "a.gltf"), report := Report(), clip_files=[clip])
    assert len(report.clips) == 1
