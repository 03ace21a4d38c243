"""Moves one body as another of a like plan moves. Each chain turns in the world as its counterpart does."""

from __future__ import annotations

import numpy as np

from ...animation.motion import frame_times, sample_poses
from ...body.plan import PERSONS, Build
from ...humanoid.chains import Turns
from ...maths import quaternion, trs
from ...maths.arrays import Array, Y, length, unit
from ...model.body import HEAD, TAIL, Label
from ...model.clip import Clip
from ...names.bones import pair_by_name
from ...report import Report
from ...rig.axes import quarter_turn
from ..contacts.misses import warn_of_miss
from ..contacts.timeline import Timeline, ease
from ..target import TargetRig
from .arms import fit_arms
from .chains import followed, laid_along, turn_at
from .creature import LEGLESS, Creature, Limb
from .floor import hold_up
from .footing import Footing
from .posing import Posing

_RAISED, _CURLED = 0.4, 0.7  # the sine of a tail's rise, and its reach as a share of its length
_MOST_DROP = 0.8  # of the way to the floor
_FINE_FPS = 60  # a foot that hangs elsewhere goes straight between keys, while its leg swings round
_STOUT, _LONG = 0.7, 1.4  # length over height: a penguin's is 0.6, a duck's 1 and a raptor's 2
_BALL = 1  # a biped that is no longer than a ball can lie on its face
_MOST_LEVELLED = 0.85  # the share of a person's tilt that a long body leaves out
_FOLDED = 0.7  # the share of a wing's length by which it points back
_LEAST_TRUNK = 0.1  # of the body's size


class CreatureRetargeter:
    def __init__(self, source: Creature, target: Creature, quarters: int, report: Report) -> None:
        """Pairs two bodies that face the same way at rest. The source's clips do so after `quarters` quarter turns."""
        self._source, self._target, self._turn = source, target, trs.affine(quarter_turn(quarters))
        self._is_limbless, self._report = target.plan.build is Build.OTHER, report
        self._scale = target.extent / source.extent if self._is_limbless else target.size / source.size
        self._pairs = _paired_labels(source, target)
        self._from_rest = trs.invert(source.worlds)
        own = {row for label in self._pairs for row in _rows_of(target.limbs[label])} | {target.hips, *target.levels}
        theirs = {row for limb in source.limbs.values() for row in _rows_of(limb)} | {source.hips, *source.levels}
        self._extras = _paired_extras(source, target, own, theirs)
        self._used = theirs.union(self._extras.values(), source.leaders[list(self._extras.values())].tolist())
        detached = np.flatnonzero(target.leaders != target.parents).tolist()
        self._fps = max(source.scene.fps, _FINE_FPS * bool(detached))
        self._turned = own.union(self._extras, detached)
        floating = [limb.rows[0] for limb in target.limbs.values() if limb.floats]
        self._rig = TargetRig(target, self._turned, target.subtree(target.hips), floating)
        nodes = [source.scene.nodes[row] for row in self._used]
        self.used = {each.name for node in nodes for each in (node, *node.ancestors())}

    def retarget(self, clip: Clip, plants_feet: bool) -> Clip:
        source, target = self._source, self._target
        times = frame_times(clip, self._fps, self.used)
        worlds = self._turn @ source.scene.worlds(sample_poses(source.scene, clip, times))
        rows = sorted(self._used)
        turned = trs.from_matrix(worlds[:, rows] @ self._from_rest[rows])[..., trs.R]
        theirs = dict(zip(rows, quaternion.continuous(turned).swapaxes(0, 1), strict=True))
        spine = list(source.levels.values()) or [0], [theirs[row] for row in source.levels or [source.hips]]
        turns = {row: turn_at(level, *spine) for row, level in target.levels.items()}
        for label, other in self._pairs.items():
            if label.side or target.plan.build not in LEGLESS:
                turns |= self._chain(label, source.limbs[other], worlds, theirs, turn_at(label == HEAD, *spine))
            elif label == HEAD:
                turns[target.limbs[HEAD].rows[-1]] = theirs[source.limbs[HEAD].rows[-1]]
        turns.setdefault(target.hips, turn_at(0.5, *spine) if target.is_reared else theirs[source.hips])
        posing = Posing(target, self._rig, turns, self._turned)
        self._correct_trunk(posing, worlds)
        timeline, body = Timeline(times, clip.loops), turn_at(0.5, *spine)
        if target.plan.build in (Build.BIRD, Build.BIPED) and source.plan.build in PERSONS:
            body = self._level_the_back(posing, body)
        way = source.centre(worlds) - source.centre(source.worlds[None])
        if not source.scene.has_bind:
            way += (source.centre(source.worlds[None]) - source.centre(worlds[:1])) * [1, 0, 1]
        way[:, 1] *= not target.is_reared
        posing.shift = self._scale * way + target.centre(target.worlds[None]) - target.centre(posing.worlds())
        self._float(posing, worlds)
        arms = {label: source.limbs[other] for label, other in self._pairs.items() if other.kind == "arm"}
        if plants_feet and source.plan.build in PERSONS:
            misses = fit_arms(posing, arms, worlds, timeline)
            warn_of_miss(self._report, "each_other", clip.name, times, misses, target.extent)
        if legs := {label: other for label, other in self._pairs.items() if label.kind == "leg"}:
            Footing(posing, source, worlds, body, legs, timeline).fit(plants_feet, arms)
        elif source.legs or self._is_limbless or target.is_reared:
            hold_up(posing, arms, body, timeline)
        for row, twin in self._extras.items():
            own = quaternion.multiply(quaternion.inverse(theirs[source.leaders[twin]]), theirs[twin])
            turns[row] = quaternion.multiply(posing.turn_of(target.leaders[row]), own)
        posing.write(result := Clip(clip.name, clip.duration), times)
        return result

    def _chain(self, label: Label, other: Limb, worlds: Array, theirs: Turns, body: Array) -> Turns:
        """Gives the turns of one chain. `body` is the turn of the trunk where it starts."""
        limb, turns, points = self._target.limbs[label], [theirs[row] for row in other.rows], other.points(worlds)
        if limb.is_stilt:
            return {limb.rows[0]: body}
        if limb.floats:
            is_foot = label.kind == "leg" and (other.foot is not None or other.ankle < len(turns))
            end = theirs[other.foot or other.rows[min(other.ankle, len(turns) - 1)]] if is_foot else turns[-1]
            return {limb.rows[0]: end}
        if label == HEAD:
            levels, neck = other.shares(len(turns) - 1), limb.shares(len(limb.rows) - 1)
            along = [-0.01, *(levels[1:] + levels[:-1]) / 2, 1.01], [body, *turns]
            return dict(
                zip(limb.rows, [*(turn_at(u, *along) for u in (neck[1:] + neck[:-1]) / 2), turns[-1]], strict=True)
            )
        if label.kind == "leg":
            return self._leg(limb, other, points, theirs, body)
        found, directions = followed(limb.shares(), other.shares(), other.rest, points, turns)
        bones = np.diff(limb.rest, axis=0)
        if label.kind in ("arm", "wing"):
            found = list(map(quaternion.multiply, found, laid_along(bones, directions)))
        elif label == TAIL and self._target.legs:
            found = self._tail(limb, other, found, points, body)
        return dict(zip(limb.rows, found, strict=True))

    def _leg(self, limb: Limb, other: Limb, points: Array, theirs: Turns, body: Array) -> Turns:
        """Gives a first pose, which the footing then bends. A foot turns as the source's does, and else stays level."""
        turns, own, ankle = [theirs[row] for row in other.rows], limb.ankle, other.ankle
        found, _ = followed(
            limb.shares(own), other.shares(ankle), other.rest[: ankle + 1], points[:, : ankle + 1], turns[:ankle]
        )
        feet = turns[ankle:] or [body if other.foot is None else theirs[other.foot]]
        found += [feet[min(bone, len(feet) - 1)] for bone in range(len(limb.rows) - own)]
        return dict(zip(limb.rows, found, strict=True)) | ({} if limb.foot is None else {limb.foot: feet[0]})

    def _tail(self, limb: Limb, other: Limb, turns: list[Array], points: Array, body: Array) -> list[Array]:
        """Lets a walker's tail keep its shape, and point as the source's does.

        One that is raised or curled, or that would then drag on the floor, is carried as at rest and swings from there.
        So is any whose source has a tail of one bone, which may be only a rump.
        """
        own, theirs = limb.rest[-1] - limb.rest[0], other.rest[-1] - other.rest[0]
        turns = [quaternion.multiply(turn, quaternion.between(own, theirs)) for turn in turns]
        is_stub = 1 in (len(limb.rows), len(other.rows))
        is_carried = unit(own)[1] > _RAISED or length(own) < _CURLED * limb.length or is_stub
        usual = quaternion.rotate(quaternion.inverse(body), points[:, -1] - points[:, 0]).mean(axis=0)
        drop = -min(unit(usual)[1], unit(theirs)[1]) * limb.length
        if is_carried or len(self._target.legs) > 4 or drop > _MOST_DROP * (limb.rest[0, 1] - self._target.floor):
            back = quaternion.multiply(
                quaternion.multiply(body, quaternion.between(usual, own)), quaternion.inverse(body)
            )
            turns = [quaternion.multiply(back, turn) for turn in turns]
        return turns

    def _correct_trunk(self, posing: Posing, worlds: Array) -> None:
        """Turns the whole trunk to slope as the source's does, which other bones with the same bends do not."""
        source, target = self._source, self._target
        lines = [
            np.subtract(*body.girdles(each))
            for body, each in ((source, source.worlds[None]), (target, target.worlds[None]))
        ]
        if length(lines[0]) > _LEAST_TRUNK * source.size and length(lines[1]) > _LEAST_TRUNK * target.size:
            now, body = np.subtract(*source.girdles(worlds)), posing.turns[target.hips]
            tipped = quaternion.between(quaternion.rotate(body, lines[0]), now)
            wanted = quaternion.rotate(quaternion.multiply(tipped, body), lines[1])
            posing.turn(list(target.levels), quaternion.between(np.subtract(*target.girdles(posing.worlds())), wanted))

    def _level_the_back(self, posing: Posing, body: Array) -> Array:
        """Tips a long body less than a person's, or a fall would stand it on its beak. Gives the trunk's new turn."""
        target = self._target
        if not (target.probes and target.probes_of(None).any()):
            return body
        skin = target.probes.at(target.worlds[None])[0, target.probes_of(None)]
        # A beak or a trunk that juts out meets the floor as early as the front of a body that is twice as long.
        along = (skin - target.at_row(target.hips)) @ target.forward
        is_bird = target.plan.build is Build.BIRD
        long, least = max(2 * along.max(), np.ptp(along) * is_bird), _STOUT if is_bird else _BALL
        if not (share := _MOST_LEVELLED * ease(long / (np.ptp(skin[:, 1]) or 1), least, _LONG)):
            return body
        upright = quaternion.between(quaternion.rotate(body, Y), Y)
        back = quaternion.slerp(quaternion.IDENTITY, upright, np.full(len(body), share))
        middle = [row for label, limb in target.limbs.items() if not label.side for row in limb.rows]
        posing.turn(list({target.hips, *target.levels, *middle}), back)
        return quaternion.multiply(back, body)

    def _float(self, posing: Posing, worlds: Array) -> None:
        """Puts floating hands where the source's are, seen from the shoulders and at their own distance."""
        for label, other in self._pairs.items():
            if (limb := self._target.limbs[label]).floats and label.kind != "leg":
                theirs = self._source.limbs[other]
                path = np.diff(theirs.points(worlds)[:, [0, -1]], axis=1)[:, 0] * limb.length / theirs.length
                posing.slides[limb.rows[0]] = path - np.diff(limb.points(posing.worlds()), axis=1)[:, 0]


def _rows_of(limb: Limb) -> list[int]:
    return [*limb.rows, *([] if limb.foot is None else [limb.foot])]


def _paired_labels(source: Creature, target: Creature) -> dict[Label, Label]:
    """Gives the source's chain for each of the target's that has one.

    Where the numbers of legs differ, each takes the nearest that is in step with it, as every other one is.
    """
    pairs = {}
    for label in target.limbs:
        kinds = [label.kind, *{"arm": ["wing"], "wing": ["arm"]}.get(label.kind, [])]
        kinds = [kind for kind in kinds if kind == label.kind or not any(each.kind == kind for each in target.limbs)]
        others = [other for kind in kinds for other in source.limbs if (other.kind, other.side) == (kind, label.side)]
        way = target.limbs[label].rest[-1] - target.limbs[label].rest[0]
        if label.kind == "wing" and unit(way) @ target.forward < -_FOLDED:  # it stays folded while arms swing
            others = [other for other in others if other.kind == "wing"]
        if label in others:
            pairs[label] = label
        elif others and (label.kind == "leg" or label.order == 1):
            pairs[label] = min(
                others, key=lambda other: ((other.order - label.order) % 2, abs(other.order - label.order))
            )
    return pairs


def _paired_extras(source: Creature, target: Creature, own: set[int], theirs: set[int]) -> dict[int, int]:
    """Pairs the rows of ears, jaws, feathers and the like, where both they and their parents have the same names."""
    nodes, others = ([body.scene.nodes[row] for row in body.subtree(body.hips)] for body in (target, source))
    named, rows, source_rows = pair_by_name(nodes, others), target.scene.index(), source.scene.index()
    return {
        rows[node.name]: source_rows[other.name]
        for node, other in named.items()
        if node.is_joint
        and node.parent in named
        and named[node.parent] is other.parent
        and not node.label[-3:].isdigit()
        if rows[node.name] not in own and source_rows[other.name] not in theirs
        if own.isdisjoint(target.subtree(rows[node.name]))
    }
