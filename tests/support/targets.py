"""Makes outputs for Godot and the web."""

import os
from pathlib import Path

from truepose.core.options import ExportOptions
from truepose.core.pipeline import run_pipeline
from truepose.core.recipe import Recipe
from truepose.core.report import Report

from .places import program
from .scenes import read


def for_godot(source, output, loops=(), **options):
    scene, report = read(source), Report()
    for clip in scene.clips:
        clip.loops = clip.name in loops
    run_pipeline(scene, Recipe(source, output, ExportOptions(target="godot", **options)), report)
    return report


def put_gltfpack_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(program("TRUEPOSE_TEST_NPM"), "node_modules", ".bin")), prepend=os.pathsep)
