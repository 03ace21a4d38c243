"""Where things are, and how to start the command line."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples" / "robot.fbx"
COMMAND = [sys.executable, "-P", str(ROOT / "batch.py"), "--"]


def shared(*parts):
    folder = ROOT.parent / "shared"
    if not (folder / "cases").is_dir():
        pytest.skip("the shared cases and judges are not beside this checkout")
    return folder.joinpath(*parts)


def program(variable):
    """A real Blender, Godot, or a folder of npm packages. `.ci/run` sets these."""
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return os.environ[variable]


def run(*command, status=0, timeout=900, **settings):
    settings.setdefault("env", os.environ)  # without what importing bpy has put in the real environment
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, timeout=timeout, **settings)
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
    return done


def truepose(*arguments, **settings):
    return run(*COMMAND, *arguments, **settings)


def judge(name, *arguments):
    return run(sys.executable, "-B", shared("judge", f"{name}.py"), *arguments).stdout


def validate(*files):
    """With Khronos's validator."""
    modules = Path(program("TRUEPOSE_TEST_NPM"), "node_modules")
    run("node", Path(__file__).with_name("validate.cjs"), *files, env=os.environ | {"NODE_PATH": str(modules)})
