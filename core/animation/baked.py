"""Turns world matrices that were seen frame by frame into local tracks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..maths import quaternion, trs
from ..maths.arrays import Array, length, starts_of
from ..maths.tolerances import EVALUATED_SHEAR
from ..model.clip import Clip
from ..model.scene import Node, Scene
from .shear import factor


@dataclass
class Baked:
    times: Array
    worlds: dict[Node, Array]  # for each time


def apply_baked(scene: Scene, nodes: Sequence[Node], saved: Baked, bind: Baked, clips: Mapping[Clip, Baked]) -> None:
    """Sets the transforms of `nodes`, parents first, with helpers above those that would need shear.

    Every `Baked` holds the worlds of `nodes` and of their parents.
    """
    sources = [saved, bind, *clips.values()]
    starts = starts_of([len(source.times) for source in sources])
    reached: dict[Node, Array] = {}  # worlds as the transforms rebuild them, so that no error is handed down

    def worlds_of(node: Node) -> Array:
        return np.concatenate([source.worlds[node] for source in sources])

    for node in nodes:
        parent = node.parent
        above = np.eye(4)[None] if parent is None else reached[parent] if parent in reached else worlds_of(parent)
        chain = factor(
            trs.invert(above) @ worlds_of(node), length(np.swapaxes(above[:, :3, :3], 1, 2)), EVALUATED_SHEAR
        )
        holders = [scene.add_above(node, f"{node.label}_unscale") for _ in chain[1:]] + [node]
        for holder, transforms in zip(holders, chain, strict=True):
            above = above @ trs.to_matrix(transforms)
            transforms[:, trs.R] = quaternion.continuous(transforms[:, trs.R])
            holder.saved = transforms[0]
            if node.is_joint:
                holder.is_joint, holder.bind = True, transforms[1]
            for (clip, baked), first, end in zip(clips.items(), starts[2:], starts[3:], strict=False):
                clip.set_motion(holder.name, baked.times, transforms[first:end])
        reached[node] = above
    scene.sort()
