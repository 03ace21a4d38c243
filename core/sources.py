"""Reads any format that needs no Blender."""

from __future__ import annotations

from pathlib import Path

from .errors import TruePoseError, reading
from .fbx.reader import read_fbx
from .files import FBX_SUFFIXES
from .options import ReadOptions
from .report import Report
from .rig.prepare import prepare_rig
from .scene import Scene


def read_source(path: Path, options: ReadOptions, report: Report) -> Scene:
    """In glTF's space, with its skeletons free of scale, and each joint's bind pose known."""
    with reading(path):
        if path.suffix.lower() not in FBX_SUFFIXES:
            raise TruePoseError("this kind of file cannot be read")
        scene = read_fbx(path, options, report)
        prepare_rig(scene, report)
        return scene
