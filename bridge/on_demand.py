"""Runs a recipe, and loads Blender only if a file needs it. This is the one module here that works without bpy."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..core.assembly.pieces import read_piece_file
from ..core.clip_files import character_read_options, read_clip_file
from ..core.errors import TruePoseError, naming
from ..core.files import require_file
from ..core.formats.reading import read_source
from ..core.formats.table import FORMATS, format_of, names_of, needs_blender, output_format
from ..core.model.scene import Scene
from ..core.options import ReadOptions
from ..core.pipeline import run_pipeline
from ..core.recipe import Assembly, Recipe
from ..core.report import Report


def blender() -> Any:
    """The bridge's whole-file functions."""
    try:
        importlib.import_module("bpy")
    except ImportError as error:
        if error.name == "bpy" and isinstance(error, ModuleNotFoundError):
            raise TruePoseError("this needs Blender: install True Pose with its 'blender' extra") from error
        message = "Blender is installed but cannot be loaded; --verbose shows which system library it lacks"
        raise TruePoseError(message) from error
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
    assert recipe.source is not None
    output_format(recipe.output)
    with naming(recipe.source):
        scene = _read_character(recipe, report)
        run_pipeline(scene, recipe, report, partial(_read_clips, recipe), partial(_read_piece, recipe))


def build(file: Path, is_forced: bool, report: Report) -> None:
    """A recipe whose outputs are up to date gives what its last build reported, and no outputs."""
    from ..core.recipes.clip_cache import DiskClipCache
    from ..core.recipes.file import load_recipe
    from ..core.recipes.record import BuildRecord

    recipe = replace(load_recipe(file, report), is_forced=is_forced)
    with naming(file):
        record = BuildRecord(recipe)
        if last := record.last_report(report):
            report.adopt(last)
            report.clips, report.poses = last.clips, last.poses
            return
        scene, cache = _read_character(recipe, report), DiskClipCache(recipe, record)
        scene.source_files.append(file)
        made = run_pipeline(scene, recipe, report, partial(_read_clips, recipe), partial(_read_piece, recipe), cache)
        record.replace([*scene.source_files, *recipe.options.named_files()], made, report)
        cache.remove_unused()


def init(character: Path, clip_files: Sequence[Path], file: Path, report: Report) -> None:
    from ..core.recipes.starter import write_starter

    recipe = Recipe(character, file.with_suffix(".glb"), read_options=ReadOptions(texture_search=False))
    write_starter(
        character,
        clip_files,
        file,
        lambda path, own: _read_character(recipe, own) if path == character else _read_clips(recipe, path, own),
        report,
    )


def _read_character(recipe: Recipe, report: Report) -> Scene:
    source = recipe.source
    assert source is not None
    with naming(source):
        require_file(source)
        if format_of(source) is None:
            raise TruePoseError(f"this is not an {names_of(FORMATS)} file")
        find_openusd(source)
        find_image_codec()
        if not needs_blender(source):
            is_plain = recipe.assembly == Assembly()  # or else its materials are decided as it is assembled
            return read_source(source, character_read_options(recipe, report), report, with_materials=is_plain)
        scene: Scene = blender().read_blend(source, recipe, report)
        return scene


def _read_clips(recipe: Recipe, path: Path, report: Report) -> Scene:
    find_openusd(path)
    if not needs_blender(path):
        return read_clip_file(path, report, recipe.read_options)
    scene: Scene = blender().read_blend_clips(path, recipe.run_scripts, report)
    return scene


def _read_piece(recipe: Recipe, path: Path, report: Report) -> Scene:
    find_openusd(path)
    if not needs_blender(path):
        return read_piece_file(path, report, recipe.read_options)
    with naming(path):
        scene: Scene = blender().read_blend(path, recipe, report)
    return scene
