"""Writes a scene's hierarchy, standing pose and changed axes back into its document."""

from __future__ import annotations

import numpy as np

from ....animation.motion import differences
from ....maths import trs
from ....model.scene import Node, Scene
from ..document import Document, Json
from ..origin import Origin
from ..read.meshes import inverse_binds
from ..read.scene import node_transform
from ..vrm.paths import index_of
from ..write.nodes import finite, transform_fields
from ..write.skins import as_columns
from .overwriting import Overwriter


def patch_nodes(document: Document, scene: Scene, origin: Origin) -> dict[str, int]:
    """Writes names, transforms, hierarchy and skins, and gives each node's index by name.

    Nodes keep their indices, since any extension may refer to them.
    """
    indices = {node.name: index for index, node in enumerate(origin.nodes)}
    added = [node for node in scene.nodes if node.name not in indices]
    indices |= {
        node.name: document.append("nodes", {"extras": finite(node.properties)} if node.properties else {})
        for node in added
    }
    if not scene.nodes:
        return indices
    specs = {node: document.json["nodes"][indices[node.name]] for node in scene.nodes}
    saved = scene.saved_pose()
    changed = np.any(list(differences(saved, np.array([*map(node_transform, specs.values())])).values()), axis=0)
    animated = {target for clip in (*scene.clips, *scene.poses) for target in clip.moved_nodes()}
    for (node, spec), is_changed, fields in zip(specs.items(), changed, transform_fields(saved), strict=True):
        if node.label and node.label != spec.get("name"):
            spec["name"] = node.label
        if is_changed or ("matrix" in spec and (node.is_joint or node.name in animated)):
            for key in ("matrix", *trs.PATHS):
                spec.pop(key, None)
            spec.update(fields)
    _write_hierarchy(document, scene, origin, specs, indices)
    _write_skins(document, scene, origin, [node for node in added if node.is_joint], indices)
    return indices


def _write_hierarchy(
    document: Document, scene: Scene, origin: Origin, specs: dict[Node, Json], indices: dict[str, int]
) -> None:
    children = scene.children()
    for node, spec in specs.items():
        wanted = [indices[child.name] for child in children[node]]
        if set(wanted) != set(spec.get("children", [])):
            spec["children"] = wanted
            if not wanted:
                del spec["children"]
    for listed in (listed for listed in document.json.get("scenes", []) if "nodes" in listed):
        nodes = (origin.nodes[index] for index in listed["nodes"])
        tops = (
            indices[[node, *node.ancestors()][-1].name] for node in nodes if node in specs or node not in origin.shown
        )
        listed["nodes"] = list(dict.fromkeys(tops))
    if document.json.get("scenes"):
        shown = document.item("scenes", document.json.get("scene", 0))
        listed_anywhere = {index for listed in document.json["scenes"] for index in listed.get("nodes", [])}
        for index in (indices[node.name] for node in children[None]):
            if index >= len(origin.nodes) and index not in listed_anywhere:
                shown.setdefault("nodes", []).append(index)


def _write_skins(
    document: Document, scene: Scene, origin: Origin, new_joints: list[Node], indices: dict[str, int]
) -> None:
    binds = dict(zip(scene.nodes, scene.worlds(scene.bind_pose()), strict=True)) if new_joints else {}
    overwriter, mapped = Overwriter(document), set((scene.mapping or {}).values())
    for skin in document.json.get("skins", []):
        joints = [origin.nodes[index] for index in skin["joints"]]
        if not origin.shown.issuperset(joints):
            continue
        for top in origin.nodes[(stated := index_of(skin, "skeleton")) : stated + 1]:
            if any(top not in (joint, *joint.ancestors()) for joint in joints):  # they hang from other joints now
                del skin["skeleton"]
        changes = np.array([joint.axes_change for joint in joints])
        above = {ancestor for joint in joints for ancestor in joint.ancestors()} if new_joints else set()
        joining = [joint for joint in new_joints if joint in above or (joint in mapped and joint.parent in joints)]
        if not joining and np.allclose(changes, np.eye(4), rtol=0, atol=1e-12):
            continue
        matrices = np.linalg.inv(changes) @ inverse_binds(document, skin)
        if joining:
            mesh_to_world = binds[joints[0]] @ matrices[0]
            matrices = np.concatenate([matrices, [trs.invert(binds[joint]) @ mesh_to_world for joint in joining]])
            skin["joints"] += [indices[joint.name] for joint in joining]
            skin.pop("skeleton", None)
        columns = as_columns(matrices)
        if "inverseBindMatrices" not in skin or not overwriter.overwrite(skin["inverseBindMatrices"], columns):
            skin["inverseBindMatrices"] = document.add(columns)
