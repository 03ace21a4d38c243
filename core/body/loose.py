"""Finds what to move a joint with that carries skin or a prop but hangs outside the body, as an IK control may."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ..maths.arrays import Array, length, longest_side, nearest
from ..model.scene import Node, Scene
from ..model.skeletons import main_skeleton
from ..rig.parts import shown_parts

_TOUCHING = 0.04  # of the body's size; the vertices of a coarse mesh lie about this far apart
_FAINT = 0.1  # of a joint's greatest weight: automatic weights leave less on skin that is far from it
_MOST_OWN, _MOST_OTHERS = 200, 8000  # vertices that are compared


def loose_leaders(scene: Scene, pose: Array, tops: Collection[Node]) -> dict[Node, Node]:
    """Gives each such joint the lowest one above the skin that its own touches. The body hangs from `tops`."""
    body = scene.with_descendants(tops)
    loose = (
        {joint for joint in main_skeleton(scene) if not joint.is_helper}
        - body
        - {above for top in tops for above in top.ancestors()}
    )
    if not loose:
        return {}
    outside, heads = scene.with_descendants(loose) - body, dict[Node, Node]()
    parts = [part for part in shown_parts(scene) if part.mesh.skin or part.node in outside]
    weighted = {scene.nodes[row] for part in parts for row in part.movers()}
    for node in (part.node for part in parts if not part.mesh.skin):  # a rigid mesh counts as skin of its joint
        weighted.add(next(each for each in (node, *node.ancestors()) if each in loose))
    for node in (node for node in scene.nodes if node in outside):
        if node.parent in heads or (node in weighted and node in loose):
            heads[node] = heads.get(node.parent or node, node)
    if not heads:
        return {}
    worlds, found = scene.worlds(pose), {}
    clouds, carriers = [part.at(worlds) for part in parts], np.concatenate([part.carriers() for part in parts])
    on_body = np.flatnonzero(np.array([node in body for node in scene.nodes])[carriers])
    skin = np.concatenate(clouds)[on_body]
    for head in dict.fromkeys(heads.values()) if len(skin) else ():
        is_own, own, shares = np.array([heads.get(node) is head for node in scene.nodes]), [], []
        for part, cloud in zip(parts, clouds, strict=True):
            vertices, slots, weights = part.influences()
            if (is_its := is_own[part.rows[slots]]).any():
                own.append(cloud[vertices[is_its]] if part.mesh.skin else part.surface(worlds))
                shares.append(weights[is_its] if part.mesh.skin else np.ones(len(own[-1])))
        weights = np.concatenate(shares)
        points = np.concatenate(own)[weights >= _FAINT * weights.max()]
        points = points[:: len(points) // _MOST_OWN + 1]
        is_prop = not any(part.mesh.skin and is_own[part.movers()].any() for part in parts)
        # A prop is held where its joint touches. Otherwise it may lie across a limb, so all that it touches counts.
        grip = _touched(worlds[[scene.index()[head.name]], :3, 3], skin) if is_prop else np.zeros(0, int)
        if len(touched := grip if len(grip) else _touched(points, skin)):
            counts = np.bincount(carriers[on_body[touched]])
            first, *others = (
                [node, *node.ancestors()]
                for node in map(scene.nodes.__getitem__, np.flatnonzero(counts > (0 if is_prop else counts.max() / 2)))
            )
            shared = (node for node in first if node in body and all(node in line for line in others))
            found[head] = next(shared, first[0])
    return found


def _touched(points: Array, skin: Array) -> Array:
    """Gives the nearest vertex of the skin for each point that touches it."""
    closest = nearest(points, skin, _MOST_OTHERS)
    return closest[length(points - skin[closest]) < _TOUCHING * longest_side(skin)]
