"""What the Godot target does to a scene."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...humanoid.poses.labels import POSE_TYPES, shape_of
from ...humanoid.poses.reference import is_humanoid, measured
from ...maths import trs
from ...model.clip import RESET, Clip, Track, WeightChannel
from ...model.roles import Role
from ...model.scene import Scene
from ...options import ExportOptions
from ...report import Advice, Report
from ...rig.skeletons import main_skeleton
from .names import rename_clips_for_godot, rename_nodes_for_godot, sounds_like_a_loop
from .profile import fit_to_profile, fold_into_roles


def prepare_for_godot(scene: Scene, options: ExportOptions, report: Report) -> ExportOptions:
    """Gives the options that are still to be followed."""
    if is_humanoid(scene):
        if not scene.nodes_must_stay:
            fit_to_profile(scene, report)
        elif shape_of(measured(scene, scene.saved_pose())) != POSE_TYPES["T"]:
            message = f"It cannot share clips in Godot: it was not stood in a T-pose, because {scene.nodes_must_stay}"
            report.warn(message, code="godot-rest")
        if options.stand == "bind":
            advice = Advice("{} was not used", "stand")
            report.warn("Godot's bone map needs a humanoid to stand in a T-pose", code="godot-stand", advice=advice)
        options = replace(options, stand="saved")
        if options.animations_only or options.split_clips or not any(node.mesh for node in scene.nodes):
            fold_into_roles(scene)
    rename_nodes_for_godot(scene, report)
    rename_clips_for_godot(scene, report)
    if names := [clip.name for clip in scene.clips if sounds_like_a_loop(clip.name) and not clip.loops]:
        advice = Advice("Set 'loop = true' in a recipe, or the loop mode in Godot")
        report.warn("These clips will not loop, whatever their names say", names, code="godot-loop", advice=advice)
    if names := [clip.name for clip in scene.clips if clip.events]:
        report.warn("Godot does not read the events in these clips' extras", names, code="godot-events")
    return options


def with_reset(scene: Scene) -> Scene:
    """RESET holds what the clips move, and what another file's clips may. Godot fills each clip's gaps from it."""
    if any(clip.name == RESET for clip in scene.clips):
        return scene
    mapping, nodes = scene.mapping or {}, {node.name: node for node in scene.nodes}
    skeleton = main_skeleton(scene)
    carriers = [*skeleton[:1], *filter(None, [mapping.get(Role.HIPS)])]
    keyed = [(node.name, "translation") for node in carriers]
    keyed += [(node.name, "rotation") for node in (*carriers, *(mapping.values() or skeleton))]
    keyed += [(target, path) for clip in scene.clips for target, path, _ in clip.transform_tracks()]
    reset = Clip(RESET)
    for target, path in dict.fromkeys(keyed):
        reset.set_track(target, path, Track.constant(nodes[target].saved[trs.PATHS[path]]))
    for target in dict.fromkeys(channel.target for clip in scene.clips for channel in clip.weights):
        shapes = mesh.shapes if (mesh := nodes[target].mesh) else []
        reset.weights += [WeightChannel(target, s.name, Track.constant(np.array(s.weight))) for s in shapes]
    return replace(scene, clips=[*scene.clips, reset])
