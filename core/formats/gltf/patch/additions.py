"""Writes the meshes and skins that a scene has gained since it was read."""

from __future__ import annotations

from collections.abc import Mapping

from ....model.scene import Scene
from ....report import Report
from ..document import Document
from ..origin import Origin
from ..write.meshes import MeshWriter
from ..write.scene import write_meshes
from ..write.skins import SkinWriter


def add_meshes(
    document: Document, scene: Scene, origin: Origin, indices: Mapping[str, int], writer: MeshWriter, report: Report
) -> None:
    added = [node for node in scene.nodes if node.mesh and node not in origin.meshes]
    if not added:
        return
    skins, specs = SkinWriter(scene, len(document.json.get("skins", []))), document.json["nodes"]
    in_skins = {index for skin in document.json.get("skins", []) for index in skin["joints"]}
    write_meshes(scene, {node: specs[indices[node.name]] for node in added}, writer, skins, report)
    has_new_joints = any(indices[joint.name] not in in_skins for joint in scene.joints())
    if has_new_joints or any(node.mesh and node.mesh.skin for node in added):
        skins.write(document, indices)
