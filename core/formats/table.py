"""Reads any format that needs no Blender."""

from __future__ import annotations

from pathlib import Path

from ..errors import TruePoseError, naming, parsing
from ..files import FBX_SUFFIXES, GLTF_SUFFIXES, USD_SUFFIXES
from ..materials.decide import decide_materials
from ..model.scene import Scene
from ..options import ReadOptions
from ..report import Report
from ..rig.bind import find_bind_pose
from ..rig.prepare import prepare_rig
from .fbx.reader import read_fbx
from .gltf.document import Document
from .gltf.files import load
from .gltf.read.bind_poses import migrate_bind_poses
from .gltf.read.scene import read_scene
from .usd import require_openusd


def read_source(path: Path, options: ReadOptions, report: Report) -> Scene:
    """In glTF's space, with each joint's bind pose known. FBX and USD are also ready for an armature."""
    suffix = path.suffix.lower()
    if suffix in GLTF_SUFFIXES:
        return read_gltf(path, options, report)[1]
    with naming(path):
        if suffix in FBX_SUFFIXES:
            scene = read_fbx(path, options, report)
        elif suffix in USD_SUFFIXES:
            require_openusd()
            from .usd.reader import read_usd

            scene = read_usd(path, options, report)
        else:
            raise TruePoseError("this is not an FBX, USD or glTF file")
        decide_materials(scene, path, options, report)
        prepare_rig(scene, report)
        return scene


def read_gltf(path: Path, options: ReadOptions, report: Report) -> tuple[Document, Scene]:
    document = load(path, report, options)
    with parsing(path):
        scene = read_scene(document)
        find_bind_pose(scene)
        migrate_bind_poses(document, scene, report)
    return document, scene
