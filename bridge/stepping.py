"""Steps Blender through frames for the nodes that need it, and turns what it sees into tracks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ..core import limits, trs
from ..core.animation.baked import Baked
from ..core.animation.motion import merge_times
from ..core.arrays import Array
from ..core.scene import Node
from .keyframes import LAST_FRAME, frame_rate
from .links import TO_GLTF
from .owners import Owner, current_bases
from .polling import Poller
from .state import go_to


@dataclass
class Watch:
    """What to note at each frame."""

    placed: dict[Node, tuple[Owner, Array]]  # live nodes and their parents, each with its frame
    keyed: list[Owner] = field(default_factory=list)
    blocks: list[Any] = field(default_factory=list)


@dataclass
class Seen:
    worlds: Baked
    bases: Array
    weights: Array


def frames_to_visit(begin: float, end: float, key_times: Array, fps: float) -> Array:
    """In seconds: every frame, and every key between frames."""
    limits.require(max(abs(begin), abs(end)) * fps, LAST_FRAME, "the last frame that Blender must play")
    frames = np.arange(np.ceil(begin * fps - 1e-4), end * fps) / fps
    return merge_times([frames, key_times, np.array([begin, end])])


def step_through(watch: Watch, times: Sequence[float] | Array) -> Seen:
    scene = bpy.context.scene
    fps, poller = frame_rate(scene), Poller([owner for owner, _ in watch.placed.values()], bpy.data.objects)
    worlds, bases, weights = [], [], []
    for time in times:
        go_to(scene, time * fps)
        worlds.append(poller.worlds())
        bases.append(current_bases(watch.keyed))
        weights.append([block.value for block in watch.blocks])
    return Seen(in_gltf_space(watch, np.array(times) - times[0], np.array(worlds)), np.array(bases), np.array(weights))


def in_gltf_space(watch: Watch, times: Array, worlds: Array) -> Baked:
    frames = np.reshape([frame for _, frame in watch.placed.values()], (-1, 4, 4))
    converted = np.swapaxes(TO_GLTF @ trs.affine(worlds[..., :3, :3], worlds[..., :3, 3]) @ frames, 0, 1)
    return Baked(times, dict(zip(watch.placed, converted, strict=True)))
