"""Converts one file, in this process."""

from __future__ import annotations

import gc
import importlib
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..core.errors import TruePoseError, naming
from ..core.files import BLEND_SUFFIXES, GLTF_SUFFIXES, INPUT_SUFFIXES, USD_SUFFIXES, require_file
from ..core.model.scene import Scene
from ..core.options import ExportOptions, ReadOptions
from ..core.pipeline import convert_gltf, read_clip_file
from ..core.report import Report
from .arguments import export_options, read_options
from .jobs import CONVERTED, FAILED, Job


def blender() -> Any:
    """The bridge's whole-file functions."""
    try:
        importlib.import_module("bpy")
    except ImportError as error:
        raise TruePoseError(f"this needs Blender: install True Pose with its 'blender' extra ({error})") from error
    from ..bridge import headless

    return headless


def needs_blender(source: Path) -> bool:
    return source.suffix.lower() in INPUT_SUFFIXES and source.suffix.lower() not in GLTF_SUFFIXES


def find_openusd(path: Path) -> None:
    """Where Blender is installed, its OpenUSD is the one to use: it may be loaded later, and two would clash."""
    if path.suffix.lower() in USD_SUFFIXES:
        with suppress(ImportError):
            from ..bridge.openusd import expose_openusd

            expose_openusd([path])


def convert_file(
    source: Path, output: Path, read_options: ReadOptions, options: ExportOptions, report: Report, run_scripts: bool
) -> None:
    def read_clips(path: Path) -> Scene:
        find_openusd(path)
        if path.suffix.lower() in BLEND_SUFFIXES:
            scene: Scene = blender().read_blend_clips(path, run_scripts)
            return scene
        return read_clip_file(path)

    with naming(source):
        require_file(source)
        if source.suffix.lower() not in INPUT_SUFFIXES:
            raise TruePoseError("this is not an FBX, USD, glTF or .blend file")
        if needs_blender(source):
            blender().convert(source, output, read_options, options, report, read_clips, run_scripts)
        else:
            convert_gltf(source, output, read_options, options, report, read_clips)


def convert(job: Job, arguments: Namespace) -> None:
    with attempt(job):
        options = export_options(arguments, job.preview)
        convert_file(job.source, job.output, read_options(arguments), options, job.report, arguments.run_scripts)


@contextmanager
def attempt(job: Job) -> Iterator[None]:
    """Whatever goes wrong fails this job alone."""
    began = time.perf_counter()
    was_collecting = gc.isenabled()
    gc.disable()  # a file is a great many small objects that all live to its end
    try:
        with naming(job.source):
            yield
        job.status = FAILED if job.report.errors else CONVERTED
    except TruePoseError as error:
        job.fail(str(error))
    except Exception as error:
        job.fail(f"{job.source}: True Pose failed unexpectedly ({type(error).__name__}: {error})")
    finally:
        if was_collecting:
            gc.enable()
    job.seconds = time.perf_counter() - began
