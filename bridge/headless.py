"""Whole-file work for the command line. Each call replaces whatever Blender had open."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from ..core.clip_edits import edit_as_exported
from ..core.errors import TruePoseError, naming
from ..core.files import require_file
from ..core.humanoid.poses.reference import map_humanoid
from ..core.model.scene import Scene
from ..core.options import ExportOptions
from ..core.recipe import ClipEdit, Recipe
from ..core.recording.thresholds import Thresholds
from ..core.report import Advice, Report
from ..core.rig.normalize import normalize_rig
from .gltf_addon.export import Content
from .read.scene import read_blender, read_for_export
from .record.replay import export_replay, showing
from .record.session import record_range


def read_blend(path: Path, recipe: Recipe, report: Report) -> Scene:
    """As File > Export reads it."""
    open_blend(path, recipe.run_scripts, report)
    with _in_a_window():
        scene = read_for_export(recipe, Content(), report).scene
    scene.source_files = [path, *_linked_files()]
    return scene


def _linked_files() -> list[Path]:
    """The images and libraries that the open file reads."""
    linked = map(Path, bpy.utils.blend_paths(absolute=True, packed=False))
    return [file for file in linked if file.is_file()]


def read_blend_clips(path: Path, run_scripts: bool, report: Report) -> Scene:
    with naming(path):
        open_blend(path, run_scripts, report)
        with _in_a_window():
            scene = read_blender(Content(images="NONE"), ExportOptions(), report).scene
        if any(clip.edit != ClipEdit() for clip in scene.clips):
            normalize_rig(scene, Report(), edit_meshes=False)
            map_humanoid(scene, None, Report())
            edit_as_exported(scene, report)
    return scene


def record(
    recipe: Recipe, frames: tuple[int, int] | None, thresholds: Thresholds, keep: Path | None, report: Report
) -> None:
    assert recipe.source is not None
    open_blend(recipe.source, recipe.run_scripts, report)
    with _in_a_window():
        scene: Any = bpy.context.scene
        first, last = frames or (scene.frame_start, scene.frame_end)
        with showing(record_range(scene, first, last, thresholds, keep, report)):
            export_replay(recipe, Content(), report)


def open_blend(path: Path, run_scripts: bool, report: Report) -> None:
    require_file(path)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=False, use_scripts=run_scripts)
    except RuntimeError as error:
        raise TruePoseError(f"Blender cannot open it: {str(error).strip().removeprefix('Error: ')}") from error
    if not run_scripts and (bpy.app.autoexec_fail or any(text.use_module for text in bpy.data.texts)):
        message = "Scripts and Python drivers in the file were not run"
        report.warn(message, code="scripts-not-run", advice=Advice("--run-scripts runs them"))


@contextmanager
def _in_a_window() -> Iterator[None]:
    """Loading a file leaves a script with no window, which Blender's exporter needs even in the background."""
    with bpy.context.temp_override(window=bpy.data.window_managers[0].windows[0]):
        yield
