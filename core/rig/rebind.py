"""Attaches the skin in another pose."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..animation.motion import differences
from ..maths import trs
from ..maths.arrays import Array, unit
from ..model.mesh import Mesh, Skin, bent, bent_tangents
from ..model.scene import Node, Scene


def rebound_meshes(scene: Scene, pose: Array) -> list[Node]:
    """Finds the nodes whose meshes `rebind` would change: those with a joint that the pose moves."""
    moved: set[Node] = set()
    differs = np.any(list(differences(pose, scene.bind_pose()).values()), axis=0)
    for node, is_changed in zip(scene.nodes, differs, strict=True):
        if node.is_joint and (is_changed or not moved.isdisjoint(node.ancestors())):
            moved.add(node)
    return [node for node in scene.nodes if node.mesh and node.mesh.skin and moved.intersection(node.mesh.skin.joints)]


def rebind(scene: Scene, pose: Array, nodes: list[Node] | None = None) -> None:
    """Makes `pose` the joints' bind pose. Meshes and their shapes take the form that they had in it.

    No joint moves, in any clip or pose. Nor does a vertex that one joint carries; one that several share is blended
    from its new place. The meshes of `nodes` are bound again, or by default those that the pose moves.
    """
    nodes = nodes or rebound_meshes(scene, pose)
    for node, transform in zip(scene.nodes, pose, strict=True):
        if node.is_joint:
            node.bind = transform.copy()
    scene.has_bind, worlds = True, dict(zip(scene.nodes, scene.worlds(scene.bind_pose()), strict=True))
    for node in nodes:
        assert node.mesh and node.mesh.skin
        joints = node.mesh.skin.joints
        holder = next((above for above in joints[0].ancestors() if not above.is_joint), None)
        space = worlds[holder] if holder else np.eye(4)
        node.mesh = _bound_at(node.mesh, node.mesh.skin, trs.invert(space) @ [worlds[j] for j in joints], space)


def _bound_at(mesh: Mesh, skin: Skin, joints: Array, space: Array) -> Mesh:
    """Reshapes a mesh and binds it to `joints`, which are their matrices in `space`. That becomes the mesh's space."""
    count, skinning = len(mesh.positions), (joints @ skin.mesh_to_joint)[:, :3, :3]
    shares = skin.weights / np.bincount(skin.vertices, skin.weights)[skin.vertices]  # a glTF's may not sum to 1
    bends = replace(skin, weights=shares).blend(skinning, count)
    return replace(
        mesh,
        positions=replace(mesh, skin=replace(skin, weights=shares)).skinned(joints),
        normals=None if mesh.normals is None else unit(bent(bends[mesh.corners], mesh.normals)),
        tangents=None if mesh.tangents is None else bent_tangents(bends[mesh.corners], mesh.tangents),
        shapes=[replace(shape, offsets=bent(bends[shape.vertices], shape.offsets)) for shape in mesh.shapes],
        skin=replace(skin, mesh_to_joint=trs.invert(joints), bind_spaces=[space], bends=bends),
    )
