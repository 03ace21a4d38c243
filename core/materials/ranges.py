"""Brings a source's numbers within what glTF allows."""

from __future__ import annotations

import math
from dataclasses import replace

from ..model.material import DEFAULT_IOR, Color, Map, Material

_LARGEST = 1e6  # for numbers that glTF does not bound
_FRACTIONS = (
    "alpha", "alpha_cutoff", "metallic", "roughness", "specular", "clearcoat", "clearcoat_roughness", "transmission",
)  # fmt: skip


def _within(value: float, least: float = -_LARGEST, most: float = _LARGEST) -> float:
    return 0.0 if math.isnan(value) else float(min(max(value, least), most))


def _color(color: Color, least: float, most: float = _LARGEST) -> Color:
    red, green, blue = (_within(value, least, most) for value in color)
    return red, green, blue


def clamp_values(material: Material) -> None:
    for name in _FRACTIONS:
        setattr(material, name, _within(getattr(material, name), 0, 1))
    material.base_color = _color(material.base_color, 0, 1)
    material.emission, material.specular_color = _color(material.emission, 0), _color(material.specular_color, 0)
    material.ior = _within(material.ior) if material.ior >= 1 else DEFAULT_IOR
    if source := material.source:
        source.bump_depth = _within(source.bump_depth)
        source.maps = {role: _clamped(each) for role, each in source.maps.items()}


def _clamped(source: Map) -> Map:
    placement = source.placement
    x, y, turn, width, height = map(_within, (*placement.offset, placement.rotation, *placement.scale))
    placement = replace(placement, offset=(x, y), rotation=turn, scale=(width, height))
    scale, bias = _color(source.scale, -_LARGEST), _color(source.bias, -_LARGEST)
    return replace(source, scale=scale, bias=bias, placement=placement)
