"""Puts a creature's feet where the source's are, and keeps its body on the floor and out of it."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ...body.plan import Build
from ...maths import quaternion
from ...maths.arrays import Array, Y, across, cross, length, unit
from ...maths.tolerances import LARGEST_NUMBER
from ...model.body import HEAD, TAIL, Label
from ..contacts.clearing import swing_clear
from ..contacts.timeline import Timeline, ease
from .chains import are_alike, reaching
from .creature import Creature, Limb
from .floor import Floor
from .posing import Posing

# Lengths are shares of a leg's.
_DOWN, _UP = 0.05, 0.3  # a foot bears weight at the first height, and none at the second
_NEAR_THE_FLOOR, _ALOFT = 0.15, 0.8
_BURIED = 0.25  # a source that goes deeper into the floor means to
_GRAZE = 0.02  # a belly or a snout may touch the floor this deep
_MOST_SLIP, _MOST_CROUCH = 0.25, 0.15
_LEAST_DROP = 0.5  # a leg that reaches for its place stays within 60 degrees of upright
_STRAIGHT = 0.985  # a leg that reaches this share of its length shows no way to bend
_SLACK = 0.015  # a foot in the air may miss its place by this, which would bend a straight knee by 20 degrees
_BIAS = 0.03  # radians
_EASE = 0.2  # seconds
_LIFTS = {
    HEAD: np.radians(-18),
    TAIL: np.radians(60),
}  # about the body's left, as far as each may go to clear the floor
_HEAD_LIFT = np.radians(60)  # upwards, for a biped that crawls or lies
_TIP = np.radians(20)  # as far as a body on four legs or more tips to clear the floor
_SEATED, _SQUATTING = 0.12, 0.28  # the height of a person's hips: on the floor, and at their lowest on the feet
_FIRMEST = 4  # the power of a foot's bearing by which it counts, so that one that skims the floor carries little


class Footing:
    def __init__(
        self, posing: Posing, source: Creature, worlds: Array, body: Array, legs: dict[Label, Label], timeline: Timeline
    ) -> None:
        """Measures the source's footing.

        `worlds` are the source's, and `body` is the turn of its trunk. `legs` has its leg for each of ours.
        """
        self._posing, self._target, self._timeline, self._body = posing, posing.body, timeline, body
        self._size, self._scale = posing.body.size, posing.body.size / source.size
        self._legs = {label: source.limbs[other] for label, other in legs.items()}
        self._points = {label: self._scale * limb.points(worlds) for label, limb in self._legs.items()}
        soles, lowest = _heights(source, worlds, is_source=True)
        self._soles = {label: self._scale * np.maximum(soles[other], 0) for label, other in legs.items()}
        self._lowest = self._scale * (np.maximum(lowest, 0) + np.minimum(lowest + _BURIED * source.size, 0))
        self._deepest = self._scale * np.minimum(lowest, 0)
        self._floor = self._target.floor + self._deepest - _GRAZE * self._size
        self._ground = Floor(posing, self._floor, timeline)
        self._upright = ease(quaternion.rotate(body, Y)[:, 1], 0.2, 0.6)
        self._is_stiff = all(self._target.limbs[label].is_stiff for label in legs)
        self._bearing, self._on_legs = {}, {}
        for label, points in self._points.items():
            self._on_legs[label] = ease((points[:, 0] - points[:, -1])[:, 1] / self._size, _SEATED, _SQUATTING)
            stands = np.maximum(self._upright, self._on_legs[label] * self._is_stiff)
            self._bearing[label] = ease(self._soles[label] / self._size, _UP, _DOWN) * stands

    def fit(self, plants_feet: bool, arms: Collection[Label]) -> None:
        """Sets the body on its feet. `arms` are the limbs that move as the source's arms do."""
        posing, limbs = self._posing, self._target.limbs
        worlds = posing.worlds()
        own = {label: limbs[label].points(worlds) for label in self._legs}
        goals = {label: self._goal(label, points[:, 0], plants_feet) for label, points in own.items()}
        soles, _ = _heights(self._target, worlds)
        misses = {
            label: self._soles[label] - (soles[label] + (goals[label] - own[label][:, -1])[:, 1]) for label in own
        }
        bearing = np.array(list(self._bearing.values()))
        rise = (bearing * list(misses.values())).sum(axis=0) / np.maximum(bearing.sum(axis=0), 1)
        rise = self._timeline.smoothed(rise, _EASE)
        for label, goal in goals.items():
            goal[:, 1] += rise + self._bearing[label] * (misses[label] - rise)
        tops = {label: points[:, 0] + np.outer(rise, Y) for label, points in own.items()}
        if self._is_stiff:
            tops = self._ride(tops, goals)
        beyond = [length(goals[label] - top) - _reach(limbs[label]) for label, top in tops.items()]
        crouch = (bearing * beyond).max(axis=0).clip(0, _MOST_CROUCH * self._size)
        height = posing.shift[:, 1] + rise
        posing.shift[:, 1] = height - self._timeline.envelope(crouch, _EASE)
        self._clear_the_floor()
        for label, goal in goals.items():  # a foot in the air goes with the body
            goal[:, 1] += (1 - self._bearing[label]) * (posing.shift[:, 1] - height)
        first = dict(posing.turns)
        for _ in range(2):
            posing.turns.update(first)
            self._reach(goals)
            soles, lowest = _heights(self._target, posing.worlds())
            for label, goal in goals.items():
                miss = np.minimum(self._soles[label], np.maximum(soles[label], self._lowest)) - soles[label]
                goal[:, 1] += np.maximum(miss, self._bearing[label] * miss)
        miss = (
            np.clip(lowest, np.where(self._lowest > 0, self._lowest, self._deepest) - _GRAZE * self._size, self._lowest)
            - lowest
        )
        posing.shift[:, 1] += np.maximum(miss, ease(self._lowest / self._size, _ALOFT, _NEAR_THE_FLOOR) * miss)
        self._ground.clear_the_arms(arms, self._body)

    def _ride(self, tops: dict[Label, Array], goals: dict[Label, Array]) -> dict[Label, Array]:
        """Moves the body away from each planted foot by as much as its stiff leg is too long, and gives the new tops.

        It tips where the hind legs need more than the front ones, or less. A foot in the air goes with it.
        """
        posing, limbs, pushes, holds, places = self._posing, self._target.limbs, [], [], []
        for order in sorted({label.order for label in tops}):
            pair = [label for label in tops if label.order == order]
            ways = np.array([tops[label] - goals[label] for label in pair])
            spare = np.maximum([[limbs[label].length] for label in pair] - length(ways), 0)
            bearing = np.array([self._bearing[label] * self._on_legs[label] for label in pair])
            pushes.append(_firmest(unit(ways) * spare[..., None], bearing))
            holds.append(bearing.max(axis=0))
            places.append(np.mean([tops[label] for label in pair], axis=0))
        push = _firmest(np.array(pushes), np.array(holds)) * np.max(holds, axis=0)[:, None]
        line = places[0] - places[-1]
        tipped = line + (pushes[0] - pushes[-1]) * (holds[0] * holds[-1])[:, None]
        tip = quaternion.between(line, tipped) if len(places) > 1 else quaternion.IDENTITY
        centre = self._target.centre(posing.worlds())
        posing.turn(list(posing.turns), tip)
        posing.shift += centre - self._target.centre(posing.worlds()) + push
        middle = np.mean(list(tops.values()), axis=0)
        moved = {label: middle + push + quaternion.rotate(tip, top - middle) for label, top in tops.items()}
        for label, goal in goals.items():
            goal += (1 - self._bearing[label] * self._on_legs[label])[:, None] * (moved[label] - tops[label])
        return moved

    def _goal(self, label: Label, top: Array, plants_feet: bool) -> Array:
        """Gives where a leg's tip belongs: it leaves its place at rest as the source's does, seen from the hip."""
        limb, other, theirs = self._target.limbs[label], self._legs[label], self._points[label]
        rest = self._scale * other.rest
        if limb.ankle == len(limb.rows) and other.ankle < len(other.rows) and not limb.floats:
            rest, theirs = _as_peg(rest[None], other, self._scale)[0], _as_peg(theirs, other, self._scale)
        stance = limb.rest[-1] - limb.rest[0] - (rest[-1] - rest[0])
        goal = top + theirs[:, -1] - theirs[:, 0] + quaternion.rotate(self._body, stance)
        is_down = (self._soles[label] < _DOWN * self._size) & (self._upright > 0.5)
        if plants_feet and is_down.any():
            # While a foot is down, it keeps one distance from the source's, and so is as still.
            apart, steps = across(goal - theirs[:, -1], Y)[is_down], np.cumsum(~is_down)[is_down]
            means = np.array([np.bincount(steps, axis)[steps] for axis in apart.T]).T / np.bincount(steps)[steps, None]
            times, most = self._timeline.times, _MOST_SLIP * self._size
            held = np.array([np.interp(times, times[is_down], axis) for axis in (means - apart).T]).T
            goal += held * np.minimum(most / np.maximum(length(held), 1e-12), 1)[:, None]
        return goal

    def _reach(self, goals: dict[Label, Array]) -> None:
        posing, worlds = self._posing, self._posing.worlds()
        for label, goal in goals.items():
            limb, other = self._target.limbs[label], self._legs[label]
            points, count = limb.points(worlds), limb.ankle
            if limb.floats:
                tip = goal
                if limb.is_stilt:
                    way, hanging = unit(goal - points[:, 0]), quaternion.rotate(self._body, limb.rest[1] - limb.rest[0])
                    posing.turns[limb.rows[0]] = quaternion.multiply(quaternion.between(hanging, way), self._body)
                    tip = points[:, 0] + limb.length * way
                posing.slides[limb.rows[0]] = posing.slides.get(limb.rows[0], 0) + tip - points[:, -1]
                continue
            rest, bones = np.diff(limb.rest[: count + 1], axis=0), np.diff(points[:, : count + 1], axis=1)
            bends = across(unit(rest), unit(rest.sum(axis=0)))
            if length(rest.sum(axis=0)) > _STRAIGHT * length(rest).sum():
                shape = across(unit(bones), unit(bones.sum(axis=1, keepdims=True)))
                knee = np.outer(
                    np.sign(0.5 - (limb.shares(count)[1:] + limb.shares(count)[:-1]) / 2), self._target.forward
                )
                bends = quaternion.rotate(quaternion.inverse(self._body)[:, None], shape).mean(axis=0) + _BIAS * knee
            elif not _bend_alike(limb, other):  # the source's bends would undo this leg's own
                posing.turns.update(dict.fromkeys(limb.rows[:count], self._body))
                bones = quaternion.rotate(self._body[:, None], rest)
            swing = quaternion.between(quaternion.rotate(self._body, rest.sum(axis=0)), bones.sum(axis=1))
            bias = quaternion.rotate(
                quaternion.multiply(swing, self._body)[:, None], bends / (np.abs(bends).max() or 1)
            )
            way = goal - (points[:, -1] - points[:, count]) - points[:, 0]
            # A planted foot that is out of reach rises over its place, and is not dragged from it.
            reach = length(rest).sum()
            drop = np.sqrt(np.maximum(reach**2 - length(across(way, Y)) ** 2, (_LEAST_DROP * reach) ** 2))
            way[:, 1] += self._bearing[label] * np.maximum(-way[:, 1] - drop, 0)
            slack = _SLACK * limb.length * (1 - self._bearing[label])
            way += unit(way) * np.clip(length(bones.sum(axis=1)) - length(way), -slack, slack)[:, None]
            turns = reaching(bones, 2 * _BIAS * bias, way)
            for bone, row in enumerate(limb.rows[:count]):
                posing.turn([row], turns[:, bone])

    def _clear_the_floor(self) -> None:
        """Raises the tail and the neck out of the floor, and then the body by what is still in it."""
        target = self._target
        if not target.probes:
            return
        left = unit(across(quaternion.rotate(self._body, cross(Y, target.forward)), Y))
        for label in _LIFTS.keys() & target.limbs.keys():
            rows = target.limbs[label].rows
            if label == TAIL or (len(rows) > 1 and len(target.legs) <= 4):  # a head with no neck would only nod
                self._ground.swing(label, left, _LIFTS[label], self._upright)
        is_trunk = target.probes_of(None) & ~np.any([target.probes_of(label) for label in target.legs], axis=0)
        if target.plan.build is Build.BIPED and HEAD in target.limbs and self._upright.min() < 1:
            # One who lies down lifts a large head, and does not hang from it.
            self._raise_body(is_trunk & ~target.probes_of(HEAD))
            self._ground.swing(HEAD, unit(cross(quaternion.rotate(self._body, Y), Y)), _HEAD_LIFT, 1 - self._upright)
        elif len(target.legs) > 2:
            self._level(is_trunk)
        self._raise_body(is_trunk)

    def _level(self, probes: Array) -> None:
        """Tips a body whose snout or rump is in the floor, since raising all of it would lift its feet."""
        posing, target = self._posing, self._target
        assert target.probes
        worlds = posing.worlds()
        centre, points = target.centre(worlds), target.probes.at(worlds)[:, probes]
        if (points[..., 1].min(axis=1, initial=np.inf) < self._floor).any():
            offsets, floor = points - centre[:, None], self._floor - centre[:, 1]
            left = quaternion.rotate(self._body, cross(Y, target.forward))  # a level one would flip as the body rolls
            tips = [swing_clear(offsets, floor, left, most, self._timeline, self._upright) for most in (-_TIP, _TIP)]
            posing.turn(list(posing.turns), quaternion.multiply(*tips))
            posing.shift += centre - target.centre(posing.worlds())

    def _raise_body(self, probes: Array) -> None:
        self._posing.shift[:, 1] += self._timeline.envelope(self._ground.depths(probes), _EASE)


def _heights(body: Creature, worlds: Array, is_source: bool = False) -> tuple[dict[Label, Array], Array]:
    """Gives how high each sole is above the floor, and the lowest point of the body."""
    if body.probes and all(body.probes_of(label).any() for label in body.legs):
        heights = body.probes.at(worlds)[..., 1] - body.floor
        soles = {label: heights[:, body.probes_of(label)].min(axis=1) for label in body.legs}
        return soles, heights[:, body.probes_of(None)].min(axis=1)
    soles = {}
    for label, limb in body.legs.items():
        # With no skin, each joint of a source's foot is down where it is lowest, unless that is far above its rest.
        first = min(limb.ankle, len(limb.rest) - 1)
        heights, rest = limb.points(worlds)[:, first:, 1], limb.rest[first:, 1]
        down = np.minimum(heights.min(axis=0), rest + _DOWN * body.size) if is_source else rest
        soles[label] = (heights - down).min(axis=1)
    return soles, np.min(list(soles.values()), axis=0)


def _firmest(vectors: Array, bearing: Array) -> Array:
    """Averages vectors shaped (leg, frame, 3), in favour of the legs that bear most."""
    weights = bearing[..., None] ** _FIRMEST
    mean: Array = (weights * vectors).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-12)
    return mean


def _as_peg(points: Array, leg: Limb, scale: float) -> Array:
    """Gives the top and the tip of a leg whose shin went on to the floor, for a target that has no foot to roll."""
    ankles, height = points[:, leg.ankle], scale * (leg.rest[leg.ankle, 1] - leg.rest[-1, 1])
    return np.stack([points[:, 0], ankles + height * unit(ankles - points[:, leg.ankle - 1])], axis=1)


def _reach(limb: Limb) -> float:
    """Gives how far a leg reaches when it is straight down to the ankle. A shoe that floats goes anywhere."""
    bones = np.diff(limb.rest, axis=0)
    return (
        LARGEST_NUMBER
        if limb.floats and not limb.is_stilt
        else float(length(bones[: limb.ankle]).sum() + length(bones[limb.ankle :].sum(axis=0)))
    )


def _bend_alike(limb: Limb, other: Limb) -> bool:
    own, theirs = (np.diff(unit(np.diff(each.rest[: each.ankle + 1], axis=0)), axis=0) for each in (limb, other))
    return are_alike(limb.shares(limb.ankle), other.shares(other.ankle)) and bool(
        ((own * theirs).sum(axis=1) > -0.01).all()
    )
