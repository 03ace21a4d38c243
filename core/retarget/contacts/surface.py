"""The character's meshes in its T-pose: which part of the body each vertex belongs to, and points that stand for it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from enum import IntEnum
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from ...humanoid.chains import with_ancestors
from ...humanoid.poses.figure import Figure
from ...humanoid.poses.followers import Follower
from ...humanoid.poses.held import find_things
from ...maths import trs
from ...maths.arrays import Array, Y, length, starts_of, unit
from ...maths.tolerances import FLOAT_NOISE
from ...model.roles import ARMS, LEGS, SHOULDERS, SPINE, Role, Side
from ...rig.parts import Part as Drawn
from ...rig.parts import shown_parts
from ...rig.props import held_vertices
from ...rig.wearing import find_worn
from .mannequin import HEAD_ABOVE, HEAD_RADIUS, arm_length
from .motion import Motion

# The 98 directions from the middle of a cube to a five by five grid on each of its faces.
DIRECTIONS = unit(np.array([cell for cell in product(range(-2, 3), repeat=3) if 2 in map(abs, cell)], float))
_MOST_CANDIDATES = 3000  # for the few points that stand for a part; a hundred for each is plenty
_SAME_PLACE = 0.001  # of the leg's length, which allows for rounding
_MOST_FLESH_JOINTS = 2  # a longer chain of joints that hangs from the trunk or the head is hair, cloth or a tail


class Part(IntEnum):
    NONE = 0
    TRUNK = 1
    HEAD = 2
    UPPER_ARM = 3
    FOREARM = 4
    HAND = 5
    THIGH = 6
    SHIN = 7
    FOOT = 8


_PART_OF_ROLE = {Role.HIPS: Part.TRUNK, Role.NECK: Part.HEAD, Role.HEAD: Part.HEAD, Role.JAW: Part.HEAD}
for _side in Side:
    _PART_OF_ROLE[SHOULDERS[_side]] = Part.TRUNK
    _PART_OF_ROLE.update(zip(ARMS[_side], (Part.UPPER_ARM, Part.FOREARM, Part.HAND), strict=True))
    _PART_OF_ROLE.update(zip(LEGS[_side], (Part.THIGH, Part.SHIN, Part.FOOT), strict=True))


class Probes(NamedTuple):
    """A few points of the surface. They are skinned exactly, and on all frames, by one matrix product."""

    rows: list[int]
    weighted: Array  # (4 * row, point): each point in each row's axes, times the weight of that row

    def positions(self, motion: Motion, frames: Array | slice = slice(None)) -> Array:
        """Gives the points in the world, shaped (frame, 3, point)."""
        matrices = np.concatenate([world[frames, :3] for world in motion.worlds(self.rows)], axis=2)
        return (matrices.reshape(-1, len(self.weighted)) @ self.weighted).reshape(len(matrices), 3, -1)

    def in_t_pose(self, figure: Figure) -> Array:
        """Gives the points in the T-pose, shaped (point, 3)."""
        return (np.hstack(list(figure.worlds[self.rows, :3])) @ self.weighted).T

    def heights(self, motion: Motion) -> Array:
        """Gives the points' heights, shaped (frame, point)."""
        return np.concatenate([world[:, 1] for world in motion.worlds(self.rows)], axis=1) @ self.weighted


class Surface:
    def __init__(self, figure: Figure, followers: Iterable[Follower] = ()) -> None:
        """Gathers the meshes of a figure, which must stand in its T-pose."""
        self.figure, self.things = figure, find_things(figure)
        self._drawn = _on_the_trunk(figure, _drawn_parts(figure), followers)
        clouds = {drawn: drawn.at(figure.worlds) for drawn in self._drawn}
        self.points = np.concatenate([np.zeros((0, 3)), *clouds.values()])
        self.owners = np.concatenate([np.zeros(0, int), *(drawn.carriers() for drawn in self._drawn)])
        counts = [len(each) for each in clouds.values()]
        self.meshes, self._firsts = np.repeat(np.arange(len(counts)), counts), starts_of(counts)
        self._parts, self._sides = (each[self.owners] for each in _parts_of_rows(figure, self.things))
        held = held_vertices(figure.scene, figure.rows, figure.worlds, clouds)
        self._parts[np.concatenate([np.zeros(0, bool), *held.values()])] = Part.NONE

    def vertices(self, *parts: Part, side: Side | None = None) -> Array:
        is_wanted = np.isin(self._parts, parts)
        return np.flatnonzero(is_wanted & (self._sides == side.outward) if side else is_wanted)

    @cached_property
    def height(self) -> float:
        return float(np.ptp(self.points[self._parts != Part.NONE, 1]))

    @cached_property
    def edges(self) -> Array:
        """The edges of all triangles, as pairs of vertices."""
        triangles = np.concatenate([self._firsts[i] + each.mesh.triangles() for i, each in enumerate(self._drawn)])
        return np.column_stack([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()])

    def among(self, vertices: Array) -> Array:
        """Tells, for each vertex of the surface, whether it is one of these."""
        return np.bincount(vertices.ravel(), minlength=len(self.points)) > 0

    def outermost(self, vertices: Array, directions: Array = DIRECTIONS) -> Array:
        """Picks the vertices that reach furthest in one of the directions."""
        return np.unique(vertices[(directions @ self.points[vertices].T).argmax(axis=1)])

    def outline(self, vertices: Array) -> Probes | None:
        """Picks the points that can come lowest, however the joints turn."""
        owners, found = self.owners[vertices], []
        for own in (vertices[owners == row] for row in set(owners.tolist())):
            # On a long, flat part such as a sole, even directions would all end at the rim.
            stretched = DIRECTIONS / np.maximum(np.ptp(self.points[own], axis=0), FLOAT_NOISE)
            found.append(self.outermost(own, np.vstack([DIRECTIONS, stretched])))
        return self.probes(np.concatenate(found)) if found else None

    def spread(self, vertices: Array, count: int) -> Probes:
        """Picks points evenly over a part. A coarse mesh has no vertex along a limb, so the middles of edges count."""
        starts, ends = self.among(vertices)[self.edges.T]
        edges = self.edges[starts | ends]
        pairs = np.concatenate([np.column_stack([vertices, vertices]), edges])
        if len(pairs) > _MOST_CANDIDATES:  # by the golden ratio, since a regular stride would alias with the mesh
            some = (np.arange(_MOST_CANDIDATES) * (5**0.5 - 1) / 2 % 1 * len(pairs)).astype(int)
            pairs = np.concatenate([pairs[some], self.outermost(vertices)[:, None].repeat(2, axis=1)])
        points = self.points[pairs].mean(axis=1)
        distances, picked = length(points - points.mean(axis=0)), []
        for _ in range(count):
            picked.append(distances.argmax())
            from_last = length(points - points[picked[-1]])
            distances = np.minimum(distances, from_last) if len(picked) > 1 else from_last
        rows, weighted = self.probes(pairs[picked].ravel())
        return Probes(rows, (weighted[:, 0::2] + weighted[:, 1::2]) / 2)

    def probes(self, vertices: Array) -> Probes:
        distinct, order = np.unique(vertices, return_inverse=True)
        weighted = np.zeros((len(self.figure.parents), len(distinct), 4))
        for mesh in set(self.meshes[distinct].tolist()):
            drawn, own = self._drawn[mesh], np.flatnonzero(self.meshes[distinct] == mesh)
            slots, columns, terms = drawn.weighted_points(distinct[own] - self._firsts[mesh])
            np.add.at(weighted, (drawn.rows[slots], own[columns]), terms)
        rows = np.flatnonzero(weighted.any(axis=(1, 2)))
        return Probes(rows.tolist(), weighted[rows][:, order].swapaxes(1, 2).reshape(-1, len(vertices)))


def _drawn_parts(figure: Figure) -> list[Drawn]:
    """Lists the meshes that show. Those that will be hung from the head once the clips are made are on it already."""
    scene, on_head = figure.scene, {}
    parts, index, head = shown_parts(scene), scene.index(), figure.subtree(figure.rows[Role.HEAD])
    for top, joint, offset in () if scene.keeps_axes else find_worn(scene, parts):
        to_joint = offset @ trs.invert(figure.worlds[index[top.name]])
        for row in figure.subtree(index[top.name]) if index[joint.name] in head else ():
            on_head[scene.nodes[row]] = np.array([index[joint.name]]), to_joint @ figure.worlds[row]
    for i, part in enumerate(parts):
        if part.node in on_head and not part.mesh.skin:
            rows, matrix = on_head[part.node]
            parts[i] = replace(part, rows=rows, offsets=matrix @ part.offsets)
    return parts


def _on_the_trunk(figure: Figure, parts: list[Drawn], followers: Iterable[Follower]) -> list[Drawn]:
    """Moves the skin of a second spine to the mapped joints, which that spine follows once a clip is fitted."""
    in_limbs = figure.rows_in_limbs()
    leaders, to_leader = np.arange(count := len(figure.parents)), np.tile(np.eye(4), (count, 1, 1))
    for row, leader, offset in followers:
        apart = length(figure.worlds[leader, :3, :3] @ offset[:3, 3])
        if leader not in in_limbs and apart < _SAME_PLACE * figure.leg_length:
            leaders[row], to_leader[row] = leader, offset
    return [
        replace(part, rows=rows, offsets=to_leader[part.rows] @ part.offsets)
        if ((rows := leaders[part.rows]) != part.rows).any()
        else part
        for part in parts
    ]


def _parts_of_rows(figure: Figure, things: list[int]) -> tuple[Array, Array]:
    """Gives the part and the side of each row, and then those of no row."""
    nodes, roles = figure.scene.nodes, {row: role for role, row in figure.rows.items()}
    parts, sides = np.full(len(nodes) + 1, Part.NONE), np.zeros(len(nodes) + 1)
    frame, body = set(with_ancestors(roles, figure.leaders.tolist())), figure.subtree(figure.rows[Role.HIPS])
    chains = np.zeros(len(nodes) + 1, int)  # the most joints in a row, from each node down
    for row in reversed(body):
        # Some exporters nest a copy of a joint for each mesh that it carries. Those are no chain.
        is_apart = length(figure.at_row(row) - figure.at_row(figure.leaders[row])) > _SAME_PLACE * figure.leg_length
        chains[row] += nodes[row].is_joint and not nodes[row].is_helper and is_apart
        chains[figure.leaders[row]] = max(chains[figure.leaders[row]], chains[row])
    for row in body:
        leader, role, node = figure.leaders[row], roles.get(row), nodes[row]
        parts[row], sides[row] = parts[leader], role.side.outward if role and role.side else sides[leader]
        if role in _PART_OF_ROLE:
            parts[row] = _PART_OF_ROLE[role]
        elif row not in frame:
            # A socket holds a prop, but on the head it holds a hat, or the head itself.
            is_socket = not (node.is_joint or node.is_helper or node.mesh) and parts[row] != Part.HEAD
            is_slung = row in things or (node.mesh and leader not in frame and parts[row] == Part.TRUNK)
            is_loose = chains[row] > _MOST_FLESH_JOINTS and parts[row] in (Part.TRUNK, Part.HEAD)
            if is_socket or is_slung or is_loose:
                parts[row] = Part.NONE
    return parts, sides


# Pelvis, belly, chest and yoke: where each begins and ends, from 0 at the thighs to 1 at the shoulders, and an ordinary
# person's half width and half depth there, in lengths of the arm.
_BANDS = ((0, 0.3, 0.32, 0.22), (0.3, 0.6, 0.28, 0.21), (0.6, 0.82, 0.3, 0.22), (0.82, 0.92, 0.3, 0.2))
_THIGH_RADIUS = 0.15
_HEAD_CORE = 0.02  # half the length of its core, which only tells its top from its chin


class Zone(NamedTuple):
    """A region of skin round a core that is upright in the T-pose."""

    part: Part
    side: Side | None
    role: Role  # the joint that carries it
    bottom: Array
    top: Array
    radii: Array  # of an ordinary person, along X, Y and Z


def zones_of(figure: Figure) -> list[Zone]:
    """Lists a figure's zones. Every figure has the same ones, in the same order."""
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
