"""Makes the clips that a recipe lists, from the character's own takes and from other files."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from .clip_edits import ClipEditor
from .clip_files import ClipReader, MotionReader
from .errors import TruePoseError, naming
from .model.clip import Clip
from .model.scene import Scene
from .names import NamePool, suggestion
from .options import ExportOptions
from .recipe import ClipEdit, ClipRequest
from .report import Report, listing

if TYPE_CHECKING:
    from .humanoid.retarget.transfer import Transfer


@dataclass
class Takes:
    """Clips on the character, from one file."""

    clips: dict[Clip, int]  # each with how many of its source's channels found no target
    report: Report
    files: list[Path]  # that were read for them
    fps: float


class ClipCache(Protocol):
    """Remembers finished clips from one build to the next."""

    def expect(self, character_files: list[Path]) -> None: ...

    def load(self, request: ClipRequest) -> Takes | None: ...

    def save(self, request: ClipRequest, takes: Takes) -> None: ...


def make_clips(
    scene: Scene,
    requests: tuple[ClipRequest, ...],
    options: ExportOptions,
    read: ClipReader,
    cache: ClipCache | None,
    report: Report,
) -> tuple[dict[Clip, int], dict[Clip, ClipEdit]]:
    """Afterwards the scene has these clips and no others. If one cannot be made, this raises.

    Gives, for each, how many of its source's channels found no target, and what was asked of it.
    """
    maker, made, unmatched = _Maker(scene, options, read), dict[Clip, ClipRequest](), dict[Clip, int]()
    if cache:
        cache.expect(scene.source_files)
    for request in requests:
        with _at(request.key):
            kept = cache.load(request) if cache and request.file else None
            takes = kept or maker.make(request)
            if cache and request.file and not kept:
                cache.save(request, takes)
        report.adopt(takes.report)
        scene.source_files += takes.files
        made |= dict.fromkeys(takes.clips, request)
        unmatched |= takes.clips
    _make_names_unique(scene, made)
    scene.clips = list(made)
    return unmatched, {clip: request.edit for clip, request in made.items()}


@contextmanager
def _at(key: str, joint: str = ": ") -> Iterator[None]:
    try:
        yield
    except TruePoseError as error:
        raise _AtKeyError(str(error) if isinstance(error, _AtKeyError) else f"{key}{joint}{error}") from error


class _AtKeyError(TruePoseError):
    """Its message already begins with the recipe's key."""


class _Maker:
    def __init__(self, scene: Scene, options: ExportOptions, read: ClipReader) -> None:
        self._scene, self._options, self._report, self._editor = scene, options, Report(), ClipEditor(scene)
        self._reader = MotionReader(scene, read, self._report)
        self._own = {clip: clip.copy() for clip in scene.clips}  # as read, since the first edit may change each
        self._used: set[Clip] = set()
        self._last: tuple[object, Takes] | None = None  # the cuts of one long take mostly follow each other

    @cached_property
    def _transfer(self) -> Transfer:
        return self._reader.transfer(self._options)

    def make(self, request: ClipRequest) -> Takes:
        if request.file is None:
            joints = {joint.name for joint in self._scene.joints()}
            chosen = _chosen(list(self._own.values()), request)
            takes = Takes({c: c.count_unmatched_channels(joints) for c in chosen}, Report(), [], self._scene.fps)
        else:
            takes = self._transferred(request, request.file)
        if request.edit.name and len(takes.clips) > 1:
            names = listing(clip.name for clip in takes.clips)
            raise _AtKeyError(
                f"{request.key}.name: one name cannot be given to several takes; choose a take from {names}"
            )
        result = Takes({}, Report(), takes.files, takes.fps)
        result.report.adopt(takes.report)
        for take, unmatched in takes.clips.items():
            with _at(request.key, "."):
                result.clips[self._edited(take, request, takes.fps, result.report)] = unmatched
        return result

    def _edited(self, take: Clip, request: ClipRequest, fps: float, report: Report) -> Clip:
        """A glTF's own clip stays itself if it can, so that the file keeps its bytes and all of its channels."""
        own = next((clip for clip, copy in self._own.items() if copy is take), None)
        take = own if own and own not in self._used else take.copy()
        clip = self._editor.edited(take, request.edit, fps, report, request.contacts or self._options.plant_feet)
        self._used.add(clip)
        if own and own.has_other_channels and clip is not own:
            message = "Only nodes and blend shapes move in these clips, since they were edited"
            report.warn(message, [clip.name], code="edited-clip-channels")
        return clip

    def _transferred(self, request: ClipRequest, path: Path) -> Takes:
        key, scene = (path, request.take, request.contacts), self._scene
        if self._last and self._last[0] == key:
            return self._last[1]
        transfer, own_clips = self._transfer, list(scene.clips)
        with naming(path):
            source = self._reader.read(path)
        is_lone, source.clips = len(source.clips) == 1, _chosen(source.clips, request)
        with naming(path):
            added = transfer.add(source, path.stem, path=path, contacts=request.contacts)
        scene.clips = own_clips
        self._reader.report_choices()
        if (report := self._report.handed_over()).errors:
            raise TruePoseError(report.errors[0])
        for clip, take in zip(added, source.clips, strict=True):
            clip.name = take.name_in_file(path.stem, is_lone)
            clip.start, clip.take = take.start, take.take or take.name
        self._last = key, Takes({c: transfer.unmatched.pop(c) for c in added}, report, source.source_files, source.fps)
        return self._last[1]


def _chosen(takes: list[Clip], request: ClipRequest) -> list[Clip]:
    if not takes and not request.is_optional:
        raise TruePoseError(
            f"{request.file}: it has no animation" if request.file else "the character has no animation"
        )
    if request.take is None:
        return takes
    if found := [take for take in takes if request.take in (take.name, take.take)]:
        return found[:1]
    hint = suggestion(request.take, (take.take or take.name for take in takes))
    owner = request.file.name if request.file else "the character"
    raise _AtKeyError(f"{request.key}.take: {owner} has no take '{request.take}'{hint}")


def _make_names_unique(scene: Scene, made: dict[Clip, ClipRequest]) -> None:
    """Names that the recipe gives are kept, and the others make way."""
    names = NamePool([*(pose.name for pose in scene.poses), *(each.edit.name or "" for each in made.values())])
    for clip, request in made.items():
        if not request.edit.name:
            is_taken = clip.name in names and request.file is not None and request.file.stem != clip.name
            clip.name = names.take(f"{request.file.stem}_{clip.name}" if request.file and is_taken else clip.name)
