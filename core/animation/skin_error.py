"""Measures how far other skin weights would move a mesh, in poses that its clips take."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..maths import quaternion, trs
from ..maths.arrays import Array, length, unit
from ..model.mesh import Skin
from ..model.scene import Scene
from .motion import pose_of, sample_poses

_FEW_POSES, _MANY_POSES = (4, 3), (24, 40)  # clips, and frames of each: enough for an estimate, and for a fit
_BEND = np.radians(25)  # of each joint, where there are no clips: about the mean of a run
_SLIGHT_BEND = np.radians(5)  # beside clips. At 10, bends that no clip makes start to spoil a fit
_MOST_MATRICES = 1_000_000  # for all nodes in all frames, which is 128 MB. A scene with more gets fewer frames


class SkinPoses:
    """The stand, the reference poses, and frames of some clips.

    Poses with every joint bent are added if there are no clips, and always for a fit, so that it suits other clips too.
    """

    def __init__(self, scene: Scene, *, is_for_fit: bool = False) -> None:
        clips, (count, frames) = [clip for clip in scene.clips if clip.duration], (_FEW_POSES, _MANY_POSES)[is_for_fit]
        clips = clips[:: len(clips) // count + 1]
        frames = min(frames, _MOST_MATRICES // (len(scene.nodes) * (len(clips) + 1)) + 1)
        poses = [sample_poses(scene, clip, (np.arange(frames) + 1) / frames * clip.duration) for clip in clips]
        if is_for_fit or not clips:
            poses.append(bent := np.repeat(scene.saved_pose()[None], frames, axis=0))
            axes = unit(np.cos(np.arange(bent[..., :3].size) ** 2.0).reshape(bent[..., :3].shape))
            turns = quaternion.from_vector(axes * (_SLIGHT_BEND if clips else _BEND))
            bent[..., trs.R] = quaternion.multiply(bent[..., trs.R], turns)
        stills = [scene.saved_pose(), *(pose_of(scene, pose) for pose in scene.poses)]
        self._worlds, self._index = scene.worlds(np.concatenate([stills, *poses])), scene.index()

    def skinning(self, skin: Skin, slots: Array) -> Array:
        """Gives the skinning matrices of some slots, shaped (pose, slot, 4, 4)."""
        rows = [self._index[skin.joints[slot].name] for slot in slots.tolist()]
        return self._worlds[:, rows] @ skin.mesh_to_joint[slots]

    def error(self, skin: Skin, positions: Array, weights: Array, most_vertices: int) -> float:
        """Measures how far other weights move the worst vertex, of those whose weights change most."""
        new, old = (
            each / np.maximum(np.bincount(skin.vertices, each), 1e-300)[skin.vertices]
            for each in (weights, skin.weights)
        )
        changes = new - old
        own = np.isin(skin.vertices, np.argsort(-np.bincount(skin.vertices, np.abs(changes)))[:most_vertices])
        used, slots = np.unique(skin.slots[own], return_inverse=True)
        part = replace(skin, vertices=skin.vertices[own], slots=slots)
        moves = (part.apply(matrices, positions).T * changes[own] for matrices in self.skinning(skin, used))
        rows = np.unique(part.vertices, return_inverse=True)[1]
        return max(float(length(np.array([np.bincount(rows, axis) for axis in each]).T).max()) for each in moves)
