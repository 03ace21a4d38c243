"""Takes out of meshes what some engines cannot use: influences beyond a limit, and morph normals."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....animation.motion import sample_poses
from ....maths.arrays import Array, length, starts_of
from ....model.mesh import Mesh
from ....model.scene import Scene
from ....report import Report, listing
from ..document import Document, Json
from ..read.meshes import influences, is_packed
from .pruning import prune_accessors

_USUAL_INFLUENCES = 4
_POSES_MEASURED = 60


def limit_influences(document: Document, scene: Scene, most: int | None, report: Report) -> None:
    """With no limit, only warns of skins that go beyond four."""
    primitives = [primitive for primitive in document.primitives() if "JOINTS_0" in primitive["attributes"]]
    if any(is_packed(document, primitive) for primitive in primitives):
        if most is not None:
            report.warn("Skin weights were not limited, because the meshes are compressed")
        return
    skins = {node.label or node.name: node.mesh.skin for node in scene.nodes if node.mesh and node.mesh.skin}
    if uneven := [
        name for name, s in skins.items() if np.abs(np.bincount(s.vertices, s.weights) - 1).max(initial=0) > 0.02
    ]:
        report.warn(f"The skin weights of {listing(uneven)} do not sum to 1, which is invalid glTF; they were kept")
    counts = {node: node.mesh.skin.most_influences() for node in scene.nodes if node.mesh and node.mesh.skin}
    crowded = [node for node, count in counts.items() if count > (most or _USUAL_INFLUENCES)]
    if not crowded:
        return
    names = listing(node.label for node in crowded)
    if most is None:
        report.warn(
            f"Vertices of {names} have up to {max(counts.values())} influences, and some engines read only four; "
            "--max-influences 4 limits them"
        )
        return
    each = max(_POSES_MEASURED // max(len(scene.clips), 1), 3)
    poses = [
        sample_poses(scene, clip, np.linspace(0, clip.duration, each if clip.duration else 1))
        for clip in scene.clips + scene.poses
    ]
    worlds = scene.worlds(np.concatenate([scene.saved_pose()[None], *poses]))
    error = max(_error(scene, node.mesh, most, worlds) for node in crowded if node.mesh)
    prune_accessors(document, {old for primitive in primitives for old in _limit(document, primitive, most)})
    report.warn(
        f"Limiting {names} to {most} influences moves vertices by up to {error * 1000:.2f} mm in the clips and poses"
    )


def _error(scene: Scene, mesh: Mesh, most: int, worlds: Array) -> float:
    assert mesh.skin is not None
    skin, index = mesh.skin, scene.index()
    order = np.lexsort((-skin.weights, skin.vertices))
    ranks = np.arange(len(order)) - starts_of(np.bincount(skin.vertices))[skin.vertices[order]]
    kept = order[ranks < most]
    limited = replace(skin, vertices=skin.vertices[kept], slots=skin.slots[kept], weights=skin.weights[kept])
    limited.normalize()
    joints = worlds[:, [index[joint.name] for joint in skin.joints]]
    slimmed = replace(mesh, skin=limited)
    return max(float(length(mesh.skinned(pose) - slimmed.skinned(pose)).max()) for pose in joints)


def _limit(document: Document, primitive: Json, most: int) -> list[int]:
    """Gives the accessors that it stopped using."""
    slots, weights = influences(document, primitive)
    if np.count_nonzero(weights, axis=1).max() <= most:
        return []
    heaviest, padding = np.argsort(-weights, axis=1, kind="stable")[:, :most], ((0, 0), (0, -most % 4))
    slots, weights = (np.pad(np.take_along_axis(values, heaviest, axis=1), padding) for values in (slots, weights))
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    attributes = primitive["attributes"]
    old = [attributes.pop(name) for name in list(attributes) if name.startswith(("JOINTS_", "WEIGHTS_"))]
    for i in range(weights.shape[1] // 4):
        own = slice(4 * i, 4 * i + 4)
        attributes[f"JOINTS_{i}"] = document.add_attribute((slots * (weights > 0))[:, own].astype(np.uint16))
        attributes[f"WEIGHTS_{i}"] = document.add_attribute(weights[:, own].astype(np.float32))
    return old


def drop_morph_normals(document: Document) -> None:
    targets = [target for p in document.primitives() for target in p.get("targets", []) if "POSITION" in target]
    prune_accessors(
        document, {target.pop(name) for target in targets for name in ("NORMAL", "TANGENT") if name in target}
    )
