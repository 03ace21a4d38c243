"""Reads files for their motion, and puts it on a character."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path

from .errors import TruePoseError
from .files import files_in, is_same_file
from .formats.reading import read_source
from .formats.table import FORMATS, suffixes_of
from .model.clip import Clip
from .model.scene import Scene
from .options import ExportOptions, ReadOptions
from .report import Report, listing

ClipReader = Callable[[Path, Report], Scene]

# What a clip file's reader may say of its motion. What is wrong with its meshes is of no interest.
MOTION_WARNINGS = (
    *("constraints", "constraints-not-played", "scripts-not-run", "timeline-left-out", "vertex-cache"),
    *("unsupported-animation", "animation-not-carried"),
    *("no-unit", "no-up-axis", "site-up-axis", "mismatched-reference", "mixed-references"),
)


def read_clip_file(path: Path, report: Report) -> Scene:
    return read_source(path, ReadOptions(texture_search=False), report, with_materials=False)


def add_clip_files(scene: Scene, options: ExportOptions, report: Report, read: ClipReader) -> dict[Clip, int]:
    """Gives, for each new clip, how many of its source's channels found no target."""
    found = ((given, file) for given in options.clip_files for file in files_in(given, suffixes_of(FORMATS)))
    # A folder of clips may hold the character itself.
    paths = [
        file for given, file in found if file == given or not any(is_same_file(file, s) for s in scene.source_files[:1])
    ]
    if options.clip_files and not paths:
        report.errors.append(f"{listing(map(str, options.clip_files))}: no clip files were found")
    return transfer_files(scene, paths, options, report, read) if paths else {}


def transfer_files(
    scene: Scene, paths: Iterable[Path], options: ExportOptions, report: Report, read: ClipReader = read_clip_file
) -> dict[Clip, int]:
    """A file that fails is named in the report's errors, and does not stop the others."""
    from .humanoid.retarget.transfer import Transfer

    def read_motion(path: Path) -> Scene:
        scene.source_files.append(path)
        source = read(path, own := Report())
        scene.source_files += source.source_files
        if source.clips and not any(clip.channels for clip in source.clips):
            raise TruePoseError("its animations move no node or blend shape in a way that can be read")
        report.adopt_warnings(own, f"In '{path.stem}', ", MOTION_WARNINGS)
        return source

    pose_source = read(options.clip_pose, Report()) if options.clip_pose else None
    scene.source_files += pose_source.source_files if pose_source else []
    transfer = Transfer(scene, report, plant_feet=options.plant_feet, pose_source=pose_source)
    transfer.add_files(paths, read_motion)
    return transfer.unmatched
