"""The source of a retargeting: how far its clips turn each joint, in the world, away from its T-pose."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...animation.motion import frame_times, sample_nodes
from ...maths import quaternion, trs
from ...maths.arrays import Array
from ...maths.tolerances import SCALE_NOISE
from ...model.clip import Clip
from ...model.roles import LIMBS
from ..poses.figure import Figure, Turns, Worlds, chained, with_ancestors


class Performance(NamedTuple):
    times: Array
    worlds: Worlds  # of the limbs, and of the way to them
    turns: Turns


class Performer:
    def __init__(self, figure: Figure, rows: Iterable[int]) -> None:
        """`figure` stands in its T-pose, and `rows` are those whose turns are wanted."""
        self._figure, parents = figure, figure.parents.tolist()
        self._rows = with_ancestors(rows, parents)
        self._limbs = with_ancestors((figure.rows[role] for limb in LIMBS for role in limb), parents)
        self._nodes = [figure.scene.nodes[row] for row in self._rows]
        self.used = {node.name for node in self._nodes}
        standing = trs.from_matrix(figure.worlds[self._rows])[:, trs.R]
        self._from_standing = quaternion.sandwich(quaternion.IDENTITY, quaternion.inverse(standing))

    def play(self, clip: Clip) -> Performance:
        figure = self._figure
        times = frame_times(clip, figure.scene.fps, self.used)
        motion = sample_nodes(self._nodes, clip, times)
        by_row = dict(zip(self._rows, motion, strict=True))
        worlds = chained({row: by_row[row] for row in self._limbs}, figure.parents)
        turns = dict(zip(self._rows, self._world_rotations(motion) @ self._from_standing, strict=True))
        self._aim_limbs(turns, worlds)
        return Performance(times, worlds, turns)

    def _world_rotations(self, motion: Array) -> Array:
        """Rotations can simply be chained, which is quicker, unless something is stretched or mirrored."""
        parents, scales = self._figure.parents, motion[..., trs.S]
        if not (np.abs(scales - 1).max() < SCALE_NOISE or (scales.min() > 0 and trs.is_uniform(scales).all())):
            worlds = chained(dict(zip(self._rows, motion, strict=True)), parents)
            return trs.from_matrix(np.array(list(worlds.values())))[..., trs.R]
        above = np.where(parents[self._rows] >= 0, np.searchsorted(self._rows, parents[self._rows]), -1)
        rotations, generation = motion[..., trs.R].copy(), np.flatnonzero(above < 0)
        while len(generation := np.flatnonzero((above[:, None] == generation).any(axis=1))):
            rotations[generation] = quaternion.multiply(rotations[above[generation]], rotations[generation])
        return rotations

    def _aim_limbs(self, turns: Turns, worlds: Worlds) -> None:
        """A joint that slides or stretches points its limb elsewhere than its rotation says."""
        figure = self._figure
        heads = [figure.rows[role] for limb in LIMBS for role in limb[:2]]
        tails = [figure.rows[role] for limb in LIMBS for role in limb[1:]]
        own = np.array([turns[row] for row in heads])
        seen = np.array(
            [worlds[tail][:, :3, 3] - worlds[head][:, :3, 3] for head, tail in zip(heads, tails, strict=True)]
        )
        expected = quaternion.rotate(own, (figure.worlds[tails] - figure.worlds[heads])[:, None, :3, 3])
        aimed = quaternion.multiply(quaternion.between(expected, seen), own)
        turns.update(zip(heads, aimed, strict=True))
