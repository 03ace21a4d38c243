"""Hangs a node from another parent, while it stays where it was in every pose and clip."""

from __future__ import annotations

import numpy as np

from ..animation.motion import frame_times, key_in_world
from ..animation.worlds import played_worlds, with_ancestors, worlds_of
from ..maths import trs
from ..model.scene import Node, Scene


def reparent(scene: Scene, node: Node, parent: Node) -> None:
    """Exact at every frame and key. `parent` must not lie below `node`."""
    nodes = with_ancestors([node, parent])
    between = {each.name for each in {node, *node.ancestors()} ^ {parent, *parent.ancestors()}}
    for clip in (clip for clip in (*scene.clips, *scene.poses) if between.intersection(clip.transforms)):
        times = frame_times(clip, scene.fps, between)
        worlds = played_worlds(nodes, clip, times)
        key_in_world(clip, node, times, worlds[node], worlds[parent])
    worlds = worlds_of(nodes, np.array([(each.saved, each.rest) for each in nodes]))
    saved, bind = trs.from_matrix(trs.invert(worlds[parent]) @ worlds[node])
    node.parent, node.saved, node.bind = parent, saved, None if node.bind is None else bind
    scene.sort()
