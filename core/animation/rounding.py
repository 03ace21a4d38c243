"""How coarsely each track can be stored in a compressed file.

Rounding errors point every way, so along a chain of nodes they add up as the root of their squares does.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths import trs
from ..model.clip import WEIGHTS
from ..model.scene import Scene
from .error_bounds import ErrorBounds, heaviest_chain
from .skin_error import SkinPoses

_COARSEST_WEIGHT = 2.0**-9  # half a step of 8 bits
_FOR_SKIN = 2  # tolerances. With the web's, a vertex then stays within about 0.2% of the height
_VERTICES_MEASURED = 20_000  # of each mesh


class Rounding(NamedTuple):
    tolerance: float  # in metres
    share: float  # the same, as a share of the model's size
    errors: dict[tuple[str, str], float]  # how far a value may be off, in its own unit, by node and path


def rounding_within(scene: Scene, tolerance: float | None) -> Rounding:
    """Shares out a tolerance in metres among the tracks. None follows the model's size, as it does for reduction."""
    bounds, index = ErrorBounds(scene), scene.index()
    tolerance = bounds.usual_tolerance if tolerance is None else tolerance
    offsets, scales = bounds.saved_extremes()
    moves = {path: np.zeros(len(scene.nodes)) for path in trs.PATHS}
    for clip in (*scene.clips, *scene.poses):
        for (name, path, _), track in clip.motion().items():
            moves[path][index[name]] = 1
            if path != "rotation":
                extremes = offsets if path == "translation" else scales
                extremes[index[name]] = np.maximum(extremes[index[name]], np.abs(track.values).max())
    shares = tolerance / np.sqrt(np.maximum(heaviest_chain(np.sum(list(moves.values()), axis=0), scene.parents()), 1))
    errors = {
        (node.name, path): error
        for path, own in bounds.sensitivities(offsets, np.where(scales < 1e-4, 1, scales)).items()
        for node, error in zip(scene.nodes, (shares / own[:, 0]).tolist(), strict=True)
    }
    for node in scene.nodes:
        if node.mesh and node.mesh.shapes:
            reach = float(np.linalg.norm([bounds.of_shape(node.name, shape.name) for shape in node.mesh.shapes]))
            errors[node.name, WEIGHTS] = min(tolerance / 2 / max(reach, 1e-12), _COARSEST_WEIGHT)
    return Rounding(tolerance, tolerance / bounds.size, errors)


def allows_byte_weights(scene: Scene, tolerance: float) -> bool:
    """Tells whether skin weights can do with 8 bits, which move a vertex far if its joints part widely."""
    skins = [(mesh.skin, mesh.positions) for node in scene.nodes if (mesh := node.mesh) and mesh.skin]
    if not (blended := [(skin, positions) for skin, positions in skins if skin.most_influences() > 1]):
        return True
    poses = SkinPoses(scene)
    error = max(poses.error(skin, at, np.rint(skin.weights * 255), _VERTICES_MEASURED) for skin, at in blended)
    return error <= _FOR_SKIN * tolerance
