"""Lays a hand flat: palm down, fingers along the arm, and the thumb level and half way forward."""

from __future__ import annotations

import numpy as np

from ...maths.arrays import Array, X, Z, degrees_between, length, unit
from ...model.roles import ARMS, FINGERS, BodyPart, Finger, Role, Side
from ...rig.bones import nearest_exchange
from .figure import Figure, angle_about

_MOST_THUMB_DROOP = 50  # degrees: a thumb may hang this far below a palm that is flat

# A thumb with no bone shows in the skin. On 99 real flat hands, these limits found it on 71, and took 1 the wrong way.
_FEWEST_POINTS = 20
_FLAT = 1.6  # times as broad as thick
_THUMB_PART, _TIPS = (0.15, 0.7), 0.75  # of the hand's length
_THUMB_BULGE = 0.15  # of its breadth: how much further one edge lies from the middle line than the other

# The direction of a chain's last bone is judged against the bone before it, in degrees and in shares of its length.
_NEAREST_TIP = 0.05  # a child that is nearer shows no direction
_MOST_WRIST_BEND = 35  # a hand's only child that lies further aside is a socket
_NEAREST_MASS_CENTRE, _MOST_MASS_BEND = 0.2, 60  # a centre of mass that is nearer, or further aside, shows none
_ALONG_AXIS = 0.995  # the cosine within which a bone runs along one of its own axes
_MOST_AXIS_BEND = 85  # the same axis of the next bone is believed up to this


def pose_hand(figure: Figure, side: Side, is_neutral: bool) -> None:
    """Lays a hand flat and straightens its fingers. The arm must lie along X already."""
    (_, forearm, hand), along = ARMS[side], side.outward * X
    mapped = {finger: [role for role in roles if role in figure.rows] for finger, roles in FINGERS[side].items()}
    chains = {finger: roles for finger, roles in mapped.items() if roles}
    knuckles = [roles[0] for finger, roles in chains.items() if finger is not Finger.THUMB]
    nearest = _NEAREST_TIP * length(figure.span(forearm, hand))
    knuckles = [role for role in knuckles if length(figure.span(hand, role)) > nearest]
    if knuckles:
        middle = chains[Finger.MIDDLE][:1] if Finger.MIDDLE in chains and len(knuckles) > 2 else knuckles
        figure.aim(hand, np.mean([figure.at(role) for role in middle], axis=0) - figure.at(hand), along)
    elif (direction := _last_bone_direction(figure, hand, forearm, is_neutral)) is not None:
        figure.aim(hand, direction, along)
    if len(knuckles) > 1:
        figure.twist(hand, along, angle_about(along, figure.span(knuckles[-1], knuckles[0]), Z))
    elif Finger.THUMB in chains:
        twist = angle_about(along, _toward_thumb(figure, hand, chains[Finger.THUMB][0]), Z)
        if abs(twist) > np.radians(_MOST_THUMB_DROOP) or not is_neutral:
            figure.twist(hand, along, twist)
    else:
        if not is_neutral:
            figure.turn(hand, nearest_exchange(figure.axes(hand)) @ figure.axes(hand).T)
        if (thumb := _thumb_in_skin(figure, hand, along)) is not None:
            twist = angle_about(along, thumb, Z)
            if _MOST_THUMB_DROOP < abs(np.degrees(twist)) < 180 - _MOST_THUMB_DROOP:  # it stands on edge
                figure.twist(hand, along, twist)
    for finger, roles in chains.items():
        for before, role, after in zip([hand, *roles], roles, [*roles[1:], None], strict=False):
            direction = figure.span(role, after) if after else _last_bone_direction(figure, role, before, is_neutral)
            if direction is not None and direction.any():
                figure.aim(role, direction, along + Z if finger is Finger.THUMB else along)


def _toward_thumb(figure: Figure, hand: Role, thumb: Role) -> Array:
    """Gives the vector from the wrist to the thumb's first joint, or to the next if that lies at the wrist."""
    offsets = [figure.at_row(row) - figure.at(hand) for row in figure.subtree(figure.rows[thumb])]
    farthest = max(float(length(offset)) for offset in offsets)
    return next(offset for offset in offsets if length(offset) >= _NEAREST_TIP * farthest)


def _thumb_in_skin(figure: Figure, hand: Role, along: Array) -> Array | None:
    """Gives the direction to the edge of a flat hand that bulges as a thumb does, if one clearly does."""
    points = np.unique(figure.skin_below(figure.rows[hand]) - figure.at(hand), axis=0)
    points = points[points @ along > 0]
    if len(points) < _FEWEST_POINTS:
        return None
    reach = float((points @ along).max())
    shares = points @ along / reach
    line = np.column_stack([np.ones_like(shares), shares])
    _, spreads, axes = np.linalg.svd(points - line @ np.linalg.lstsq(line, points, rcond=None)[0], full_matrices=False)
    aside, is_tip, is_middle = points @ axes[0], shares > _TIPS, (shares > _THUMB_PART[0]) & (shares < _THUMB_PART[1])
    if spreads[0] < _FLAT * spreads[1] or not is_middle.any() or np.ptp(aside) > _FLAT * reach:  # as with a prop
        return None
    slope = (aside[is_tip].min() + aside[is_tip].max()) / (1 + _TIPS)
    off_line = (aside - slope * shares)[is_middle]
    bulge = off_line.min() + off_line.max()
    return np.sign(bulge) * axes[0] if abs(bulge) > _THUMB_BULGE * np.ptp(off_line) else None


def _last_bone_direction(figure: Figure, role: Role, before: Role, is_neutral: bool) -> Array | None:
    """Estimates where the last bone of a chain points, or gives None.

    It points at its only child, at its centre of skin mass, or along the same axis as the bone before.
    """
    row, previous, is_finger = figure.rows[role], figure.span(before, role), role.body_part is BodyPart.FINGERS
    tips = [child for child in figure.followers[row] if figure.scene.nodes[child].is_joint]
    if len(tips) == 1:
        direction = figure.at_row(tips[0]) - figure.at(role)
        is_socket = not is_finger and degrees_between(direction, previous) > _MOST_WRIST_BEND
        if length(direction) > _NEAREST_TIP * length(previous) and not is_socket:
            return direction
    if is_finger:
        moment = figure.worlds[row] @ figure.skin_moments.get(figure.scene.nodes[row], np.zeros(4))
        if moment[3] > 0:
            direction = moment[:3] / moment[3] - figure.at(role)
            is_far_enough = length(direction) > _NEAREST_MASS_CENTRE * length(previous)
            return direction if is_far_enough and degrees_between(direction, previous) < _MOST_MASS_BEND else None
    if is_neutral:
        return None
    bone_axis = figure.axes(before).T @ unit(previous)
    direction = figure.axes(role) @ np.round(bone_axis)
    is_along_axis = np.abs(bone_axis).max() > _ALONG_AXIS
    return direction if is_along_axis and degrees_between(direction, previous) < _MOST_AXIS_BEND else None
