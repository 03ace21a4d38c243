"""Reads any format that needs no Blender."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..errors import TruePoseError, naming
from ..files import require_file
from ..model.scene import Scene
from ..options import ReadOptions
from ..report import Report
from ..rig.prepare import prepare_rig
from .table import READABLE, format_of, load_function, names_of
from .usd import require_openusd


def read_source(path: Path, options: ReadOptions, report: Report, *, with_materials: bool = True) -> Scene:
    """In glTF's space, with each joint's bind pose known. What can be imported is also ready for an armature."""
    row = format_of(path)
    with naming(path), np.errstate(all="ignore"):
        require_file(path)
        if row is None or row.reader is None:
            raise TruePoseError(f"this is not an {names_of(READABLE)} file")
        if row.needs_openusd:
            require_openusd()
        scene: Scene = load_function(row.reader)(path, options, report)
        scene.source_files, scene.is_read = list(dict.fromkeys([path, *scene.source_files])), True
        if not row.is_patched:
            if with_materials and any(node.mesh for node in scene.nodes):
                from ..materials.decide import decide_materials

                decide_materials(scene, path, options, report)
            prepare_rig(scene, report)
        return scene
