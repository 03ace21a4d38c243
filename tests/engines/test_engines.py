"""A real character, its poses, its clips and a clip library, played by three.js in Chromium and by Godot."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.browser import in_browser
from support.maths import degrees
from support.places import program, run, shared, truepose

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    """The folder to play from, and the truth of each shot. The clips are on the character's own rig."""
    folder, clips = tmp_path_factory.mktemp("stage"), shared("cases", "clips")
    hero, shots, truths = shared("cases", "characters", "ozz_arnaud.fbx"), [], []
    truepose("convert", hero, "--clips", clips / "ozz_walk.fbx", "-o", folder / "hero.glb")
    truepose("convert", hero, "--clips", clips / "ozz_atlas.fbx", "--animations-only", "-o", folder / "library.glb")
    for name in ("ozz_walk", "ozz_atlas"):
        truth = json.loads((clips / f"{name}.truth.json").read_text())
        for snapshot in (snapshot for snapshot in truth["snapshots"] if snapshot["take"]):
            time = snapshot["time"] - truth["takes"][snapshot["take"]]["start"]
            shots.append({"clip": name, "time": time, "from_library": name == "ozz_atlas"})
            truths.append(snapshot["joints"])
    (folder / "plan.json").write_text(
        json.dumps({"shots": [*shots, {"clip": "TPose", "time": 0, "from_library": False}]})
    )
    return folder, truths


def check(seen, truths):
    *frames, pose = seen
    assert len(frames) == len(truths) > 6
    for places, truth in zip(frames, truths, strict=True):
        names = places.keys() & truth.keys()
        assert (
            len(names) > 40 and max(np.linalg.norm(np.subtract(places[name], truth[name])) for name in names) < 0.0018
        )
    assert degrees(np.subtract(pose["Lefthand"], pose["LeftArm"]), (1, 0, 0)) < 1


def test_godot(stage):
    folder, truths = stage
    (folder / "project.godot").touch()
    shutil.copy(HERE / "play.gd", folder)
    done = run(
        program("TRUEPOSE_TEST_GODOT"),
        "--headless",
        "--quit-after",
        100,
        "--script",
        "play.gd",
        cwd=folder,
        timeout=120,
    )
    assert "SEEN " in done.stdout, done.stderr
    check(json.loads(done.stdout.partition("SEEN ")[2].partition(" END")[0]), truths)


def test_three_js(stage, tmp_path):
    folder, truths = stage
    check(in_browser(HERE / "play.html", folder, tmp_path), truths)
