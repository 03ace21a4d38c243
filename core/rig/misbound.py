"""Finds and mends skins whose bind matrices are in another space than their vertices, and so far from those."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..maths import trs
from ..maths.arrays import Array, length, longest_side
from ..model.mesh import Mesh
from ..model.scene import Scene
from ..report import Report, listing
from .bind import find_bind_pose
from .rebind import rebind

_FEWEST_JOINTS = 8  # fewer do not show where a body is
_MOST_INFLUENCES = 500  # that are measured
_FITS = 0.25  # of the skeleton's size: a person's vertices lie a third as far from their joints
_NEARER = 3  # times: a mend must bring the vertices this much nearer their joints


def mend_binds(scene: Scene, report: Report) -> None:
    """Puts a mesh's own transform into its bind matrices, where an exporter has left it out and the skin misfits."""
    skinned, fixes = [node for node in scene.nodes if node.mesh and node.mesh.skin], {}
    if not any(_misfit(node.mesh) > _FITS for node in skinned if node.mesh):
        return
    for node, world in zip(scene.nodes, scene.worlds(), strict=True):
        if (mesh := node.mesh) and mesh.skin:
            fix = min((trs.to_matrix(node.saved), world), key=lambda matrix: _distances(mesh, matrix)[0])
            if _NEARER * _distances(mesh, fix)[0] < _distances(mesh, np.eye(4))[0]:
                fixes[node] = fix
    if not any(node.mesh and 0 < _misfit(node.mesh, fix) < _FITS for node, fix in fixes.items()):
        return
    for node, fix in fixes.items():
        assert node.mesh and node.mesh.skin
        skin = replace(node.mesh.skin, mesh_to_joint=node.mesh.skin.mesh_to_joint @ fix)
        node.mesh = replace(node.mesh, skin=skin)
    find_bind_pose(scene)
    rebind(scene, scene.bind_pose(), skinned)
    names = listing(node.label for node in fixes)
    report.correct(f"Mended the bind matrices of {names}, which left out the mesh's own transform")


def shrinkage(mesh: Mesh) -> float:
    """Gives how many times a skin's joints lie further apart than its vertices do, or 0 if that cannot be told."""
    joints = _distances(mesh, np.eye(4))[1]
    return longest_side(joints) / (longest_side(mesh.positions) or np.inf) if len(joints) >= _FEWEST_JOINTS else 0


def _misfit(mesh: Mesh, fix: Array | None = None) -> float:
    """Gives how far a skin's vertices lie from their joints, in sizes of its skeleton, or 0 if that cannot be told."""
    distance, joints = _distances(mesh, np.eye(4) if fix is None else fix)
    return distance / size if len(joints) >= _FEWEST_JOINTS and (size := longest_side(joints)) else 0


def _distances(mesh: Mesh, fix: Array) -> tuple[float, Array]:
    """Gives the mean distance from a vertex to its joints, and where those are, both in the bind matrices' space."""
    skin = mesh.skin
    assert skin
    some = slice(None, None, len(skin.slots) // _MOST_INFLUENCES + 1)
    slots, order = np.unique(skin.slots[some], return_inverse=True)
    joints, weights = trs.invert(skin.mesh_to_joint[slots])[:, :3, 3], skin.weights[some]
    gaps = length(trs.apply(fix, mesh.positions[skin.vertices[some]]) - joints[order])
    return float(gaps @ weights / (weights.sum() or 1)), joints
