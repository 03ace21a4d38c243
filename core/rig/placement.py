"""Where a skeleton stands in a scene, which is no part of its clips."""

from __future__ import annotations

import numpy as np

from ..animation.motion import frame_times, key_in_world
from ..animation.worlds import played_worlds, with_ancestors, worlds_of
from ..maths.arrays import Array
from ..model.scene import Node, Scene


def saved_world(node: Node) -> Array:
    nodes = with_ancestors([node])
    return worlds_of(nodes, np.array([each.saved for each in nodes]))[node]


def hand_motion_to_joints(scene: Scene, holder: Node) -> None:
    """Whatever clips move the node that a skeleton hangs from by, its top joints take over."""
    above, tops = with_ancestors([holder]), [joint for joint in scene.joints() if joint.parent is holder]
    nodes = with_ancestors([holder, *tops])
    for clip in (clip for clip in scene.clips if any(node.name in clip.transforms for node in above)):
        times = frame_times(clip, scene.fps, {node.name for node in nodes})
        worlds = played_worlds(nodes, clip, times)
        for joint in tops:
            key_in_world(clip, joint, times, worlds[joint], saved_world(holder))
        for node in above:
            clip.transforms.pop(node.name, None)
