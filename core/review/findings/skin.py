"""Finds skin that a pose tears or wrings, as it does where a bone was mapped wrongly or left out."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...maths import quaternion, trs
from ...maths.arrays import Array, dot, length, unit
from ...report import Measure, Report
from ..character import Character, in_metres
from .moments import Moments

_TORN, _GROWN = 0.1, 0.04  # of the character's size: across a seam, and in one edge of it
_STRETCHED = 1.5  # times an edge's length
_WRUNG = np.sin(np.radians(150 / 2))  # the T-poses of right characters turn a joint by up to 110 degrees


class SkinExaminer:
    def __init__(self, character: Character) -> None:
        self._character, self._parents = character, character.scene.parents()

    def examine(self, moments: Moments, report: Report) -> None:
        self._tear(moments, report)
        self._twist(moments, report)

    def _tear(self, moments: Moments, report: Report) -> None:
        """Finds a seam whose two sides part because a joint between them slides, which no bend does."""
        character, least = self._character, _TORN * self._character.size
        rows = np.flatnonzero(character.leads_to_body)
        stood, above = character.stand[rows], self._leaders[rows]
        moves = np.insert(moments.worlds @ self._from_stand, len(self._parents), np.eye(4), axis=1)
        slides = length(moments.worlds[:, rows][..., :3, 3] - (moves[:, above] @ stood[..., 3:])[..., :3, 0])
        is_far = slides.max(axis=0) > least
        if not is_far.any() or not len(pairs := character.seams.pairs):
            return
        is_between = self._lie_between(rows[is_far])
        if not is_between.any():
            return
        middles = np.insert(character.seams.middles, 3, 1, axis=1)[:, None, :, None]
        sides = (moves[:, pairs] @ middles)[..., :3, 0]
        gaps = np.minimum(length(sides[:, :, 0] - sides[:, :, 1]), slides[:, is_far] @ is_between)
        gaps[:, moments.is_thrown[pairs].any(axis=1)] = 0
        if gaps.max() > least:  # a bone that hangs elsewhere may keep up, and then the two sides only bend at a joint
            is_pivot = self._lie_between(rows).T
            apart = length(((moves[:, pairs[:, 0]] - moves[:, pairs[:, 1]]) @ stood[..., 3].T)[:, :, :3].swapaxes(2, 3))
            gaps = np.minimum(gaps, np.where(is_pivot, apart, np.inf).min(axis=2))
        frame, seam = map(int, np.unravel_index(gaps.argmax(), gaps.shape))
        if gaps.max() > least and self._is_stretched(moments.worlds[frame], pairs[seam]):
            body, bone = map(character.label, sorted(pairs[seam], key=lambda row: not character.leads_to_body[row]))
            measure = Measure(float(gaps.max()), node=bone, place=tuple(sides[frame, seam].mean(axis=0).tolist()))
            distance = in_metres(measure.amount)
            moments.warn(report, "skin-torn", frame, measure, [bone], bone=bone, other=body, distance=distance)

    def _lie_between(self, rows: Array) -> Array:
        """Tells whether each joint carries just one side of each seam, shaped (row, seam)."""
        sides = self._character.seams.pairs.T
        return np.array([np.not_equal(*self._character.below([row])[sides]) for row in rows.tolist()])

    @cached_property
    def _leaders(self) -> Array:
        """The row that each node moves with. That is its parent's, unless a creature's skeleton is loose or flat."""
        character, leaders = self._character, self._parents.copy()
        if not character.is_humanoid and character.plan:
            for joint, leader in character.plan.leaders.items():
                leaders[character.index[joint.name]] = character.index[leader.name]
        return leaders

    def _is_stretched(self, worlds: Array, pair: Array) -> bool:
        """Tells whether an edge of a seam shows it. Weights that fade over a whole flank hide a slide."""
        for part in (part for part in self._character.parts if np.isin(pair, part.rows).all()):
            edges = part.edges()
            edges = edges[(np.sort(part.carriers()[edges]) == pair).all(axis=1)]
            clouds = self._character.standing_points[part], part.at(worlds)
            before, after = (length(points[edges[:, 0]] - points[edges[:, 1]]) for points in clouds)
            if (after > np.maximum(_STRETCHED * before, before + _GROWN * self._character.size)).any():
                return True
        return False

    @cached_property
    def _from_stand(self) -> Array:
        return trs.invert(self._character.stand)

    def _twist(self, moments: Moments, report: Report) -> None:
        """Finds a joint that is turned about half round, along one of its bones, for most of the time."""
        character, (rows, _) = self._character, self._joints
        if not len(rows):
            return
        twists = self._twists(moments.worlds)
        is_wrung = (twists > _WRUNG).mean(axis=0) > 0.5
        if not is_wrung.any():
            return
        is_wrung &= character.above(np.flatnonzero(character.is_carrier).tolist())[rows]
        if moments.times is not None:  # a clip may hold an arm overhead, which turns it as far
            legs = [row for row, label in character.labels.items() if "leg" in label.lower()]
            is_wrung &= character.below(legs)[rows]
            if character.is_humanoid:  # what its T-pose has is said of that
                is_wrung &= self._twists(character.upright[None])[0] <= _WRUNG
        for joint in np.flatnonzero(is_wrung)[:1]:
            frame, bone = int(twists[:, joint].argmax()), character.label(rows[joint])
            degrees = float(np.degrees(2 * np.arcsin(min(twists[frame, joint], 1))))
            measure = Measure(degrees, node=bone, place=tuple(moments.worlds[frame, rows[joint], :3, 3].tolist()))
            moments.warn(report, "joint-twisted", frame, measure, [bone], bone=bone, degrees=degrees)

    @cached_property
    def _joints(self) -> tuple[Array, Array]:
        """The rows of the body's joints, and of its next joint above each."""
        labels, found = self._character.labels, dict[int, int]()
        for row in sorted(labels):
            above = self._parents[row]
            while above >= 0 and above not in labels:
                above = self._parents[above]
            found |= {row: above} if above >= 0 else {}
        return np.array([*found], int), np.array([*found.values()], int)

    @cached_property
    def _rests(self) -> Array:
        scene = self._character.scene
        return np.array([self._character.stand, scene.worlds(scene.bind_pose())])

    def _twists(self, worlds: Array) -> Array:
        """Gives the sine of half of each joint's twist in each frame, from the nearer of the stand and the bind."""
        (rows, above), turns = self._joints, (worlds @ self._from_stand)[..., :3, :3]
        if ((turns[:, above] * turns[:, rows]).sum(axis=(2, 3)) > 0).all():  # none turns by 120 degrees
            return np.zeros((len(worlds), len(rows)))
        turns = (worlds[:, None] @ trs.invert(rests := self._rests))[..., :3, :3]
        between = turns[:, :, above].swapaxes(-1, -2) @ turns[:, :, rows]
        axes = quaternion.from_matrix(trs.axes_of(trs.affine(between)))[..., :3]
        inward = unit((rests[:, rows] - rests[:, above])[..., :3, 3])
        is_next = rows[:, None] == above
        outward = inward[:, np.where(is_next.any(axis=1), is_next.argmax(axis=1), np.arange(len(rows)))]
        twists: Array = np.maximum(np.abs(dot(axes, inward)), np.abs(dot(axes, outward))).min(axis=1)
        return twists
