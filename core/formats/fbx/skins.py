"""Reads skins."""

from __future__ import annotations

import numpy as np

from ...errors import TruePoseError
from ...maths import trs
from ...maths.arrays import Array
from ...model.mesh import Skin
from ...model.scene import Node
from ...report import Report
from .document import Document, Object
from .element import Element


def _matrix(element: Element, name: bytes) -> Array:
    numbers = element.array(name)
    matrix = numbers.reshape(4, 4).T if len(numbers) else np.eye(4)
    return trs.affine(matrix[:3, :3], matrix[:3, 3])


def read_bind_poses(document: Document, nodes: dict[Object, Node]) -> dict[Node, Array]:
    """World matrices, which are all that is known of joints that no skin uses."""
    found = {}
    for pose in document.objects(b"Pose"):
        for entry in pose.element.all(b"PoseNode") if pose.subkind == b"BindPose" else []:
            if (model := document.by_id.get(entry.get(b"Node"))) and model in nodes:
                found[nodes[model]] = _matrix(entry, b"Matrix")
    return found


def read_skin(owners: list[Object], nodes: dict[Object, Node], binds: dict[Node, Array], report: Report) -> Skin | None:
    """`owners` are the model and its geometry. The matrices start from the model's space."""
    name = owners[0].name
    deformers = list(dict.fromkeys(skin for owner in owners for skin in owner.connected(b"Deformer", b"Skin")))
    if not deformers:
        return None
    if len(deformers) > 1:
        report.warn(f"'{name}' has {len(deformers)} skins; only the first is used")
    if deformers[0].element.get(b"SkinningType") in (b"DualQuaternion", b"Blend"):
        report.warn(f"'{name}' uses dual-quaternion skinning, which glTF cannot hold; it is skinned linearly")
    joints, to_joints, links, vertices, weights = [], [], [], [], []
    for cluster in deformers[0].connected(b"Deformer"):
        element, models = cluster.element, cluster.connected(b"Model")
        own_vertices, own_weights = element.array(b"Indexes", int), element.array(b"Weights")
        if len(own_vertices) != len(own_weights):
            raise TruePoseError(f"the skin of '{name}' has {len(own_vertices)} indices but {len(own_weights)} weights")
        if not models or models[0] not in nodes:
            if len(own_vertices):
                report.warn(f"The skin of '{name}' has weights for a joint that is not in the file")
            continue
        if element.get(b"Mode") == b"Additive":
            report.warn(f"'{name}' uses additive skinning, which glTF cannot hold; its weights are normalised")
        joints.append(nodes[models[0]])
        to_joints.append(_matrix(element, b"Transform"))
        links.append(_matrix(element, b"TransformLink"))
        vertices.append(own_vertices)
        weights.append(own_weights)
    if not any((part > 0).any() for part in weights):
        return None
    heaviest = int(np.argmax([part.sum() for part in weights]))
    space = links[heaviest] @ to_joints[heaviest]
    slots = np.repeat(np.arange(len(joints)), [len(part) for part in vertices])
    if joints[heaviest] in binds and np.allclose(binds[joints[heaviest]], links[heaviest], atol=1e-3, rtol=1e-3):
        for joint in [
            node for node in binds if node.is_joint and node not in joints and _are_kin(node, joints[heaviest])
        ]:
            joints.append(joint)
            to_joints.append(trs.invert(binds[joint]) @ space)
    return Skin(joints, np.array(to_joints), np.concatenate(vertices), slots, np.concatenate(weights), [space])


def _are_kin(a: Node, b: Node) -> bool:
    """Whether two nodes hang from one joint."""
    return any(node.is_joint for node in {a, *a.ancestors()} & {b, *b.ancestors()})
