"""The files that a scene becomes."""

from __future__ import annotations

from pathlib import Path

from ...files import Content
from ...model.scene import Scene
from ...options import ExportOptions
from ...report import Report
from .files import encode
from .patch.scene import patch_scene
from .write.scene import write_scene


def write_gltf(scene: Scene, path: Path, options: ExportOptions, report: Report) -> dict[Path, Content]:
    """A scene that came from glTF is patched into it, and any other is written whole."""
    return encode((write_scene if scene.origin is None else patch_scene)(scene, options, report), path)
