"""A mapped scene as a viewer sees it: the meshes that show, the joint that carries each vertex, and its height."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..animation.appearance import ever_shown
from ..body.plan import BodyPlan
from ..humanoid.chains import with_ancestors
from ..humanoid.poses.reference import is_humanoid, stated_or_generated
from ..humanoid.puppets import with_joints
from ..maths.arrays import Array, longest_side, starts_of
from ..model.roles import ARMS, Role
from ..model.scene import Scene
from ..rig.parts import Part, shown_parts
from ..rig.props import held_vertices, nearest_roles, rigid_props

_LEVEL = 0.01  # its height as a share of its width: no body is as flat


class Seams(NamedTuple):
    """Where the skin passes from one joint to another."""

    pairs: Array  # the two rows
    middles: Array  # in the stand


class Character:
    """A scene as a viewer sees it. The scene must not change while this is in use."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.index, self.is_humanoid = scene, scene.index(), is_humanoid(scene)
        self.rows = {role: self.index[node.name] for role, node in (scene.mapping or {}).items() if self.is_humanoid}
        self.parts, self._parents = shown_parts(scene), scene.parents().tolist()

    @classmethod
    def of(cls, scene: Scene) -> Character:
        """Sees a puppet as a character too, once it has clips. Until then it may be a table."""
        return cls(with_joints(scene) if scene.clips else scene)

    @cached_property
    def played_parts(self) -> list[Part]:
        """The parts that show in the stand or in some clip."""
        return shown_parts(self.scene, ever_shown(self.scene))

    @cached_property
    def plan(self) -> BodyPlan | None:
        from ..body.search import find_body, humanoid_body

        return humanoid_body(self.scene, self._t_pose) if self.is_humanoid else find_body(self.scene)

    @cached_property
    def labels(self) -> dict[int, str]:
        """The role of each of a humanoid's rows, or the part of each of a creature's."""
        if self.is_humanoid or not self.plan:
            return {row: role for role, row in self.rows.items()}
        return {self.index[node.name]: label for node, label in self.plan.labels().items()}

    @cached_property
    def _t_pose(self) -> Array:
        return stated_or_generated(self.scene, "TPose")

    @cached_property
    def roles(self) -> list[Role | None]:
        """The role of each node, or else the nearest one above it."""
        return nearest_roles(self.scene, self.rows)

    @cached_property
    def carried(self) -> list[Part]:
        """The parts that the skeleton moves. If it moves none, they are all parts except a humanoid's floor."""
        return [part for part in self.parts if self.on_skeleton[part.rows].any()] or [
            part
            for part, at in self.standing_points.items()
            if not self.is_humanoid or np.ptp(at[:, 1]) > _LEVEL * longest_side(at)
        ]

    @cached_property
    def on_skeleton(self) -> Array:
        """Which nodes are joints, or hang from one."""
        return self.below([row for row, node in enumerate(self.scene.nodes) if node.is_joint])

    @cached_property
    def leads_to_body(self) -> Array:
        """Which nodes have a role or a part in the body, or lie above one that has."""
        return self.above(list(self.labels))

    @cached_property
    def is_carrier(self) -> Array:
        """Which nodes move some vertex more than any other does."""
        found = np.zeros(len(self.scene.nodes), bool)
        for part in self.parts:
            found[part.carriers()] = True
        return found

    @cached_property
    def seams(self) -> Seams:
        count, keys, points = len(self.scene.nodes), [np.zeros(0, int)], [np.zeros((0, 3))]
        for part in (part for part in self.parts if part.mesh.skin):
            corners, sizes = part.mesh.corners, part.mesh.polygon_sizes
            own = part.carriers()[corners]
            first = np.repeat(own[starts_of(sizes)[:-1]], sizes)
            across = np.flatnonzero(own != first)
            own, first = own[across], first[across]
            keys.append(np.minimum(own, first) * count + np.maximum(own, first))
            points.append(self.standing_points[part][corners[across]])
        pairs, seam, counts = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
        middles = [np.bincount(seam, axis) / counts for axis in np.concatenate(points).T]
        return Seams(np.column_stack(np.divmod(pairs, count)), np.column_stack(middles))

    @cached_property
    def body(self) -> list[Part]:
        """The parts that are the character itself, and not what it holds or another character."""
        if self.is_humanoid:
            rows = np.array([role is not None for role in self.roles], bool)
            own = [part for part in self.carried if rows[part.rows].any()]
            return [part for part in own if not (self._is_on_an_arm(part) and self.held[part].all())] or self.carried
        if len({part.mesh.skin is None for part in self.carried}) < 2:
            return self.carried
        props = rigid_props(self.carried, self.below([row for row, label in self.labels.items() if "arm" in label]))
        return [part for part in self.carried if part not in props]

    def _is_on_an_arm(self, part: Part) -> bool:
        return {self.roles[row] for row in part.movers()} <= {role for arm in ARMS.values() for role in arm}

    @cached_property
    def held(self) -> dict[Part, Array]:
        """Which vertices of each part a humanoid holds."""
        return held_vertices(self.scene, self.rows, self.stand, self.standing_points)

    @cached_property
    def stand(self) -> Array:
        """The world matrices of the saved pose."""
        return self.scene.worlds()

    @cached_property
    def upright(self) -> Array:
        """The world matrices of a humanoid's T-pose, or of anything else's stand."""
        return self.scene.worlds(self._t_pose) if self.is_humanoid else self.stand

    @cached_property
    def standing_points(self) -> dict[Part, Array]:
        """The vertices of each part in the stand."""
        return {part: part.at(self.stand) for part in self.parts}

    def below(self, rows: list[int]) -> Array:
        """Tells which nodes are these, or hang from them."""
        is_below = np.zeros(len(self.scene.nodes) + 1, bool)
        is_below[rows] = True
        found = is_below.tolist()
        for row, parent in enumerate(self._parents):
            found[row] |= found[parent]
        return np.array(found[:-1], bool)

    def above(self, rows: list[int]) -> Array:
        """Tells which nodes are these, or have one hanging from them."""
        found = np.zeros(len(self.scene.nodes), bool)
        found[with_ancestors(rows, self._parents)] = True
        return found

    def points(self, worlds: Array) -> Array:
        """Gives the body's vertices in a pose, or the joints if nothing is drawn."""
        if self.body:
            is_stand = worlds is self.stand
            return np.concatenate([self.standing_points[p] if is_stand else p.at(worlds) for p in self.body])
        joints = [row for row, node in enumerate(self.scene.nodes) if (self.roles[row] if self.rows else node.is_joint)]
        return worlds[joints or slice(None), :3, 3] if len(worlds) else np.zeros((1, 3))

    @cached_property
    def upright_points(self) -> Array:
        return self.points(self.upright)

    @cached_property
    def height(self) -> float:
        return float(np.ptp(self.upright_points[:, 1]))

    @cached_property
    def size(self) -> float:
        """What distances are judged against: a humanoid's height, or anything else's longest side."""
        return (self.height if self.is_humanoid else longest_side(self.upright_points)) or 1

    def size_in_words(self) -> str:
        tall = f"{in_metres(self.height)} tall"
        return tall if self.size == self.height else f"{tall} and {in_metres(self.size)} long"

    def label(self, row: int) -> str:
        return self.scene.nodes[row].label or self.scene.nodes[row].name


def in_metres(distance: float) -> str:
    """Spells a length in the unit that suits it."""
    if distance < 0.0095:
        return f"{distance * 1000:.2g} mm"
    return (
        f"{distance * 100:.2g} cm"
        if distance < 0.995
        else f"{distance:.3g} m"
        if distance < 999
        else f"{distance:.0f} m"
    )
