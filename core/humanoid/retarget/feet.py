"""Feet and the ground: how high the soles are, and holding a planted foot still with two-bone IK."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths import quaternion, trs
from ...maths.arrays import Array, X, Y, Z, across, cross, length, unit
from ...model.roles import LEGS, TOES, Limb, Side
from ..chains import Turns, Worlds
from ..poses.figure import Figure
from .source import SourceMotion

# Lengths are shares of the leg's length, and speeds are leg lengths a second.
_BALL_AHEAD = 0.14  # of the ankle, in a foot that has no toe joint
_PLANTED_HEIGHT = 0.15  # a sole below this may be planted
_PLANTED_SPEED = 0.5  # generous, since a planted foot still follows what the source's foot does
_RESTING_SPEED = 0.05  # a foot this slow is planted at any height, as on a stair
_STRAIGHTEST = 0.9995  # the furthest that a leg is made to reach, so that its knee does not snap
_MOST_HIP_DROP = 0.25
_HIP_DROP_SECONDS = 0.12  # the hips ease down over this time for a foot that is out of reach
_KNEE_BIAS = 0.02  # of the thigh: pushes the knee of a straight leg the way that its hinge bends
_LEAST_REACH = 1e-9  # in metres; keeps a fully folded leg from dividing by zero


def sole_heights(figure: Figure, worlds: Worlds) -> Array:
    """The heights of heels and balls above the ground, shaped (frame, side, 2). In the T-pose they are zero."""
    heights = []
    for side, leg in LEGS.items():
        foot, ankle = figure.rows[leg.end], figure.at(leg.end)
        ball = figure.at(TOES[side]) if TOES[side] in figure.rows else ankle + _BALL_AHEAD * figure.leg_length * Z
        on_ground = np.array([[x, figure.ground, z, 1] for x, _, z in (ankle, ball)])
        heights.append(worlds[foot][:, 1] @ (trs.invert(figure.worlds[foot]) @ on_ground.T))
    return np.stack(heights, axis=1) - figure.ground


@dataclass
class TargetMotion:
    figure: Figure
    worlds: Worlds
    shift: Array  # of the whole body, not yet in `worlds`
    turns: Turns


def plant_feet(target: TargetMotion, source: SourceMotion, scale: float) -> Array:
    """Turns thighs and shins so that each ankle stays still while the source's does. Returns the body's new shift."""
    times, leg_length = source.times, source.figure.leg_length
    if len(times) < 2:
        return target.shift
    soles, goals, joints = sole_heights(source.figure, source.worlds).min(axis=2), {}, {}
    for (side, leg), sole in zip(LEGS.items(), soles.T, strict=True):
        joints[side] = [target.worlds[target.figure.rows[role]][:, :3, 3] + target.shift for role in leg]
        source_ankle = source.worlds[source.figure.rows[leg.end]][:, :3, 3]
        speeds = length(across(np.diff(source_ankle, axis=0), Y)) / np.diff(times) / leg_length
        is_low = sole < _PLANTED_HEIGHT * leg_length
        is_planted = (speeds < _PLANTED_SPEED) & (is_low[1:] | is_low[:-1] | (speeds < _RESTING_SPEED))
        goals[side] = _ankle_goal(joints[side][-1], source_ankle * min(scale, 1), is_planted, times)
    drop = _hip_drop(joints, goals, times)
    for side, (hip, knee, ankle) in joints.items():
        _solve_leg(target, LEGS[side], (hip - drop, knee - drop, ankle - drop), goals[side])
    return target.shift - drop


def _ankle_goal(ankle: Array, source_ankle: Array, is_planted: Array, times: Array) -> Array:
    """While it is planted, the ankle moves only as the source's does. Between contacts, the correction eases across."""
    contacts = np.flatnonzero(np.diff(np.concatenate([[0], is_planted, [0]]))).reshape(-1, 2)
    offsets, is_held = np.zeros_like(ankle), np.zeros(len(ankle), bool)
    for first, last in contacts:
        frames = slice(first, last + 1)
        apart = source_ankle[frames] - ankle[frames]
        offsets[frames], is_held[frames] = apart - np.median(apart, axis=0), True
    if not is_held.any():
        return ankle
    return ankle + np.column_stack([np.interp(times, times[is_held], axis[is_held]) for axis in offsets.T])


def _hip_drop(joints: dict[Side, list[Array]], goals: dict[Side, Array], times: Array) -> Array:
    """How far the hips must come down for both feet to reach their goals."""
    needed = np.zeros(len(times))
    for side, (hip, knee, ankle) in joints.items():
        reach = np.maximum(_STRAIGHTEST * (length(knee - hip) + length(ankle - knee)), length(ankle - hip))
        from_goal = hip - goals[side]
        highest = np.sqrt(np.maximum(reach**2 - length(across(from_goal, Y)) ** 2, 0))
        needed = np.maximum(needed, np.clip(from_goal[:, 1] - highest, 0, _MOST_HIP_DROP * reach))
    slope = needed.max() / _HIP_DROP_SECONDS
    after = np.maximum.accumulate(needed + slope * times) - slope * times
    before = np.maximum.accumulate((needed - slope * times)[::-1])[::-1] + slope * times
    return np.maximum(after, before)[:, None] * Y


def _solve_leg(target: TargetMotion, leg: Limb, joints: tuple[Array, Array, Array], goal: Array) -> None:
    """Two-bone IK: turns the thigh and the shin so that the ankle reaches `goal`."""
    hip, knee, ankle = joints
    upper, lower = target.figure.rows[leg.upper], target.figure.rows[leg.lower]
    thigh, shin, toward = length(knee - hip), length(ankle - knee), unit(goal - hip)
    distance = np.clip(length(goal - hip), np.abs(thigh - shin) + _LEAST_REACH, thigh + shin)
    hinge = quaternion.rotate(target.turns[upper], X)
    bend = across(knee - hip, unit(ankle - hip)) + _KNEE_BIAS * thigh[:, None] * cross(unit(ankle - hip), hinge)
    along = (thigh**2 - shin**2 + distance**2) / (2 * distance)
    aside = np.sqrt(np.maximum(thigh**2 - along**2, 0))
    new_knee = hip + toward * along[:, None] + unit(across(bend, toward)) * aside[:, None]
    for row, before, after in ((upper, knee - hip, new_knee - hip), (lower, ankle - knee, goal - new_knee)):
        target.turns[row] = quaternion.multiply(quaternion.between(before, after), target.turns[row])
