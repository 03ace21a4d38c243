"""The source of a retargeting: how far its clips turn each joint, in the world, away from its T-pose."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .. import quaternion, trs
from ..animation.clip import Clip
from ..animation.motion import frame_times, sample_poses
from ..arrays import Array
from .figure import Figure, Turns, chained, with_ancestors
from .roles import LIMBS, SIDES


class Performance(NamedTuple):
    times: Array
    worlds: Array  # shaped (frame, row, 4, 4), and filled only for the body as far as the wrists
    turns: Turns


class Performer:
    def __init__(self, figure: Figure, rows: Iterable[int]) -> None:
        """`figure` stands in its T-pose, and `rows` are those whose turns are wanted."""
        self._figure, parents = figure, figure.parents.tolist()
        used = with_ancestors(rows, parents)
        self.used = {figure.scene.nodes[row].name for row in used}
        # Nothing reads where fingers are, so their rotations are simply chained, unless a mirror is among them.
        is_plain = np.linalg.det(figure.worlds) > 0
        hands = (figure.rows[side + "Hand"] for side in SIDES)
        depths = {hand: 0 for hand in hands if is_plain[figure.family(hand)].all()}
        generations: dict[int, list[int]] = {}
        for row in used:
            if parents[row] in depths:
                depths[row] = depths[parents[row]] + 1
                generations.setdefault(depths[row], []).append(row)
        self._placed = [row for row in used if not depths.get(row)]
        self._fingers = [generations[depth] for depth in sorted(generations)]

    def play(self, clip: Clip) -> Performance:
        figure = self._figure
        times = frame_times(clip, figure.scene.fps, self.used)
        poses = sample_poses(figure.scene, clip, times)
        worlds = np.zeros((len(figure.parents), len(times), 4, 4)).swapaxes(0, 1)
        worlds[:, self._placed] = placed = chained(poses, figure.parents, self._placed)
        rotations = dict(zip(self._placed, trs.from_matrix(placed)[..., trs.R].swapaxes(0, 1), strict=True))
        for generation in self._fingers:
            above = np.array([rotations[parent] for parent in figure.parents[generation].tolist()])
            own = poses[:, generation, trs.R].swapaxes(0, 1)
            rotations.update(zip(generation, quaternion.multiply(above, own), strict=True))
        standing = trs.from_matrix(figure.worlds[list(rotations)])[:, trs.R]
        away = np.array(list(rotations.values())) @ quaternion.sandwich(
            quaternion.IDENTITY, quaternion.inverse(standing)
        )
        turns = dict(zip(rotations, away, strict=True))
        self._aim_limbs(turns, worlds)
        return Performance(times, worlds, turns)

    def _aim_limbs(self, turns: Turns, worlds: Array) -> None:
        """A joint that slides or stretches points its limb elsewhere than its rotation says."""
        figure = self._figure
        heads = [figure.rows[role] for limb in LIMBS for role in limb[:2]]
        tails = [figure.rows[role] for limb in LIMBS for role in limb[1:]]
        places, own = worlds[..., :3, 3].swapaxes(0, 1), np.array([turns[row] for row in heads])
        expected = quaternion.rotate(own, (figure.worlds[tails] - figure.worlds[heads])[:, None, :3, 3])
        aimed = quaternion.multiply(quaternion.between(expected, places[tails] - places[heads]), own)
        turns.update(zip(heads, aimed, strict=True))
