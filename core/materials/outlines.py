"""Recognises a toon outline: an inside-out shell round a mesh, which hides it unless back faces are culled."""

from __future__ import annotations

import numpy as np

from ..maths.arrays import connected_components, cross, dot, starts_of
from ..maths.polygons import following_corners
from ..model.mesh import Mesh

_MOST_CORNERS = 250_000  # such shells are a device of light meshes, and heavy ones need not pay for the check
_LEAST_FILL = 0.25  # of the shell's volume, by what is inside it
_LEAST_CLOSED = 0.9  # of the shell's edges, those with a polygon on each side
_LEAST_SHARE = 0.3  # of the corners, for the shell and for the rest
_LEAST_ENCLOSED = 0.9  # of the corners that face outward; a plume or an eye may stick out


def has_outline(mesh: Mesh) -> bool:
    if not 0 < len(mesh.corners) <= _MOST_CORNERS:
        return False
    sizes = mesh.polygon_sizes
    firsts, following = np.repeat(starts_of(sizes)[:-1], sizes), following_corners(sizes)
    middle = np.bincount(mesh.corners, minlength=len(mesh.positions)) @ mesh.positions / len(mesh.corners)
    points = (mesh.positions - middle).take(mesh.corners, axis=0)
    spans = cross(points, points.take(following, axis=0))
    volumes = dot(points.take(firsts, axis=0), spans)  # of cones from the middle, times six
    if volumes.sum() >= 0:
        return False
    pieces = connected_components(len(mesh.positions), mesh.corners, mesh.corners[following])[mesh.corners]
    is_shell = np.bincount(pieces, volumes)[pieces] < 0
    if is_shell.all() or not is_shell.any() or volumes[~is_shell].sum() < -_LEAST_FILL * volumes[is_shell].sum():
        return False
    # A prop with some flipped faces, or a room seen from within, is neither closed nor a copy of what it holds.
    tails, heads = mesh.corners[is_shell].astype(np.int64), mesh.corners[following][is_shell].astype(np.int64)
    is_closed = np.isin(tails << 32 | heads, heads << 32 | tails).mean() >= _LEAST_CLOSED
    if not is_closed or min(is_shell.mean(), 1 - is_shell.mean()) < _LEAST_SHARE:
        return False
    shell, rest = points[is_shell], points[~is_shell]
    return bool(((rest >= shell.min(axis=0)) & (rest <= shell.max(axis=0))).all(axis=1).mean() >= _LEAST_ENCLOSED)
