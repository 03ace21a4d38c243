"""Reads files for their motion, and puts it on a character."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import TruePoseError
from .files import files_in, is_same_file
from .formats.earlier_outputs import clip_files_in
from .formats.reading import read_source
from .formats.table import FORMATS, lacks_axes, suffixes_of
from .model.clip import RESET, Clip
from .model.scene import Scene
from .options import ExportOptions, ReadOptions
from .recipe import Recipe
from .report import Report, listing
from .rig.facing import turn_around

if TYPE_CHECKING:
    from .humanoid.retarget.transfer import Transfer

ClipReader = Callable[[Path, Report], Scene]

# What a clip file's reader may say of its motion. What is wrong with its meshes is of no interest.
MOTION_WARNINGS = (
    *("constraints", "constraints-not-played", "scripts-not-run", "timeline-left-out", "vertex-cache"),
    *("unsupported-animation", "animation-not-carried"),
    *("no-unit", "no-up-axis", "site-up-axis", "mismatched-reference", "mixed-references"),
    *("frame-count", "no-frame-time", "missing-values"),
    *("gaze-left-out", "vrma-rest-pose"),
)
_MOST_FILES_NAMED = 3


def read_clip_file(path: Path, report: Report, options: ReadOptions | None = None) -> Scene:
    """Of `options`, the up axis and the unit count, and only for a file that states neither."""
    own = ReadOptions(texture_search=False)
    if options and lacks_axes(path):
        own = replace(own, source_up=options.source_up, source_unit=options.source_unit)
    return read_source(path, own, report, with_materials=False)


def character_read_options(recipe: Recipe, report: Report) -> ReadOptions:
    """An up axis or a unit that is given along with motion capture is meant for that, and would break the character."""
    options = recipe.read_options
    if not (options.source_up or options.source_unit) or not recipe.source or lacks_axes(recipe.source):
        return options
    given = [*recipe.options.clip_files, *(clip.file for clip in recipe.clips or () if clip.file)]
    if not any(lacks_axes(file) for path in given for file in files_in(path, suffixes_of(FORMATS))):
        return options
    report.correct("Used the given up axis and unit only for the clips that state none, and not for the character")
    return replace(options, source_up=None, source_unit=None)


def add_clip_files(scene: Scene, options: ExportOptions, report: Report, read: ClipReader) -> dict[Clip, int]:
    """Gives, for each new clip, how many of its source's channels found no target."""
    found = ((given, file) for given in options.clip_files for file in clip_files_in(given, report))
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
    reader = MotionReader(scene, read, report)
    transfer = reader.transfer(options)
    transfer.add_files(paths, reader.read, contacts=options.contacts)
    reader.report_choices()
    return transfer.unmatched


class MotionReader:
    """Reads clip files for one character, which remembers each among its sources."""

    def __init__(self, character: Scene, read: ClipReader, report: Report) -> None:
        self._character, self._read, self._report = character, read, report
        self._choices: dict[str, list[str]] = {}  # what readers had to work out, each with the files that it is true of

    def transfer(self, options: ExportOptions) -> Transfer:
        from .humanoid.retarget.transfer import Transfer

        pose_source = self._read(options.clip_pose, Report()) if options.clip_pose else None
        self._character.source_files += pose_source.source_files if pose_source else []
        return Transfer(
            self._character,
            self._report,
            plant_feet=options.plant_feet,
            pose_source=pose_source,
            mapping_file=options.clip_mapping_file,
        )

    def read(self, path: Path) -> Scene:
        self._character.source_files.append(path)
        source = self._read(path, own := Report())
        self._character.source_files += source.source_files
        source.clips = [clip for clip in source.clips if clip.name != RESET or clip.duration]
        if source.clips and not any(clip.channels or clip.expressions for clip in source.clips):
            raise TruePoseError("its animations move no node or blend shape in a way that can be read")
        if source.faces_backward != self._character.faces_backward:
            turn_around(source)
        self._report.adopt_warnings(own, f"In '{path.stem}', ", MOTION_WARNINGS)
        for choice in own.corrections if lacks_axes(path) else ():
            self._choices.setdefault(choice, []).append(path.stem)
        return source

    def report_choices(self) -> None:
        for choice, names in self._choices.items():
            self._report.correct(f"In {listing(names, _MOST_FILES_NAMED)}, {choice[0].lower()}{choice[1:]}")
        self._choices = {}
