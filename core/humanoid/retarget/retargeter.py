"""Moves one humanoid as another moves, through their T-poses, on all frames at once.

Both T-poses are generated, so their limbs are aligned exactly. Each joint of the target then turns in the world, away
from its T-pose, as its counterpart in the source does.
"""

from __future__ import annotations

import numpy as np

from ...maths import quaternion
from ...maths.arrays import Array, Y
from ...model.clip import Clip
from ...model.roles import Role
from ..chains import Turns, Worlds
from ..poses.figure import Figure
from .feet import TargetMotion, plant_feet, sole_heights
from .pairing import CHEST_LEVEL, paired_rows, spine_levels
from .source import SourceRig
from .target import TargetRig

_MOST_LEAN_ERROR = np.radians(6)  # a smaller difference between the two torsos is left alone
# Between these heights of the source's lower sole, in leg lengths, the hips take over from the feet in setting height.
_GROUNDED, _AIRBORNE = 0.125, 0.375
_LEAST_LEVEL_GAP = 1e-9  # stands in for a zero divisor


class Retargeter:
    def __init__(self, source: Figure, target: Figure, earlier: Retargeter | None = None) -> None:
        """Both stand in their T-pose. An `earlier` retargeter for the same target may save preparing that again."""
        self._source, self._target = source, target
        self._scale = target.leg_length / source.leg_length
        self._pairs: dict[int, int] = paired_rows(source, target)
        self._source_levels, self._target_levels = spine_levels(source), spine_levels(target)
        self._source_rig = SourceRig(source, [*self._pairs.values(), *self._source_levels])
        self.used = self._source_rig.used
        if earlier and earlier._pairs.keys() == self._pairs.keys():
            self._target_rig: TargetRig = earlier._target_rig
        else:
            self._target_rig = TargetRig(target, {*self._pairs, *self._target_levels})

    def retarget(self, clip: Clip, plants_feet: bool) -> Clip:
        source, rig = self._source_rig.sample(clip), self._target_rig
        turns = {row: source.turns[source_row] for row, source_row in self._pairs.items()}
        self._bend_spine(turns, source.turns)
        worlds = rig.worlds(turns)
        if self._correct_lean(turns, source.worlds, worlds):
            worlds = rig.worlds(turns)
        shift = self._body_shift(source.worlds, worlds)
        if plants_feet:
            shift = plant_feet(TargetMotion(self._target, worlds, shift, turns), source, self._scale)
            worlds = rig.worlds(turns)
        result = Clip(clip.name, clip.duration)
        rig.write_tracks(result, source.times, turns, worlds, shift)
        return result

    def _bend_spine(self, turns: Turns, source_turns: Turns) -> None:
        """A spine or neck joint with no counterpart turns as the source's spine does at the same level."""
        levels, spine = list(self._source_levels.values()), [source_turns[row] for row in self._source_levels]
        for row, level in self._target_levels.items():
            if row not in turns:
                i = int(np.clip(np.searchsorted(levels, level) - 1, 0, len(levels) - 2))
                share = np.clip((level - levels[i]) / max(levels[i + 1] - levels[i], _LEAST_LEVEL_GAP), 0, 1)
                turns[row] = quaternion.slerp(spine[i], spine[i + 1], np.full(len(spine[i]), share))

    def _correct_lean(self, turns: Turns, source_worlds: Worlds, worlds: Worlds) -> bool:
        """On a very different trunk the same bends give another lean, so the whole trunk is turned to match.

        Returns whether anything changed.
        """
        source, target = self._source, self._target
        lean, hips = quaternion.between(source.torso(), _torso(source, source_worlds)), turns[target.rows[Role.HIPS]]
        tipped = quaternion.between(quaternion.rotate(hips, Y), quaternion.rotate(lean, Y))
        wanted = quaternion.rotate(quaternion.multiply(tipped, hips), target.torso())
        error = quaternion.between(_torso(target, worlds), wanted)
        excess = 1 - _MOST_LEAN_ERROR / np.maximum(
            quaternion.angle_between(error, quaternion.IDENTITY), _MOST_LEAN_ERROR
        )
        if not excess.any():
            return False
        correction = quaternion.slerp(quaternion.IDENTITY, error, excess)
        for row in (row for row, level in self._target_levels.items() if level <= CHEST_LEVEL):
            turns[row] = quaternion.multiply(correction, turns[row])
        return True

    def _body_shift(self, source_worlds: Worlds, worlds: Worlds) -> Array:
        """Travel scales with the legs. While a foot is near the ground, it sets the height in place of the hips."""
        source, target, thigh = self._source, self._target, Role.LEFT_UPPER_LEG
        travel = _middle(source, source_worlds, thigh) - Y * source.middle(thigh)
        shift = self._scale * travel + Y * target.middle(thigh) - _middle(target, worlds, thigh)
        clearance = sole_heights(source, source_worlds).min(axis=(1, 2))
        grounded_shift = self._scale * clearance - sole_heights(target, worlds).min(axis=(1, 2))
        nearness = np.interp(clearance / source.leg_length, [_GROUNDED, _AIRBORNE], [1, 0])
        shift[:, 1] += nearness * (grounded_shift - shift[:, 1])
        return shift


def _middle(figure: Figure, worlds: Worlds, role: Role) -> Array:
    """The point between a joint and its mirror, at each frame."""
    return (worlds[figure.rows[role]][:, :3, 3] + worlds[figure.rows[role.mirror]][:, :3, 3]) / 2


def _torso(figure: Figure, worlds: Worlds) -> Array:
    return _middle(figure, worlds, Role.LEFT_UPPER_ARM) - _middle(figure, worlds, Role.LEFT_UPPER_LEG)
