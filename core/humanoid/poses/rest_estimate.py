"""What a skeleton's clips reveal when it has no bind pose: how its limbs hinge, and how its feet stand."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...animation.motion import sample_nodes
from ...maths import trs
from ...maths.arrays import Array, cross, length, unit
from ...model.roles import LIMBS
from ..role_names import ARM, LEG, SIDES
from .figure import Figure, chained, with_ancestors

_SAMPLES = 90


@dataclass
class Habits:
    hinges: dict[str, Array] = field(default_factory=dict)  # in each upper limb's own axes
    sole_ups: dict[str, Array] = field(default_factory=dict)  # in each foot's own axes
    ankle_height: float | None = None


def study(figure: Figure) -> Habits:
    scene, habits = figure.scene, Habits()
    each = max(_SAMPLES // max(len(scene.clips), 1), 4)
    ends = {role: figure.rows[role] for limb in LIMBS for role in limb}
    rows = with_ancestors(ends.values(), figure.parents.tolist())
    nodes = [scene.nodes[row] for row in rows]
    samples = (sample_nodes(nodes, clip, np.linspace(0, clip.duration, each)) for clip in scene.clips)
    motion = np.concatenate([figure.base[rows, None], *samples], axis=1)
    limbs = chained(dict(zip(rows, motion, strict=True)), figure.parents)
    worlds: dict[str, Array] = {role: limbs[row] for role, row in ends.items()}
    at = {role: world[:, :3, 3] for role, world in worlds.items()}

    seeing = [side + part for side in SIDES for part in ("UpperArm", "UpperLeg", "Foot")]
    axes = dict(zip(seeing, trs.axes_of(np.array([worlds[role] for role in seeing])), strict=True))

    def seen_from(role: str, vectors: Array) -> Array:
        return np.einsum("fij,fi->fj", axes[role], vectors)

    heights = []
    for side in SIDES:
        for upper, lower, end in ([side + part for part in limb] for limb in (ARM, LEG)):
            normals = cross(unit(at[lower] - at[upper]), unit(at[end] - at[lower]))
            bent = length(normals) > 0.3
            if bent.any():
                habits.hinges[upper] = unit(seen_from(upper, normals * length(normals)[:, None] ** 2)[bent].sum(axis=0))
        ankles = at[side + "Foot"][:, 1]
        if ankles.min() < 0.25 * figure.leg_length:
            planted = ankles <= ankles.min() + 0.015 * figure.leg_length
            ups = seen_from(side + "Foot", np.tile([0.0, 1, 0], (len(ankles), 1)))
            habits.sole_ups[side] = unit(np.median(ups[planted], axis=0))
            heights.append(np.median(ankles[planted]))
    habits.ankle_height = float(np.mean(heights)) if heights else None
    return habits
