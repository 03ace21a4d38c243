"""Reads skins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...errors import TruePoseError, decodes
from ...maths import trs
from ...maths.arrays import Array
from ...model.mesh import Skin
from ...model.scene import Node
from ...report import Report
from .document import Document, Object
from .element import Element

_CLUSTER_PARTS = (b"Indexes", b"Weights", b"Transform", b"TransformLink", b"Mode")


@decodes
def _matrices(elements: Sequence[Element | None]) -> Array:
    stated = [numbers if element and len(numbers := element.numbers()) else np.eye(4).ravel() for element in elements]
    matrices = np.array(stated, float).reshape(len(elements), 4, 4).swapaxes(1, 2)
    return trs.affine(matrices[:, :3, :3], matrices[:, :3, 3])


def _bind_pose(document: Document) -> list[tuple[Object | None, Array]]:
    poses = [pose.element for pose in document.objects(b"Pose") if pose.subkind == b"BindPose"]
    entries = [entry for pose in poses for entry in pose.all(b"PoseNode")]
    keys, matrices = document.root.find_in_each(entries, (b"Node", b"Matrix"))
    models = [document.by_id.get(key.values[0]) if key and key.values else None for key in keys]
    return list(zip(models, _matrices(matrices), strict=True))


def bound_scales(document: Document) -> dict[Object, float]:
    """Gives each model's world scale as it was bound: by a skin's own matrices, or else by the bind pose."""
    clusters = [each for each in document.objects(b"Deformer") if each.connected(b"Model")]
    links = document.root.find_in_each([cluster.element for cluster in clusters], (b"TransformLink",))[0]
    pairs = zip(clusters, links, _matrices(links), strict=True)
    worlds = [*_bind_pose(document), *((each.connected(b"Model")[0], world) for each, link, world in pairs if link)]
    return {model: float(np.cbrt(abs(np.linalg.det(world)))) for model, world in worlds if model}


class BindPose:
    """The file's bind pose as world matrices, which are all that is known of joints that no skin uses."""

    def __init__(self, document: Document, nodes: dict[Object, Node]) -> None:
        self._document, self._nodes = document, nodes

    @cached_property
    def worlds(self) -> dict[Node, Array]:
        return {self._nodes[model]: world for model, world in _bind_pose(self._document) if model in self._nodes}

    def others(self, joints: list[Node], heaviest: Node, link: Array) -> list[Node]:
        """Lists the rest of a skin's skeleton, unless this pose disagrees with the skin on where `heaviest` was."""
        if heaviest not in self.worlds or not np.allclose(self.worlds[heaviest], link, atol=1e-3, rtol=1e-3):
            return []
        used, above = set(joints), {node for node in (heaviest, *heaviest.ancestors()) if node.is_joint}
        unused = (node for node in self.worlds if node.is_joint and node not in used)
        return [node for node in unused if node in above or not above.isdisjoint(node.ancestors())]


def read_skin(owners: list[Object], nodes: dict[Object, Node], pose: BindPose, report: Report) -> Skin | None:
    """Reads the skin of `owners`, which are a model and its geometry. Its matrices start from the model's space."""
    deformers = list(dict.fromkeys(skin for owner in owners for skin in owner.connected(b"Deformer", b"Skin")))
    if not deformers:
        return None
    name, clusters = owners[0].name, deformers[0].connected(b"Deformer")
    if len(deformers) > 1:
        report.warn("several-skins", [name])
    parts = deformers[0].element.find_in_each([cluster.element for cluster in clusters], _CLUSTER_PARTS)
    joints, to_joints, links, vertices, weights = [], [], [], [], []
    for cluster, indices, amounts, to_joint, link, mode in zip(clusters, *parts, strict=True):
        own_vertices, own_weights = (part.numbers() if part else np.zeros(0, int) for part in (indices, amounts))
        if len(own_vertices) != len(own_weights):
            raise TruePoseError(f"the skin of '{name}' has {len(own_vertices)} indices but {len(own_weights)} weights")
        models = cluster.connected(b"Model")
        if not models or models[0] not in nodes:
            if len(own_vertices):
                report.warn("missing-joint", [name])
            continue
        if mode and b"Additive" in mode.values:
            report.warn("additive-skin", [name])
        joints.append(nodes[models[0]])
        to_joints.append(to_joint)
        links.append(link)
        vertices.append(own_vertices)
        weights.append(own_weights)
    all_weights = np.concatenate([np.zeros(0), *weights])
    if not (all_weights > 0).any():
        return None
    slots = np.repeat(np.arange(len(joints)), [len(part) for part in vertices])
    heaviest = int(np.argmax(np.bincount(slots, all_weights)))
    mesh_to_joint, link_to_world = _matrices(to_joints), _matrices([links[heaviest]])[0]
    space = link_to_world @ mesh_to_joint[heaviest]
    if others := pose.others(joints, joints[heaviest], link_to_world):
        mesh_to_joint = np.concatenate([mesh_to_joint, trs.invert(np.array([pose.worlds[o] for o in others])) @ space])
    skin = Skin(joints + others, mesh_to_joint, np.concatenate(vertices).astype(int), slots, all_weights, [space])
    _read_method(skin, deformers[0].element, owners[-1].element)
    return skin


def without_leftovers(skin: Skin, count: int) -> Skin:
    """Drops the weights of vertices that were cut from a mesh, if all `count` that remain have theirs."""
    is_own = skin.vertices < count
    if is_own.all() or not np.array_equal(np.unique(skin.vertices[is_own]), np.arange(count)):
        return skin
    return replace(skin, vertices=skin.vertices[is_own], slots=skin.slots[is_own], weights=skin.weights[is_own])


def _read_method(skin: Skin, deformer: Element, geometry: Element) -> None:
    """Notes how much of a skin is by dual quaternions. Where one method must do, it is the one that it has more of."""
    kind, stated = deformer.get(b"SkinningType"), deformer.array(b"BlendWeights")
    skin.is_dual_quaternion = kind == b"DualQuaternion"
    if kind != b"Blend" or not stated.any():
        return
    vertices = deformer.array(b"Indexes", int)
    vertices = vertices if len(vertices) == len(stated) else np.arange(len(stated))
    shares = np.zeros(max(len(geometry.array(b"Vertices")) // 3, 1))
    is_known = (vertices >= 0) & (vertices < len(shares))
    shares[vertices[is_known]] = np.clip(np.nan_to_num(stated[is_known]), 0, 1)
    skin.is_dual_quaternion, skin.dual_shares = bool(shares.mean() > 0.5), shares if shares.min() < 1 else None
