"""A mapped skeleton in one pose, which can be turned joint by joint in the world."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from ...body.posed import Posed
from ...maths import quaternion, trs
from ...maths.arrays import Array, across, cross, length, unit
from ...model.roles import ARMS, LEGS, LIMBS, Limb, Role, Side
from ...model.scene import Node, Scene
from ..chains import local_pose
from ..skin_mass import carried_points, skin_moments

_AT_THE_WRIST = 0.02  # of the forearm's length
_OPPOSITE = 1e-9  # directions whose cosine is this close to -1 have no one shortest arc between them
_NO_TURN, _NO_MOVE = np.eye(3), np.eye(4)


class Figure(Posed):
    """A posed humanoid.

    A foot that hangs from the root follows its shin, and palm bones that start beside the hand follow the hand.
    """

    def __init__(self, scene: Scene, pose: Array) -> None:
        assert scene.mapping
        index = scene.index()
        self.rows = {role: index[node.name] for role, node in scene.mapping.items()}
        super().__init__(scene, pose, self.rows[Role.HIPS])
        self.is_estimated = False  # whether its rest pose was estimated from its clips
        self.ground = 0.0  # the height that its feet stand on
        self.palm_bones, leaders = {side: self._palm_bones(ARMS[side]) for side in Side}, dict[int, int]()
        for side, (_, shin, foot) in LEGS.items():
            if scene.mapping[shin] not in scene.mapping[foot].ancestors():
                leaders[self.rows[foot]] = self.rows[shin]
            leaders |= dict.fromkeys(self.palm_bones[side], self.rows[ARMS[side].end])
        self.lead(leaders)

    def _palm_bones(self, arm: Limb) -> list[int]:
        """Finds the hand's siblings that also start at the wrist and have children."""
        hand, wrist = self.rows[arm.end], self.at(arm.end)
        reach = _AT_THE_WRIST * length(self.span(arm.lower, arm.end))
        siblings = (row for row in np.flatnonzero(self.parents == self.parents[hand]).tolist() if row != hand)
        joints = (row for row in siblings if self.scene.nodes[row].is_joint and row in self.parents)
        return [row for row in joints if length(self.at_row(row) - wrist) < reach]

    @cached_property
    def skin_moments(self) -> dict[Node, Array]:
        return skin_moments(self.scene)

    def skin_below(self, row: int) -> Array:
        """Gives where the vertices are that a joint and its subtree carry."""
        return carried_points(self.scene, self.worlds, {self.scene.nodes[each] for each in self.subtree(row)})

    def rows_in_limbs(self) -> set[int]:
        """Gives the rows of all that moves with an upper arm or a thigh."""
        return {row for limb in LIMBS for row in self.subtree(self.rows[limb.upper])}

    def at(self, role: Role) -> Array:
        """Gives a joint's position in the world."""
        return self.at_row(self.rows[role])

    def places(self) -> dict[Role, Array]:
        return {role: self.at(role) for role in self.rows}

    def span(self, start: Role, end: Role) -> Array:
        """Gives the vector from one joint to another."""
        return self.worlds[self.rows[end], :3, 3] - self.worlds[self.rows[start], :3, 3]

    def axes(self, role: Role) -> Array:
        return trs.axes_of(self.worlds[self.rows[role]])

    def middle(self, role: Role) -> Array:
        """Gives the point between a joint and its mirror."""
        return (self.at(role) + self.at(role.mirror)) / 2

    def torso(self) -> Array:
        """Gives the vector from between the thighs to between the shoulders."""
        return self.middle(Role.LEFT_UPPER_ARM) - self.middle(Role.LEFT_UPPER_LEG)

    @cached_property
    def leg_length(self) -> float:
        legs = LEGS.values()
        return float(
            sum(length(self.span(hip, knee)) + length(self.span(knee, ankle)) for hip, knee, ankle in legs) / 2
        )

    def turn(self, role: Role, rotation: Array) -> None:
        """Turns a joint and its subtree about the joint, by a 3x3 rotation in the world."""
        pivot, matrix = self.at(role), _NO_MOVE.copy()
        matrix[:3, :3], matrix[:3, 3] = rotation, pivot - rotation @ pivot
        self.move(self.subtree(self.rows[role]), matrix)

    def aim(self, role: Role, direction: Array, wanted: Array) -> None:
        """Turns a joint by the shortest arc that takes `direction` to `wanted`."""
        self.turn(role, _shortest_arc(direction.tolist(), wanted.tolist()))

    def twist(self, role: Role, axis: Array, radians: float) -> None:
        self.turn(role, quaternion.to_matrix(quaternion.from_axis_angle(axis, radians)))

    def pose(self) -> Array:
        """Gives the local transforms that put the joints where they now are."""
        is_joint = np.array([node.is_joint for node in self.scene.nodes])
        return np.where(is_joint[:, None], local_pose(self.worlds, self.parents, self.base[:, trs.S]), self.base)


def _shortest_arc(a: list[float], b: list[float]) -> Array:
    """Gives `quaternion.between` as a matrix. Plain floats are several times as fast for one pair of vectors."""
    x, y, z = a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
    lengths = math.hypot(*a) * math.hypot(*b)
    w = lengths + a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
    if w <= _OPPOSITE * lengths:
        return quaternion.to_matrix(quaternion.between(np.array(a), np.array(b)))
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) / lengths
    return _NO_TURN + skew + skew @ skew * (lengths / w)


def angle_about(axis: Array, direction: Array, wanted: Array) -> float:
    """Gives the twist about a unit axis, in radians, that brings one direction nearest another."""
    a, b = unit(across(direction, axis)), unit(across(wanted, axis))
    return float(np.arctan2(cross(a, b) @ axis, a @ b))
