"""Materials, as plain data."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

Color = tuple[float, float, float]
Slot = Literal["base_color", "alpha", "metallic", "roughness", "specular", "emission", "normal", "bump", "occlusion"]


@dataclass(eq=False)
class Image:
    name: str
    path: str  # where it was found, or as the file wrote it if it was not
    content: bytes | None = None  # set for an embedded image
    is_missing: bool = False


@dataclass
class Texture:
    image: Image
    uv_set: str = ""
    offset: tuple[float, float] = (0, 0)
    rotation: float = 0  # radians
    scale: tuple[float, float] = (1, 1)
    repeats: bool = True
    channel: str = "rgb"  # or one of r, g, b, a
    is_inverted: bool = False


@dataclass(eq=False)
class Material:
    name: str
    base_color: Color = (0.8, 0.8, 0.8)
    alpha: float = 1
    alpha_cutoff: float = 0
    metallic: float = 0
    roughness: float = 0.5
    specular: float = 0.5
    emission: Color = (0, 0, 0)
    emission_strength: float = 1
    normal_strength: float = 1
    textures: dict[Slot, Texture] = field(default_factory=dict)
    properties: dict[str, Any] = field(default_factory=dict)
