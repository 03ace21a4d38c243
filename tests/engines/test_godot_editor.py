"""Differently rigged characters and one clip library, imported by the real Godot editor."""

import json
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from support import rigs
from support.characters import A_POSE, WALK_FRAMES, WALK_SPEED, Character, walk
from support.gltf import skinned
from support.maths import degrees
from support.places import program, run
from support.targets import for_godot

FRAMES = (0, 8, 15, 23, 29)
LIMBS = [
    (side + upper, side + lower)
    for side in ("left", "right")
    for chain in (("UpperArm", "LowerArm", "Hand", "MiddleProximal"), ("UpperLeg", "LowerLeg", "Foot"))
    for upper, lower in pairwise(chain)
]
NO_SHOULDERS = "- {}Arm {}ForeArm {}Hand {}UpLeg {}Leg {}Foot {}Toes"
MOVER = Character(rigs.unreal(), seed=3)
HEROES = {
    "mixamo.glb": Character(rigs.mixamo(legs=0.8), seed=1, rest=A_POSE),
    "people/biped.gltf": Character(rigs.biped(), seed=2),
    "sparse.glb": Character(rigs.plain("Hips Spine - - Neck Head", NO_SHOULDERS, "{}{name}{i}"), seed=4, rest=A_POSE),
}
BOW = [A_POSE | {"spine_02": (frame, 0, 0), "chest": (0, frame, 0), "leftShoulder": (0, 0, 15)} for frame in range(31)]
LIBRARY = {"walk_loop": walk(), "Bicycle": BOW, "Mover|bow: 1.5": BOW}


def in_godot(role):
    return role[0].upper() + role[1:]


def on_a_raised_armature(gltf):
    armature, hips = gltf.json["nodes"][:2]
    armature["translation"], hips["translation"] = hips["translation"], [0, 0, 0]
    return gltf


def imported(project):
    godot = program("TRUEPOSE_TEST_GODOT"), "--headless"
    run(*godot, "--import", cwd=project, timeout=240)
    done = run(*godot, "--quit-after", 100, "--script", "imported.gd", cwd=project, timeout=120)
    assert "SEEN " in done.stdout, done.stderr
    return json.loads(done.stdout.partition("SEEN ")[2].partition(" END")[0])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The files are made where there is no project, and then dropped into a folder of one."""
    program("TRUEPOSE_TEST_GODOT")
    art, made, folder = (tmp_path_factory.mktemp(name) for name in ("art", "made", "project"))
    for name, hero in HEROES.items():
        if name == "sparse.glb":
            source = on_a_raised_armature(skinned(hero)).write(art / "sparse.gltf")
        else:
            source = hero.fbx({"stroll": walk()}).write(art / f"{Path(name).stem}.fbx")
        for_godot(source, made / name, ["stroll"])
    moves = MOVER.fbx(LIBRARY).write(art / "moves.fbx")
    for_godot(moves, made / "moves.glb", ["walk_loop"], animations_only=True, root_motion="extract")
    shutil.copytree(made, folder / "cast")
    (folder / "project.godot").touch()
    shutil.copy(Path(__file__).with_name("imported.gd"), folder)
    plan = {"characters": [f"cast/{name}" for name in HEROES], "library": "cast/moves.glb"}
    (folder / "plan.json").write_text(json.dumps(plan | {"times": [frame / 30 for frame in FRAMES]}))
    return art, folder, {file.removeprefix("cast/"): facts for file, facts in imported(folder).items()}


def test_clips_keep_their_names_and_loop_only_if_marked(project):
    modes = {name: clip["loop"] for name, clip in project[2]["mixamo.glb"]["clips"].items()}
    library = {"RESET": 0, "walk_loop": 1, "Bicycle": 0, "Mover|bow_ 1_5": 0}
    assert modes == {"RESET": 0, "stroll": 1} | {f"library/{name}": mode for name, mode in library.items()}


@pytest.mark.parametrize("name", HEROES)
def test_the_rest_and_reset_are_a_t_pose_on_a_root(project, name):
    seen = project[2][name]
    for places in (seen["rest"], seen["clips"]["RESET"]["frames"][0]):
        assert degrees(np.subtract(places["LeftHand"], places["LeftUpperArm"]), (1, 0, 0)) < 1
        assert np.abs(places["Root"]).max() < 1e-5


@pytest.mark.parametrize("name", list(HEROES)[:2])
def test_a_characters_own_clip_plays_as_authored(project, name):
    for frame, seen in zip(FRAMES, project[2][name]["clips"]["stroll"]["frames"], strict=True):
        truth = HEROES[name].places(walk()[frame])
        assert max(np.linalg.norm(seen[in_godot(role)] - place) for role, place in truth.items()) < 0.0005


@pytest.mark.parametrize("name", HEROES)
@pytest.mark.parametrize("clip", ["walk_loop", "Bicycle"])
def test_limbs_point_as_in_the_library(project, name, clip):
    for frame, seen in zip(FRAMES, project[2][name]["clips"][f"library/{clip}"]["frames"], strict=True):
        truth = MOVER.places(LIBRARY[clip][frame])
        for upper, lower in LIMBS:
            bone = np.subtract(seen[in_godot(lower)], seen[in_godot(upper)])
            assert degrees(bone, truth[lower] - truth[upper]) < 1, (frame, upper)


@pytest.mark.parametrize("name", HEROES)
def test_root_motion_goes_on_past_the_loop_and_fits_the_legs(project, name):
    seen, share = project[2][name], HEROES[name].rig.at("hips")[1] / MOVER.rig.at("hips")[1]
    assert WALK_FRAMES < 90
    assert seen["clips"]["library/walk_loop"]["travel"] == pytest.approx((0, 0, 3 * WALK_SPEED * share), abs=0.03)
    hips = seen["clips"]["library/walk_loop"]["frames"][1]["Hips"]
    assert hips == pytest.approx(MOVER.places(walk()[FRAMES[1]])["hips"] * share, abs=0.01)


def test_settings_made_in_godot_survive_a_rebuild(project):
    art, folder, _ = project
    settings = folder / "cast" / "mixamo.glb.import"
    text = settings.read_text()
    uid = next(line for line in text.splitlines() if line.startswith("uid="))
    text = text.replace('nodes/root_name=""', 'nodes/root_name="Player"')
    settings.write_text(text.replace('"settings/loop_mode": 1', '"settings/loop_mode": 2'))
    source = HEROES["mixamo.glb"].fbx({"stroll": walk(), "run": walk()}).write(art / "mixamo.fbx")
    for_godot(source, folder / "cast" / "mixamo.glb", ["stroll", "run"])
    for_godot(art / "moves.fbx", folder / "cast" / "moves.glb", ["Bicycle"], animations_only=True)
    seen = imported(folder)["cast/mixamo.glb"]
    modes = [seen["clips"][name]["loop"] for name in ("stroll", "run", "library/walk_loop", "library/Bicycle")]
    assert (seen["name"], modes) == ("Player", [2, 1, 0, 1])
    assert uid in settings.read_text()
