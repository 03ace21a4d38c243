"""Carries clips between two files of one rig, by name and exactly."""

from __future__ import annotations

import math
from itertools import product

import numpy as np

from ...animation.motion import frame_times, key_in_world, sample_poses
from ...maths import quaternion, trs
from ...maths.arrays import Array, degrees_between, length
from ...model.clip import Clip, Track
from ...model.scene import Node, Scene
from ...rig.skeletons import main_skeleton
from ..mapping.bone_names import spellings
from ..poses.figure import local_poses

_SAME_DIRECTION = 2  # degrees


def pair_by_name(source: Scene, target: Scene) -> dict[Node, Node]:
    """Each target joint's namesake, whatever the prefix or namespace. Empty unless the two are mostly alike."""
    theirs, ours = main_skeleton(source), main_skeleton(target)
    if not theirs or not ours:
        return {}
    options = product(*(spellings(tuple(joint.label for joint in joints)) for joints in (theirs, ours)))
    their_names, our_names = max(options, key=lambda pair: len(set(pair[0]) & set(pair[1])))
    waiting: dict[str, list[Node]] = {}
    for name, joint in zip(their_names, theirs, strict=True):
        waiting.setdefault(name, []).append(joint)
    pairs = {joint: waiting[name].pop(0) for name, joint in zip(our_names, ours, strict=True) if waiting.get(name)}
    paired = set(pairs.values())
    for joint, namesake in pairs.items():
        above = next((pairs[a] for a in joint.ancestors() if a in pairs), None)
        if above is not next((a for a in namesake.ancestors() if a in paired), None):
            return {}
    return pairs if len(pairs) >= 0.7 * min(len(theirs), len(ours)) else {}


class SameRig:
    def __init__(self, source: Scene, target: Scene, pairs: dict[Node, Node]) -> None:
        self._source, self._target, self._pairs = source, target, pairs
        self.used = {namesake.name for namesake in pairs.values()}
        self._direct = {
            ours: theirs
            for ours, theirs in pairs.items()
            if ours.parent in pairs and pairs[ours.parent] is theirs.parent
        }
        self._offsets = {joint: (joint.rest[trs.T], namesake.rest[trs.T]) for joint, namesake in self._direct.items()}
        longest = max((math.hypot(*ours) for ours, _ in self._offsets.values()), default=0)
        # Only a bone that never slides says anything of how its rig was built.
        self._bones = {
            joint: offsets
            for joint, offsets in self._offsets.items()
            if math.hypot(*offsets[0]) > 0.02 * longest
            and (source.has_bind or not _slides(source, self._direct[joint], longest))
        }
        ratios = [math.hypot(*ours) / max(math.hypot(*theirs), 1e-12) for ours, theirs in self._bones.values()]
        self._scale = float(np.median(ratios)) if ratios else 1.0
        self._is_same_size = not ratios or np.percentile(np.abs(np.array(ratios) - 1), 80) < 0.02

    def has_same_offsets(self) -> bool:
        """Whether each joint lies in the same direction from its parent, in that parent's axes."""
        mapping = self._target.mapping or {}
        agrees = {joint: degrees_between(*offsets) < _SAME_DIRECTION for joint, offsets in self._bones.items()}
        limbs = [joint for role, joint in mapping.items() if role.endswith(("Arm", "Leg", "Hand"))]
        limbs_agree = all(joint in self._pairs and agrees.get(joint, True) for joint in limbs)
        return limbs_agree and sum(agrees.values()) >= 0.8 * len(agrees)

    def has_same_rests(self) -> bool:
        turns = np.reshape([(a.rest[trs.R], b.rest[trs.R]) for a, b in self._direct.items()], (-1, 2, 4))
        return bool((quaternion.angle_between(turns[:, 0], turns[:, 1]) < np.radians(_SAME_DIRECTION)).all())

    def carry(self, clip: Clip) -> Clip:
        result = Clip(clip.name, clip.duration)
        for joint, namesake in self._direct.items():
            for path, part in trs.PATHS.items():
                track = clip.track(namesake.name, path) or Track.constant(namesake.saved[part])
                values = self._fitted(joint, track.values) if path == "translation" else track.values
                result.set_track(joint.name, path, Track(track.times, values))
        for joint, namesake in self._pairs.items():
            if joint not in self._direct:
                self._carry_through_world(clip, result, joint, namesake)
        return result

    def _fitted(self, joint: Node, translations: Array) -> Array:
        """A rig of other proportions keeps its own."""
        if self._is_same_size:
            return translations
        ours, theirs = self._offsets[joint]
        return self._scale * translations + (ours - self._scale * theirs if joint in self._bones else 0)

    def _carry_through_world(self, clip: Clip, result: Clip, joint: Node, namesake: Node) -> None:
        """For a joint whose parents differ between the files, as those above a skeleton often do."""
        source, target = self._source, self._target
        moving = {node.name for node in (namesake, *namesake.ancestors())}
        times = frame_times(clip, source.fps, moving)
        world = source.worlds(sample_poses(source, clip, times))[:, source.index()[namesake.name]]
        world[:, :3, 3] *= 1 if self._is_same_size else self._scale
        row, worlds = target.index()[joint.name], target.worlds(sample_poses(target, result, times))
        above = worlds[:, target.parents()[row]] if joint.parent else np.eye(4)
        key_in_world(result, joint, times, world, above)


def _slides(scene: Scene, joint: Node, longest: float) -> bool:
    tracks = (clip.track(joint.name, "translation") for clip in scene.clips)
    return any(track and np.abs(track.values - track.values[0]).max() > 0.002 * longest for track in tracks)


def borrow_pose(scene: Scene, pose_source: Scene, pose: Array) -> Array | None:
    """`scene`'s joints turned as their namesakes are in a pose of `pose_source`, if that is the same rig."""
    pairs = pair_by_name(pose_source, scene)
    if not pairs or not SameRig(pose_source, scene, pairs).has_same_offsets():
        return None
    base, parents, index = scene.bind_pose(), scene.parents(), pose_source.index()
    lent, local, worlds = pose_source.worlds(pose), trs.to_matrix(base), scene.worlds(base)
    for row, (node, parent) in enumerate(zip(scene.nodes, parents, strict=True)):
        worlds[row] = worlds[parent] @ local[row] if parent >= 0 else local[row]
        if node in pairs:
            own = lent[index[pairs[node].name]]
            is_placed = node.parent not in pairs or _slides(scene, node, float(length(base[:, trs.T]).max()))
            worlds[row] = trs.affine(trs.axes_of(own) * base[row, trs.S], (own if is_placed else worlds[row])[:3, 3])
    return local_poses(worlds, parents, base, list(range(len(base))))
