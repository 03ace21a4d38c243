"""Runs a recipe, and loads Blender only if a file needs it. This is the one module here that works without bpy."""

from __future__ import annotations

import importlib
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.assembly.pieces import read_piece_file
from ..core.clip_files import character_read_options, read_clip_file
from ..core.errors import TruePoseError, naming
from ..core.files import require_file
from ..core.formats.reading import read_source
from ..core.formats.table import FORMATS, format_of, names_of, needs_blender, output_format
from ..core.model.scene import Scene
from ..core.pipeline import run_pipeline
from ..core.recipe import Recipe
from ..core.report import Report


def blender() -> Any:
    """The bridge's whole-file functions."""
    try:
        importlib.import_module("bpy")
    except ImportError as error:
        raise TruePoseError(f"this needs Blender: install True Pose with its 'blender' extra ({error})") from error
    from . import headless

    return headless


def find_openusd(path: Path) -> None:
    """Where Blender is installed, its OpenUSD is the one to use: it may be loaded later, and two would clash."""
    if (row := format_of(path)) and row.needs_openusd:
        with suppress(ImportError):
            from .openusd import expose_openusd

            expose_openusd([path])


def find_image_codec() -> None:
    if "bpy" in sys.modules:
        from .images import use_blender_images

        use_blender_images()


def convert(recipe: Recipe, report: Report) -> None:
    """Only a .blend replaces what Blender has open."""

    def read_clips(path: Path, own: Report) -> Scene:
        find_openusd(path)
        scene: Scene = (
            blender().read_blend_clips(path, recipe.run_scripts, own)
            if needs_blender(path)
            else read_clip_file(path, own, recipe.read_options)
        )
        return scene

    def read_piece(path: Path, own: Report) -> Scene:
        find_openusd(path)
        if not needs_blender(path):
            return read_piece_file(path, own, recipe.read_options)
        with naming(path):
            scene: Scene = blender().read_blend(path, recipe, own)
        return scene

    source = recipe.source
    assert source is not None
    output_format(recipe.output)
    with naming(source):
        require_file(source)
        if format_of(source) is None:
            raise TruePoseError(f"this is not an {names_of(FORMATS)} file")
        find_openusd(source)
        find_image_codec()
        scene = (
            blender().read_blend(source, recipe, report)
            if needs_blender(source)
            else read_source(source, character_read_options(recipe, report), report)
        )
        run_pipeline(scene, recipe, report, read_clips, read_piece)
