"""File > Export."""

from __future__ import annotations

from pathlib import Path

from ..core.options import ExportOptions
from ..core.pipeline import finish
from ..core.report import Report
from .gltf_addon.export import Content
from .read.scene import read_blender


def export_file(path: Path, content: Content, options: ExportOptions, report: Report) -> None:
    reading = read_blender(content, options, report, keeps_images_apart=path.suffix.lower() == ".gltf")
    finish(reading.document, reading.scene, path, options, report)
