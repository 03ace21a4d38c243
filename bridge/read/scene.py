"""Reads what Blender has open: its exporter gives what is drawn, and the F-curves what moves."""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import bpy

from ...core.formats.gltf.read.scene import read_scene
from ...core.maths import trs
from ...core.model.clip import Track
from ...core.model.scene import Node, Scene
from ...core.names import NamePool
from ...core.options import ExportOptions
from ...core.recipe import Recipe
from ...core.report import Report
from ...core.rig.prepare import report_helpers
from ..data import store, upkeep
from ..data.keyframes import ShapeKeys
from ..data.mapping import read_character
from ..data.owners import Owner
from ..data.pose_actions import poses_of
from ..data.preview import previews_paused
from ..data.state import object_mode
from ..data.takes import animatable
from ..data.unkeyed import unkeyed_kept
from ..gltf_addon.export import Content, export_static
from .graph import Graph
from .losses import report_losses
from .motion import read_motion
from .pose_labels import correct_labels


class Reading(NamedTuple):
    scene: Scene
    graph: Graph
    shapes: ShapeKeys


def read_for_export(recipe: Recipe, content: Content, report: Report) -> Reading:
    scene, graph, shapes = read_blender(
        content, recipe.options, report, keeps_images_apart=recipe.output.suffix.lower() == ".gltf"
    )
    actions = [(armature, action) for armature in graph.armatures() for action in poses_of(armature)]
    correct_labels(scene, graph.owners, dict(zip(scene.poses, actions, strict=True)), report)
    names = NamePool()
    for pose in scene.poses:
        pose.name = names.take(pose.name)
    return Reading(scene, graph, shapes)


def read_blender(
    content: Content, options: ExportOptions, report: Report, *, keeps_images_apart: bool = False
) -> Reading:
    """The Blender scene is left as it was."""
    users = animatable(bpy.context.scene)
    with object_mode(), unkeyed_kept(users), upkeep.paused(), previews_paused(users):
        document, by_index = export_static(content, options, keeps_images_apart, report)
        scene = read_scene(document)
        exported = {scene.source_order[index]: owner for index, owner in by_index.items()}
        if not scene.nodes:
            report.warn(
                "Nothing is selected, so the file is empty" if content.selected_only else "The scene is empty",
                code="empty-scene",
            )
        owners = {node: owner for node in scene.nodes if (owner := exported.get(node))}
        graph, shapes = read_motion(scene, owners, content, report)
    if options.keep_tracks:
        _restore_idle_tracks(scene, owners)
    read_character(scene, owners, report)
    _read_what_shows(owners)
    report_losses(owners, report)
    report_helpers(scene, report)
    return Reading(scene, graph, shapes)


def _read_what_shows(owners: dict[Node, Owner]) -> None:
    """Blender's exporter says neither what is hidden, nor that it has baked an object's mirror into its skin."""
    in_scene = set(bpy.context.scene.objects if bpy.context.scene else ())  # the rest is seen through instances
    for node, owner in owners.items():
        if not owner.bone:
            node.is_hidden = owner.obj in in_scene and not owner.obj.visible_get()
            if node.mesh and node.mesh.skin:
                node.mesh.skin.winds_backwards = owner.obj.matrix_world.determinant() < 0


def _restore_idle_tracks(scene: Scene, owners: dict[Node, Owner]) -> None:
    """Those that the source had, and that the import left out."""
    for node, owner in owners.items():
        for path, clip in product(store.get(owner.object_or_bone, "idle", "").split(), scene.clips):
            if clip.track(node.name, path) is None:
                clip.set_track(node.name, path, Track.constant(node.saved[trs.PATHS[path]]))
