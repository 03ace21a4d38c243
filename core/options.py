"""The choices that the command line, the dialogs and the Python API share."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    source_up: str | None = None  # "Y" or "Z", in place of what the file states
    source_unit: float | None = None  # metres, in place of what the file states
    keep_references: bool = False  # leave USD references in other axes or units uncorrected
    texture_folders: tuple[Path, ...] = ()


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
