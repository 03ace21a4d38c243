"""Writes a scene's hierarchy, standing pose and changed axes back into its document."""

from __future__ import annotations

from collections import Counter

import numpy as np

from ....animation.motion import differences
from ....maths import quaternion, trs
from ....maths.arrays import Array
from ....model.scene import Node, Scene
from ..document import Document, Json
from ..read.meshes import inverse_binds
from ..read.scene import node_transform


def write_nodes(document: Document, scene: Scene) -> None:
    """What has not changed stays as it was written. Afterwards every node has a `gltf_index`."""
    if not scene.nodes:
        return
    added = [node for node in scene.nodes if node.gltf_index is None]
    for node in added:
        node.gltf_index = document.append("nodes", {})
    specs = [document.json["nodes"][node.gltf_index] for node in scene.nodes]
    saved = scene.saved_pose()
    changed = np.any(list(differences(saved, np.array([node_transform(spec) for spec in specs])).values()), axis=0)
    animated = {target for clip in (*scene.clips, *scene.poses) for target in clip.transforms}
    saved[:, trs.R] = quaternion.same_side(quaternion.normalize(saved[:, trs.R]), quaternion.IDENTITY)
    stated = differences(saved, trs.IDENTITY)
    for i, (node, spec) in enumerate(zip(scene.nodes, specs, strict=True)):
        if node.label and node.label != spec.get("name"):
            spec["name"] = node.label
        if changed[i] or ("matrix" in spec and (node.is_joint or node.name in animated)):
            spec.pop("matrix", None)
            for path, part in trs.PATHS.items():
                spec.pop(path, None)
                if stated[path][i] or (path == "translation" and np.abs(saved[i, part]).max() > 1e-9):
                    spec[path] = (saved[i, part] + 0.0).tolist()
    _write_hierarchy(document, scene)
    _write_skins(document, scene, [node for node in added if node.is_joint])


def _write_hierarchy(document: Document, scene: Scene) -> None:
    children = scene.children()
    for node in scene.nodes:
        spec, wanted = document.json["nodes"][node.gltf_index], [child.gltf_index for child in children[node]]
        if set(wanted) != set(spec.get("children", [])):
            spec["children"] = wanted
            if not wanted:
                del spec["children"]
    by_index = {node.gltf_index: node for node in scene.nodes}
    for listed in document.json.get("scenes", []):
        if "nodes" in listed:
            tops = [[by_index[index], *by_index[index].ancestors()][-1].gltf_index for index in listed["nodes"]]
            listed["nodes"] = list(dict.fromkeys(tops))


def _write_skins(document: Document, scene: Scene, new_joints: list[Node]) -> None:
    by_index = {node.gltf_index: node for node in scene.nodes}
    skins = document.json.get("skins", [])
    users = Counter(skin.get("inverseBindMatrices") for skin in skins)
    binds = dict(zip(scene.nodes, scene.worlds(scene.bind_pose()), strict=True)) if new_joints else {}
    for skin in skins:
        joints = [by_index[index] for index in skin["joints"]]
        changes = np.array([joint.axes_change for joint in joints])
        above = {ancestor for joint in joints for ancestor in joint.ancestors()} if new_joints else set()
        joining = [joint for joint in new_joints if joint in above]
        if not joining and np.abs(changes - np.eye(4)).max() < 1e-12:
            continue
        matrices = np.linalg.inv(changes) @ inverse_binds(document, skin)
        if joining:
            mesh_to_world = binds[joints[0]] @ matrices[0]
            matrices = np.concatenate([matrices, [trs.invert(binds[joint]) @ mesh_to_world for joint in joining]])
            skin["joints"] += [joint.gltf_index for joint in joining]
            skin.pop("skeleton", None)
        _store_inverse_binds(document, skin, matrices, is_shared=users[skin.get("inverseBindMatrices")] > 1)


def _store_inverse_binds(document: Document, skin: Json, matrices: Array, is_shared: bool) -> None:
    matrices[:, 3] = 0, 0, 0, 1
    data = matrices.transpose(0, 2, 1).reshape(-1, 16).astype(np.float32)
    if is_shared or "inverseBindMatrices" not in skin or not document.overwrite(skin["inverseBindMatrices"], data):
        skin["inverseBindMatrices"] = document.add(data)
