"""Moves one humanoid as another moves, through their T-poses, on all frames at once.

Both T-poses are generated, so their limbs are aligned exactly. Each joint then turns in the world, away from its
T-pose, as its counterpart does.
"""

from __future__ import annotations

import numpy as np

from .. import quaternion, trs
from ..animation.clip import Clip, Track
from ..animation.motion import differences, frame_times, sample_poses
from ..arrays import Array, Y, across, length, unit
from .feet import Legs, plant, sole_heights
from .figure import Figure, local_poses
from .roles import ARM, FINGERS, LEG, SIDES, finger_roles

Turns = dict[int, Array]  # by row: a quaternion for each frame

_FREE_LEAN = np.radians(6)
_LIMBS = [[side + part for part in limb] for side in SIDES for limb in (ARM, LEG)]


class Retargeter:
    def __init__(self, source: Figure, target: Figure) -> None:
        """Both stand in their T-pose."""
        self._source, self._target = source, target
        self._scale = target.leg_length / source.leg_length
        self._pairs = _paired_rows(source, target)
        self._their_back, self._our_back = _back(source), _back(target)
        self._read = sorted({*self._pairs.values(), *self._their_back})
        self.used = {
            n.name for row in self._read for n in (source.scene.nodes[row], *source.scene.nodes[row].ancestors())
        }
        self._twisters = [found for limb in _LIMBS for found in _twisters(target, limb)]
        self._body = target.family(target.rows["hips"])
        # What nothing drives is as it was bound, except for the helpers that a skin's exactness rests on.
        self._base = target.base.copy()
        for row, node in enumerate(target.scene.nodes):
            if node.is_helper and not target.followers[row]:
                self._base[row] = node.saved
        self._outside = target.scene.worlds(self._base)
        self._hangs = trs.to_matrix(self._base)  # from each node's leader
        for row in np.flatnonzero(target.leaders != target.parents).tolist():
            self._hangs[row] = trs.invert(target.worlds[target.leaders[row]]) @ target.worlds[row]
        self._prepare_source()
        self._prepare_locals()

    def _prepare_source(self) -> None:
        """Sorts the rows that are read into those that need a world matrix, and generations of plain fingers."""
        source, parents = self._source, self._source.parents.tolist()
        is_plain = np.linalg.det(source.worlds) > 0
        depths = {
            source.rows[side + "Hand"]: 0 for side in SIDES if is_plain[source.family(source.rows[side + "Hand"])].all()
        }
        used = [row for row, node in enumerate(source.scene.nodes) if node.name in self.used]
        for row in used:
            if parents[row] in depths:
                depths[row] = depths[parents[row]] + 1
        self._placed_rows = [row for row in used if not depths.get(row)]
        self._placed_parents = np.array(
            [self._placed_rows.index(p) if (p := parents[r]) >= 0 else -1 for r in self._placed_rows]
        )
        self._finger_rows = [
            [row for row in used if depths.get(row) == d] for d in range(1, max(depths.values(), default=0) + 1)
        ]

    def _prepare_locals(self) -> None:
        target, parents = self._target, self._target.parents.tolist()
        turned = {*self._pairs, *self._our_back, *(twister[0] for twister in self._twisters)}
        self._turned_above: list[int] = []
        for parent in parents:
            self._turned_above.append(parent if parent < 0 or parent in turned else self._turned_above[parent])
        self._placing, self._unmoved = self._body, sorted(set(range(len(parents))) - set(self._body))
        unturned = self._placed(dict.fromkeys(turned, quaternion.IDENTITY[None]), 1)[0]
        own = local_poses(unturned, target.parents, self._base, list(range(len(parents))))[:, trs.R]
        axes = trs.from_matrix(np.concatenate([unturned, np.eye(4)[None]]))[parents, trs.R]
        mirrors = np.where(np.linalg.det(np.concatenate([unturned, np.eye(4)[None]])[parents]) < 0, 1.0, 0.0)[:, None]
        axes = quaternion.multiply(axes, mirrors * [1, 0, 0, 0] + (1 - mirrors) * quaternion.IDENTITY)  # X was flipped
        self._to_local = quaternion.sandwich(quaternion.inverse(axes), quaternion.multiply(axes, own))
        # Only the way to the shoulders and the feet is ever needed in the world.
        needed = {target.rows[side + part] for side in SIDES for part in ("UpperArm", "Foot")}
        for row in reversed(self._body):
            needed |= {int(target.leaders[row])} if row in needed else set()
        self._placing = [row for row in self._body if row in needed]

    def carry(self, clip: Clip, plant_feet: bool) -> Clip:
        source, target = self._source, self._target
        times = frame_times(clip, source.scene.fps, self.used)
        poses = sample_poses(source.scene, clip, times)
        seen = np.empty((len(source.parents), len(times), 4, 4)).swapaxes(
            0, 1
        )  # only the rows that are used are filled
        seen[:, self._placed_rows] = trs.to_world(trs.to_matrix(poses[:, self._placed_rows]), self._placed_parents)
        turns = self._turns(poses, seen)
        worlds = self._placed(turns, len(times))
        if self._correct_lean(turns, seen, worlds):
            worlds = self._placed(turns, len(times))
        shift = self._shift(seen, worlds)
        if plant_feet:
            legs = Legs(target, worlds, shift, turns)
            shift = plant(legs, source, seen, times, self._scale)
            worlds = self._placed(turns, len(times))
        self._share_twist(turns)
        worlds[..., :3, 3][:, self._placing] += shift[:, None]
        return self._clip(clip, times, worlds, turns)

    def _turns(self, poses: Array, seen: Array) -> Turns:
        source, rows = self._source, self._placed_rows
        now = dict(zip(rows, trs.from_matrix(seen[:, rows])[..., trs.R].swapaxes(0, 1), strict=True))
        for generation in self._finger_rows:  # nothing reads their places, so their rotations are simply chained
            above = np.array([now[parent] for parent in source.parents[generation].tolist()])
            now.update(
                zip(generation, quaternion.multiply(above, poses[:, generation, trs.R].swapaxes(0, 1)), strict=True)
            )
        back = quaternion.sandwich(
            quaternion.IDENTITY, quaternion.inverse(trs.from_matrix(source.worlds[list(now)])[:, trs.R])
        )
        theirs = dict(zip(now, np.array(list(now.values())) @ back, strict=True))
        # A joint that slides or stretches points its limb elsewhere than its rotation says.
        heads, tails = (
            [source.rows[role] for limb in _LIMBS for role in limb[part]] for part in (slice(2), slice(1, 3))
        )
        places, own = seen[..., :3, 3].swapaxes(0, 1), np.array([theirs[row] for row in heads])
        expected = quaternion.rotate(own, (source.worlds[tails] - source.worlds[heads])[:, None, :3, 3])
        aimed = quaternion.multiply(quaternion.between(expected, places[tails] - places[heads]), own)
        theirs.update(zip(heads, aimed, strict=True))
        turns = {ours: theirs[row] for ours, row in self._pairs.items()}
        stops, along = list(self._their_back.values()), [theirs[row] for row in self._their_back]
        for row, place in self._our_back.items():
            if row in turns:
                continue
            i = int(np.clip(np.searchsorted(stops, place) - 1, 0, len(stops) - 2))
            share = np.clip((place - stops[i]) / max(stops[i + 1] - stops[i], 1e-9), 0, 1)
            turns[row] = quaternion.slerp(along[i], along[i + 1], np.full(len(seen), share))
        return turns

    def _correct_lean(self, turns: Turns, seen: Array, worlds: Array) -> bool:
        """On a very different trunk the same bends give another lean, which the whole trunk then makes up for."""

        def torso(figure: Figure, placed: Array) -> Array:
            return _middle(figure, placed, "UpperArm") - _middle(figure, placed, "UpperLeg")

        source, target = self._source, self._target
        lean = quaternion.between(torso(source, source.worlds[None]), torso(source, seen))
        heading = quaternion.multiply(
            quaternion.between(quaternion.rotate(turns[self._body[0]], Y), quaternion.rotate(lean, Y)),
            turns[self._body[0]],
        )
        wanted = quaternion.rotate(heading, torso(target, target.worlds[None]))
        missing = quaternion.between(torso(target, worlds), wanted)
        excess = 1 - _FREE_LEAN / np.maximum(quaternion.angle_between(missing, quaternion.IDENTITY), _FREE_LEAN)
        correction = quaternion.slerp(quaternion.IDENTITY, missing, excess)
        for row in (row for row, place in self._our_back.items() if place <= 1):
            turns[row] = quaternion.multiply(correction, turns[row])
        return bool(excess.any())

    def _share_twist(self, turns: Turns) -> None:
        """Twist joints take their share, so that a wrist is not wrung."""
        for row, owner, end, share, axis in self._twisters:
            wrung = quaternion.multiply(quaternion.inverse(turns[owner]), turns[end])
            angles = np.unwrap(quaternion.twist_angle(wrung, axis))
            turns[row] = quaternion.multiply(turns[owner], quaternion.from_axis_angle(axis, share * angles))

    def _placed(self, turns: Turns, frames: int) -> Array:
        """Worlds, with the hips still where the T-pose has them. Of the body, only `_placing` is filled."""
        target, hips = self._target, self._body[0]
        worlds = np.empty((len(self._outside), frames, 4, 4))
        worlds[self._unmoved] = self._outside[self._unmoved, None]
        rows = [row for row in self._placing if row in turns]
        axes = dict(zip(rows, quaternion.to_matrix(np.array([turns[row] for row in rows])), strict=True))
        for row in self._placing:
            worlds[row] = target.worlds[row] if row == hips else worlds[target.leaders[row]] @ self._hangs[row]
            if row in axes:
                worlds[row, :, :3, :3] = axes[row] @ target.worlds[row, :3, :3]
        return worlds.swapaxes(0, 1)

    def _shift(self, seen: Array, worlds: Array) -> Array:
        """Travel scales with the legs. While a foot is near the ground, it and not the hips sets the height."""
        source, target = self._source, self._target
        thighs, ours = _middle(source, seen, "UpperLeg"), _middle(target, worlds, "UpperLeg")
        shift = self._scale * (thighs - Y * source.middle("UpperLeg")) + Y * target.middle("UpperLeg") - ours
        clearance = sole_heights(source, seen).min(axis=1)
        grounded = self._scale * clearance - sole_heights(target, worlds).min(axis=1)
        nearness = np.clip(1.5 - clearance / (0.25 * source.leg_length), 0, 1)
        shift[:, 1] += nearness * (grounded - shift[:, 1])
        return shift

    def _clip(self, clip: Clip, times: Array, worlds: Array, turns: Turns) -> Clip:
        target, result = self._target, Clip(clip.name, clip.duration)
        nodes = target.scene.nodes
        for path, differs in differences(self._base, target.scene.saved_pose()).items():
            for row in np.flatnonzero(differs).tolist():
                result.set_track(nodes[row].name, path, Track.constant(self._base[row, trs.PATHS[path]]))
        # A joint's own rotation changes by its turn less its parent's, seen in the parent's axes.
        rows, still = list(turns), np.tile(quaternion.IDENTITY, (len(times), 1))
        above = np.array([turns.get(self._turned_above[row], still) for row in rows])
        rotations = (
            quaternion.multiply(quaternion.inverse(above), np.array(list(turns.values()))) @ self._to_local[rows]
        )
        for row, own in zip(rows, quaternion.continuous(rotations.swapaxes(0, 1)).swapaxes(0, 1), strict=True):
            result.set_track(nodes[row].name, "rotation", Track(times, own))
            if row == self._body[0] or target.leaders[row] != target.parents[row]:
                parent = worlds[:, target.parents[row]] if target.parents[row] >= 0 else np.eye(4)
                places = (trs.invert(parent) @ worlds[:, row, :, 3:])[:, :3, 0]
                result.set_track(nodes[row].name, "translation", Track(times, places))
        return result


def _middle(figure: Figure, worlds: Array, part: str) -> Array:
    return worlds[:, [figure.rows[side + part] for side in SIDES]].mean(axis=1)[:, :3, 3]


def _paired_rows(source: Figure, target: Figure) -> dict[int, int]:
    """The source's row for each of the target's, but for the back. A mitten's one finger moves all four."""
    spine = ("spine", "chest", "upperChest")
    is_alike = all((role in source.rows) == (role in target.rows) for role in spine)
    pairs = {
        row: source.rows[role]
        for role, row in target.rows.items()
        if role in source.rows and (is_alike or role not in spine)
    }
    for side in SIDES:
        nearest: list[str] = []
        for finger in list(FINGERS)[1:]:
            roles = finger_roles(side, finger)
            nearest = roles if roles[0] in source.rows else nearest
            for role, other in zip(roles, nearest, strict=False):
                if role in target.rows and other in source.rows:
                    pairs[target.rows[role]] = source.rows[other]
    return pairs


def _back(figure: Figure) -> dict[int, float]:
    """The joints from the hips to the head, each with its place: 0 at the hips, 1 at the chest's top, 2 at the head."""
    rows = [figure.rows["head"]]
    while rows[0] != figure.rows["hips"]:
        rows.insert(0, int(figure.parents[rows[0]]))
    chest = next(figure.rows[role] for role in ("upperChest", "chest", "spine") if role in figure.rows)
    first, top = rows.index(figure.rows["spine"]), rows.index(chest) if chest in rows else len(rows) - 2
    places = np.interp(np.arange(len(rows)), [first - 1, top, len(rows) - 1], [0, 1, 2])
    return dict(zip(rows, places.tolist(), strict=True))


def _twisters(figure: Figure, limb: list[str]) -> list[tuple[int, int, int, float, Array]]:
    """Unmapped joints that lie along a forearm or shin: each with that joint, the next, its share, and the axis."""
    _, lower, end = limb
    owner, along, found = figure.rows[lower], figure.at(end) - figure.at(lower), []
    beyond = set(figure.family(figure.rows[end]))
    for row in figure.family(owner)[1:]:
        node, offset = figure.scene.nodes[row], figure.worlds[row, :3, 3] - figure.at(lower)
        share = float(offset @ along / (along @ along))
        is_on_line = 0.15 < share < 1.02 and length(across(offset, unit(along))) < 0.02 * length(along)
        if node.is_joint and not node.is_helper and row not in beyond and is_on_line:
            found.append((row, owner, figure.rows[end], min(share, 1), unit(along)))
    return found
