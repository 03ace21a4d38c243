"""File > Export: Blender's exporter writes what is drawn, and the core what moves."""

from __future__ import annotations

from itertools import product
from pathlib import Path
from typing import NamedTuple

from ..core import trs
from ..core.animation.clip import Track
from ..core.finish import finish
from ..core.gltf.document import Document
from ..core.gltf.reader import read_scene
from ..core.options import ExportOptions
from ..core.report import Report
from ..core.rig.prepare import report_helpers
from ..core.scene import Node, Scene
from . import store
from .character import read_character
from .graph import Graph
from .keyframes import ShapeKeys
from .losses import report_losses
from .motion import read_motion
from .owners import Owner
from .state import object_mode
from .stock_export import Content, export_static


class Reading(NamedTuple):
    document: Document
    scene: Scene
    graph: Graph
    shapes: ShapeKeys


def export_file(path: Path, content: Content, options: ExportOptions, report: Report) -> None:
    reading = read_blender(content, options, report, keeps_images_apart=path.suffix.lower() == ".gltf")
    finish(reading.document, reading.scene, path, options, report)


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
        for path, clip in product(store.get(owner.thing, "idle", "").split(), scene.clips):
            if clip.track(node.name, path) is None:
                clip.set_track(node.name, path, Track.constant(node.saved[trs.PATHS[path]]))


def _write_saved_weights(document: Document, scene: Scene) -> None:
    for node in scene.nodes:
        if node.mesh and node.mesh.shapes:
            mesh = document.item("meshes", document.item("nodes", node.gltf_index)["mesh"])
            mesh["weights"] = [shape.weight for shape in node.mesh.shapes]
