"""The files that a scene becomes for Godot."""

from __future__ import annotations

from pathlib import Path

from ...files import Content
from ...formats.gltf.writer import write_gltf
from ...model.scene import Scene
from ...options import ExportOptions
from ...report import Report
from .import_file import import_file
from .steps import with_reset


def write_for_godot(scene: Scene, path: Path, options: ExportOptions, report: Report) -> dict[Path, Content]:
    """The .import comes first, so that an open editor never sees the glTF without it."""
    files = write_gltf(with_reset(scene), path, options, report)
    return import_file(path, files[path], scene.fps, report) | files
