"""Estimates the rest pose of a skeleton with no bind pose from its clips: how its limbs hinge and its feet stand."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...animation.motion import sample_nodes
from ...maths import trs
from ...maths.arrays import Array, cross, length, unit
from ...model.roles import LEGS, LIMB_ROLES, LIMBS, Role, Side
from ..chains import with_ancestors, world_matrices
from .figure import Figure

_SAMPLES, _FEWEST_SAMPLES_PER_CLIP = 90, 4  # the clips share the samples
_LEAST_BEND = 0.3  # the sine of the smallest bend that shows a hinge
_HIGHEST_STANDING_ANKLE = 0.25  # of the leg's length: a foot that never comes lower never stands
_PLANTED = 0.015  # of the leg's length: an ankle this near its lowest is on the ground


@dataclass
class RestEstimate:
    hinges: dict[Role, Array] = field(default_factory=dict)  # of each elbow and knee, in the axes of the bone above
    sole_normals: dict[Side, Array] = field(default_factory=dict)  # upwards, in each foot's own axes
    ankle_height: float | None = None


def estimate_rest(figure: Figure) -> RestEstimate:
    estimate, worlds = RestEstimate(), _sample_limbs(figure)
    at = {role: world[:, :3, 3] for role, world in worlds.items()}
    oriented = [*(limb.upper for limb in LIMBS), *(leg.end for leg in LEGS.values())]
    axes = dict(zip(oriented, trs.axes_of(np.array([worlds[role] for role in oriented])), strict=True))
    for upper, lower, end in LIMBS:
        normals = cross(unit(at[lower] - at[upper]), unit(at[end] - at[lower]))
        sines = length(normals)
        if (is_bent := sines > _LEAST_BEND).any():
            hinges = np.einsum("fij,fi->fj", axes[upper], normals * sines[:, None] ** 2)  # deep bends count most
            estimate.hinges[upper] = unit(hinges[is_bent].sum(axis=0))
    ankle_heights = []
    for side, (_, _, foot) in LEGS.items():
        heights = at[foot][:, 1]
        if heights.min() < _HIGHEST_STANDING_ANKLE * figure.leg_length:
            is_planted = heights <= heights.min() + _PLANTED * figure.leg_length
            estimate.sole_normals[side] = unit(np.median(axes[foot][is_planted, 1], axis=0))
            ankle_heights.append(np.median(heights[is_planted]))
    estimate.ankle_height = float(np.mean(ankle_heights)) if ankle_heights else None
    return estimate


def _sample_limbs(figure: Figure) -> dict[Role, Array]:
    """The world matrices of the limbs' joints, in the figure's base pose and then through every clip."""
    scene = figure.scene
    count = max(_SAMPLES // max(len(scene.clips), 1), _FEWEST_SAMPLES_PER_CLIP)
    rows = with_ancestors((figure.rows[role] for role in LIMB_ROLES), figure.parents.tolist())
    nodes = [scene.nodes[row] for row in rows]
    samples = (sample_nodes(nodes, clip, np.linspace(0, clip.duration, count)) for clip in scene.clips)
    worlds = world_matrices(rows, np.concatenate([figure.base[rows, None], *samples], axis=1), figure.parents)
    return {role: worlds[figure.rows[role]] for role in LIMB_ROLES}
