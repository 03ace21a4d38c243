"""Reads the files that are joined to a character."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..formats.reading import read_source
from ..model.scene import Scene
from ..options import ReadOptions
from ..report import Report

PieceReader = Callable[[Path, Report], Scene]


def read_piece_file(path: Path, report: Report, options: ReadOptions | None = None) -> Scene:
    """Its materials are not yet decided. An up axis or a unit among `options` is meant for the character alone."""
    own = replace(options or ReadOptions(), source_up=None, source_unit=None)
    return read_source(path, own, report, with_materials=False)
