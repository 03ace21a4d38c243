"""Finds a character that is plain white, grey or black because its textures are missing."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ...materials.lookup import polygon_slots
from ...maths.arrays import length
from ...maths.polygons import polygon_normals
from ...model.material import Material
from ...names.spelling import words_of
from ...report import Measure, Report
from ...rig.parts import Part
from ..character import Character

_MOSTLY = 2 / 3  # of the surface
_COLORFUL = 0.1  # of the surface: a character with this much plain colour was painted with plain materials
_GREY, _LIGHT = 0.06, 0.2  # a colour's spread as a share of its brightness, and the linear value of a middle grey
_GREY_WORDS = {"white", "grey", "gray", "black"}  # a material with such a name may be meant to be plain


def warn_if_untextured(blank: dict[str, float], report: Report) -> None:
    if share := sum(blank.values()):
        is_explained = any(detail["code"] == "texture-missing" for detail in report.warning_details)
        names = sorted(blank, key=lambda name: -blank[name])
        report.warn("untextured", names, is_note=is_explained, measure=Measure(share), share=share)


def untextured_shares(character: Character) -> dict[str, float]:
    """Gives each blank material's share of the surface, or nothing unless the character looks untextured."""
    if not any(_is_blank(part, material) for part in character.body for material in part.node.materials or [None]):
        return {}
    blank, colorful, whole = defaultdict[str, float](float), 0.0, 0.0
    for part in character.body:
        materials = part.node.materials or [None]
        areas = length(polygon_normals(character.standing_points[part][part.mesh.corners], part.mesh.polygon_sizes))
        by_slot = np.bincount(polygon_slots(part.mesh, len(materials)), areas, len(materials)).tolist()
        for material, area in zip(materials, by_slot, strict=True):
            whole += area
            if _is_blank(part, material):
                blank[material.name if material else "Material"] += area
            elif material and not material.textures and np.ptp(material.base_color) > _GREY * max(material.base_color):
                colorful += area
    has_maps = any(material and material.textures for part in character.body for material in part.node.materials)
    is_meant = (colorful > 0 or has_maps) and all(_GREY_WORDS.intersection(words_of(name).split()) for name in blank)
    is_untextured = sum(blank.values()) > _MOSTLY * whole and colorful < _COLORFUL * whole and not is_meant
    return {name: area / whole for name, area in blank.items()} if is_untextured else {}


def _is_blank(part: Part, material: Material | None) -> bool:
    """Tells whether a surface has UVs, and yet shows only a light grey, or the black that a lost map leaves."""
    mesh, material = part.mesh, material or Material("")
    if not mesh.uv_sets or material.textures.keys() & {"base_color", "emission"} or material.transmission:
        return False
    colors = mesh.color_sets.get(material.color_set or "", next(iter(mesh.color_sets.values()), None))
    is_painted = material.color_set is not None and colors is not None and np.ptp(colors[:, :3]) > _GREY
    color = np.add(material.base_color, material.emission)
    is_plain = not 0 < color.max() <= _LIGHT and np.ptp(color) <= _GREY * color.max()
    uvs = next(iter(mesh.uv_sets.values()))
    return bool(is_plain and not (is_painted or material.is_color_chosen) and (uvs[1:] != uvs[:-1]).any())
