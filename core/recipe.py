"""One job. Flags, dialogs and the Python API each make a recipe, and a worker is handed one."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from .options import ExportOptions, ReadOptions

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Prop:
    """Its transform is from the bone, in metres."""

    file: Path
    bone: str  # a role or a name
    translation: Vector = (0, 0, 0)
    rotation: Vector = (0, 0, 0)  # degrees about X, then Y, then Z
    scale: Vector = (1, 1, 1)


@dataclass(frozen=True)
class MaterialOverride:
    """Each is an image, or a value as glTF states it. None leaves what the material has."""

    base_color: Path | Vector | None = None
    opacity: Path | float | None = None
    metallic: Path | float | None = None
    roughness: Path | float | None = None
    emission: Path | Vector | None = None
    normal: Path | None = None
    occlusion: Path | None = None
    alpha_mode: str | None = None  # "opaque", "mask" or "blend"
    alpha_cutoff: float | None = None
    double_sided: bool | None = None


@dataclass(frozen=True)
class Assembly:
    """What is joined to a character, or taken from it."""

    parts: tuple[Path, ...] = ()
    drop: tuple[str, ...] = ()  # patterns for the names of meshes
    attach: tuple[Prop, ...] = ()
    materials: dict[str, MaterialOverride] = field(default_factory=dict)


@dataclass(frozen=True)
class ClipEdit:
    """What is made of one take."""

    name: str | None = None
    seconds: tuple[float, float] | None = None  # from the take's start
    frames: tuple[float, float] | None = None  # on the file's own timeline
    speed: float = 1
    mirror: bool = False
    loop: bool | Literal["auto"] = False
    root_motion: str | None = None  # None follows the options
    root_turning: str | None = None
    events: tuple[
        tuple[str, float], ...
    ] = ()  # names, and seconds from the start of the range, before any change of speed


@dataclass(frozen=True)
class Recipe:
    source: Path | None  # None for what Blender has open
    output: Path
    options: ExportOptions = field(default_factory=ExportOptions)
    read_options: ReadOptions = field(default_factory=ReadOptions)
    run_scripts: bool = False  # those inside a .blend
    assembly: Assembly = field(default_factory=Assembly)

    def to_json(self) -> str:
        """On one line, for another process of this same version. It is no stored format."""
        return json.dumps(asdict(self), default=str)

    @classmethod
    def from_json(cls, text: str) -> Recipe:
        parts = json.loads(text)
        options = ExportOptions(**parts["options"]), ReadOptions(**parts["read_options"])
        return cls(parts["source"] and Path(parts["source"]), Path(parts["output"]), *options, parts["run_scripts"])
