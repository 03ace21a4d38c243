"""The source of a retargeting: how far its clips turn each joint, in the world, away from its T-pose."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..animation.motion import frame_times, sample_nodes
from ..humanoid.chains import Turns, Worlds, parents_among, with_ancestors, world_matrices
from ..humanoid.poses.figure import Figure
from ..maths import kinematics, quaternion, trs
from ..maths.arrays import Array
from ..maths.tolerances import SCALE_NOISE
from ..model.clip import Clip
from ..model.roles import ARMS, FINGERS, LIMB_ROLES, LIMBS, LONG_FINGERS, SPINE, Role, Side
from .contacts.motion import Motion


class SourceRig:
    def __init__(self, figure: Figure, rows: Iterable[int]) -> None:
        """Prepares to find the turns of `rows` on a figure, which must stand in its T-pose."""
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
        """Gives world rotations. It chains quaternions, which is faster, unless there is a stretch or a mirror."""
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


HIPS_LEVEL, CHEST_LEVEL, HEAD_LEVEL = 0, 1, 2  # the scale on which joints of two different spines are compared


def paired_rows(source: Figure, target: Figure) -> dict[int, int]:
    """Gives the source's row for each of the target's.

    Spines are left out unless both have the same roles. A finger that the source lacks follows the one before it, so a
    mitten's single finger moves all four.
    """
    spines_match = all((role in source.rows) == (role in target.rows) for role in SPINE)
    pairs = {
        row: source.rows[role]
        for role, row in target.rows.items()
        if role in source.rows and (spines_match or role not in SPINE)
    }
    pairs[_pelvis(target)] = _pelvis(source)
    for side in Side:
        pairs = dict.fromkeys(target.palm_bones[side], source.rows[ARMS[side].end]) | pairs  # one may be a thumb
        source_roles: tuple[Role, ...] = ()
        for finger in LONG_FINGERS:
            roles = FINGERS[side][finger]
            source_roles = roles if roles[0] in source.rows else source_roles
            for role, source_role in zip(roles, source_roles, strict=False):
                if role in target.rows and source_role in source.rows:
                    pairs[target.rows[role]] = source.rows[source_role]
    return pairs


def _pelvis(figure: Figure) -> int:
    """Finds the joint that swings both legs: the hips, or one below them and beside the spine, as Daz and MMD have."""
    hips, parents = figure.rows[Role.HIPS], figure.parents.tolist()
    left, right, head = (
        set(with_ancestors([figure.rows[role]], parents))
        for role in (Role.LEFT_UPPER_LEG, Role.RIGHT_UPPER_LEG, Role.HEAD)
    )
    return max((left & right) - head, default=hips)


def spine_levels(figure: Figure) -> dict[int, float]:
    """Gives the level of every joint from the hips to the head, mapped or not, by row."""
    rows = [figure.rows[Role.HEAD]]
    while rows[0] != figure.rows[Role.HIPS]:
        rows.insert(0, int(figure.parents[rows[0]]))
    chest = next(figure.rows[role] for role in reversed(SPINE) if role in figure.rows)
    first, top = rows.index(figure.rows[Role.SPINE]), rows.index(chest) if chest in rows else len(rows) - 2
    levels = np.interp(np.arange(len(rows)), [first - 1, top, len(rows) - 1], [HIPS_LEVEL, CHEST_LEVEL, HEAD_LEVEL])
    return dict(zip(rows, levels.tolist(), strict=True))
