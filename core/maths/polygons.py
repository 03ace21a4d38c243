"""Triangles and normals for polygons, whose corners lie end to end in one array."""

from __future__ import annotations

import numpy as np

from .arrays import Array, connected_components, cross, dot, length, ranges, starts_of, unit

_STRAIGHT = 1e-9  # of a polygon's area: a corner that turns less is no ear
_SMALL_POLYGON = 64  # corners; a larger one that crosses itself is not searched for ears again and again


def following_corners(sizes: Array) -> Array:
    """Gives for each corner the next one round its polygon."""
    starts, filled = starts_of(sizes), sizes > 0
    following = np.arange(1, starts[-1] + 1)
    following[starts[1:][filled] - 1] = starts[:-1][filled]
    return following


def polygon_normals(points: Array, sizes: Array) -> Array:
    """Gives each polygon's normal, twice as long as its area. `points` has a row for each corner."""
    firsts = starts_of(sizes)[:-1]
    spokes = points - np.repeat(points[firsts], sizes, axis=0)
    return np.add.reduceat(cross(spokes, spokes[following_corners(sizes)]), firsts)


def triangulate(positions: Array, corners: Array, sizes: Array) -> Array:
    """Cuts polygons into triangles of three corners. A polygon of n corners gives n - 2, in order, concave or not."""
    firsts, counts = starts_of(sizes)[:-1], np.maximum(sizes - 2, 0)
    seconds, rows = ranges(firsts + 1, counts), starts_of(counts)[:-1]
    triangles = np.stack([np.repeat(firsts, counts), seconds, seconds + 1], axis=1)
    if len(quads := np.flatnonzero(sizes == 4)):
        a, b, c, d = (positions.take(corners[firsts[quads] + i], axis=0) for i in range(4))
        folded = quads[dot(cross(b - a, c - a), cross(c - a, d - a)) <= 0]
        triangles[rows[folded], 2] += 1  # the other diagonal
        triangles[rows[folded] + 1, 0] += 1
    if len(large := np.flatnonzero(sizes > 4)):
        own = ranges(firsts[large], sizes[large])
        flat = _flattened(positions[corners[own]], sizes[large])
        triangles[ranges(rows[large], counts[large])] = own[_clip_ears(flat, sizes[large])]
    return triangles


def _flattened(points: Array, sizes: Array) -> Array:
    """Lays each polygon in its own plane, as complex numbers, anticlockwise and with an area of a half."""
    normals = polygon_normals(points, sizes)
    right = unit(cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    axes = (right + 1j * cross(unit(normals), right)) / np.sqrt(np.maximum(length(normals), 1e-300))[:, None]
    return dot(points - np.repeat(points[starts_of(sizes)[:-1]], sizes, axis=0), np.repeat(axes, sizes, axis=0))


def _turn(a: Array, b: Array, c: Array) -> Array:
    """Gives a number that is positive where the way from `a` through `b` to `c` turns left."""
    return ((b - a).conj() * (c - b)).imag


def _clip_ears(points: Array, sizes: Array) -> Array:
    """Triangulates flat polygons by ear clipping.

    Each round tries one corner of every polygon that still has a dent. What is left then is cut as a fan.
    """
    following = following_corners(sizes)
    preceding, owners = np.argsort(following), np.repeat(np.arange(len(sizes)), sizes)
    dents = np.flatnonzero(_turn(points[preceding], points, points[following]) <= _STRAIGHT)
    tips, left, misses = starts_of(sizes)[:-1] + 1, sizes.copy(), np.zeros(len(sizes), int)
    triangles, next_row = np.empty((sizes.sum() - 2 * len(sizes), 3), int), starts_of(sizes - 2)[:-1]
    is_clipped = np.zeros(len(points), bool)
    while len(dents):
        active, of_dent = np.unique(owners[dents], return_inverse=True)
        tried = np.stack([preceding[tips[active]], tips[active], following[tips[active]]])
        (a, b, c), dent = points[tried[:, of_dent]], points[dents]
        is_inside = np.minimum.reduce([_turn(a, b, dent), _turn(b, c, dent), _turn(c, a, dent)]) >= -_STRAIGHT
        is_inside &= (dent != a) & (dent != b) & (dent != c)  # a keyhole visits its bridge twice
        is_ear = (_turn(*points[tried]) > _STRAIGHT) & (np.bincount(of_dent, is_inside) == 0)
        is_clipping = is_ear | (misses[active] > left[active])  # one that crosses itself may have no ear
        tips[active], misses[active] = np.where(is_clipping, tried[0], tried[2]), misses[active] + 1
        misses[active[is_ear | (is_clipping & (left[active] <= _SMALL_POLYGON))]] = 0
        done, (before, tip, after) = active[is_clipping], tried[:, is_clipping]
        triangles[next_row[done]] = tried[:, is_clipping].T
        following[before], preceding[after], is_clipped[tip] = after, before, True
        next_row[done], left[done] = next_row[done] + 1, left[done] - 1
        is_dent = _turn(points[preceding[dents]], dent, points[following[dents]]) <= _STRAIGHT
        dents = dents[is_dent & ~is_clipped[dents] & (left[owners[dents]] > 3)]
    rest, firsts = np.flatnonzero(~is_clipped), starts_of(left)[:-1]
    seconds = ranges(firsts + 1, left - 2)
    triangles[ranges(next_row, left - 2)] = rest[np.stack([np.repeat(firsts, left - 2), seconds, seconds + 1], axis=1)]
    return triangles


def shared_edges(corners: Array, sizes: Array) -> tuple[Array, Array]:
    """Finds the pairs of corners that each begin the same edge, in two polygons."""
    ends = corners[following_corners(sizes)]
    keys = np.minimum(corners, ends).astype(np.int64) << 32 | np.maximum(corners, ends)
    order = np.argsort(keys, kind="stable")
    pairs = np.flatnonzero(keys[order[1:]] == keys[order[:-1]])
    return order[pairs], order[pairs + 1]


def smooth_fans(corners: Array, sizes: Array, first: Array, second: Array) -> Array:
    """Gives each corner a number, which is shared by those round a vertex that these `shared_edges` join."""
    following = following_corners(sizes)
    is_alike = corners[first] == corners[second]  # neighbours that are wound against each other
    a = np.concatenate([first, following[first]])
    b = np.concatenate([np.where(is_alike, second, following[second]), np.where(is_alike, following[second], second)])
    return connected_components(len(corners), a, b)


def corner_normals(positions: Array, corners: Array, sizes: Array, fans: Array | None) -> Array:
    """Gives a normal for each corner: its polygon's if there are no `fans`, and otherwise its fan's mean.

    A fan's polygons count by the angle that they have there.
    """
    points = positions[corners]
    flat = np.repeat(unit(polygon_normals(points, sizes)), sizes, axis=0)
    if fans is None:
        return flat
    following = following_corners(sizes)
    leaving = unit(points[following] - points)
    angles = np.empty(len(corners))
    angles[following] = np.arccos(np.clip(-dot(leaving, leaving[following]), -1, 1))
    return unit(np.stack([np.bincount(fans, angles * axis) for axis in flat.T], axis=1))[fans]
