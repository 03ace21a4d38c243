"""The target of a retargeting: where turns in the world put its joints, and the tracks that give those turns."""

from __future__ import annotations

import numpy as np

from ...animation.motion import differences
from ...maths import quaternion, trs
from ...maths.arrays import Array
from ...model.clip import Clip, Track
from ..poses.figure import Figure, Turns, Worlds, local_poses, with_ancestors
from ..role_names import SIDES
from .pairing import twisters

_HALF_TURN_ABOUT_X = np.array([1.0, 0, 0, 0])


class Puppet:
    def __init__(self, figure: Figure, driven: set[int]) -> None:
        """`figure` stands in its T-pose, and `driven` are the rows that will be given turns."""
        self._twisters = twisters(figure, driven)
        turned = driven | {twister.row for twister in self._twisters}
        self._figure, self._hips, parents = figure, figure.rows["hips"], figure.parents.tolist()
        # What nothing drives is as it was bound, except for the helpers that a skin's exactness rests on.
        self._base = figure.base.copy()
        for row, node in enumerate(figure.scene.nodes):
            if node.is_helper and not figure.followers[row]:
                self._base[row] = node.saved
        self._loose = np.flatnonzero(figure.leaders != figure.parents).tolist()
        self._hangs = trs.to_matrix(self._base)  # from each node's leader
        for row in self._loose:
            self._hangs[row] = trs.invert(figure.worlds[figure.leaders[row]]) @ figure.worlds[row]
        body = figure.family(self._hips)
        standing = figure.scene.worlds(self._base)[:, None]
        self._outside = {row: standing[row] for row in set(range(len(parents))) - set(body)} | {-1: np.eye(4)[None]}
        self._turned_above: list[int] = []
        for parent in parents:
            self._turned_above.append(parent if parent < 0 or parent in turned else self._turned_above[parent])
        unturned = self._place(body, dict.fromkeys(turned, quaternion.IDENTITY[None]))
        self._to_local = self._local_maps(np.concatenate([unturned[row] for row in range(len(parents))]))
        ends = [figure.rows[side + part] for side in SIDES for part in ("UpperArm", "Foot")]
        needed = set(
            with_ancestors([*ends, *self._loose, *figure.parents[self._loose].tolist()], figure.leaders.tolist())
        )
        self._placed = [row for row in body if row in needed]

    def _local_maps(self, unturned: Array) -> Array:
        """A joint's own rotation changes by its turn less its parent's, seen in the parent's axes."""
        parents = self._figure.parents
        own = local_poses(unturned, parents, self._base, list(range(len(parents))))[:, trs.R]
        above = np.concatenate([unturned, np.eye(4)[None]])[parents]
        flips = np.where(np.linalg.det(above)[:, None] < 0, _HALF_TURN_ABOUT_X, quaternion.IDENTITY)  # a mirror is in X
        axes = quaternion.multiply(trs.from_matrix(above)[:, trs.R], flips)
        return quaternion.sandwich(quaternion.inverse(axes), quaternion.multiply(axes, own))

    def place(self, turns: Turns) -> Worlds:
        """Worlds, with the hips where the T-pose has them. Of the body, only the ways to shoulders and feet."""
        return self._place(self._placed, turns)

    def _place(self, rows: list[int], turns: Turns) -> Worlds:
        figure, worlds = self._figure, dict(self._outside)
        turned = [row for row in rows if row in turns]
        axes = quaternion.to_matrix(np.array([turns[row] for row in turned]))
        worlds[self._hips] = np.tile(figure.worlds[self._hips], (axes.shape[1], 1, 1))
        linear = dict(zip(turned, _times_constant(axes, figure.worlds[turned, :3, :3]), strict=True))
        for row in rows:
            if row != self._hips:
                worlds[row] = _times_constant(worlds[figure.leaders[row]], self._hangs[row])
            if row in linear:
                worlds[row][:, :3, :3] = linear[row]
        return worlds

    def key(self, clip: Clip, times: Array, turns: Turns, worlds: Worlds, shift: Array) -> None:
        """`worlds` are as `place` gave them, and `shift` moves the whole body from there."""
        figure, nodes = self._figure, self._figure.scene.nodes
        for path, differs in differences(self._base, figure.scene.saved_pose()).items():
            for row in np.flatnonzero(differs).tolist():
                clip.set_track(nodes[row].name, path, Track.constant(self._base[row, trs.PATHS[path]]))
        self._share_twist(turns)
        rows, still = list(turns), np.tile(quaternion.IDENTITY, (len(times), 1))
        above = quaternion.inverse(np.array([turns.get(self._turned_above[row], still) for row in rows]))
        rotations = quaternion.multiply(above, np.array(list(turns.values()))) @ self._to_local[rows]
        for row, own in zip(rows, quaternion.continuous(rotations.swapaxes(0, 1)).swapaxes(0, 1), strict=True):
            clip.set_track(nodes[row].name, "rotation", Track(times, own))
        for row in self._placed:
            worlds[row][:, :3, 3] += shift
        for row in (self._hips, *self._loose):
            places = (trs.invert(worlds[figure.parents[row]]) @ worlds[row][..., 3:])[:, :3, 0]
            clip.set_track(nodes[row].name, "translation", Track(times, places))

    def _share_twist(self, turns: Turns) -> None:
        """Twist joints take their share, so that a wrist is not wrung."""
        for row, owner, end, share, axis in self._twisters:
            wrung = quaternion.multiply(quaternion.inverse(turns[owner]), turns[end])
            angles = np.unwrap(quaternion.twist_angle(wrung, axis))
            turns[row] = quaternion.multiply(turns[owner], quaternion.from_axis_angle(axis, share * angles))


def _times_constant(frames: Array, matrix: Array) -> Array:
    """`frames @ matrix` as one tall product, which is several times as fast as a product for each frame."""
    return (frames.reshape(*frames.shape[:-3], -1, frames.shape[-1]) @ matrix).reshape(frames.shape)
