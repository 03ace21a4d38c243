"""Converts glTF without Blender, and opens the result."""

from truepose.core.options import ExportOptions, ReadOptions
from truepose.core.pipeline import convert_gltf
from truepose.core.report import Report

from .viewer import Viewer


def converted(source, report=None, name="out.glb", **options):
    output = source.with_name(name)
    convert_gltf(source, output, ReadOptions(), ExportOptions(**options), Report() if report is None else report)
    return Viewer(output) if output.exists() else None
