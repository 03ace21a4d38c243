"""Keeps a creature's limbs out of the floor, and the whole of one that has no legs."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ...maths import quaternion
from ...maths.arrays import Array, Y, cross, unit
from ...model.body import Label
from ..contacts.clearing import swing_clear
from ..contacts.timeline import Timeline
from .posing import Posing

_EASE, _BODY_EASE = 0.2, 0.1  # seconds
_HOVER = 4  # seconds, which is longer than any wingbeat
_ARM_LIFT = np.radians(75)  # upwards, for a biped that crawls or lies
_SPLAY = 0.3  # of an arm's length


class Floor:
    def __init__(self, posing: Posing, heights: Array, timeline: Timeline) -> None:
        """`heights` says how low the skin may go at each frame."""
        self._posing, self._target, self._heights, self._timeline = posing, posing.body, heights, timeline

    def depths(self, probes: Array) -> Array:
        """Gives how far the lowest of some probes is under the floor at each frame, or 0."""
        assert self._target.probes
        lowest = self._target.probes.at(self._posing.worlds())[:, probes, 1].min(axis=1, initial=np.inf)
        return np.maximum(self._heights - lowest, 0)

    def swing(self, label: Label, axes: Array, most: float, weights: Array | float = 1) -> None:
        """Turns a whole chain about its first joint, as far as it takes to clear the floor."""
        assert self._target.probes
        limb, worlds = self._target.limbs[label], self._posing.worlds()
        top, own = limb.points(worlds)[:, :1], self._target.probes.at(worlds)[:, self._target.probes_of(label)]
        if limb.rows[0] != self._target.hips and own.size and (own[..., 1].min(axis=1) < self._heights).any():
            eases = (_EASE,) if label.side else (_EASE, 2 * _EASE)  # a hand must come down again in time
            turns = swing_clear(own - top, self._heights - top[:, 0, 1], axes, most, self._timeline, weights, eases)
            self._posing.turn(limb.rows, turns)

    def clear_the_arms(self, arms: Collection[Label], body: Array) -> None:
        """Swings each arm out of the floor the way that it points, or to the side if it points straight down.

        A hand that floats is raised. `arms` are other limbs that count as arms, and `body` is the trunk's turn.
        """
        for label, limb in self._target.limbs.items():
            if not (self._target.probes and (label.kind == "arm" or label in arms) and label.side):
                continue
            if limb.floats:
                rise = self._timeline.envelope(self.depths(self._target.probes_of(label)), _EASE)
                self._posing.slides[limb.rows[0]] = self._posing.slides.get(limb.rows[0], 0) + np.outer(rise, Y)
                continue
            points = limb.points(self._posing.worlds())
            outward = quaternion.rotate(body, label.side.outward * cross(Y, self._target.forward))
            way = self._timeline.smoothed(points[:, -1] - points[:, 0], _EASE) + _SPLAY * limb.length * outward
            self.swing(label, unit(cross(way, Y)), _ARM_LIFT)


def hold_up(posing: Posing, arms: Collection[Label], body: Array, timeline: Timeline) -> None:
    """Keeps a body that has no legs out of the floor, or no deeper in it than at rest.

    Its arms and wings bear no weight, or it would vault on them and on what they hold. Arms swing clear, and
    a flier hovers at a steady height that leaves room for its wings.
    """
    if probes := (target := posing.body).probes:
        rest = min(probes.at(target.worlds[None])[..., 1].min(), 0)
        floor = Floor(posing, np.full(len(body), rest), timeline)
        posing.shift[:, 1] += timeline.smoothed(floor.depths(target.probes_of(None)), _BODY_EASE)
        floor.clear_the_arms(arms, body)
        if wings := [target.probes_of(label) for label in target.limbs if label.kind == "wing" and label not in arms]:
            posing.shift[:, 1] += timeline.envelope(floor.depths(np.any(wings, axis=0)), _HOVER)
