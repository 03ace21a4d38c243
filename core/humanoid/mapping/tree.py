"""A skeleton as mapping sees it: each joint's position, parent, skin mass, and the hints in its name."""

from __future__ import annotations

import math

import numpy as np

from ...maths.arrays import Array
from ...model.scene import Node, Scene
from ..skin_mass import skin_moments
from .bone_names import Hint, name_hints

TINY = 1e-12  # stands in for a zero divisor

_FEWEST_SKINNED_JOINTS = 6  # a lone prop or face says nothing about the joints that do not carry it
_MOST_JOINTS_IN_FINGER = 6  # with its palm bone and end markers
_MOST_POSSIBLE_FEET = 64  # a foot that hangs apart from its leg is among the joints nearest the root
_LONGEST_PALM = 0.6  # of the distance to the wrist from two joints above it
_BACK_FROM_DETOUR = 0.25  # of the way out; a limb seldom rests folded so far


class Tree:
    """A skeleton's joints, with parents first. Bone axes play no part, because every rig has its own convention."""

    def __init__(
        self,
        scene: Scene,
        joints: list[Node],
        pose: Array,
        parents: dict[Node, Node] | None = None,
        local_moments: dict[Node, Array] | None = None,
    ) -> None:
        """`parents` replace those that the joints have. `local_moments` are the scene's, if they are known already."""
        index, number = scene.index(), {joint: i for i, joint in enumerate(joints)}
        worlds = scene.worlds(pose)[[index[joint.name] for joint in joints]]
        self.joints = joints
        self.positions: Array = worlds[:, :3, 3].copy()
        self._points: list[list[float]] = self.positions.tolist()  # plain floats are faster, one pair at a time
        self.size = 2 * float(np.linalg.norm(self.positions - self.positions.mean(axis=0), axis=1).max())
        above = ([parents[joint]] if parents and joint in parents else joint.ancestors() for joint in joints)
        self.parents = [next((number[each] for each in nodes if each in number), -1) for nodes in above]
        self.children: list[list[int]] = [[] for _ in joints]
        self.paths: list[list[int]] = []  # from the top of the skeleton down to each joint
        for joint, parent in enumerate(self.parents):
            self.paths.append([*(self.paths[parent] if parent >= 0 else []), joint])
            if parent >= 0:
                self.children[parent].append(joint)
        self.hints = [name_hints(joint.label) for joint in joints]
        self.local_moments, none = skin_moments(scene) if local_moments is None else local_moments, np.zeros(4)
        moments = (worlds @ np.array([self.local_moments.get(joint, none) for joint in joints])[..., None])[..., 0]
        self.mass, self.mass_centres = moments[:, 3], moments[:, :3] / np.maximum(moments[:, 3:], TINY)
        self.has_skin = bool(np.count_nonzero(self.mass) >= _FEWEST_SKINNED_JOINTS)
        self.mass *= self.has_skin
        self.subtree_mass, self.depth_below = self.mass.copy(), [0] * len(joints)
        lowest = self.positions[self.mass > 0 if self.has_skin else ..., 1].min()
        self.heights: list[float] = (self.positions[:, 1] - lowest).tolist()  # above the lowest joint with skin
        for joint, parent in reversed(list(enumerate(self.parents))):
            if parent >= 0:
                self.subtree_mass[parent] += self.subtree_mass[joint]
                self.depth_below[parent] = max(self.depth_below[parent], self.depth_below[joint] + 1)
        feet = (joint for joint in range(len(joints)) if self.mass[joint] or self.is_named(joint, Hint.FOOT))
        self.possible_feet = sorted(sorted(feet, key=lambda joint: len(self.paths[joint]))[:_MOST_POSSIBLE_FEET])
        self.is_detour = [self._is_detour(joint) for joint in range(len(joints))]
        self.is_palm = [self._is_palm(joint) for joint in range(len(joints))]

    def _is_detour(self, joint: int) -> bool:
        """Tells whether a joint lies far from its parent and all its children come back, as a prop's group does."""
        parent, children = self.parents[joint], self.children[joint]
        if parent < 0 or not children or self.mass[joint]:
            return False
        return all(
            self.distance(parent, child) < _BACK_FROM_DETOUR * self.distance(parent, joint) for child in children
        )

    def _is_palm(self, joint: int) -> bool:
        """Tells whether two or more short chains start close to a joint, as fingers do."""
        chains = [child for child in self.children[joint] if self.depth_below[child] and not self.is_detour[child]]
        if len(chains) < 2 or len(self.paths[joint]) < 3 or self.depth_below[joint] > _MOST_JOINTS_IN_FINGER:
            return False
        longest = _LONGEST_PALM * self.distance(self.paths[joint][-3], joint)
        return all(self.distance(joint, child) < longest for child in chains)

    def distance(self, a: int, b: int) -> float:
        return math.dist(self._points[a], self._points[b])

    def is_above(self, above: int, joint: int) -> bool:
        """Tells whether `above` is this joint or one of its ancestors."""
        depth, path = len(self.paths[above]), self.paths[joint]
        return depth <= len(path) and path[depth - 1] == above

    def common_ancestor(self, a: int, b: int) -> int:
        """Gives the lowest joint above both, or -1."""
        while a != b:  # the later of two joints cannot be above the other
            a, b = (self.parents[a], b) if a > b else (a, self.parents[b])
        return a

    def between(self, above: int, joint: int) -> list[int]:
        """Gives the joints from just below `above` to just above `joint`."""
        return self.paths[joint][len(self.paths[above]) : -1]

    def descendants(self, joint: int) -> list[int]:
        found = list(self.children[joint])
        for member in found:
            found += self.children[member]
        return found

    def is_end_marker(self, joint: int) -> bool:
        """Tells whether a joint only shows where its parent's bone ends."""
        if self.has_skin:
            return not self.children[joint] and not self.mass[joint]
        return Hint.END in self.hints[joint]

    def is_named(self, joint: int, hint: Hint) -> bool:
        """Tells whether a joint's name has this hint, and is not that of a helper or an end marker."""
        return self.hints[joint] & {hint, Hint.HELPER, Hint.END} == {hint}
