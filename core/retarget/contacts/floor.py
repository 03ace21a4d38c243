"""Sets the character's real surface on the floor, and changes the direction of no limb."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...maths import quaternion
from ...maths.arrays import Array, Y, across, cross, length, unit
from ...model.roles import LEGS, LIMBS, TOES, Limb, Role, Side
from .mannequin import foot_reach, sole_heights
from .motion import Motion
from .support import Support
from .surface import Part, Probes, Surface
from .timeline import ease

# Lengths are shares of the leg's length.
_GROUNDED, _AIRBORNE = 0.125, 0.375  # between these heights, the hips take over from the feet in setting the height
# A part that the source holds well above the floor does not carry the character, whose tail or hem may drag.
_CARRYING, _DRAG = 0.12, 3  # above this height, it may sink by so many times the rest of its height
_ROUND, _FLESH_SINKS = 1.2, 0.02  # flesh lies within so many half widths of the body, and sinks by this of the height
_THINNEST_BULK = 0.75  # in those half widths
_UPPER_BODY_NEAR = 0.5  # an upper body that stays above this is not looked at
_SHORTEST_LEVER = 0.3  # leaning cannot raise a point that is nearer the hips than about this
_MOST_LEAN, _LEAN_PASSES, _LEAN_SECONDS = np.radians(16), 2, 0.3
_MOST_HEAD_LIFT, _HEAD_LEVER = np.radians(45), 0.5  # a head's lowest point lies about half of its height from its joint
_LONG_FOOT = 1.3  # a foot that is longer for its leg than so many times the source's rolls less than that one
_ROLLING, _UPENDED = np.radians([80, 130])  # a foot that is tilted further does not roll on its sole
_USUAL_HEIGHT = 2.1
_FLESH_GIVES = 0.008  # of the character's height: how far a trunk that is lain on is pressed flat


class Floor:
    """The floor under one character, which lies where its soles are in its T-pose."""

    def __init__(self, surface: Surface) -> None:
        self._surface, self._figure = surface, surface.figure
        feet = [_foot_vertices(surface, side) for side in Side]
        self._soles = [probes for vertices in feet if (probes := surface.outline(vertices))]
        self.has_soles = len(self._soles) == len(Side)
        self.height = float(surface.points[np.concatenate(feet), 1].min()) if self.has_soles else self._figure.ground
        tips = surface.points[np.concatenate(feet), 2].max(initial=-np.inf)
        self._foot_reach = float(tips - self._figure.middle(Role.LEFT_FOOT)[2]) / self._figure.leg_length

    @property
    def body_height(self) -> float:
        return self._surface.height if self.has_soles else _USUAL_HEIGHT * self._figure.leg_length

    @cached_property
    def stiff_legs(self) -> list[Limb]:
        """The legs whose whole mesh goes with the thigh, so that their knees bend nothing."""
        below = {leg: self._surface.vertices(Part.SHIN, Part.FOOT, side=side) for side, leg in LEGS.items()}
        return [leg for leg, vertices in below.items() if self.has_soles and not len(vertices)]

    @cached_property
    def _legs(self) -> Probes | None:
        return self._surface.outline(self._surface.vertices(Part.THIGH, Part.SHIN))

    @cached_property
    def _trunk(self) -> tuple[Probes | None, Probes | None]:
        """The probes of the pelvis, and those of the rest of the trunk with the head."""
        surface, figure = self._surface, self._figure
        vertices = surface.vertices(Part.TRUNK, Part.HEAD)
        is_low = surface.points[vertices, 1] < (figure.middle(Role.LEFT_UPPER_LEG) + figure.torso() / 3)[1]
        return surface.outline(vertices[is_low]), surface.outline(vertices[~is_low])

    @cached_property
    def _seat(self) -> Probes | None:
        """The probes of the flesh round the hips, without a thin tail that sticks out or a hem that hangs down."""
        surface, figure = self._surface, self._figure
        vertices, hips = surface.vertices(Part.TRUNK, Part.THIGH), figure.middle(Role.LEFT_UPPER_LEG)
        offsets = surface.points[vertices] - hips
        is_low = offsets[:, 1] < figure.torso()[1] / 3
        half_width = np.abs(offsets[is_low & (offsets[:, 1] > 0), 0]).max(initial=0)
        is_near = length(offsets) < _ROUND * half_width
        is_beyond = is_low & ~is_near & (surface.owners[vertices] == figure.hips)
        return surface.outline(vertices[is_low & is_near | is_beyond & _is_bulk(offsets[is_beyond], half_width)])

    @cached_property
    def _head(self) -> Probes | None:
        return self._surface.outline(self._surface.vertices(Part.HEAD))

    @cached_property
    def _arms(self) -> Probes | None:
        return self._surface.outline(self._surface.vertices(Part.UPPER_ARM, Part.FOREARM, Part.HAND))

    def sole_heights(self, target: Motion) -> Array:
        """Gives the height of each sole's lowest point, shaped (frame, side)."""
        if not self.has_soles:
            return sole_heights(target)
        return np.column_stack([self._lowest(sole, target) for sole in self._soles])

    def leg_and_pelvis_height(self, target: Motion, support: Support) -> Array:
        """Gives the lowest height at which legs or pelvis may carry the body, or a great one where neither may."""
        heights, leg = support.heights, self._figure.leg_length
        lowest = np.full(len(heights.pelvis), np.inf)
        if self.has_soles and heights.knees.min() < _AIRBORNE:
            lowest = self._lowest(self._legs, target) + leg * _dragging(heights.knees.min(axis=1))
        if self.has_soles and heights.pelvis.min() < _AIRBORNE:
            pelvis = self._lowest(self._trunk[0], target) + _FLESH_GIVES * self.body_height
            lowest = np.minimum(lowest, pelvis + leg * _dragging(heights.pelvis))
            lowest = np.minimum(lowest, self._lowest(self._seat, target) + _FLESH_SINKS * self.body_height)
        return lowest

    def _lowest(self, probes: Probes | None, target: Motion) -> Array:
        if probes is None:
            return np.full(len(target.timeline.times), np.inf)
        return probes.heights(target).min(axis=1) - self.height

    def lower_body_height(self, target: Motion, support: Support) -> Array:
        return np.minimum(self.sole_heights(target).min(axis=1), self.leg_and_pelvis_height(target, support))

    def copy_clearance(self, target: Motion, source: Motion) -> None:
        """Gives a character with no mesh the source's height above the floor, scaled by its legs."""
        clearance = sole_heights(source).min(axis=1) / source.figure.leg_length
        lift = self._figure.leg_length * clearance - sole_heights(target).min(axis=1)
        target.shift((ease(clearance, _AIRBORNE, _GROUNDED) * lift)[:, None] * Y)

    def level_long_feet(self, target: Motion, source: Motion, support: Support) -> None:
        """Tilts long feet less than the source's, since on short legs they would vault the body at every step."""
        longer = self._foot_reach / foot_reach(source.figure)
        if longer <= _LONG_FOOT:
            return
        rows, heights, turns = self._figure.rows, support.heights, {}
        is_rolling = ease(heights.feet, 2 * _AIRBORNE, _AIRBORNE) * ease(heights.knees, _CARRYING, _AIRBORNE)
        for side, share in zip(Side, is_rolling.T * (1 - min(_LONG_FOOT / longer, 1) ** 2), strict=True):
            for role in (role for role in (LEGS[side].end, TOES[side]) if role in rows):
                to_level = quaternion.between(target.direction(role, Y), Y)
                tilts = quaternion.angle_between(to_level, quaternion.IDENTITY)
                turns[rows[role]] = quaternion.slerp(
                    quaternion.IDENTITY, to_level, share * ease(tilts, _UPENDED, _ROLLING)
                )
        target.turn(turns)

    def ground(self, target: Motion, support: Support) -> None:
        """Sets the body on the floor by its legs and pelvis. An upper body that is on it too then leans to meet it."""
        leg, height = self._figure.leg_length, support.heights.lower_body
        to_support = leg * support.level - self.lower_body_height(target, support)
        in_air = -leg * support.drift
        lift = in_air + ease(height, _AIRBORNE, _GROUNDED) * (to_support + leg * support.gaps(height) - in_air)
        target.shift(np.maximum(lift, to_support)[:, None] * Y)
        if support.heights.upper_body.min() < _UPPER_BODY_NEAR and (self._trunk[1] or self._arms):
            self._raise_head(target, support)
            self._lean(target, support)
            self._rest_on_upper_body(target, support)

    def _upper_body_rise(self, target: Motion, support: Support) -> Array:
        """Gives how far the upper body must rise, which may be negative where the source's is on the floor."""
        lowest = np.minimum(self._lowest(self._trunk[1], target), self._lowest(self._arms, target))
        rise = self._figure.leg_length * support.level - lowest
        return np.maximum(rise, rise * support.touches(support.heights.upper_body))

    def _raise_head(self, target: Motion, support: Support) -> None:
        """Lifts a large head from the floor at the neck, so that it does not lift the whole body."""
        figure, timeline = self._figure, target.timeline
        if self._head is None:
            return
        under = figure.leg_length * support.level - self._lowest(self._head, target) - _FLESH_GIVES * self.body_height
        if under.max() > 0:
            size = self._head.in_t_pose(figure)[:, 1].max() - figure.at(Role.HEAD)[1]
            angles = np.clip(under / max(size * _HEAD_LEVER, _SHORTEST_LEVER * figure.leg_length), 0, _MOST_HEAD_LIFT)
            axes = cross(target.direction(Role.HEAD, Y), Y)
            angles = timeline.envelope(angles, 2 * _LEAN_SECONDS) * length(axes)
            target.turn({figure.rows[Role.HEAD]: quaternion.from_axis_angle(unit(axes), angles)})

    def _lean(self, target: Motion, support: Support) -> None:
        """Tips the trunk about the thighs. Arms and legs go on pointing where they did."""
        figure, timeline, leaned = self._figure, target.timeline, np.zeros((1, 3))
        is_on_legs = ease(support.heights.lower_body, _AIRBORNE, _GROUNDED)
        is_near = ease(support.heights.upper_body, _UPPER_BODY_NEAR, _AIRBORNE)
        pivot = target.middle(Role.LEFT_UPPER_LEG)
        for _ in range(_LEAN_PASSES):
            rise = self._upper_body_rise(target, support)
            ahead = across(target.middle(Role.LEFT_UPPER_ARM) - pivot, Y)
            # The trunk moves the shoulders, and the arms only hang from those.
            lever = np.maximum(length(ahead), _SHORTEST_LEVER * figure.leg_length)
            wanted = cross(ahead / lever[:, None], Y) * (is_on_legs * is_near * rise / lever)[:, None]
            total = leaned + timeline.smoothed(wanted, _LEAN_SECONDS)
            total *= _MOST_LEAN / np.maximum(length(total), _MOST_LEAN)[:, None]
            turns = dict.fromkeys((figure.rows[limb.upper] for limb in LIMBS), quaternion.IDENTITY)
            step, leaned = total - leaned, total
            target.turn(turns | {figure.rows[Role.HIPS]: quaternion.from_axis_angle(unit(step), length(step))})
            target.shift(pivot - target.middle(Role.LEFT_UPPER_LEG))

    def _rest_on_upper_body(self, target: Motion, support: Support) -> None:
        """Rests the body on its chest or head where they reach the floor, and on its arms where the legs are off it."""
        level, heights = self._figure.leg_length * support.level, support.heights
        on_arms = ease(heights.lower_body, _GROUNDED, _AIRBORNE) * self._upper_body_rise(target, support)
        under = level - self._lowest(self._trunk[1], target) - _FLESH_GIVES * self.body_height
        lift = np.maximum.reduce([on_arms, under, level - self.lower_body_height(target, support)])
        target.shift(lift[:, None] * Y)


def _foot_vertices(surface: Surface, side: Side) -> Array:
    """Gives the vertices of a foot, of the shin for a peg leg, or of a thigh that carries the whole leg."""
    for part in (Part.FOOT, Part.SHIN):
        if len(vertices := surface.vertices(part, side=side)):
            return vertices
    thigh, (_, knee, ankle) = surface.vertices(Part.THIGH, side=side), map(surface.figure.at, LEGS[side])
    return thigh[surface.points[thigh, 1] < (knee + ankle)[1] / 2]


def _is_bulk(offsets: Array, half_width: float) -> bool:
    """Tells whether points, from between the thighs, are a thick end of the body that lies before or behind the legs.

    A hem goes round the legs or is wider than the hips, and an apron, a sheath or a tail is thin.
    """
    if len(offsets) < 4 or np.ptp(np.sign(offsets[:, 2])) or np.abs(offsets[:, 0]).max() > half_width:
        return False
    axes = np.linalg.eigh(np.cov(offsets.T))[1]
    return bool(np.ptp(offsets @ axes, axis=0).min() > _THINNEST_BULK * half_width)


def _dragging(heights: Array) -> Array:
    return _DRAG * np.maximum(heights - _CARRYING, 0)
