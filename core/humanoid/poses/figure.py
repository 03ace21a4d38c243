"""A mapped skeleton in one pose, which can be turned joint by joint in the world."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from ...maths import quaternion, trs
from ...maths.arrays import Array, across, cross, length, unit
from ...model.roles import Role
from ...model.scene import Node, Scene
from ..mapping.tree import flesh
from ..role_names import LEG, SIDES

Turns = dict[int, Array]  # by row, in the world and away from the T-pose: a quaternion for each frame
Worlds = dict[int, Array]  # by row: a matrix for each frame


def with_ancestors(rows: Iterable[int], parents: list[int]) -> list[int]:
    found = {-1}
    for row in rows:
        while row not in found:
            found.add(row)
            row = parents[row]
    return sorted(found)[1:]


def chained(locals_: Mapping[int, Array], parents: Array) -> Worlds:
    """From the local transforms, at each frame, of rows that include their ancestors and have those first."""
    worlds: Worlds = {}
    for row, matrices in zip(locals_, trs.to_matrix(np.array(list(locals_.values()))), strict=True):
        worlds[row] = worlds[parents[row]] @ matrices if parents[row] >= 0 else matrices
    return worlds


def local_poses(worlds: Array, parents: Array, base: Array, rows: list[int]) -> Array:
    """The transforms of `rows` that give these worlds, with the scales of `base`."""
    above = np.concatenate([worlds, np.broadcast_to(np.eye(4), (*worlds.shape[:-3], 1, 4, 4))], axis=-3)
    local = trs.invert(above[..., parents[rows], :, :]) @ worlds[..., rows, :, :]
    scales = base[rows, trs.S]
    turns = quaternion.from_matrix(local[..., :3, :3] / np.where(np.abs(scales) < 1e-12, 1, scales)[:, None, :])
    return trs.make(local[..., :3, 3], turns, scales)


class Figure:
    def __init__(self, scene: Scene, pose: Array) -> None:
        assert scene.mapping
        index = scene.index()
        self.scene, self.base, self.parents = scene, pose, scene.parents()
        self.rows: dict[str, int] = {role: index[node.name] for role, node in scene.mapping.items()}
        self.worlds = scene.worlds(pose)
        self._families: dict[int, list[int]] = {}
        self.is_estimated = False  # whether its pose was guessed from its clips
        self.ground = 0.0  # the height that its feet stand on
        self.leaders = self.parents.copy()  # as parents, but a foot that hangs from the root follows its shin
        self.other_palms = {side: self._other_palms(side) for side in SIDES}
        for side in SIDES:
            if scene.mapping[Role(side + "LowerLeg")] not in scene.mapping[Role(side + "Foot")].ancestors():
                self.leaders[self.rows[side + "Foot"]] = self.rows[side + "LowerLeg"]
            self.leaders[self.other_palms[side]] = self.rows[side + "Hand"]
        self.followers: list[list[int]] = [[] for _ in scene.nodes]
        for row, leader in enumerate(self.leaders.tolist()):
            if leader >= 0:
                self.followers[leader].append(row)

    def _other_palms(self, side: str) -> list[int]:
        """Where a rig starts several bones at the wrist, each with a finger, they all follow the hand."""
        hand, wrist = self.rows[side + "Hand"], self.at(side + "Hand")
        reach = 0.02 * length(wrist - self.at(side + "LowerArm"))
        beside = (row for row in np.flatnonzero(self.parents == self.parents[hand]).tolist() if row != hand)
        joints = (row for row in beside if self.scene.nodes[row].is_joint and row in self.parents)
        return [row for row in joints if length(self.place(row) - wrist) < reach]

    @cached_property
    def flesh(self) -> dict[Node, Array]:
        return flesh(self.scene)

    def family(self, row: int) -> list[int]:
        """A node and all that follows it, leaders first."""
        if row not in self._families:
            found = self._families[row] = [row]
            for member in found:
                found += self.followers[member]
        return self._families[row]

    def at(self, role: str) -> Array:
        return self.place(self.rows[role])

    def place(self, row: int) -> Array:
        return self.worlds[row, :3, 3].copy()

    def axes(self, role: str) -> Array:
        return trs.axes_of(self.worlds[self.rows[role]])

    def middle(self, part: str) -> Array:
        return (self.at("left" + part) + self.at("right" + part)) / 2

    def torso(self) -> Array:
        return self.middle("UpperArm") - self.middle("UpperLeg")

    @cached_property
    def leg_length(self) -> float:
        return float(np.mean([length(np.diff([self.at(s + part) for part in LEG], axis=0)).sum() for s in SIDES]))

    def move(self, rows: list[int], matrix: Array) -> None:
        self.worlds[rows] = matrix @ self.worlds[rows]

    def turn(self, role: str, rotation: Array) -> None:
        """By a 3x3 rotation in the world, about the joint."""
        pivot = self.at(role)
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = rotation, pivot - rotation @ pivot
        self.move(self.family(self.rows[role]), matrix)

    def aim(self, role: str, direction: Array, wanted: Array) -> None:
        self.turn(role, _turn_between(direction.tolist(), wanted.tolist()))

    def twist(self, role: str, axis: Array, radians: float) -> None:
        self.turn(role, quaternion.to_matrix(quaternion.from_axis_angle(axis, radians)))

    def pose(self) -> Array:
        pose, rows = self.base.copy(), [i for i, node in enumerate(self.scene.nodes) if node.is_joint]
        pose[rows] = local_poses(self.worlds, self.parents, self.base, rows)
        return pose


def _turn_between(a: list[float], b: list[float]) -> Array:
    """`quaternion.between` as a matrix, in plain floats: posing does this a hundred times, on one pair each."""
    x, y, z = a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
    lengths = math.hypot(*a) * math.hypot(*b)
    w = lengths + a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
    if w <= 1e-9 * lengths:
        return quaternion.to_matrix(quaternion.between(np.array(a), np.array(b)))
    spin = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) / lengths
    return np.eye(3) + spin + spin @ spin * (lengths / w)


def angle_about(axis: Array, direction: Array, wanted: Array) -> float:
    """The twist about a unit axis that brings one direction nearest another."""
    a, b = unit(across(direction, axis)), unit(across(wanted, axis))
    return float(np.arctan2(cross(a, b) @ axis, a @ b))
