"""The character's trunk, head and thighs as convex hulls, which follow the skin as it bends.

A point leaves a hull on the way that leads out from the hull's core, and not by the nearest face. So an arm that is
deep in a wide body comes out on its own side, and at neighbouring frames it comes out alike.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...maths import trs
from ...maths.arrays import Array
from ...model.roles import Role
from .motion import Motion
from .surface import DIRECTIONS, Part, Probes, Surface
from .zones import Zone, zones_of

_OVERLAP = 0.25  # of a band's height: bands of the trunk reach so far into each other, and leave no seam
_CORE_INSET = 0.6  # of a hull's smaller radius: its core stops this far short of its top and its bottom
_THINNEST = 1e-4  # of a hull's size; stands in for a zero divisor
_FACES = DIRECTIONS.astype(np.float32)
_PLUS, _MINUS = DIRECTIONS.argmax(axis=0), DIRECTIONS.argmin(axis=0)  # the faces that look along the axes


class Hull(NamedTuple):
    zone: Zone
    probes: Probes


class PosedHull(NamedTuple):
    """Each array has the frames in its first axis. A hull's own space is the T-pose's, moved to the core's middle."""

    from_world: Array  # (3, 4) matrices
    reaches: Array  # how far each face lies from the origin
    half_core: Array

    def exits(self, frames: Array, points: Array) -> tuple[Array, Array]:
        """For points in its own space: the face that lies on each one's way out, and how far inside that it is."""
        half, reaches = self.half_core[frames], self.reaches[frames]
        core, rays = np.clip(points[:, 1], -half, half), points.copy()
        rays[:, 1] -= core
        room = np.maximum(reaches - core[:, None] * _FACES[:, 1], _THINNEST * reaches[:, _PLUS[1], None])
        faces = ((rays @ _FACES.T) / room).argmax(axis=1)
        return faces, reaches[np.arange(len(faces)), faces] - np.einsum("ij,ij->i", points, _FACES[faces])

    def depths(self, points: Array, margin: float) -> tuple[Array, Array, Array, Array]:
        """`points` are in the world, shaped (frame, 3, point).

        Gives the frame, the number, the depth and the way out of each that is inside, or within `margin` of that.
        """
        own = self.from_world[..., :3] @ points + self.from_world[..., 3:]
        is_near = (own < self.reaches[:, _PLUS, None] + margin) & (own > -self.reaches[:, _MINUS, None] - margin)
        frames, numbers = np.nonzero(is_near[:, 0] & is_near[:, 1] & is_near[:, 2])
        faces, depths = self.exits(frames, own[frames, :, numbers].astype(np.float32))
        kept = depths > -margin
        return frames[kept], numbers[kept], depths[kept], self._normals(frames[kept], faces[kept])

    def surface_at(self, along: Array, directions: Array) -> tuple[Array, Array]:
        """For each frame, the point and the normal in the world where a ray from the core comes out.

        `along` goes from 0 to 1 up the core. `directions` are those that the ray would have on a round body.
        """
        frames, starts = np.arange(len(along)), np.outer((2 * along - 1) * self.half_core, (0, 1, 0))
        radii = self.reaches[:, _PLUS] - np.outer(self.half_core, (0, 1, 0))
        rays = directions * radii
        speeds, room = rays @ DIRECTIONS.T, self.reaches - starts @ DIRECTIONS.T
        shares = speeds / np.maximum(room, _THINNEST * self.reaches[:, _PLUS[1], None])
        points = starts + rays / np.maximum(shares.max(axis=1, keepdims=True), _THINNEST) - self.from_world[..., 3]
        in_world = np.einsum("fji,fj->fi", self.from_world[..., :3], points)
        return in_world, self._normals(frames, shares.argmax(axis=1))

    def _normals(self, frames: Array, faces: Array) -> Array:
        return np.einsum("fji,fj->fi", self.from_world[frames, :, :3], DIRECTIONS[faces])


def measure_hulls(surface: Surface) -> dict[int, Hull]:
    """By the number of their zone. A zone with no vertices has no hull."""
    zones, hulls = zones_of(surface.figure), {}
    bands, trunk = [zone for zone in zones if zone.part is Part.TRUNK], _trunk_vertices(surface)
    is_trunk = np.isin(np.arange(len(surface.points)), trunk)
    edges = surface.edges[is_trunk[surface.edges].all(axis=1)]
    for number, zone in enumerate(zones):
        if zone.part is Part.TRUNK:
            overlap = _OVERLAP * (zone.top - zone.bottom)[1]
            low = -np.inf if zone is bands[0] else zone.bottom[1] - overlap
            high = np.inf if zone is bands[-1] else zone.top[1] + overlap
            ends = surface.points[edges, 1]  # a coarse mesh may have no vertex in a band, but its edges cross it
            vertices = np.unique(edges[(ends.max(axis=1) > low) & (ends.min(axis=1) < high)])
        else:
            vertices = surface.vertices(zone.part, side=zone.side)
        if len(vertices):
            hulls[number] = Hull(zone, surface.probes(surface.outermost(vertices)))
    return hulls


def _trunk_vertices(surface: Surface) -> Array:
    """A mesh that does not lie round the back, such as a cape or a quiver, would fill the space beside it."""
    vertices, figure = surface.vertices(Part.TRUNK), surface.figure
    middle, meshes, kept = figure.middle(Role.LEFT_UPPER_LEG) + figure.torso() / 2, surface.meshes[vertices], []
    for mesh in set(meshes.tolist()):
        own = vertices[meshes == mesh]
        points = surface.points[own]
        lower = points[points[:, 1] <= max(middle[1], points[:, 1].min() + np.ptp(points[:, 1]) / 2)]
        if ((lower.min(axis=0) < middle) & (middle < lower.max(axis=0)))[[0, 2]].all():
            kept.append(own)
    return np.concatenate(kept) if kept else vertices


def pose_hull(hull: Hull, motion: Motion, frames: Array) -> PosedHull:
    moves = trs.rigid(motion.moves(hull.zone.role)[frames])
    from_world = moves[:, :3, :3].swapaxes(1, 2)
    own = from_world @ (hull.probes.positions(motion, frames) - moves[:, :3, 3:])
    low, high = own.min(axis=2), own.max(axis=2)
    middles, radii = (low + high) / 2, (high - low) / 2
    corners = np.ascontiguousarray((own - middles[..., None]).transpose(2, 0, 1), np.float32)
    reaches = (corners.reshape(-1, 3) @ _FACES.T).reshape(len(corners), len(frames), -1).max(axis=0)
    half_core = np.maximum(radii[:, 1] - _CORE_INSET * radii[:, [0, 2]].min(axis=1), 0).astype(np.float32)
    return PosedHull(
        np.concatenate([from_world, -from_world @ moves[:, :3, 3:] - middles[..., None]], 2), reaches, half_core
    )
