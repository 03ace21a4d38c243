"""Keeps tails, capes, skirts, long hair and props out of the floor. A source knows nothing of them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from ...humanoid.chains import with_ancestors
from ...humanoid.mapping.bone_names import Hint, name_hints
from ...maths import quaternion, trs
from ...maths.arrays import Array, Y, cross, unit
from ...model.roles import ARMS, Role
from .clearing import swing_clear
from .motion import Motion
from .surface import Part, Surface

_MOST_LIFT, _MOST_WRIST = np.radians([85, 50])
# In lengths of the leg.
_DRAG = 0.02  # what trails may lie this deep
_SEEN = 0.08  # a hem that dips less, as it does at each step of a walk, is left to hang
_NEAR = 0.05  # points within this of the lowest choose the way to swing, so that it does not flit between corners


class Trailer(NamedTuple):
    """Something that hangs from the body by a joint of its own."""

    root: int
    names: set[str]  # of its nodes
    points: Array  # in its root's axes
    depth: float  # how far under the floor it reaches in the T-pose, as it was made to
    most: float = _MOST_LIFT


def find_trailers(surface: Surface, floor: float) -> list[Trailer]:
    figure, found = surface.figure, []
    for root in _roots(surface):
        rows = figure.subtree(root)
        if len(own := np.flatnonzero(np.isin(surface.owners, rows))):
            points = surface.points[surface.outermost(own)]
            names, depth = {figure.scene.nodes[row].name for row in rows}, max(floor - points[:, 1].min(), 0)
            found.append(Trailer(root, names, trs.apply(trs.invert(figure.worlds[root]), points), depth))
    return found


def find_wielded(surface: Surface) -> list[Trailer]:
    """Finds each hand that holds something with no bone of its own, which only the wrist can raise."""
    figure, found = surface.figure, []
    is_held = surface.among(surface.vertices(Part.NONE))
    is_held &= ~np.isin(surface.owners, [row for root in _roots(surface) for row in figure.subtree(root)])
    for side, arm in ARMS.items():
        hand = figure.rows[arm.end]
        if len(held := np.flatnonzero(is_held & np.isin(surface.owners, figure.subtree(hand)))):
            points = surface.points[surface.outermost(np.union1d(held, surface.vertices(Part.HAND, side=side)))]
            found.append(Trailer(hand, set(), trs.apply(trs.invert(figure.worlds[hand]), points), 0, _MOST_WRIST))
    return found


def _roots(surface: Surface) -> Iterator[int]:
    """Yields the topmost joint of each tail, and of each branch that is no part of the body.

    A joint that carries nothing itself is passed over, since it may lie far from where its branch is fastened.
    """
    figure, nodes = surface.figure, surface.figure.scene.nodes
    parents, head = figure.parents.tolist(), figure.subtree(figure.rows[Role.HEAD])
    joints = np.full(len(nodes) + 1, -1)  # for each node, the nearest joint at or above it
    for row, node in enumerate(nodes):
        joints[row] = row if node.is_joint and not node.is_helper else joints[parents[row]]
    carriers, taken = joints[surface.owners], set(with_ancestors(figure.rows.values(), parents))
    flesh = set(carriers[surface.vertices(*(part for part in Part if part))].tolist())
    moved = {row for top in (figure.hips, *surface.things) for row in figure.subtree(top)}
    for row in sorted(moved.intersection(carriers.tolist())):
        if row not in taken and (row not in flesh or (row not in head and Hint.TAIL in name_hints(nodes[row].label))):
            taken.update(figure.subtree(row))
            yield row


def clear_trailers(target: Motion, trailers: list[Trailer], floor: Array, keyed: Collection[str]) -> None:
    """Swings each up about its root, given the floor's height at each frame. One with `keyed` nodes is left alone."""
    leg = target.figure.leg_length
    for root, names, points, depth, most in trailers:
        if not names.isdisjoint(keyed):
            continue
        worlds = target.world(root)
        offsets, below = points @ worlds[:, :3, :3].swapaxes(1, 2), floor - depth - _DRAG * leg - worlds[:, 1, 3]
        if (offsets[..., 1].min(axis=1) < below - _SEEN * leg).any():
            best, least = quaternion.IDENTITY, np.inf
            for way in _ways_up(points, worlds, offsets, _NEAR * leg):
                axes = unit(cross(target.timeline.smoothed(way, 1 / 2), Y))
                turns = swing_clear(offsets, below, axes, most, target.timeline)
                left = (below - quaternion.rotate(turns[:, None], offsets)[..., 1].min(axis=1)).clip(0)
                if left.sum() < least:
                    best, least = turns, left.sum()
                if left.max() < _SEEN * leg:
                    break
            target.turn({root: best})


def _ways_up(points: Array, worlds: Array, offsets: Array, near: float) -> Iterator[Array]:
    """Yields directions to raise, at each frame: its low end, and then each face, which lays a shield flat."""
    heights = offsets[..., 1]
    weights = np.exp((heights.min(axis=1, keepdims=True) - heights) / near)
    yield (offsets * weights[..., None]).sum(axis=1) / weights.sum(axis=1, keepdims=True) + offsets.mean(axis=1)
    centred = points - points.mean(axis=0)
    face = worlds[:, :3, :3] @ np.linalg.eigh(centred.T @ centred)[1][:, 0]
    yield from (face, -face)
