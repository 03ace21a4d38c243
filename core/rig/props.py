"""Tells what an arm holds from the arm itself."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ..maths.arrays import Array, length
from ..maths.tolerances import LONGEST_HAND
from ..model.roles import ARMS, BodyPart, Role
from ..model.scene import Scene
from .parts import Part


def nearest_roles(scene: Scene, rows: Mapping[Role, int]) -> list[Role | None]:
    """Gives the role of each node, or else the nearest one above it."""
    own, found = {row: role for role, row in rows.items()}, list[Role | None]()
    for row, parent in enumerate(scene.parents().tolist()):
        found.append(own.get(row) or (found[parent] if parent >= 0 else None))
    return found


def rigid_props(parts: Sequence[Part], on_arm: Array) -> list[Part]:
    """Lists the rigid meshes on an arm, if it has a skin. `on_arm` says which nodes are the arm's."""
    rigid = [part for part in parts if not part.mesh.skin and on_arm[part.rows[0]]]
    return rigid if rigid and any(on_arm[part.carriers()].any() for part in parts if part.mesh.skin) else []


def held_vertices(
    scene: Scene, rows: Mapping[Role, int], worlds: Array, clouds: Mapping[Part, Array]
) -> dict[Part, Array]:
    """Tells which vertices of each part a humanoid holds. `clouds` has them in the pose of `worlds`.

    Those are rigid meshes on a skinned forearm or hand, and what a hand carries beyond its own reach.
    """
    roles, found = nearest_roles(scene, rows), {part: np.zeros(len(points), bool) for part, points in clouds.items()}
    for side, arm in ARMS.items():
        is_palm, is_forearm = (np.array([role is each for role in roles]) for each in (arm.end, arm.lower))
        fingers = {role for role in rows if role.body_part is BodyPart.FINGERS and role.side is side}
        on_hand, joints = is_palm | [role in fingers for role in roles], worlds[[rows[role] for role in arm], :3, 3]
        reach = LONGEST_HAND * length(np.diff(joints, axis=0)).sum()
        for part in (part for part in clouds if on_hand[part.rows].any()):
            own = np.flatnonzero(on_hand[part.carriers()])
            far = own[length(clouds[part][own] - joints[-1]) > reach]
            is_whole = len(far) and is_palm[part.carriers()].all()  # a sword's hilt goes with its blade
            found[part][slice(None) if is_whole else far] = True
        for part in rigid_props(list(clouds), on_hand | is_forearm):
            found[part][:] = True
    return found
