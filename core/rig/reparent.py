"""Hangs a node from another parent, while it stays where it was in every pose and clip."""

from __future__ import annotations

import numpy as np

from ..animation.motion import frame_times, key_in_world, sample_nodes
from ..maths import kinematics, trs
from ..maths.arrays import Array
from ..model.clip import Clip
from ..model.scene import Node, Scene


def reparent(scene: Scene, node: Node, parent: Node) -> None:
    """Exact at every frame and key. `parent` must not lie below `node`."""
    lineages = [[each, *each.ancestors()][::-1] for each in (node, parent)]
    between = {each.name for each in set(lineages[0]) ^ set(lineages[1])} | {node.name}
    for clip in (clip for clip in (*scene.clips, *scene.poses) if between.intersection(clip.transforms)):
        times = frame_times(clip, scene.fps, between)
        key_in_world(clip, node, times, *(_played(lineage, clip, times) for lineage in lineages))
    saved, bind = (
        trs.from_matrix(trs.invert(_world(above)) @ _world(own))
        for own, above in (
            [np.array([getattr(n, pose) for n in each]) for each in lineages] for pose in ("saved", "rest")
        )
    )
    node.parent, node.saved, node.bind = parent, saved, None if node.bind is None else bind
    scene.sort()


def _played(lineage: list[Node], clip: Clip, times: Array) -> Array:
    return _world(sample_nodes(lineage, clip, times))


def _world(chain: Array) -> Array:
    """Of the last of a chain of local transforms."""
    return kinematics.to_world(trs.to_matrix(chain), np.arange(len(chain)) - 1)[-1]
