"""File > Export."""

from __future__ import annotations

from ..core.pipeline import run_pipeline
from ..core.recipe import Recipe
from ..core.report import Report
from .gltf_addon.export import Content
from .read.scene import read_for_export


def export_file(recipe: Recipe, content: Content, report: Report) -> None:
    run_pipeline(read_for_export(recipe, content, report), recipe, report)
