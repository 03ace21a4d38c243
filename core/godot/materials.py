"""States one of Godot's standard materials as a source material."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..maths.color import srgb_to_linear
from ..model.material import (
    BLACK,
    WHITE,
    Channel,
    Color,
    ImageReference,
    Map,
    Material,
    MaterialSource,
    Placement,
    Role,
    Wrap,
)
from .resources import ResourceFile, Section

_TYPES = ("StandardMaterial3D", "ORMMaterial3D", "SpatialMaterial")
_CHANNELS: dict[float, Channel] = {0: "r", 1: "g", 2: "b", 3: "a", 4: "grey"}
_CUT_OUTS, _UNCULLED, _NEAREST = (2, 3), 2, (0, 2, 4)  # values of transparency, cull_mode and texture_filter
# Godot 3's names for properties.
_RENAMED = {"params_cull_mode": "cull_mode", "params_alpha_scissor_threshold": "alpha_scissor_threshold"}
_RENAMED |= {"emission_energy": "emission_energy_multiplier", "flags_transparent": "transparency"}


def read_material(
    stated: Section, file: ResourceFile, image_of: Callable[[Section | Path], Path | None]
) -> Material | None:
    """Gives None for a shader, or a colour that Godot makes. Any other map of that kind is left out."""
    stated = stated._replace(properties={_RENAMED.get(key, key): text for key, text in stated.properties.items()})
    number, source = stated.number, MaterialSource(is_explicit=True, is_complete=True)
    placement = _placement(stated)

    def link(role: Role, name: str, scale: Color, channel: Channel = "rgb", bias: Color = BLACK) -> None:
        if (texture := file.referred(stated.properties.get(f"{name}_texture", ""))) and (path := image_of(texture)):
            is_color, image = role in ("base_color", "emission"), ImageReference((str(path),), file=path)
            source.maps[role] = Map(image, channel, scale, bias, is_color, placement)

    *color, alpha = stated.numbers("albedo_color", 1, 1, 1, 1)
    material = Material(
        "", _linear(color), source=source, metallic=number("metallic"), roughness=number("roughness", 1)
    )
    link("base_color", "albedo", material.base_color)
    if stated.attributes.get("type") not in _TYPES or ("albedo_texture" in stated.properties and not source.maps):
        return None
    material.is_double_sided = number("cull_mode") == _UNCULLED
    material.is_unlit = bool(number("flags_unshaded") or not number("shading_mode", 1))
    material.color_set = "" if number("vertex_color_use_as_albedo") else None
    is_cut_out = number("transparency") in _CUT_OUTS or number("params_use_alpha_scissor")
    if is_cut_out or number("transparency"):
        material.alpha, material.alpha_mode = alpha, "MASK" if is_cut_out else "BLEND"
        material.alpha_cutoff = number("alpha_scissor_threshold", 0.5)
        link("opacity", "albedo", (alpha,) * 3, "a")
    link("roughness", "roughness", (material.roughness,) * 3, _channel(stated, "roughness"))
    link("metallic", "metallic", (material.metallic,) * 3, _channel(stated, "metallic"))
    link("roughness", "orm", WHITE, "g")
    link("metallic", "orm", WHITE, "b")
    if number("ao_enabled"):
        link("occlusion", "ao", WHITE, _channel(stated, "ao"))
        link("occlusion", "orm", WHITE, "r")
    if number("normal_enabled"):
        link("normal", "normal", (strength := number("normal_scale", 1), strength, 1))
    if number("emission_enabled"):
        energy = number("emission_energy_multiplier", 1)
        material.emission = glow = _linear(stated.numbers("emission", 0, 0, 0, 1)[:3], energy)
        scale, bias = (glow, BLACK) if number("emission_operator") else ((energy,) * 3, glow)  # multiplied, or added
        link("emission", "emission", scale, bias=bias)
    return material


def _linear(color: list[float] | tuple[float, ...], factor: float = 1) -> Color:
    red, green, blue = (factor * srgb_to_linear(np.maximum(color, 0))).tolist()
    return red, green, blue


def _channel(stated: Section, name: str) -> Channel:
    return _CHANNELS.get(stated.number(f"{name}_texture_channel"), "r")


def _placement(stated: Section) -> Placement:
    """Reads a material's texture placement, and flips Godot's V, which runs down."""
    if stated.number("uv1_triplanar"):
        return Placement()  # its scale and offset are in space
    (across, down, _), (x, y, _) = stated.numbers("uv1_scale", 1, 1, 1), stated.numbers("uv1_offset", 0, 0, 0)
    wrap: Wrap = "repeat" if stated.number("texture_repeat", 1) else "clamp"
    is_pixelated = stated.number("texture_filter", 3) in _NEAREST
    return Placement(offset=(x, 1 - down - y), scale=(across, down), wrap=(wrap, wrap), is_pixelated=is_pixelated)
