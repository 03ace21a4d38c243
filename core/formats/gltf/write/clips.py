"""Writes clips and reference poses into a document."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import numpy as np

from ....animation.bundle import Bundle
from ....animation.motion import differences, merge_times, pose_of
from ....animation.quantize import SHORT
from ....maths import trs
from ....maths.arrays import Array
from ....model.clip import Clip, Track
from ....model.roles import Role
from ....model.scene import Scene
from ..document import Document, Json


class ClipWriter:
    """Equal arrays are stored once. `stored` are the tracks that the document holds already, unchanged."""

    def __init__(self, document: Document, scene: Scene, stored: Iterable[Track] = ()) -> None:
        self._document, self._scene, self._stored = document, scene, set(stored)
        self._nodes = {node.name: node for node in scene.nodes}
        self._accessors: dict[tuple[str, bytes], int] = {}
        samplers = [s for animation in document.json.get("animations", []) for s in animation["samplers"]]
        self._uses = Counter(sampler[side] for sampler in samplers for side in ("input", "output"))

    def write_clip(self, clip: Clip) -> None:
        if clip.gltf_index is not None:
            self._update(self._document.item("animations", clip.gltf_index), clip)
        elif clip.channels:
            animation: Json = {"name": clip.name, "channels": [], "samplers": []}
            for target, path, track in clip.transform_tracks():
                self._add_channel(animation, target, path, self._sampler(track))
            for target in dict.fromkeys(channel.target for channel in clip.weights):
                self._add_channel(animation, target, "weights", self._weights_sampler(clip, target))
            clip.gltf_index = self._document.append("animations", animation)

    def write_pose(self, pose: Clip) -> None:
        """One STEP key at time 0 for every joint's rotation, each root's translation, and whatever else differs."""
        if pose.gltf_index is not None:
            self.write_clip(pose)
            return
        animation: Json = {"name": pose.name, "channels": [], "samplers": []}
        transforms = pose_of(self._scene, pose)
        differs, time = differences(transforms, self._scene.saved_pose()), self._times(np.zeros(1, np.float32))
        floats, hips = transforms.astype(np.float32), (self._scene.mapping or {}).get(Role.HIPS)
        for i, node in enumerate(self._scene.nodes):
            is_root = node is hips or (node.is_joint and not (node.parent and node.parent.is_joint))
            for path, is_required in (("translation", is_root), ("rotation", node.is_joint), ("scale", False)):
                if is_required or differs[path][i]:
                    output = self._values(floats[i : i + 1, trs.PATHS[path]])
                    self._add_channel(
                        animation, node.name, path, {"input": time, "output": output, "interpolation": "STEP"}
                    )
        pose.gltf_index = self._document.append("animations", animation)

    def _add_channel(self, animation: Json, target: str, path: str, sampler: Json) -> None:
        place = {"node": self._nodes[target].gltf_index, "path": path}
        animation["channels"].append({"sampler": len(animation["samplers"]), "target": place})
        animation["samplers"].append(sampler)

    def _update(self, animation: Json, clip: Clip) -> None:
        channels = {(c["target"].get("node"), c["target"]["path"]): c for c in animation["channels"]}
        sharing = Counter(channel["sampler"] for channel in animation["channels"])
        for target, path, track in clip.transform_tracks():
            if track in self._stored:
                continue
            channel = channels.get((self._nodes[target].gltf_index, path))
            if channel is None:
                held = {"interpolation": "STEP"} if clip.pose_type else {}
                self._add_channel(animation, target, path, self._sampler(track) | held)
            elif sharing[channel["sampler"]] > 1:
                sharing[channel["sampler"]] -= 1
                channel["sampler"] = len(animation["samplers"])
                animation["samplers"].append(self._sampler(track))
            elif not self._overwrite(old := animation["samplers"][channel["sampler"]], track):
                if len(track.times) > 1:
                    old.pop("interpolation", None)
                old.update(self._sampler(track))

    def _overwrite(self, sampler: Json, track: Track) -> bool:
        """Puts new values in the old ones' place, if the keys are still at the same times."""
        times = self._document.read(sampler["input"])[:, 0]
        if track.spline:
            values = track.spline[1].reshape(-1, track.values.shape[1])
        else:
            stride = 2 if sampler.get("interpolation") == "STEP" else 1
            if not np.array_equal(track.times[::stride], times):
                return False
            values = track.values[::stride]
        return self._uses[sampler["output"]] == 1 and self._document.overwrite(sampler["output"], values)

    def _sampler(self, track: Track, is_weights: bool = False) -> Json:
        if track.spline:
            times, values, mode = track.spline[0], track.spline[1].reshape(-1, track.values.shape[1]), "CUBICSPLINE"
        else:
            times, values, mode = _spelled(track)
        if track.is_quantized:
            output = self._values(np.round(values / np.abs(values).max(initial=1) * SHORT).astype(np.int16))
        else:
            output = self._values((values.reshape(-1, 1) if is_weights else values).astype(np.float32))
        sampler: Json = {"input": self._times(times.astype(np.float32)), "output": output}
        return sampler if mode == "LINEAR" else sampler | {"interpolation": mode}

    def _weights_sampler(self, clip: Clip, target: str) -> Json:
        """glTF keys all of a mesh's weights together."""
        mesh = self._nodes[target].mesh
        assert mesh is not None
        own = {channel.shape: channel.track for channel in clip.weights if channel.target == target}
        tracks = [own.get(shape.name) or Track.constant(np.array(shape.weight)) for shape in mesh.shapes]
        times = merge_times(track.times for track in tracks)
        return self._sampler(Track(times, Bundle.of(tracks).sample(times)[..., 0].T), is_weights=True)

    def _times(self, times: Array) -> int:
        key = "times", times.tobytes()
        if key not in self._accessors:
            self._accessors[key] = self._document.add(times[:, None], min=[float(times[0])], max=[float(times[-1])])
        return self._accessors[key]

    def _values(self, values: Array) -> int:
        key = f"{values.dtype.char}{values.shape[1]}", values.tobytes()
        if key not in self._accessors:
            self._accessors[key] = self._document.add(
                values, **({"normalized": True} if values.dtype.kind == "i" else {})
            )
        return self._accessors[key]


def _spelled(track: Track) -> tuple[Array, Array, str]:
    """Strictly increasing 32-bit times, values, and the interpolation that plays them as the track does."""
    if len(track.times) == 1:
        return track.times, track.values, "LINEAR"
    exact, values, holds = track.with_holds()
    times, mode = exact.astype(np.float32), "LINEAR"
    if holds.any():
        # Rounded down, so that a step has happened by the time that it was meant for.
        times = np.where(times > exact, np.nextafter(times, np.float32(0)), times)
        if holds.all():
            mode = "STEP"
        else:
            held = np.flatnonzero(holds[:-1] & (values[1:] != values[:-1]).any(axis=1))
            guards = np.maximum(times[held + 1] - np.maximum(np.spacing(times[held + 1]), 2e-6), times[held])
            times, values = np.insert(times, held + 1, guards), np.insert(values, held + 1, values[held], axis=0)
    distinct = times[1:] > times[:-1]
    if not distinct.all():
        kept = np.append(distinct, True)
        times, values = times[kept], values[kept]
    return times, values, mode
