"""A skeleton as mapping sees it: places, parents, the weight that each joint carries, and what its name says."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ...maths import trs
from ...maths.arrays import Array
from ...model.mesh import Mesh
from ...model.scene import Node, Scene
from .bone_names import parts_named

_FLESHED = 6  # joints


class Tree:
    """Joints are numbered parents first. Bone axes play no part, since rigs agree on none."""

    def __init__(self, scene: Scene, joints: list[Node]) -> None:
        index, row = scene.index(), {joint: i for i, joint in enumerate(joints)}
        worlds = scene.worlds(scene.bind_pose())
        self.joints = joints
        self.at: Array = worlds[[index[joint.name] for joint in joints], :3, 3]
        self.points: list[list[float]] = self.at.tolist()
        self.size = 2 * float(np.linalg.norm(self.at - self.at.mean(axis=0), axis=1).max())
        self.parents = [next((row[above] for above in joint.ancestors() if above in row), -1) for joint in joints]
        self.children: list[list[int]] = [[] for _ in joints]
        self.lineage: list[list[int]] = []  # from the top down to each joint
        for joint, parent in enumerate(self.parents):
            self.lineage.append([*(self.lineage[parent] if parent >= 0 else []), joint])
            if parent >= 0:
                self.children[parent].append(joint)
        self.words = [parts_named(joint.label) for joint in joints]
        carried = flesh(scene)
        moments = np.array([worlds[index[joint.name]] @ carried.get(joint, np.zeros(4)) for joint in joints])
        self.mass, self.centres = moments[:, 3], moments[:, :3] / np.maximum(moments[:, 3:], 1e-12)
        # A lone prop or face says nothing about the joints that do not carry it.
        self.has_skin = bool(np.count_nonzero(self.mass) >= _FLESHED)
        self.mass *= self.has_skin
        self.mass_below, self.depth_below = self.mass.copy(), [0] * len(joints)
        for joint, parent in reversed(list(enumerate(self.parents))):
            if parent >= 0:
                self.mass_below[parent] += self.mass_below[joint]
                self.depth_below[parent] = max(self.depth_below[parent], self.depth_below[joint] + 1)
        self.is_palm = [self._fans_out(joint) for joint in range(len(joints))]

    def _fans_out(self, joint: int) -> bool:
        """Whether two or more chains leave a joint, all short beside the way to it."""
        chains = [child for child in self.children[joint] if self.depth_below[child]]
        if len(chains) < 2 or len(self.lineage[joint]) < 3 or self.depth_below[joint] > 6:
            return False
        return all(
            self.distance(joint, child) < 0.6 * self.distance(self.lineage[joint][-3], joint) for child in chains
        )

    def distance(self, a: int, b: int) -> float:
        return math.dist(self.points[a], self.points[b])

    def is_above(self, above: int, joint: int) -> bool:
        """A joint counts as above itself."""
        depth = len(self.lineage[above])
        return self.lineage[joint][depth - 1 : depth] == [above]

    def fork(self, a: int, b: int) -> int:
        """The lowest joint above both, or -1."""
        return next((joint for joint in reversed(self.lineage[a]) if self.is_above(joint, b)), -1)

    def between(self, above: int, joint: int) -> list[int]:
        """From just below `above` to just above `joint`."""
        return self.lineage[joint][len(self.lineage[above]) : -1]

    def below(self, joint: int) -> list[int]:
        found = list(self.children[joint])
        for member in found:
            found += self.children[member]
        return found

    def is_marker(self, joint: int) -> bool:
        """Whether a joint only shows where its parent's bone ends."""
        if self.has_skin:
            return not self.children[joint] and not self.mass[joint]
        return "end" in self.words[joint]


def flesh(scene: Scene) -> dict[Node, Array]:
    """For each joint and its helpers, the weighted sum of their vertices in its own axes and, fourth, the weight."""
    found: dict[Node, Array] = {}
    for node in scene.nodes:
        if node.mesh and not node.is_spare_lod:
            for joint, moment in _skinned(node.mesh) if node.mesh.skin else _carried(node, node.mesh):
                found[joint] = found.get(joint, 0) + moment
    return found


def _skinned(mesh: Mesh) -> Iterator[tuple[Node, Array]]:
    assert mesh.skin is not None
    skin = mesh.skin
    totals, places = skin.totals(), mesh.positions[skin.vertices]
    sums = np.column_stack([*(np.bincount(skin.slots, skin.weights * x, len(totals)) for x in places.T), totals])
    for joint, moment in zip(skin.joints, (skin.mesh_to_joint @ sums[..., None])[..., 0], strict=True):
        if joint.is_helper and joint.parent and joint.bind is not None:
            moment, joint = trs.to_matrix(joint.bind) @ moment, joint.parent
        yield joint, moment


def _carried(node: Node, mesh: Mesh) -> Iterator[tuple[Node, Array]]:
    """A robot or a doll is rigid parts, each hung from a joint."""
    moment = np.append(mesh.positions.sum(axis=0), len(mesh.positions))
    for holder in (node, *node.ancestors()):
        if holder.is_joint:
            yield holder, moment
            return
        moment = trs.to_matrix(holder.saved) @ moment
