"""The meshes that a scene draws, and a few hundred vertices that stand in for them."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..maths import trs
from ..maths.arrays import Array, length, starts_of
from ..maths.polygons import following_corners
from ..model.mesh import Mesh
from ..model.scene import Node, Scene

# A joint's probes are its outermost vertices along the axes, and along the lower diagonals for heels and toes.
_DIRECTIONS = np.array([*np.eye(3), *-np.eye(3), *([x, -2, z] for x in (-1, 1) for z in (-1, 1))])
_SMALL = 0.04  # of the character's size: what a finger or an eyelid carries has one probe
_LONGEST_EDGES, _ALONG_AN_EDGE = 300, 16  # how many edges get points along them, and how many points each


@dataclass(frozen=True, eq=False)
class Part:
    """One mesh that is drawn. Its weights must not change while this is in use."""

    node: Node
    mesh: Mesh
    rows: Array  # the nodes that move it
    offsets: Array  # for each of those, from the mesh's space to the node's

    @property
    def name(self) -> str:
        """What a report calls it."""
        return self.node.label or self.node.name

    def at(self, worlds: Array) -> Array:
        """Gives its vertices, for the world matrices of one pose."""
        if self.mesh.skin:
            return self.mesh.skinned(worlds[self.rows])
        return trs.apply(worlds[self.rows[0]] @ self.offsets[0], self.mesh.positions)

    def edges(self) -> Array:
        """Gives the sides of its polygons, as pairs of vertices."""
        return np.column_stack([self.mesh.corners, self.mesh.corners[following_corners(self.mesh.polygon_sizes)]])

    def surface(self, worlds: Array, is_wanted: Array | None = None) -> Array:
        """Gives the wanted vertices, and points along their longest edges, since a shaft or a box has few vertices."""
        points, edges = self.at(worlds), self.edges()
        ends = points[edges if is_wanted is None else edges[is_wanted[edges].all(axis=1)]]
        ends = ends[np.argsort(-length(ends[:, 0] - ends[:, 1]))[:_LONGEST_EDGES]]
        along = np.linspace(ends[:, 0], ends[:, 1], _ALONG_AN_EDGE).reshape(-1, 3)
        return np.concatenate([points if is_wanted is None else points[is_wanted], along])

    def influences(self) -> tuple[Array, Array, Array]:
        """Gives the vertex, the index into `rows` and the weight of each influence."""
        if skin := self.mesh.skin:
            return skin.vertices, skin.slots, skin.weights
        count = len(self.mesh.positions)
        return np.arange(count), np.zeros(count, int), np.ones(count)

    def weighted_points(self, chosen: Array) -> tuple[Array, Array, Array]:
        """Splits some sorted vertices into terms, which the nodes' matrices move and which then sum to each vertex.

        Gives for each term its index into `rows`, its index into `chosen`, and its weighted homogeneous point.
        """
        vertices, slots, weights = self.influences()
        own = np.isin(vertices, chosen)
        vertices, slots = vertices[own], slots[own]
        local = self.offsets[slots] @ np.insert(self.mesh.positions[vertices], 3, 1, axis=1)[..., None]
        return slots, np.searchsorted(chosen, vertices), local[..., 0] * weights[own, None]

    def movers(self) -> Array:
        """Gives the rows of the nodes that move any of its vertices."""
        return self.rows[np.flatnonzero(np.bincount(self.influences()[1]))]

    def carriers(self) -> Array:
        """Gives for each vertex the row of the node that moves it most."""
        return self._carriers

    @cached_property
    def _carriers(self) -> Array:
        (vertices, slots, weights), most = self.influences(), np.zeros(len(self.mesh.positions))
        np.maximum.at(most, vertices, weights)
        carriers, heaviest = np.full(len(most), self.rows[0]), weights == most[vertices]
        carriers[vertices[heaviest]] = self.rows[slots[heaviest]]
        return carriers


def shown_parts(scene: Scene, even_if_hidden: Container[Node] = ()) -> list[Part]:
    """Lists the meshes that show, with a part for each instance."""
    index, parts = scene.index(), []
    for row, node in enumerate(scene.nodes):
        is_hidden = node.is_hidden and node not in even_if_hidden
        if not (mesh := node.mesh) or is_hidden or node.is_spare_lod or not len(mesh.polygon_sizes):
            continue
        if skin := mesh.skin:
            parts.append(Part(node, mesh, np.array([index[joint.name] for joint in skin.joints]), skin.mesh_to_joint))
        else:
            places = trs.to_matrix(trs.IDENTITY[None] if node.instances is None else node.instances)
            parts += [Part(node, mesh, np.array([row]), place[None]) for place in places]
    return parts


class Probes:
    """A few vertices that stand in for the meshes.

    Each probe is a weighted sum of the nodes' matrices, so that all frames of a clip take one product. Where nothing is
    drawn, the joints are the probes.
    """

    def __init__(self, scene: Scene, parts: Sequence[Part], clouds: Sequence[Array], size: float) -> None:
        """Picks the probes of the parts, whose vertices in an upright pose are `clouds`."""
        picked = [_outermost(part, points, size) for part, points in zip(parts, clouds, strict=True)]
        self.vertices = [vertices for vertices, _ in picked]  # for each part, those that are its probes
        counts, joints = [len(vertices) for vertices, _ in picked], np.flatnonzero([n.is_joint for n in scene.nodes])
        self.parts = np.repeat(np.arange(len(picked)), counts)  # for each probe, the number of its part
        self.carriers = joints if len(joints) else np.arange(len(scene.nodes))  # and the row that moves it most
        if picked:
            self.carriers = np.concatenate([carriers for _, carriers in picked])
        self._rows = np.unique(np.concatenate([part.rows for part in parts] or [self.carriers]))
        blend = np.zeros((len(self._rows), len(self.carriers), 4), np.float32)
        for part, (chosen, _), first in zip(parts, picked, starts_of(counts), strict=False):
            slots, columns, terms = part.weighted_points(chosen)
            np.add.at(blend, (np.searchsorted(self._rows, part.rows[slots]), first + columns), terms)
        if not picked:
            blend[..., 3] = np.eye(len(self._rows))
        self._blend = blend.transpose(0, 2, 1).reshape(4 * len(self._rows), -1)

    def at(self, worlds: Array) -> Array:
        """Gives places shaped (time, probe, 3), for world matrices shaped (time, node, 4, 4)."""
        matrices = worlds[:, self._rows, :3].astype(np.float32).swapaxes(1, 2).reshape(3 * len(worlds), -1)
        return (matrices @ self._blend).reshape(len(worlds), 3, -1).swapaxes(1, 2)


def _outermost(part: Part, points: Array, size: float) -> tuple[Array, Array]:
    """Gives the probes of one part as sorted vertices, and the row that carries each."""
    carriers = part.carriers()
    order = np.argsort(carriers, kind="stable")
    firsts = np.flatnonzero(np.diff(carriers[order], prepend=-1))
    groups = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(order)))
    reach = points[order] @ _DIRECTIONS.T
    furthest = np.maximum.reduceat(reach, firsts)
    best = np.maximum.reduceat(np.where(reach == furthest[groups], order[:, None], 0), firsts)
    is_small = (furthest[:, :3] + furthest[:, 3:6]).max(axis=1) < _SMALL * size
    chosen = np.unique(np.where(is_small[:, None], best[:, 4:5], best))
    return chosen, carriers[chosen]
