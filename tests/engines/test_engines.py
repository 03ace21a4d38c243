"""A real character, its poses, its clips and a clip library, played by three.js in Chromium and by Godot."""

import json
import os
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Queue

import numpy as np
import pytest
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
    (folder, truths), answers = stage, Queue()
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    (folder / "three").symlink_to(Path(program("TRUEPOSE_TEST_NPM"), "node_modules", "three"))
    shutil.copy(HERE / "play.html", folder)

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            answers.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = [
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            f"--user-data-dir={tmp_path}",
            *["--no-sandbox"] * (os.geteuid() == 0),
        ]
        process = subprocess.Popen(
            [browser, *flags, f"http://127.0.0.1:{server.server_port}/play.html"], stderr=subprocess.DEVNULL
        )
        try:
            seen = answers.get(timeout=120)
        finally:
            process.terminate()
            process.wait()
            server.shutdown()
    assert isinstance(seen, list), seen
    check(seen, truths)
