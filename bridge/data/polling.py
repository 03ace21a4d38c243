"""Asks Blender where things are now, in bulk. The exporter and the recorder both use it."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.maths.arrays import Array
from .owners import Owner
from .rests import matrices


class Poller:
    def __init__(self, owners: list[Owner], objects: Any) -> None:
        """`objects` is a Blender collection that holds the owners' objects. Make a new poller when that changes."""
        self._objects = objects
        position = {obj: i for i, obj in enumerate(objects)}
        self._count = len(position)
        self._object_rows = np.array([position[owner.obj] for owner in owners], int)
        self._armatures: list[tuple[Any, list[int], list[int]]] = []
        for armature in dict.fromkeys(owner.obj for owner in owners if owner.bone):
            order = {name: i for i, name in enumerate(armature.pose.bones.keys())}
            rows = [i for i, owner in enumerate(owners) if owner.bone and owner.obj == armature]
            self._armatures.append((armature, rows, [order[owners[row].bone.name] for row in rows]))

    def worlds(self) -> Array:
        """Each owner's world matrix, as of the last evaluation."""
        worlds = matrices(self._objects, "matrix_world", self._count)[self._object_rows]
        for armature, rows, bones in self._armatures:
            worlds[rows] = worlds[rows] @ matrices(armature.pose.bones, "matrix", len(armature.pose.bones))[bones]
        return worlds
