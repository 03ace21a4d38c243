"""A figure's own up and forward, so that its poses do not depend on where it is put."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...maths.arrays import Array, X, across, cross, degrees_between, unit
from ...model.roles import ARMS, LEGS, Role, Side
from ...rig.bones import nearest_exchange

_MOST_SKEW = 10  # degrees: hips that are this near an axis were modelled along it


def body_axis(at: Mapping[Role, Array]) -> Array:
    """From between the ankles to between the shoulders."""
    return unit(np.sum([at[ARMS[side].upper] - at[LEGS[side].end] for side in Side], axis=0))


def figure_axes(at: Mapping[Role, Array], up: Array | None = None) -> Array:
    """The rotation that stands a figure along +Y, facing +Z. Unless `up` is given, it is the nearest axis."""
    if up is None:
        body = body_axis(at)
        up = np.eye(3)[np.abs(body).argmax()] * np.sign(body[np.abs(body).argmax()])
    left = unit(across(at[Role.LEFT_UPPER_LEG] - at[Role.RIGHT_UPPER_LEG], up))
    exact = np.array([left, up, cross(left, up)])
    square = nearest_exchange(exact)
    return exact if left.any() and degrees_between(square @ left, X) > _MOST_SKEW else square
