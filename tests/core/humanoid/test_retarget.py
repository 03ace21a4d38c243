from functools import cache

import numpy as np
import pytest
from support import rigs
from support.characters import A_POSE, WALK_FRAMES, WALK_SPEED, Character, walk
from support.converting import converted
from support.gltf import skinned
from support.maths import degrees, degrees_apart, turn
from support.places import validate
from support.viewer import Viewer
from truepose.core.errors import TruePoseError
from truepose.core.report import Report

FRAMES = range(0, WALK_FRAMES + 1, 7)
SEGMENTS = [(side + a, side + b) for side in ("left", "right") for a, b in rigs.SEGMENTS]
WALKER = Character(rigs.mixamo(), seed=7)


@cache
def walk_content(turning=0, skinned=True):
    return WALKER.fbx({"Take 001": walk(turning)}, skinned, saved=walk()[22]).content(True)


def clip_file(folder, name="walk", **settings):
    (folder / f"{name}.fbx").write_bytes(walk_content(**settings))
    return folder / f"{name}.fbx"


def onto(character, folder, *clips, report=None, **options):
    source = skinned(character).write(folder / "hero.gltf")
    return converted(source, report, clip_files=clips or (clip_file(folder),), **options)


def places(result, character, frame, clip="walk"):
    found = result.places(clip, frame / 30)
    return {role: found[name] for role, name in character.roles.items()}


@pytest.mark.parametrize(
    "make", [rigs.unreal, rigs.biped, rigs.daz, rigs.synty, rigs.loose_feet, rigs.feet_on_controls]
)
@pytest.mark.parametrize("has_mesh", [True, False])
def test_limbs_point_as_the_sources_do_and_travel_scales_with_the_legs(make, has_mesh, tmp_path):
    character = Character(make(), seed=8, rest=A_POSE, place=turn((0, 90, 0)), scale=2)
    result = onto(character, tmp_path, clip_file(tmp_path, skinned=has_mesh))
    for frame in FRAMES:
        ours, theirs = places(result, character, frame), WALKER.places(walk()[frame])
        assert max(degrees(ours[b] - ours[a], theirs[b] - theirs[a]) for a, b in SEGMENTS) < 0.2
        assert min(ours["leftFoot"][1], ours["rightFoot"][1]) == pytest.approx(0.18, abs=0.01)
    travel = places(result, character, WALK_FRAMES)["hips"] - places(result, character, 0)["hips"]
    assert travel[2] == pytest.approx(2 * WALK_SPEED * 2 * (0.85 if make is rigs.synty else 1), rel=0.01)


@pytest.mark.parametrize("has_mesh", [True, False])
def test_the_same_rig_is_carried_exactly_whatever_the_prefix(has_mesh, tmp_path):
    character = Character(rigs.mixamo("hero_"), seed=7, rest=A_POSE)
    result = onto(character, tmp_path, clip_file(tmp_path, skinned=has_mesh), tolerance=0)
    for frame in FRAMES:
        ours = result.named("walk", frame / 30)
        for name, world in WALKER.worlds(walk()[frame]).items():
            assert ours[name.replace("mixamorig:", "hero_")] == pytest.approx(world, abs=1e-5)


def test_one_rig_with_two_sets_of_bone_rolls_moves_the_same(tmp_path):
    rolled = Character(rigs.mixamo())
    for role in ("leftUpperArm", "leftLowerArm"):  # about their own length, so that no offset gives it away
        along = rolled.rig.at(
            role.replace("Lower", "X").replace("Upper", "Lower").replace("XArm", "Hand")
        ) - rolled.rig.at(role)
        rolled.axes[rolled.roles[role]][:3, :3] = 2 * np.outer(along, along) / (along @ along) - np.eye(3)
    source = Character(rigs.mixamo()).fbx({"Take 001": walk()}).write(tmp_path / "walk.fbx")
    results = [
        onto(character, tmp_path, source)
        for character in (Character(rigs.mixamo()), rolled, Character(rigs.mixamo(), 9))
    ]
    for frame in FRAMES:
        for other in results[1:]:
            assert other.points("walk", frame / 30) == pytest.approx(results[0].points("walk", frame / 30), abs=1e-3)


def test_there_and_back_is_within_a_degree(tmp_path):
    onto(Character(rigs.unreal(legs=0.7, arms=1.2), 10, A_POSE), tmp_path, name="there.glb")
    back = onto(WALKER, tmp_path, tmp_path / "there.glb")
    for frame in FRAMES:
        ours, theirs = back.named("there", frame / 30), WALKER.worlds(walk()[frame])
        assert max(degrees_apart(ours[name], theirs[name]) for name in WALKER.roles.values()) < 1


def test_a_twist_bone_takes_its_share_of_the_wrist(tmp_path):
    worlds = onto(Character(rigs.daz()), tmp_path).named("walk", 0)
    assert degrees_apart(worlds["lForearmBend"], worlds["lLowerArmTwist"]) == pytest.approx(0.45 * 20, abs=0.5)


def test_palm_bones_beside_the_hand_turn_with_it(tmp_path):
    poses = [{}, {"leftHand": (10, 30, 40)}]
    result = onto(Character(rigs.three_palms()), tmp_path, WALKER.fbx({"x": poses}).write(tmp_path / "wave.fbx"))
    assert result.mapping()["leftHand"] == "L_Wrist"
    before, after = (result.named("wave", time) for time in (0, 1 / 30))
    assert degrees_apart(before["L_Wrist"], after["L_Wrist"]) > 40
    assert max(degrees_apart(after["L_Wrist"], after[name]) for name in ("L_Palm1", "L_Palm3")) < 1


def test_a_planted_foot_slides_no_more_than_five_millimetres(tmp_path):
    rig = rigs.unreal()
    for side in ("left", "right"):  # long thighs and short shins make the feet skate
        rig.bones[rig.roles[side + "LowerLeg"]].at[1] = 0.42
        rig.bones[f"UpperLeg_twist_01_{side[0].upper()}"].at[1] = 0.675

    def slide(**options):
        result = onto(character := Character(rig), tmp_path, **options)
        return np.linalg.norm(np.ptp([places(result, character, frame)["leftFoot"] for frame in range(30, 46)], axis=0))

    assert slide() > 0.01
    assert slide(plant_feet=True) < 0.005


def test_a_borrowed_pose_replaces_the_guess(tmp_path):
    character, pose = Character(rigs.unreal(), 11), WALKER.fbx().write(tmp_path / "pose.fbx")
    known, bare = onto(character, tmp_path), clip_file(tmp_path, skinned=False)
    borrowed, guessed = onto(character, tmp_path, bare, clip_pose=pose), onto(character, tmp_path, bare)
    assert borrowed.points("walk", 0.4) == pytest.approx(known.points("walk", 0.4), abs=1e-3)
    assert guessed.points("walk", 0.4) != pytest.approx(known.points("walk", 0.4), abs=1e-3)


@pytest.mark.parametrize(("make", "root"), [(rigs.unreal, "root"), (rigs.smpl, "root"), (rigs.loose_feet, "Root")])
def test_root_motion(make, root, tmp_path):
    character, clip = Character(make(), 12), clip_file(tmp_path, turning=90)
    kept, removed, extracted = (
        onto(character, tmp_path, clip, root_motion=mode) for mode in ("keep", "remove", "extract")
    )
    validate(tmp_path / "out.glb")
    for frame in FRAMES:
        assert extracted.points("walk", frame / 30) == pytest.approx(kept.points("walk", frame / 30), abs=3e-4)
        assert places(removed, character, frame)["hips"][[0, 2]] == pytest.approx([0, 0], abs=1e-3)
    start, end = (extracted.named("walk", time)[root] for time in (0, 2))
    assert root in extracted.joints and end[:3, 3] == pytest.approx([0, 0, 2 * WALK_SPEED], abs=0.01)
    assert degrees_apart(start, end) == pytest.approx(90, abs=1)
    assert degrees_apart(*(removed.named("walk", time)[character.roles["hips"]] for time in (0, 2))) < 1


def test_names_failures_and_unmatched_channels(tmp_path):
    (folder := tmp_path / "mocap").mkdir()
    for name in ("a", "b"):
        WALKER.fbx({"Idle": walk()[:2], f"Own {name}": walk()[:3]}, skinned=False).write(folder / f"{name}.fbx")
    Character(rigs.quadruped()).fbx({"trot": [{}, {"Neck": (9, 0, 0)}]}).write(folder / "horse.fbx")
    (folder / "junk.fbx").write_text("no")
    fbx = WALKER.fbx({"Take 001": walk()[:3]}, skinned=False)
    fbx.animate(fbx.layer(), fbx.model("Camera01", kind="Camera"), "T", [0, 0.05], X=[0, 1])
    fbx.write(folder / "shot.fbx")
    report = Report()
    result = onto(Character(rigs.mixamo(), seed=7), tmp_path, folder, report=report)
    assert result.clips == ["Idle", "Own a", "b_Idle", "Own b", "shot"] and "Camera01" not in result.names
    assert [error.split(": ")[0] for error in report.errors] == [str(folder / "horse.fbx"), str(folder / "junk.fbx")]
    assert [clip["unmatched_channels"] for clip in report.clips] == [0, 0, 0, 0, 1]
    assert report.warnings == ["In 'shot', the channels of 'Camera01' found no target"]


def test_clip_libraries_have_the_characters_nodes_and_no_meshes(tmp_path):
    character = Character(rigs.unreal(), 13, A_POSE)
    clips = clip_file(tmp_path), WALKER.fbx({"../up": walk()[:2], "x": walk()[:2]}).write(tmp_path / "two.fbx")
    whole = onto(character, tmp_path, *clips, stand="T")
    library = onto(character, tmp_path, *clips, stand="T", animations_only=True, name="library.glb")
    assert "meshes" not in library.json and (library.names, library.parents, library.clips) == (
        whole.names,
        whole.parents,
        whole.clips,
    )
    for clip, time in ((None, 0), ("walk", 0.5)):
        assert np.array(library.worlds(clip, time)) == pytest.approx(np.array(whole.worlds(clip, time)))
    onto(character, tmp_path, *clips, split_clips=True, name="hero.glb")
    files = sorted(tmp_path.glob("hero@*"))
    assert [(file.name, Viewer(file).clips) for file in files] == [
        ("hero@_up.glb", ["../up"]),
        ("hero@walk.glb", ["walk"]),
        ("hero@x.glb", ["x"]),
    ]
    validate(tmp_path / "library.glb", *files)


def test_a_character_whose_joints_are_mirrored(tmp_path):
    character = Character(rigs.smpl(), seed=14)
    for name in character.rig.family("R_Collar"):
        character.axes[name] = character.axes[name] @ np.diag([-1, -1, -1, 1])
    ours, theirs = places(onto(character, tmp_path), character, 9), WALKER.places(walk()[9])
    assert max(degrees(ours[b] - ours[a], theirs[b] - theirs[a]) for a, b in SEGMENTS) < 0.2


def test_files_that_rest_alike_keep_their_own_motion(tmp_path):
    for name, poses in (("early", walk()[:3]), ("late", walk()[20:23])):
        WALKER.fbx({"Take 001": poses}, skinned=False).write(tmp_path / f"{name}.fbx")
    character = Character(rigs.unreal())
    result = onto(character, tmp_path, tmp_path / "early.fbx", tmp_path / "late.fbx")
    for name, frame in (("early", 1), ("late", 21)):
        ours, theirs = places(result, character, 1, name), WALKER.places(walk()[frame])
        assert max(degrees(ours[b] - ours[a], theirs[b] - theirs[a]) for a, b in SEGMENTS) < 0.2


def test_a_library_with_root_motion_fits_a_character_that_has_no_clips(tmp_path):
    character = Character(rigs.smpl())
    library = onto(character, tmp_path, root_motion="extract", animations_only=True)
    bare = converted(tmp_path / "hero.gltf", name="bare.glb", root_motion="extract")
    assert "root" in bare.joints and (bare.names, bare.parents) == (library.names, library.parents)


@pytest.mark.parametrize("mode", ["extract", "remove"])
def test_root_motion_is_not_split_twice(mode, tmp_path):
    onto(Character(rigs.smpl()), tmp_path, clip_file(tmp_path, turning=90), root_motion=mode, stand="bind")
    converted(tmp_path / "out.glb", name="again.glb", root_motion=mode, stand="bind")
    assert (tmp_path / "again.glb").read_bytes() == (tmp_path / "out.glb").read_bytes()


def test_a_folder_of_clips_may_hold_the_character_but_not_its_output(tmp_path):
    clip_file(tmp_path)
    assert onto(Character(rigs.smpl()), tmp_path, tmp_path).clips == ["walk"]
    with pytest.raises(TruePoseError, match="write outside the folders of clips"):
        onto(Character(rigs.smpl()), tmp_path, tmp_path)
