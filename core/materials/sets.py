"""Sets of images that are named after a material or a model."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from ..model.material import WHITE, Channel, ImageReference, Map, Role
from .search import ImageFinder

_ANY = ImageReference(())
_COLOR = Map(_ANY, is_srgb=True)


def _inverted(channel: Channel) -> Map:
    return Map(_ANY, channel, scale=(-1, -1, -1), bias=WHITE)


# What each kind of image holds.
KINDS: dict[str, dict[Role, Map]] = {
    "base_color": {"base_color": _COLOR},
    "base_color_with_alpha": {"base_color": _COLOR, "opacity": Map(_ANY, "a")},
    "opacity": {"opacity": Map(_ANY, "alpha_or_grey")},
    "normal_opengl": {"normal": Map(_ANY)},
    "normal_directx": {"normal": Map(_ANY, scale=(1, -1, 1))},
    "height": {"bump": Map(_ANY)},
    "roughness": {"roughness": Map(_ANY, "grey")},
    "gloss": {"roughness": _inverted("grey")},
    "metallic": {"metallic": Map(_ANY, "grey")},
    "metallic_smoothness": {"metallic": Map(_ANY, "r"), "roughness": _inverted("a")},
    "mask_map": {"metallic": Map(_ANY, "r"), "occlusion": Map(_ANY, "g"), "roughness": _inverted("a")},
    "orm": {"occlusion": Map(_ANY, "r"), "roughness": Map(_ANY, "g"), "metallic": Map(_ANY, "b")},
    "occlusion": {"occlusion": Map(_ANY, "grey")},
    "emission": {"emission": _COLOR},
    "specular": {"specular": Map(_ANY, "grey")},
}


def maps_of(kind: str, path: Path) -> dict[Role, Map]:
    return {role: replace(held, image=ImageReference((str(path),))) for role, held in KINDS[kind].items()}


def find_set(
    finder: ImageFinder, material_name: str, mesh_names: Sequence[str], wanted_roles: Collection[Role]
) -> dict[Role, Map]:
    """Maps for those of the wanted roles that a set has, each with the absolute path of its image."""
    return {}
