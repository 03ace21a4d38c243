"""The target of a retargeting: where turns in the world put its joints, and the tracks that give those turns."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from .. import quaternion, trs
from ..animation.clip import Clip, Track
from ..animation.motion import differences
from ..arrays import Array
from .figure import Figure, Turns, local_poses, with_ancestors
from .roles import SIDES

_HALF_TURN_ABOUT_X = np.array([1.0, 0, 0, 0])


class Puppet:
    def __init__(self, figure: Figure, turned: Collection[int]) -> None:
        """`figure` stands in its T-pose, and `turned` are the rows that will be given turns."""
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
        self._outside = sorted(set(range(len(parents))) - set(body))
        self._standing = figure.scene.worlds(self._base)[self._outside, None]
        self._turned_above: list[int] = []
        for parent in parents:
            self._turned_above.append(parent if parent < 0 or parent in turned else self._turned_above[parent])
        self._to_local = self._local_maps(self._place(body, dict.fromkeys(turned, quaternion.IDENTITY[None]))[0])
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

    def place(self, turns: Turns) -> Array:
        """Worlds, with the hips where the T-pose has them. Of the body, only the ways to shoulders and feet."""
        return self._place(self._placed, turns)

    def _place(self, rows: list[int], turns: Turns) -> Array:
        figure = self._figure
        worlds = np.zeros((len(self._hangs), len(turns[self._hips]), 4, 4))
        worlds[self._outside] = self._standing
        turned = [row for row in rows if row in turns]
        axes = dict(zip(turned, quaternion.to_matrix(np.array([turns[row] for row in turned])), strict=True))
        for row in rows:
            worlds[row] = figure.worlds[row] if row == self._hips else worlds[figure.leaders[row]] @ self._hangs[row]
            if row in axes:
                worlds[row, :, :3, :3] = axes[row] @ figure.worlds[row, :3, :3]
        return worlds.swapaxes(0, 1)

    def key(self, clip: Clip, times: Array, turns: Turns, worlds: Array, shift: Array) -> None:
        """`worlds` are as `place` gave them, and `shift` moves the whole body from there."""
        figure, nodes = self._figure, self._figure.scene.nodes
        for path, differs in differences(self._base, figure.scene.saved_pose()).items():
            for row in np.flatnonzero(differs).tolist():
                clip.set_track(nodes[row].name, path, Track.constant(self._base[row, trs.PATHS[path]]))
        rows, still = list(turns), np.tile(quaternion.IDENTITY, (len(times), 1))
        above = quaternion.inverse(np.array([turns.get(self._turned_above[row], still) for row in rows]))
        rotations = quaternion.multiply(above, np.array(list(turns.values()))) @ self._to_local[rows]
        for row, own in zip(rows, quaternion.continuous(rotations.swapaxes(0, 1)).swapaxes(0, 1), strict=True):
            clip.set_track(nodes[row].name, "rotation", Track(times, own))
        worlds[..., :3, 3][:, self._placed] += shift[:, None]
        for row in (self._hips, *self._loose):
            parent = worlds[:, figure.parents[row]] if figure.parents[row] >= 0 else np.eye(4)
            places = (trs.invert(parent) @ worlds[:, row, :, 3:])[:, :3, 0]
            clip.set_track(nodes[row].name, "translation", Track(times, places))
