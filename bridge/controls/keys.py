"""Writes the transforms of controls as an action."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...core.controls.rig import Bone
from ...core.controls.solve import Bases
from ...core.maths import trs
from ...core.maths.arrays import Array
from ...core.maths.tolerances import CHAIN_NOISE
from ...core.model.clip import Clip, Track
from ...core.model.scene import Node
from ..data.actions import HAS_SLOTS, Binding
from ..data.keyframes import ShapeKeys, fill, write_clip
from ..data.links import Links
from ..data.owners import Owner
from .wiring import Wiring

_LOCKS = {"translation": "lock_location", "rotation": "lock_rotation", "scale": "lock_scale"}


def write_bases(
    clip: Clip,
    times: Array,
    bases: Bases,
    owners: Mapping[Bone, Owner],
    fps: float,
    shapes: ShapeKeys,
) -> list[Binding]:
    """In place of the clip's own transforms. What is still gets one key, and none if it is also locked at rest."""
    clip, nodes = replace(clip, transforms={}), {}
    for row, (bone, basis) in enumerate(bases.items()):
        owner = nodes[Node(str(row))] = owners[bone]
        for path in owner.data_paths:
            values, at_rest = basis[:, trs.PATHS[path]], trs.IDENTITY[trs.PATHS[path]]
            if np.abs(values - at_rest).max() < CHAIN_NOISE:
                if not all(getattr(owner.object_or_bone, _LOCKS[path])):
                    clip.set_track(str(row), path, Track.constant(at_rest))
            elif np.ptp(values, axis=0).max() < CHAIN_NOISE:
                clip.set_track(str(row), path, Track.constant(values[0]))
            else:
                clip.set_track(str(row), path, Track(times, values))
    unchanged = [np.eye(4)] * len(nodes)
    return write_clip(clip, Links(nodes, unchanged, unchanged), shapes, fps)


def key_settings(binding: Binding, wiring: Wiring) -> None:
    action = binding.action
    holder = action.layers[0].strips[0].channelbag(binding.slot) if HAS_SLOTS else action
    for (bone, name), value in wiring.settings().items():
        path = f'{wiring.owners[bone].bone.path_from_id()}["{name}"]'
        fill([holder.fcurves.new(path)], np.zeros(1), np.array([[value]]), np.ones(1, bool))
