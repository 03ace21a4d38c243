"""Reads what Blender plays into a scene: its saved pose, its clips and its tagged poses."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from typing import Any

import bpy
import numpy as np

from ..core import trs
from ..core.animation.baked import Baked, apply_baked
from ..core.animation.clip import Clip, Track, WeightChannel
from ..core.animation.levers import Levers
from ..core.arrays import Array
from ..core.names import NamePool
from ..core.report import Report
from ..core.scene import Node, Scene
from .actions import assigned
from .fcurves import ActionCurves, Wanted
from .graph import Graph
from .keyframes import frame_rate
from .live import driven_paths, is_simulated
from .losses import report_lost_animation
from .owners import Owner, saved_weights, shape_path, to_quaternions
from .playback import Playback
from .pose_actions import pose_type, posed_bases, posed_matrices, poses_of
from .state import changed
from .stepping import Seen, Watch, frames_to_visit, in_gltf_space, step_through
from .stock_export import Content
from .takes import animatable, find_takes, is_arranged, is_pose, shape_keys, take_name

_WEIGHT_TOLERANCE = 1e-4


class MotionReader:
    def __init__(self, scene: Scene, owners: dict[Node, Owner], content: Content, report: Report) -> None:
        self._scene, self._owners, self._wanted, self._report = scene, owners, content.clips, report
        self._blender: Any = bpy.context.scene
        self._users, scene.fps = animatable(self._blender), frame_rate(self._blender)
        self._takes = find_takes(self._users) if content.clips != "NONE" else {}
        self._curves = {key: ActionCurves(bindings, scene.fps) for key, bindings in self._takes.items()}
        self.blocks = self._find_shapes()
        self._driven = {key: b for key, b in self.blocks.items() if shape_path(b.name) in driven_paths(b.id_data)}
        self._baked: dict[Clip, Baked] = {}
        self._bases = self._read_bases()
        keyed = {path for curves in self._curves.values() for path in curves.by_path}
        self.graph = Graph(scene, owners, keyed, self._stretched(), report, content.ignores_constraints)

    def read(self) -> None:
        scene = self._scene
        clips = {key: self._linked_clip(key) for key in self._curves if self._wanted != "TIMELINE"}
        poses = [self._linked_pose(obj, action) for obj in self._armatures() for action in poses_of(obj)]
        scene.clips, scene.poses = list(clips.values()), [pose for pose, _, _ in poses]
        if self.graph.live or self._driven or self._wants_timeline():
            self._step(clips, poses)
        names = NamePool()
        scene.clips = [clip for clip in scene.clips if clip.channels]
        for clip in scene.clips:
            clip.name = names.take(clip.name)
        if self._wanted != "NONE":
            moving = {path for curves in self._curves.values() for path in curves.moving_paths()}
            report_lost_animation(self._owners.values(), moving, bool(self.graph.live or self._driven), self._report)

    def _armatures(self) -> list[Any]:
        return list(dict.fromkeys(owner.obj for owner in self._owners.values() if owner.bone))

    def _find_shapes(self) -> dict[tuple[str, str], Any]:
        blocks = {}
        for node, owner in self._owners.items():
            if node.mesh and (key := shape_keys(owner.obj)):
                weights = saved_weights(key)
                for shape in (shape for shape in node.mesh.shapes if shape.name in weights):
                    blocks[node.name, shape.name], shape.weight = key.key_blocks[shape.name], weights[shape.name]
        return blocks

    def _read_bases(self) -> dict[Any, dict[tuple[Node, str], Track]]:
        """Each take's tracks, still in Blender's own terms."""
        if not self._curves:
            return {}
        tolerances, index = Levers(self._scene).sampling_tolerances(), self._scene.index()
        tracks: dict[Any, dict[tuple[Node, str], Track]] = {}
        for key, curves in self._curves.items():
            groups: dict[str, dict[tuple[Node, str], Wanted]] = {}
            for node, owner in self._owners.items():
                for path, data_path in owner.data_paths.items():
                    if (owner.obj, data_path) in curves.by_path:
                        wanted = Wanted((owner.obj, data_path), owner.values(path), tolerances[path][index[node.name]])
                        groups.setdefault(owner.rotation_mode if path == "rotation" else "", {})[node, path] = wanted
            tracks[key] = {}
            for mode, group in groups.items():
                convert = partial(to_quaternions, mode=mode) if mode else None
                tracks[key].update(zip(group, curves.sample(list(group.values()), convert), strict=True))
        return tracks

    def _stretched(self) -> set[Node]:
        scales = [
            (node, t.values) for tracks in self._bases.values() for (node, path), t in tracks.items() if path == "scale"
        ]
        if not scales:
            return set()
        uneven = ~trs.is_uniform(np.concatenate([values for _, values in scales]))
        return {scales[i][0] for i in np.unique(np.repeat(np.arange(len(scales)), [len(v) for _, v in scales])[uneven])}

    def _linked_clip(self, key: Any) -> Clip:
        curves, links = self._curves[key], self.graph.links
        clip = Clip(take_name(key), curves.end - curves.begin)
        for (node, path), track in self._bases[key].items():
            if node.name in links.rows:
                clip.set_track(node.name, path, links.to_local.track(links.rows[node.name], path, track))
        paths = {name: (block.id_data, shape_path(block.name)) for name, block in self.blocks.items()}
        keyed = [name for name, path in paths.items() if path in curves.by_path and name not in self._driven]
        if keyed:
            ranges = np.array([(self.blocks[name].slider_min, self.blocks[name].slider_max) for name in keyed])
            tracks = curves.sample([Wanted(paths[name], [0], _WEIGHT_TOLERANCE) for name in keyed])
            for name, track, (low, high) in zip(keyed, tracks, ranges, strict=True):
                clip.weights.append(WeightChannel(*name, Track(track.times, np.clip(track.values, low, high))))
        return clip

    def _linked_pose(self, armature: Any, action: Any) -> tuple[Clip, Any, dict[str, Array]]:
        pose, links = Clip(take_name(action), pose_type=pose_type(action)), self.graph.links
        bases = posed_bases(armature, action)
        rows = [row for row, owner in enumerate(links.owners) if owner.bone and owner.obj == armature]
        transforms = np.tile(trs.IDENTITY, (len(links.owners), 1))
        transforms[rows] = np.reshape([bases[links.owners[row].bone.name] for row in rows], (-1, 10))
        for row, local in zip(rows, links.to_local.pose(transforms)[rows], strict=True):
            pose.set_motion(links.nodes[row].name, np.zeros(1), local[None])
        return pose, armature, bases

    def _wants_timeline(self) -> bool:
        if self._wanted != "ALL":
            return self._wanted == "TIMELINE"
        if any(map(is_arranged, self._users)):
            return True
        # With constraints or drivers, one action can move what another does not, and time alone can move things too.
        playing = [key for key, take in self._takes.items() if any(assigned(b.user) == b for b in take)]
        live_objects = [self._owners[node].obj for node in self.graph.live]
        return bool(live_objects or self._driven) and (len(playing) != 1 or any(map(is_simulated, live_objects)))

    def _step(self, clips: dict[Any, Clip], poses: list[tuple[Clip, Any, dict[str, Array]]]) -> None:
        blender, live = self._blender, self.graph.live
        anchors = {n: self.graph.anchor(n) for node in live for n in (node, node.parent) if n}
        watch = Watch({n: anchor for n, anchor in anchors.items() if anchor}, blocks=list(self._driven.values()))
        playback = Playback(self._users, [binding for take in self._takes.values() for binding in take])
        with ExitStack() as stack:
            for armature in self._armatures():
                stack.enter_context(changed(armature.data, pose_position="POSE"))
            for obj in {owner.obj for owner, _ in watch.placed.values()}:
                stack.enter_context(changed(obj, hide_viewport=False))  # or Blender would not evaluate it
                if not obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).is_evaluated:
                    self._report.warn(f"'{obj.name}' is in a switched-off collection, so its constraints do not play")
            if self._wants_timeline():
                with playback.as_it_is(blender):
                    self._add_timeline(watch)
            if not (live or self._driven):
                return
            stack.enter_context(playback.taking_over(blender))
            playback.play([])
            saved = step_through(watch, [blender.frame_start / self._scene.fps])
            standing = {owner.obj: np.array(owner.obj.matrix_world) for owner, _ in watch.placed.values()}
            for key, clip in clips.items():
                curves = self._curves[key]
                playback.play(self._takes[key])
                seen = step_through(watch, frames_to_visit(curves.begin, curves.end, curves.key_times, self._scene.fps))
                if clip.channels or _differs(seen, saved):
                    self._keep(clip, seen, list(self._driven))
        for (target, name), weight in zip(self._driven, saved.weights[0].tolist(), strict=True):
            mesh = self._scene.nodes[self._scene.index()[target]].mesh
            next(shape for shape in (mesh.shapes if mesh else []) if shape.name == name).weight = weight
        for pose, armature, bases in poses:
            self._baked[pose] = self._posed_worlds(watch, standing, {armature: posed_matrices(armature, bases)})
        every = [saved.worlds, self._posed_worlds(watch, standing, {}), *self._baked.values()]
        for baked in every:  # a parent with no anchor lies at the origin
            origin = np.tile(np.eye(4), (len(baked.times), 1, 1))
            baked.worlds |= {node: origin for node, anchor in anchors.items() if anchor is None}
        apply_baked(self._scene, live, every[0], every[1], self._baked)

    def _keep(self, clip: Clip, seen: Seen, shapes: list[tuple[str, str]]) -> None:
        self._baked[clip] = seen.worlds
        clip.weights += [
            WeightChannel(*name, Track(seen.worlds.times, seen.weights[:, [i]])) for i, name in enumerate(shapes)
        ]

    def _add_timeline(self, watch: Watch) -> None:
        blender, links, fps = self._blender, self.graph.links, self._scene.fps
        if any((binding := assigned(user)) and is_pose(binding.action) for user in self._users):
            self._report.warn("The timeline was not exported, because a reference pose is being previewed")
            return
        rows = [row for row, owner in enumerate(links.owners) if owner.obj.animation_data]
        watch = Watch(watch.placed, [links.owners[row] for row in rows], list(self.blocks.values()))
        times = frames_to_visit(blender.frame_start / fps, blender.frame_end / fps, np.zeros(0), fps)
        seen, clip = step_through(watch, times), Clip(blender.name, times[-1] - times[0])
        if self._wanted == "TIMELINE" or _differs(seen, seen):
            for i, row in enumerate(rows):
                for path, part in trs.PATHS.items():
                    track = links.to_local.track(row, path, Track(seen.worlds.times, seen.bases[:, i, part]))
                    clip.set_track(links.nodes[row].name, path, track)
            self._keep(clip, seen, list(self.blocks))
            self._scene.clips.insert(0, clip)

    def _posed_worlds(self, watch: Watch, standing: dict[Any, Array], posed: dict[Any, dict[str, Array]]) -> Baked:
        """Bones as `posed` has them, or else at rest, with no regard for constraints."""
        worlds = []
        for owner, _ in watch.placed.values():
            obj, bone = owner.obj, owner.bone
            own = (
                np.eye(4)
                if not bone
                else posed[obj][bone.name]
                if obj in posed
                else self.graph.rests.of(obj, bone.name)
            )
            worlds.append(standing[obj] @ own)
        return in_gltf_space(watch, np.zeros(1), np.reshape(worlds, (1, -1, 4, 4)))


def _differs(seen: Seen, standing: Seen) -> bool:
    """Whether anything is ever elsewhere than in the first frame of `standing`."""
    pairs = [(seen.bases, standing.bases), (seen.weights, standing.weights)]
    pairs += [(worlds, standing.worlds.worlds[node]) for node, worlds in seen.worlds.worlds.items()]
    return any(np.abs(values - still[:1]).max(initial=0) > 1e-5 for values, still in pairs)
