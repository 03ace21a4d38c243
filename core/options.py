"""The choices that the command line, the dialogs and the Python API share."""

from __future__ import annotations

import math
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from .errors import TruePoseError
from .gltf.drafts import DRAFTS

POSE_LETTERS, UP_AXES = ("T", "A", "I"), ("Y", "Z")
STANDS, BONE_NAMES, ROOT_MOTIONS = ("saved", "bind", "T"), ("source", "humanoid"), ("keep", "extract", "remove")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    source_up: str | None = None  # "Y" or "Z", in place of what the file states
    source_unit: float | None = None  # metres, in place of what the file states
    keep_references: bool = False  # leave USD references in other axes or units uncorrected
    texture_folders: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        _require("source_up", self.source_up, (None, *UP_AXES))
        object.__setattr__(self, "texture_folders", _paths(self.texture_folders))


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    poses: tuple[str, ...] | None = None  # of "T", "A" and "I"; None adds a T-pose where there is none
    write_poses: bool = True
    stand: str = "saved"  # or "bind", "T"
    bone_names: str = "source"  # or "humanoid"
    draft: str | None = None  # None keeps the draft of a glTF input, and otherwise writes 2026-07
    mapping_file: Path | None = None
    tolerance: float | None = None  # metres; None is 0.1 mm for each 1.8 m of the model
    keep_tracks: bool = False
    short_rotations: bool = False
    clip_files: tuple[Path, ...] = ()
    clip_pose: Path | None = None
    root_motion: str = "keep"  # or "extract", "remove"
    plant_feet: bool = False
    animations_only: bool = False
    split_clips: bool = False
    max_influences: int | None = None
    morph_normals: bool = True
    preview: Path | None = None

    def __post_init__(self) -> None:
        for letter in self.poses or ():
            _require("each of poses", letter, POSE_LETTERS)
        _require("stand", self.stand, STANDS)
        _require("bone_names", self.bone_names, BONE_NAMES)
        _require("draft", self.draft, (None, *DRAFTS))
        _require("root_motion", self.root_motion, ROOT_MOTIONS)
        for name, least in (("tolerance", 0), ("max_influences", 1)):
            if (value := getattr(self, name)) is not None and not least <= value < math.inf:
                raise TruePoseError(f"{name} must be {least} or more, but is {value}")
        object.__setattr__(self, "clip_files", _paths(self.clip_files))
        for name in ("mapping_file", "clip_pose", "preview"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, Path(value))


def _require(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise TruePoseError(f"{name} must be one of {', '.join(map(repr, choices))}, but is {value!r}")


def _paths(given: Any) -> tuple[Path, ...]:
    return (Path(given),) if isinstance(given, (str, PathLike)) else tuple(map(Path, given))
