"""A capture as nodes and tracks, still in the file's own axes and unit."""

from __future__ import annotations

import numpy as np

from ...animation.motion import differs
from ...errors import TruePoseError
from ...maths import kinematics, quaternion, trs
from ...maths.arrays import Array, median
from ...maths.tolerances import LARGEST_NUMBER
from ...model.clip import Clip
from ...model.roles import Role
from ...model.scene import Node, Scene
from .capture import Capture, Joint
from .conventions import Samples, sort_position_channels

_SAMPLED_FRAMES = 120  # enough to tell conventions by, however long the clip
_WHOLE_RATE = 2e-4  # a frame time is printed with few digits, so a rate within this share of a whole one is that


class Skeleton:
    """A capture's joints, which can be posed at any frames. A row is a joint's index, which is also its node's."""

    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        above = {joint.parent for joint in capture.joints}
        # An end site with no length shows no direction, and would only be a bone of no length.
        self._joints = [
            joint for joint in capture.joints if not joint.is_end_site or joint.offset.any() or joint in above
        ]
        numbers: dict[Joint | None, int] = {joint: row for row, joint in enumerate(self._joints)}
        self._parents = np.array([numbers.get(joint.parent, -1) for joint in self._joints])
        self.rows: dict[Role, int] = {}
        # Those whose position channels add to their offsets, and those that move the body about.
        self.adding, self.travellers = sort_position_channels(self._joints, self.some_frames())

    def some_frames(self) -> Array:
        """Picks frames that are spread evenly over the motion. A file with none gives one frame of zeros."""
        frames = self.capture.frames
        if not len(frames):
            return np.zeros((1, frames.shape[1]))
        count = min(len(frames), _SAMPLED_FRAMES)
        return frames[((np.arange(count) + 0.5) * len(frames) / count).astype(int)]

    def poses(self, frames: Array) -> Array:
        parts = ((j.translation(frames, j in self.adding), j.rotation(frames), j.scale(frames)) for j in self._joints)
        return np.stack([trs.make(*own) for own in parts], axis=1)

    def zero_pose(self) -> Array:
        """Gives the pose with no rotations, and with bones as long as they are in motion."""
        frames = self.some_frames()
        usual = median(np.array([joint.translation(frames, joint in self.adding).T for joint in self._joints]))
        keeps_offset = np.array([joint.parent is None or joint in self.travellers for joint in self._joints])
        return trs.make(np.where(keeps_offset[:, None], [joint.offset for joint in self._joints], usual))

    def samples(self, frames: Array) -> Samples:
        return self.samples_of(self.poses(frames))

    def samples_of(self, poses: Array) -> Samples:
        worlds = kinematics.to_world(trs.to_matrix(poses.swapaxes(0, 1)), self._parents)
        if not np.abs(worlds).max() < LARGEST_NUMBER:
            raise TruePoseError("its positions or scales are too large")
        return Samples(worlds[..., :3, 3].swapaxes(0, 1), self._parents, self.rows)

    def scene(self, name: str, frames: Array) -> Scene:
        """Makes a scene of the joints, saved in the zero pose, with these frames as its clip."""
        rate = 1 / self.capture.frame_time
        scene = Scene(has_bind=False, fps=round(rate) if abs(round(rate) / rate - 1) < _WHOLE_RATE else rate)
        times = np.arange(len(frames)) / scene.fps
        clip = Clip(name, float(times.max(initial=0)))
        for joint, parent, zero in zip(self._joints, self._parents.tolist(), self.zero_pose(), strict=True):
            node = scene.add(joint.name, scene.nodes[parent] if joint.parent else None, saved=zero, is_joint=True)
            if not len(frames):
                continue
            if joint.rotations:
                _key(clip, node, "rotation", times, quaternion.continuous(joint.rotation(frames)))
            if joint.scales:
                _key(clip, node, "scale", times, joint.scale(frames))
            if joint.positions:
                places = joint.translation(frames, joint in self.adding)
                if differs("translation", places, node.saved[trs.T]).any():
                    _key(clip, node, "translation", times, places)
        scene.clips = [clip] if clip.tracks else []
        return scene


def _key(clip: Clip, node: Node, path: str, times: Array, values: Array) -> None:
    count = 1 if (values == values[0]).all() else len(times)
    clip.set_keys(node.name, path, times[:count], values[:count])
