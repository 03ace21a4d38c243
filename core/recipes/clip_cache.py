"""Finished clips on disk, so that a build retargets only the files that have changed."""

from __future__ import annotations

import hashlib
import io
import json
import zipfile
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..clip_requests import Takes
from ..files import write_whole
from ..materials.folders import IMAGE_SUFFIXES
from ..maths.arrays import Array
from ..model.clip import Clip, Event, Track, WeightChannel
from ..recipe import ClipRequest, Recipe
from ..report import Report
from ..version import VERSION
from .record import BuildRecord

_SUFFIX = ".npz"


class DiskClipCache:
    """Each request has one file, named by a digest of all that its clips depend on."""

    def __init__(self, recipe: Recipe, record: BuildRecord) -> None:
        self._recipe, self._record, self._used, self._common = recipe, record, set[Path](), list[object]()

    def expect(self, character_files: list[Path]) -> None:
        recipe, options = self._recipe, self._recipe.options
        named = options.named_files()
        files = self._record.digests(
            path for path in [*character_files, *named] if path.suffix.lower() not in IMAGE_SUFFIXES
        )
        settings = asdict(replace(recipe.assembly, materials={})), asdict(options), asdict(recipe.read_options)
        self._common = [VERSION, files, recipe.run_scripts, *settings]

    def _path(self, request: ClipRequest) -> Path:
        edit = replace(request.edit, root_motion=None, root_turning=None)  # a later step
        text = json.dumps([self._common, asdict(replace(request, key="", edit=edit))], default=self._record.name_of)
        path = self._record.folder / (hashlib.sha256(text.encode()).hexdigest()[:32] + _SUFFIX)
        self._used.add(path)
        return path

    def load(self, request: ClipRequest) -> Takes | None:
        """A file that cannot be read is as good as none."""
        path = self._path(request)
        with suppress(OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile), np.load(path) as file:
            facts = json.loads(file["facts"].tobytes())
            if self._recipe.is_forced or not self._record.are_unchanged(facts["files"]):
                return None
            numbers = file["numbers"]
            clips = {_unpacked(each, numbers): each["unmatched"] for each in facts["clips"]}
            return Takes(
                clips, Report(**facts["report"]), list(map(self._record.path_of, facts["files"])), facts["fps"]
            )
        return None

    def save(self, request: ClipRequest, takes: Takes) -> None:
        packer, content = _Packer(), io.BytesIO()
        clips = [packer.packed(clip) | {"unmatched": unmatched} for clip, unmatched in takes.clips.items()]
        facts = {
            "clips": clips,
            "report": asdict(takes.report),
            "files": self._record.digests(takes.files),
            "fps": takes.fps,
        }
        np.savez(
            content, facts=np.frombuffer(json.dumps(facts).encode(), np.uint8), numbers=np.concatenate(packer.arrays)
        )
        write_whole({self._path(request): content.getvalue()})

    def remove_unused(self) -> None:
        for path in set(self._record.folder.glob(f"*{_SUFFIX}")) - self._used:
            path.unlink()


class _Packer:
    """Puts all numbers in one array, and gives the place and shape of each part."""

    def __init__(self) -> None:
        self.arrays, self._places, self._size = [np.zeros(0)], dict[tuple[bytes, tuple[int, ...]], int](), 0

    def _array(self, array: Array) -> list[int]:
        key = array.tobytes(), array.shape
        if key not in self._places:
            self._places[key], self._size = self._size, self._size + array.size
            self.arrays.append(array.ravel())
        return [self._places[key], array.size, *array.shape]

    def _track(self, track: Track) -> list[list[int]]:
        return [self._array(array) for array in (track.times, track.values, *(track.spline or ()))]

    def packed(self, clip: Clip) -> dict[str, Any]:
        return {
            "name": clip.name, "duration": float(clip.duration), "loops": bool(clip.loops), "events": clip.events,
            "transforms": [(target, path, self._track(track)) for target, path, track in clip.transform_tracks()],
            "weights": [(each.target, each.shape, self._track(each.track)) for each in clip.weights],
        }  # fmt: skip


def _unpacked(facts: dict[str, Any], numbers: Array) -> Clip:
    def track(places: list[list[int]]) -> Track:
        times, values, *spline = (numbers[first : first + size].reshape(shape) for first, size, *shape in places)
        return Track(times, values, (spline[0], spline[1]) if spline else None)

    clip = Clip(
        facts["name"], facts["duration"], loops=facts["loops"], events=tuple(Event(*e) for e in facts["events"])
    )
    for target, path, places in facts["transforms"]:
        clip.set_track(target, path, track(places))
    clip.weights = [WeightChannel(target, shape, track(places)) for target, shape, places in facts["weights"]]
    return clip
