"""Feet and the ground: how high the soles are, and holding a planted foot still with two-bone IK."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths import quaternion, trs
from ...maths.arrays import Array, X, Y, Z, across, cross, length, unit
from ..poses.figure import Figure, Turns, Worlds
from ..role_names import LEG, SIDES

_STILL = 0.5  # leg lengths a second; generous, since a planted foot follows whatever the source's still does
_LOW = 0.15  # of the leg, above the ground
_STRAIGHTEST = 0.9995  # of the leg's length
_EASE = 0.12  # seconds over which the hips sink for a foot that is out of reach


def sole_heights(figure: Figure, worlds: Worlds) -> Array:
    """Above the ground, shaped (frame, 4): each heel and ball, which lie on the ground in the figure's T-pose."""
    heights = []
    for side in SIDES:
        foot, ankle = figure.rows[side + "Foot"], figure.at(side + "Foot")
        ball = figure.at(side + "Toes") if side + "Toes" in figure.rows else ankle + 0.14 * figure.leg_length * Z
        on_ground = np.array([[x, figure.ground, z, 1] for x, _, z in (ankle, ball)])
        heights.append(worlds[foot][:, 1] @ (trs.invert(figure.worlds[foot]) @ on_ground.T))
    return np.hstack(heights) - figure.ground


@dataclass
class Legs:
    figure: Figure
    worlds: Worlds
    shift: Array  # of the whole body, not yet in `worlds`
    turns: Turns


def plant(legs: Legs, source: Figure, seen: Worlds, times: Array, scale: float) -> Array:
    """Turns thighs and shins so that each ankle stays while the source's does. Gives the body's new shift."""
    if len(times) < 2:
        return legs.shift
    soles, goals, places = sole_heights(source, seen), {}, {}
    for i, side in enumerate(SIDES):
        places[side] = [legs.worlds[legs.figure.rows[side + part]][:, :3, 3] + legs.shift for part in LEG]
        theirs = seen[source.rows[side + "Foot"]][:, :3, 3]
        speeds = length(across(np.diff(theirs, axis=0), Y)) / np.diff(times) / source.leg_length
        is_low = soles[:, 2 * i : 2 * i + 2].min(axis=1) < _LOW * source.leg_length
        is_still = (speeds < _STILL) & (is_low[1:] | is_low[:-1] | (speeds < _STILL / 10))
        goals[side] = _held(places[side][2], theirs * min(scale, 1), is_still, times)
    sink = _sink(places, goals, times)
    for side, (hip, knee, ankle) in places.items():
        _reach(legs, side, (hip - sink, knee - sink, ankle - sink), goals[side])
    return legs.shift - sink


def _held(ours: Array, theirs: Array, is_still: Array, times: Array) -> Array:
    """Where the ankle should be: moving only as `theirs` does in each stay, and easing across between stays."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], is_still, [0]]))).reshape(-1, 2)
    offsets, is_held = np.zeros_like(ours), np.zeros(len(ours), bool)
    for first, last in edges:
        stay = slice(first, last + 1)
        apart = theirs[stay] - ours[stay]
        offsets[stay], is_held[stay] = apart - np.median(apart, axis=0), True
    if not is_held.any():
        return ours
    return ours + np.column_stack([np.interp(times, times[is_held], axis[is_held]) for axis in offsets.T])


def _sink(places: dict[str, list[Array]], goals: dict[str, Array], times: Array) -> Array:
    """How far the hips must come down for both feet to reach."""
    needed = np.zeros(len(times))
    for side, (hip, knee, ankle) in places.items():
        reach = np.maximum(_STRAIGHTEST * (length(knee - hip) + length(ankle - knee)), length(ankle - hip))
        to_goal = hip - goals[side]
        room = np.sqrt(np.maximum(reach**2 - length(across(to_goal, Y)) ** 2, 0))
        needed = np.maximum(needed, np.clip(to_goal[:, 1] - room, 0, 0.25 * reach))
    slope = needed.max() / _EASE
    after = np.maximum.accumulate(needed + slope * times) - slope * times
    before = np.maximum.accumulate((needed - slope * times)[::-1])[::-1] + slope * times
    return np.maximum(after, before)[:, None] * Y


def _reach(legs: Legs, side: str, places: tuple[Array, Array, Array], goal: Array) -> None:
    hip, knee, ankle = places
    upper, lower = (legs.figure.rows[side + part] for part in LEG[:2])
    thigh, shin, toward = length(knee - hip), length(ankle - knee), unit(goal - hip)
    distance = np.clip(length(goal - hip), np.abs(thigh - shin) + 1e-9, thigh + shin)
    # A straight leg does not say which way it bends, but its hinge does.
    hinge = quaternion.rotate(legs.turns[upper], X)
    bend = across(knee - hip, unit(ankle - hip)) + 0.02 * thigh[:, None] * cross(unit(ankle - hip), hinge)
    along = (thigh**2 - shin**2 + distance**2) / (2 * distance)
    aside = np.sqrt(np.maximum(thigh**2 - along**2, 0))
    new_knee = hip + toward * along[:, None] + unit(across(bend, toward)) * aside[:, None]
    for row, before, after in ((upper, knee - hip, new_knee - hip), (lower, ankle - knee, goal - new_knee)):
        legs.turns[row] = quaternion.multiply(quaternion.between(before, after), legs.turns[row])
