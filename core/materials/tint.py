"""Decides whether vertex colours tint, for sources that do not say."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..model.material import Material
from ..model.mesh import Mesh

_DARKEST = 0.004  # linear; about 13 of 255 in sRGB


def is_tinted(mesh: Mesh, materials: Iterable[Material | None]) -> bool:
    """Whether its first colour set is paint. Beside a colour texture, modelling programs and engines do not draw it."""
    if not mesh.color_sets or not len(mesh.corners):
        return False
    if any(material and "base_color" in material.textures for material in materials):
        return False
    colors = next(iter(mesh.color_sets.values()))[:, :3]
    lowest, highest = colors.min(axis=0), colors.max(axis=0)
    lit = highest > _DARKEST
    is_one_mask = np.count_nonzero(lit) == 1 and lowest[lit][0] <= _DARKEST
    return bool(lit.any() and not is_one_mask)
