"""Moves one humanoid as another moves, through their T-poses, on all frames at once.

Both T-poses are generated, so their limbs are aligned exactly. Each joint of the target then turns in the world, away
from its T-pose, as its counterpart in the source does.
"""

from __future__ import annotations

import numpy as np

from ..humanoid.chains import Turns, Worlds
from ..humanoid.poses.figure import Figure
from ..humanoid.poses.followers import Follower
from ..maths import quaternion
from ..maths.arrays import Array, Y
from ..model.clip import Clip
from ..model.roles import ARMS, LEGS, Role, Side
from .contacts.motion import Motion
from .extra_joints import climb_with_root, find_waist_joints, follow_from_above
from .fitting import Fit, Fitter
from .props import carry_props, pair_props
from .source import CHEST_LEVEL, SourceRig, paired_rows, spine_levels
from .target import TargetRig

_MOST_LEAN_ERROR = np.radians(6)  # a smaller difference between the two torsos is left alone
_LEAST_LEVEL_GAP = 1e-9  # stands in for a zero divisor


class Retargeter:
    def __init__(self, source: Figure, fitter: Fitter, earlier: Retargeter | None = None) -> None:
        """Prepares to retarget from a source in its T-pose.

        An `earlier` retargeter for the same target may save work.
        """
        target = fitter.figure
        self._source, self._target, self._fitter = source, target, fitter
        self._scale = target.leg_length / source.leg_length
        self._pairs: dict[int, int] = paired_rows(source, target)
        self._source_levels, self._target_levels = spine_levels(source), spine_levels(target)
        self._source_rig = SourceRig(source, [*self._pairs.values(), *self._source_levels])
        same_roles = (role for role in target.rows if role in source.rows)
        joints = {target.scene.nodes[target.rows[role]]: source.scene.nodes[source.rows[role]] for role in same_roles}
        taken = fitter.driven.union(target.scene.nodes[row] for row in (*self._pairs, *target.rows.values()))
        self._props = pair_props(source.scene, target.scene, joints, taken)
        self.used = self._source_rig.used.union(node.name for node in self._props.values())
        if earlier and earlier._pairs.keys() == self._pairs.keys():
            self._target_rig: TargetRig = earlier._target_rig
            self._waist: list[Follower] = earlier._waist
        else:
            watched = [target.rows[role] for side in Side for role in (ARMS[side].upper, LEGS[side].end)]
            self._target_rig = TargetRig(target, {*self._pairs, *self._target_levels}, watched)
            self._waist = find_waist_joints(target)

    def retarget(self, clip: Clip, fit: Fit) -> Clip:
        (source, source_turns), rig = self._source_rig.sample(clip), self._target_rig
        turns = {row: source_turns[source_row] for row, source_row in self._pairs.items()}
        self._bend_spine(turns, source_turns)
        worlds = rig.worlds(turns)
        if self._correct_lean(turns, source, worlds):
            worlds = rig.worlds(turns)
        result = Clip(clip.name, clip.duration)
        worlds = rig.write_tracks(result, source.timeline.times, turns, worlds, self._body_shift(source, worlds))
        carry_props(clip, result, self._props, self._source, self._target, self._scale)
        target = Motion(self._target, result, source.timeline, worlds)
        climb_with_root(target, source)
        self._fitter.fit_retargeted(target, source, fit)
        if self._waist:
            follow_from_above(target, self._waist)
        return result

    def _bend_spine(self, turns: Turns, source_turns: Turns) -> None:
        """Turns each spine or neck joint that has no counterpart as the source's spine turns at the same level."""
        levels, spine = list(self._source_levels.values()), [source_turns[row] for row in self._source_levels]
        for row, level in self._target_levels.items():
            if row not in turns:
                i = int(np.clip(np.searchsorted(levels, level) - 1, 0, len(levels) - 2))
                share = np.clip((level - levels[i]) / max(levels[i + 1] - levels[i], _LEAST_LEVEL_GAP), 0, 1)
                turns[row] = quaternion.slerp(spine[i], spine[i + 1], np.full(len(spine[i]), share))

    def _correct_lean(self, turns: Turns, motion: Motion, worlds: Worlds) -> bool:
        """Turns the whole trunk to lean as the source's does, and tells whether anything changed.

        On a very different trunk, the same bends give another lean.
        """
        source, target = self._source, self._target
        torso = motion.middle(Role.LEFT_UPPER_ARM) - motion.middle(Role.LEFT_UPPER_LEG)
        lean, hips = quaternion.between(source.torso(), torso), turns[target.rows[Role.HIPS]]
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

    def _body_shift(self, source: Motion, worlds: Worlds) -> Array:
        """Gives the shift of the whole body, so that travel and the rise and fall of the hips scale with the legs."""
        thigh = Role.LEFT_UPPER_LEG
        travel = source.middle(thigh) - Y * self._source.middle(thigh)
        return self._scale * travel + Y * self._target.middle(thigh) - _middle(self._target, worlds, thigh)


def _middle(figure: Figure, worlds: Worlds, role: Role) -> Array:
    """Gives the point between a joint and its mirror, at each frame."""
    return (worlds[figure.rows[role]][:, :3, 3] + worlds[figure.rows[role.mirror]][:, :3, 3]) / 2


def _torso(figure: Figure, worlds: Worlds) -> Array:
    return _middle(figure, worlds, Role.LEFT_UPPER_ARM) - _middle(figure, worlds, Role.LEFT_UPPER_LEG)
