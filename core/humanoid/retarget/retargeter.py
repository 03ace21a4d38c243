"""Moves one humanoid as another moves, through their T-poses, on all frames at once.

Both T-poses are generated, so their limbs are aligned exactly. Each joint then turns in the world, away from its
T-pose, as its counterpart does.
"""

from __future__ import annotations

import numpy as np

from ...maths import quaternion
from ...maths.arrays import Array, Y
from ...model.clip import Clip
from ..poses.figure import Figure, Turns, Worlds
from ..role_names import SIDES
from .feet import Legs, plant, sole_heights
from .pairing import back, paired_rows
from .source import Performer
from .target import Puppet

_FREE_LEAN = np.radians(6)


class Retargeter:
    def __init__(self, source: Figure, target: Figure, earlier: Retargeter | None = None) -> None:
        """Both stand in their T-pose. An `earlier` one for the same target may save preparing that again."""
        self._source, self._target = source, target
        self._scale = target.leg_length / source.leg_length
        self._pairs: dict[int, int] = paired_rows(source, target)
        self._their_back, self._our_back = back(source), back(target)
        self._performer = Performer(source, [*self._pairs.values(), *self._their_back])
        self.used = self._performer.used
        if earlier and earlier._pairs.keys() == self._pairs.keys():
            self._puppet: Puppet = earlier._puppet
        else:
            self._puppet = Puppet(target, {*self._pairs, *self._our_back})

    def carry(self, clip: Clip, plant_feet: bool) -> Clip:
        times, seen, theirs = self._performer.play(clip)
        turns = {ours: theirs[row] for ours, row in self._pairs.items()}
        self._bend_back(turns, theirs)
        worlds = self._puppet.place(turns)
        if self._correct_lean(turns, seen, worlds):
            worlds = self._puppet.place(turns)
        shift = self._shift(seen, worlds)
        if plant_feet:
            shift = plant(Legs(self._target, worlds, shift, turns), self._source, seen, times, self._scale)
            worlds = self._puppet.place(turns)
        result = Clip(clip.name, clip.duration)
        self._puppet.key(result, times, turns, worlds, shift)
        return result

    def _bend_back(self, turns: Turns, theirs: Turns) -> None:
        """A joint of the back with no counterpart turns as the source's back does at the same place."""
        stops, along = list(self._their_back.values()), [theirs[row] for row in self._their_back]
        for row, place in self._our_back.items():
            if row not in turns:
                i = int(np.clip(np.searchsorted(stops, place) - 1, 0, len(stops) - 2))
                share = np.clip((place - stops[i]) / max(stops[i + 1] - stops[i], 1e-9), 0, 1)
                turns[row] = quaternion.slerp(along[i], along[i + 1], np.full(len(along[i]), share))

    def _correct_lean(self, turns: Turns, seen: Worlds, worlds: Worlds) -> bool:
        """On a very different trunk the same bends give another lean, which the whole trunk then makes up for."""
        source, target = self._source, self._target
        lean, hips = quaternion.between(source.torso(), _torso(source, seen)), target.rows["hips"]
        tipped = quaternion.between(quaternion.rotate(turns[hips], Y), quaternion.rotate(lean, Y))
        wanted = quaternion.rotate(quaternion.multiply(tipped, turns[hips]), target.torso())
        missing = quaternion.between(_torso(target, worlds), wanted)
        excess = 1 - _FREE_LEAN / np.maximum(quaternion.angle_between(missing, quaternion.IDENTITY), _FREE_LEAN)
        if not excess.any():
            return False
        correction = quaternion.slerp(quaternion.IDENTITY, missing, excess)
        for row in (row for row, place in self._our_back.items() if place <= 1):
            turns[row] = quaternion.multiply(correction, turns[row])
        return True

    def _shift(self, seen: Worlds, worlds: Worlds) -> Array:
        """Travel scales with the legs. While a foot is near the ground, it and not the hips sets the height."""
        source, target = self._source, self._target
        thighs, ours = _middle(source, seen, "UpperLeg"), _middle(target, worlds, "UpperLeg")
        shift = self._scale * (thighs - Y * source.middle("UpperLeg")) + Y * target.middle("UpperLeg") - ours
        clearance = sole_heights(source, seen).min(axis=1)
        grounded = self._scale * clearance - sole_heights(target, worlds).min(axis=1)
        nearness = np.clip(1.5 - clearance / (0.25 * source.leg_length), 0, 1)
        shift[:, 1] += nearness * (grounded - shift[:, 1])
        return shift


def _middle(figure: Figure, worlds: Worlds, part: str) -> Array:
    left, right = (worlds[figure.rows[side + part]][:, :3, 3] for side in SIDES)
    return (left + right) / 2


def _torso(figure: Figure, worlds: Worlds) -> Array:
    return _middle(figure, worlds, "UpperArm") - _middle(figure, worlds, "UpperLeg")
