"""Finds skin that a pose draws out into a spike or a web, as it does where some vertices are weighted to a far bone."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...maths.arrays import Array, length
from ...maths.tolerances import FLOAT_NOISE
from ...report import Measure, Report
from ...rig.parts import Part
from ..character import Character, in_metres
from .moments import Moments

_GROWN = 0.3  # of the character's size. In 128 real results, right skin grows by 0.2 at most
_STRETCHED = 3  # times an edge's length
_MOST_EDGES = 64  # of a mesh, that are watched


class _Watched(NamedTuple):
    """Some edges of a part."""

    part: Part
    edges: Array
    blend: Array  # shaped (joint, 4, end): each end of an edge as a weighted sum of the joints' matrices

    def ends(self, worlds: Array) -> Array:
        """Gives places shaped (frame, edge, 2, 3)."""
        return (
            np.tensordot(worlds[:, self.part.rows, :3], self.blend, ([1, 3], [0, 1]))
            .swapaxes(1, 2)
            .reshape(len(worlds), -1, 2, 3)
        )


class SpikeExaminer:
    def __init__(self, character: Character) -> None:
        self._character = character

    def examine(self, moments: Moments, report: Report) -> None:
        """Warns of the edge that grows most."""
        character, worst = self._character, None
        for watched in self._watched:
            ends = watched.ends(np.concatenate([character.stand[None], moments.worlds]))
            lengths, carriers = length(ends[:, :, 0] - ends[:, :, 1]), watched.part.carriers()[watched.edges]
            is_drawn_out = (lengths[1:] > _STRETCHED * lengths[0]) & ~moments.is_thrown[carriers].any(axis=1)
            growth = np.where(is_drawn_out, lengths[1:] - lengths[0], 0)
            frame, edge = map(int, np.unravel_index(growth.argmax(), growth.shape))
            if growth.max() > (worst[1].amount if worst else _GROWN * character.size):
                bone, place = character.label(carriers[edge].min()), ends[frame + 1, edge].mean(axis=0)
                worst = frame, Measure(float(growth.max()), node=bone, place=tuple(place.tolist())), watched.part.name
        if worst:
            frame, measure, mesh = worst
            facts = {"mesh": mesh, "bone": measure.node, "distance": in_metres(measure.amount)}
            moments.warn(report, "stray-weights", frame, measure, [mesh], **facts)

    @cached_property
    def _watched(self) -> list[_Watched]:
        found = (self._suspects(part) for part in self._character.parts if part.mesh.skin)
        return [each for each in found if len(each.edges)]

    def _suspects(self, part: Part) -> _Watched:
        """Picks the edges whose ends hang from places that lie furthest apart, since only those can grow much."""
        character, edges, (vertices, slots, weights) = self._character, part.edges(), part.influences()
        joints, count = character.stand[part.rows, :3, 3], len(part.mesh.positions)
        pivots = np.column_stack([np.bincount(vertices, weights * axis[slots], count) for axis in joints.T])
        apart = length(pivots[edges[:, 0]] - pivots[edges[:, 1]])
        far = np.flatnonzero(apart > _GROWN / 2 * character.size)
        edges = edges[far[np.argsort(-apart[far])[:_MOST_EDGES]]]
        chosen, ends = np.unique(edges, return_inverse=True)
        (slots, columns, terms), blend = part.weighted_points(chosen), np.zeros((len(part.rows), len(chosen), 4))
        np.add.at(blend, (slots, columns), terms)
        blend /= np.maximum(blend[..., 3:].sum(axis=0), FLOAT_NOISE)  # as engines do, where weights do not sum to 1
        return _Watched(part, edges, blend[:, ends.ravel()].swapaxes(1, 2))
