"""Bakes a source's up axis and unit into its data."""

from __future__ import annotations

import numpy as np

from ..errors import TruePoseError
from ..maths import trs
from ..maths.arrays import Array
from ..model.scene import Scene
from ..options import UNITS
from ..report import Report
from .rebase import rebase


def turn_to_y_up(up_axis: str) -> Array:
    if up_axis not in ("Y", "Z"):
        raise TruePoseError(f"the up axis is '{up_axis}', but must be Y or Z")
    return trs.Z_UP_TO_Y_UP[:3, :3] if up_axis == "Z" else np.eye(3)


def require_unit(metres: float) -> float:
    if not metres > 0:
        raise TruePoseError(f"the unit is {metres:g} metres, but must be positive")
    if not 1e-12 < metres < 1e12:
        raise TruePoseError(f"the unit is {metres:g} metres, which is out of range")
    return metres


def unit_name(metres: float) -> str:
    return next((name for name, size in UNITS.items() if abs(size / metres - 1) < 1e-6), f"units of {metres:g} m")


def to_gltf_space(scene: Scene, turn: Array, metres: float, report: Report, content: Array | None = None) -> None:
    """`turn` takes the source's axes to glTF's. Joints, cameras and lights keep their own axes.

    Other nodes turn with their meshes, by `content` if those were modelled in other axes and units than the file's.
    """
    world = trs.affine(turn * require_unit(metres))
    kept = trs.affine(np.eye(3) / metres * np.sign(np.linalg.det(turn)))
    turned = np.linalg.inv(world if content is None else trs.affine(content))
    aimed = trs.affine(np.diag([np.sign(np.linalg.det(turn)), 1, 1]) * np.cbrt(abs(np.linalg.det(turned))))
    axes = [kept if n.is_joint else aimed if n.camera or n.light else turned for n in scene.nodes]
    rebase(scene, np.array(axes), world)
    if not np.allclose(turn, np.eye(3)):
        up = int(np.argmax(np.abs(turn[1])))
        report.correct(f"Turned from the source's axes ({'+' if turn[1, up] > 0 else '-'}{'XYZ'[up]} up) to glTF's")
    if metres != 1:
        report.correct(f"Converted from {unit_name(metres)} to metres")
