"""Holds a changing matrix, shear and all, in a chain of transforms that each change smoothly."""

from __future__ import annotations

import numpy as np

from ..maths import quaternion, trs
from ..maths.arrays import Array

_PLANES = ((1, 2), (0, 2), (0, 1))  # in the order that their shears multiply to an upper triangle


def shear_chain(matrices: Array) -> list[Array]:
    """Four transforms for each matrix, outermost first.

    A shear within one plane is a turn, a stretch and a turn, all smooth in its amount. Splitting the whole matrix
    by its singular values is not smooth, and is far off between keys.
    """
    axes = trs.axes_of(matrices)
    triangle = np.swapaxes(axes, -1, -2) @ matrices[:, :3, :3]
    scale = np.diagonal(triangle, axis1=1, axis2=2)
    unit_triangle = triangle / np.where(np.abs(scale) < 1e-12, 1, scale)[:, None, :]
    chain, turn, translation = [], quaternion.from_matrix(axes), matrices[:, :3, 3]
    for i, j in _PLANES:
        stretch = np.exp(np.arcsinh(unit_triangle[:, i, j] / 2))
        normal, stretches = np.cross(np.eye(3)[i], np.eye(3)[j]), np.ones((len(matrices), 3))
        stretches[:, i], stretches[:, j] = stretch, 1 / stretch
        turn = quaternion.multiply(turn, quaternion.from_axis_angle(normal, np.arctan(1 / stretch)))
        chain.append(trs.make(translation, turn, stretches))
        turn, translation = quaternion.from_axis_angle(normal, -np.arctan(stretch)), np.zeros(3)
    return [*chain, trs.make(rotation=turn, scale=scale)]


def factor(matrices: Array, parent_scales: Array, allowed_shear: float) -> list[Array]:
    """The shortest chain that holds these local matrices, outermost first."""
    if trs.shear_of(matrices).max() <= allowed_shear:
        return [trs.from_matrix(matrices)]
    # Most shear is only a parent's stretch that the child does not inherit.
    parent_scales = np.maximum(parent_scales, 1e-9)
    unstretched = trs.affine(parent_scales[:, :, None] * matrices[:, :3, :3])
    if trs.shear_of(unstretched).max() <= allowed_shear:
        return [trs.make(matrices[:, :3, 3], scale=1 / parent_scales), trs.from_matrix(unstretched)]
    return shear_chain(matrices)
