"""Reads what Blender has open: its exporter gives what is drawn, and the F-curves what moves."""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

from ...core.formats.gltf.document import Document
from ...core.formats.gltf.read.scene import read_scene
from ...core.maths import trs
from ...core.model.clip import Track
from ...core.model.scene import Node, Scene
from ...core.options import ExportOptions
from ...core.report import Report
from ...core.rig.prepare import report_helpers
from ..data import store
from ..data.keyframes import ShapeKeys
from ..data.mapping import read_character
from ..data.owners import Owner
from ..data.state import object_mode
from ..gltf_addon.export import Content, export_static
from .graph import Graph
from .losses import report_losses
from .motion import read_motion


class Reading(NamedTuple):
    document: Document
    scene: Scene
    graph: Graph
    shapes: ShapeKeys


def read_blender(
    content: Content, options: ExportOptions, report: Report, *, keeps_images_apart: bool = False
) -> Reading:
    """The Blender scene is left as it was."""
    with object_mode():
        document, by_index = export_static(content, options, keeps_images_apart, report)
        scene = read_scene(document)
        if not scene.nodes:
            report.warn("Nothing is selected, so the file is empty" if content.selected_only else "The scene is empty")
        owners = {node: by_index[node.gltf_index] for node in scene.nodes if node.gltf_index in by_index}
        graph, shapes = read_motion(scene, owners, content, report)
    if options.keep_tracks:
        _restore_idle_tracks(scene, owners)
    read_character(scene, owners, report)
    _write_saved_weights(document, scene)
    report_losses(owners, report)
    report_helpers(scene, report)
    return Reading(document, scene, graph, shapes)


def _restore_idle_tracks(scene: Scene, owners: dict[Node, Owner]) -> None:
    """Those that the source had, and that the import left out."""
    for node, owner in owners.items():
        for path, clip in product(store.get(owner.object_or_bone, "idle", "").split(), scene.clips):
            if clip.track(node.name, path) is None:
                clip.set_track(node.name, path, Track.constant(node.saved[trs.PATHS[path]]))


def _write_saved_weights(document: Document, scene: Scene) -> None:
    for node in scene.nodes:
        if node.mesh and node.mesh.shapes:
            mesh = document.item("meshes", document.item("nodes", node.gltf_index)["mesh"])
            mesh["weights"] = [shape.weight for shape in node.mesh.shapes]
