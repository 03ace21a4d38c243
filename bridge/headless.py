"""Whole-file work for the command line. Each call replaces whatever Blender had open."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from ..core.errors import TruePoseError, naming
from ..core.files import BLEND_SUFFIXES, require_file
from ..core.model.scene import Scene
from ..core.options import ExportOptions, ReadOptions
from ..core.pipeline import ClipReader, finish
from ..core.recording.recorder import Thresholds
from ..core.report import Report
from .importer import import_file
from .read.scene import Content, read_blender
from .record.replay import export_replay, showing
from .record.session import record_range


def convert(
    source: Path,
    output: Path,
    read_options: ReadOptions,
    options: ExportOptions,
    report: Report,
    read_clips: ClipReader,
    run_scripts: bool,
) -> None:
    """The same import and export as the menus run."""
    with naming(source):
        if source.suffix.lower() in BLEND_SUFFIXES:
            open_blend(source, run_scripts, report)
        else:
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        with _in_a_window():
            if source.suffix.lower() not in BLEND_SUFFIXES:
                import_file(source, read_options, report)
            read = read_blender(Content(), options, report, keeps_images_apart=output.suffix.lower() == ".gltf")
        finish(read.document, read.scene, output, options, report, sources=[source], read_clips=read_clips)


def read_blend_clips(path: Path, run_scripts: bool) -> Scene:
    with naming(path):
        open_blend(path, run_scripts, Report())
        with _in_a_window():
            return read_blender(Content(images="NONE"), ExportOptions(), Report()).scene


def record(
    source: Path,
    output: Path,
    frames: tuple[int, int] | None,
    thresholds: Thresholds,
    keep: Path | None,
    options: ExportOptions,
    report: Report,
    run_scripts: bool,
) -> None:
    with naming(source):
        open_blend(source, run_scripts, report)
        with _in_a_window():
            scene: Any = bpy.context.scene
            first, last = frames or (scene.frame_start, scene.frame_end)
            replay = record_range(scene, first, last, thresholds, keep, report)
            with showing(replay):
                export_replay(output, Content(), options, report)


def open_blend(path: Path, run_scripts: bool, report: Report) -> None:
    require_file(path)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=False, use_scripts=run_scripts)
    except RuntimeError as error:
        raise TruePoseError(f"Blender cannot open it: {str(error).strip().removeprefix('Error: ')}") from error
    if not run_scripts and (bpy.app.autoexec_fail or any(text.use_module for text in bpy.data.texts)):
        report.warn("Scripts and Python drivers in the file were not run; --run-scripts runs them")


@contextmanager
def _in_a_window() -> Iterator[None]:
    """Loading a file leaves a script with no window, which Blender's exporter needs even in the background."""
    with bpy.context.temp_override(window=bpy.data.window_managers[0].windows[0]):
        yield
