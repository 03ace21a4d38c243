"""Limits how many joints move one vertex, and measures what that costs."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..animation.skin_error import SkinPoses
from ..model.scene import Scene
from ..report import Report, listing
from .fitted_weights import fitted_weights

_USUAL_INFLUENCES = 4
_VERTICES_MEASURED = 300  # of each mesh: those whose weights change most
_VISIBLE = 0.01  # of the model's size, at the worst vertex: less is lost among the errors of any skin
_SUM_ERROR = 0.02  # more than weights of eight bits can be off


def limit_influences(scene: Scene, most: int | None, report: Report) -> None:
    """Limits the joints of each vertex. With no limit here or in the source, it reports what four would cost.

    A limit that is asked for fits new weights to the clips. The source's own keeps the heaviest, as its engine does.
    """
    is_asked, most = bool(most), most or scene.most_influences
    skinned = {node: (node.mesh, node.mesh.skin) for node in scene.nodes if node.mesh and node.mesh.skin}
    for node, (_, skin) in skinned.items():
        if np.abs(np.bincount(skin.vertices, skin.weights) - 1).max(initial=0) > _SUM_ERROR:
            report.warn("weight-sum", [node.label or node.name])
    counts = {node: skin.most_influences() for node, (_, skin) in skinned.items()}
    if not (crowded := [node for node, count in counts.items() if count > (most or _USUAL_INFLUENCES)]):
        return
    poses, error = SkinPoses(scene, is_for_fit=is_asked), 0.0
    for node in crowded:
        mesh, skin = skinned[node]
        if most and is_asked:
            weights = fitted_weights(skin, mesh.positions, poses, most)
        else:
            weights = skin.weights * (skin.ranks() < (most or _USUAL_INFLUENCES))
        error = max(error, poses.error(skin, mesh.positions, weights, _VERTICES_MEASURED))
        if most:
            (limited := replace(skin, weights=weights)).normalize()
            node.mesh = replace(mesh, skin=limited)
    names, is_note, millimetres = [node.label for node in crowded], error < _VISIBLE * scene.size(), error * 1000
    if most and not is_asked:
        report.correct(f"Limited {listing(names)} to {most} influences, as Unity does")
    elif most:
        meshes = listing(names)
        report.warn(
            "influences-limited", about=names, is_note=is_note, meshes=meshes, most=most, millimetres=millimetres
        )
    else:
        report.warn("many-influences", names, is_note=is_note, most=max(counts.values()), millimetres=millimetres)
