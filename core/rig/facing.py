"""Turns a scene to face the other way."""

from __future__ import annotations

import numpy as np

from ..model.scene import Scene
from .rebase import rebase

_HALF_TURN = np.diag([-1.0, 1, -1, 1])


def turn_around(scene: Scene) -> None:
    """Half a turn about the vertical, clips and all. Only joints keep their own axes, so no turn stays above them."""
    rebase(scene, np.array([np.eye(4) if node.is_joint else _HALF_TURN for node in scene.nodes]), _HALF_TURN)
    scene.faces_backward = not scene.faces_backward
