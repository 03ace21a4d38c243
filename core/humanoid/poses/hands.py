"""Lays a hand flat: palm down, fingers along the arm, and the thumb level and half way forward."""

from __future__ import annotations

import numpy as np

from ...maths.arrays import Array, X, Z, degrees_between, length, unit
from ...rig.bones import nearest_exchange
from ..role_names import FINGERS, finger_roles, outward
from .figure import Figure, angle_about


def pose_hand(figure: Figure, side: str, is_neutral: bool) -> None:
    """For an arm that lies along X already."""
    hand, along = side + "Hand", outward(side) * X
    chains = {name: roles for name in FINGERS if (roles := [r for r in finger_roles(side, name) if r in figure.rows])}
    knuckles = [roles[0] for name, roles in chains.items() if name != "Thumb"]
    if knuckles:
        middle = chains["Middle"][:1] if "Middle" in chains and len(knuckles) > 2 else knuckles
        figure.aim(hand, np.mean([figure.at(role) for role in middle], axis=0) - figure.at(hand), along)
    elif (direction := _direction(figure, hand, side + "LowerArm", is_neutral)) is not None:
        figure.aim(hand, direction, along)
    if len(knuckles) > 1:
        figure.twist(hand, along, angle_about(along, figure.at(knuckles[0]) - figure.at(knuckles[-1]), Z))
    elif "Thumb" in chains:
        # A thumb hangs somewhat below the palm, so it only tells of a hand that is far from flat.
        twist = angle_about(along, figure.at(chains["Thumb"][0]) - figure.at(hand), Z)
        if abs(twist) > np.radians(50) or not is_neutral:
            figure.twist(hand, along, twist)
    elif not is_neutral:
        figure.turn(hand, nearest_exchange(figure.axes(hand)) @ figure.axes(hand).T)
    for name, roles in chains.items():
        for before, role, after in zip([hand, *roles], roles, [*roles[1:], None], strict=False):
            direction = figure.at(after) - figure.at(role) if after else _direction(figure, role, before, is_neutral)
            if direction is not None and direction.any():
                figure.aim(role, direction, along + Z if name == "Thumb" else along)


def _direction(figure: Figure, role: str, before: str, is_neutral: bool) -> Array | None:
    """Where a last bone points: at its only child, at its flesh, or along the same axis as the bone before it."""
    row, onward = figure.rows[role], figure.at(role) - figure.at(before)
    tips = [child for child in figure.followers[row] if figure.scene.nodes[child].is_joint]
    if len(tips) == 1:
        direction = figure.place(tips[0]) - figure.at(role)
        is_socket = role.endswith("Hand") and degrees_between(direction, onward) > 35
        if length(direction) > 0.05 * length(onward) and not is_socket:
            return direction
    moment = figure.worlds[row] @ figure.flesh.get(figure.scene.nodes[row], np.zeros(4))
    if moment[3] > 0 and not role.endswith("Hand"):
        direction = moment[:3] / moment[3] - figure.at(role)
        is_clear = length(direction) > 0.2 * length(onward) and degrees_between(direction, onward) < 60
        return direction if is_clear else None
    if is_neutral:
        return None
    habit = figure.axes(before).T @ unit(onward)
    direction = figure.axes(role) @ np.round(habit)
    return direction if np.abs(habit).max() > 0.995 and degrees_between(direction, onward) < 85 else None
