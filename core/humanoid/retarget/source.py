"""The source of a retargeting: how far its clips turn each joint, in the world, away from its T-pose."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ...animation.motion import frame_times, sample_nodes
from ...maths import kinematics, quaternion, trs
from ...maths.arrays import Array
from ...maths.tolerances import SCALE_NOISE
from ...model.clip import Clip
from ...model.roles import LIMB_ROLES, LIMBS
from ..chains import Turns, Worlds, parents_among, with_ancestors, world_matrices
from ..contacts.motion import Motion
from ..poses.figure import Figure


class SourceRig:
    def __init__(self, figure: Figure, rows: Iterable[int]) -> None:
        """`figure` stands in its T-pose, and `rows` are those whose turns are wanted."""
        self._figure, parents = figure, figure.parents.tolist()
        self._rows = with_ancestors(rows, parents)
        self._parents = parents_among(self._rows, figure.parents)
        self._limb_rows = with_ancestors((figure.rows[role] for role in LIMB_ROLES), parents)
        self._nodes = [figure.scene.nodes[row] for row in self._rows]
        self.used = {node.name for node in self._nodes}
        t_pose = trs.from_matrix(figure.worlds[self._rows])[:, trs.R]
        self._from_t_pose = quaternion.sandwich(quaternion.IDENTITY, quaternion.inverse(t_pose))

    def sample(self, clip: Clip) -> tuple[Motion, Turns]:
        figure = self._figure
        times = frame_times(clip, figure.scene.fps, self.used)
        motion = sample_nodes(self._nodes, clip, times)
        worlds = world_matrices(self._limb_rows, motion[np.searchsorted(self._rows, self._limb_rows)], figure.parents)
        turns = dict(zip(self._rows, self._world_rotations(motion) @ self._from_t_pose, strict=True))
        self._aim_limbs(turns, worlds)
        return Motion.of_source(figure, clip, times, worlds), turns

    def _world_rotations(self, motion: Array) -> Array:
        """Chaining quaternions is faster than chaining matrices, but is only right with no stretch and no mirror."""
        scales = motion[..., trs.S]
        if np.abs(scales - 1).max() < SCALE_NOISE or (scales.min() > 0 and trs.is_uniform(scales).all()):
            return kinematics.to_world(motion[..., trs.R], self._parents, quaternion.multiply)
        return trs.from_matrix(kinematics.to_world(trs.to_matrix(motion), self._parents))[..., trs.R]

    def _aim_limbs(self, turns: Turns, worlds: Worlds) -> None:
        """Points each bone of a limb at the next joint, which its rotation alone misses if that joint slides."""
        figure = self._figure
        heads = [figure.rows[role] for limb in LIMBS for role in (limb.upper, limb.lower)]
        tails = [figure.rows[role] for limb in LIMBS for role in (limb.lower, limb.end)]
        own = np.array([turns[row] for row in heads])
        actual = np.array(
            [worlds[tail][:, :3, 3] - worlds[head][:, :3, 3] for head, tail in zip(heads, tails, strict=True)]
        )
        expected = quaternion.rotate(own, (figure.worlds[tails] - figure.worlds[heads])[:, None, :3, 3])
        aimed = quaternion.multiply(quaternion.between(expected, actual), own)
        turns.update(zip(heads, aimed, strict=True))
