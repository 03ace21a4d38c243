"""The parts of a body that arms stay out of and hands rest on, as a skeleton lays them out."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...maths.arrays import Array, Y
from ...model.roles import LEGS, SPINE, Role, Side
from ..poses.figure import Figure
from .mannequin import HEAD_ABOVE, HEAD_RADIUS, arm_length
from .surface import Part

# Pelvis, belly, chest and yoke: where each begins and ends, from 0 at the thighs to 1 at the shoulders, and an ordinary
# person's half width and half depth there, in lengths of the arm.
_BANDS = ((0, 0.3, 0.32, 0.22), (0.3, 0.6, 0.28, 0.21), (0.6, 0.82, 0.3, 0.22), (0.82, 0.92, 0.3, 0.2))
_THIGH_RADIUS = 0.15
_HEAD_CORE = 0.02  # half the length of its core, which only tells its top from its chin


class Zone(NamedTuple):
    """In the T-pose, flesh round an upright core."""

    part: Part
    side: Side | None
    role: Role  # the joint that carries it
    bottom: Array
    top: Array
    radii: Array  # of an ordinary person, along X, Y and Z


def zones_of(figure: Figure) -> list[Zone]:
    """Every figure has the same ones, in the same order."""
    arm, thighs, torso = arm_length(figure), figure.middle(Role.LEFT_UPPER_LEG), figure.torso()
    spine, zones = [role for role in SPINE if role in figure.rows], []
    for low, high, width, depth in _BANDS:
        bottom, top = thighs + low * torso, thighs + high * torso
        below = [role for role in spine if low and figure.at(role)[1] < (bottom + top)[1] / 2]
        radii = arm * np.array([width, depth, depth])
        zones.append(Zone(Part.TRUNK, None, below[-1] if below else Role.HIPS, bottom, top, radii))
    head, core = figure.at(Role.HEAD) + HEAD_ABOVE * arm * Y, _HEAD_CORE * arm * Y
    zones.append(Zone(Part.HEAD, None, Role.HEAD, head - core, head + core, np.full(3, HEAD_RADIUS * arm)))
    for side, (hip, knee, _) in LEGS.items():
        zones.append(Zone(Part.THIGH, side, hip, figure.at(knee), figure.at(hip), np.full(3, _THIGH_RADIUS * arm)))
    return zones
