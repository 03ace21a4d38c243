"""What the last build of a recipe read and made. It is kept beside the recipe, and can be deleted at any time."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..files import RECORD_FOLDER, digest_of, write_whole
from ..materials.folders import IMAGE_SUFFIXES
from ..materials.search import ImageFinder
from ..recipe import Recipe
from ..report import Report
from ..version import VERSION

FORMAT_VERSION = 1
_NAME = "build.json"
_SHARED_SUFFIX = ".import"  # Godot rewrites such a file


class BuildRecord:
    """Paths are kept from the recipe's folder, so that a project can be moved or copied."""

    def __init__(self, recipe: Recipe) -> None:
        assert recipe.file and recipe.source
        self._recipe, self._base, self._digests = recipe, recipe.file.parent.resolve(), dict[str, str | None]()
        self.folder = self._base / RECORD_FOLDER / recipe.file.name
        self._last = _loaded(self.folder / _NAME)
        self._named = [recipe.file, *recipe.named_files()]
        self.digests(self._named)  # now, so that a file that is saved during the build counts as changed next time

    def name_of(self, path: Path) -> str:
        with suppress(ValueError):  # on another drive
            return Path(os.path.relpath(path.parent.resolve() / path.name, self._base)).as_posix()
        return str(path)

    def path_of(self, name: str) -> Path:
        return Path(os.path.normpath(self._base / name))

    def digests(self, paths: Iterable[Path]) -> dict[str, str | None]:
        """Each file is read once."""
        names = {self.name_of(path): path for path in paths}
        self._digests |= {name: digest_of(path) for name, path in names.items() if name not in self._digests}
        return {name: self._digests[name] for name in names}

    def are_unchanged(self, digests: dict[str, str | None]) -> bool:
        return self.digests(map(self.path_of, digests)) == digests

    def last_report(self, said: Report) -> Report | None:
        """That of the last build, if building again would make the same. `said` is from reading the recipe."""
        last = self._last
        if self._recipe.is_forced or last.get("version") != VERSION or last["named"] != self.digests(self._named):
            return None
        ours = {name: digest for name, digest in last["made"].items() if not name.endswith(_SHARED_SUFFIX)}
        if not (self.are_unchanged(last["read"] | ours) and all(self.path_of(name).exists() for name in last["made"])):
            return None
        report = Report(**last["report"] | {"outputs": []})
        if any(each["code"] == "no-gltfpack" for each in report.warning_details) and shutil.which("gltfpack"):
            return None
        is_same = {*said.warnings} <= {*report.warnings} and self._textures(last["read"], report) == last.get("found")
        return report if is_same else None

    def _textures(self, read: Iterable[str], report: Report) -> list[str | None]:
        """What the search now finds for each image that was read or missed, since a nearer one may have come."""
        names = [Path(name).name for name in read if name.lower().endswith(IMAGE_SUFFIXES)]
        names += [
            name for each in report.warning_details if each["code"] == "texture-missing" for name in each["subjects"]
        ]
        assert self._recipe.source
        finder = ImageFinder(self._recipe.source, self._recipe.read_options, Report())
        return [self.name_of(found) if (found := finder.locate([name])) else None for name in names]

    def replace(self, read: list[Path], made: list[Path], report: Report) -> None:
        """Removes what the last build made and this one did not, unless it has been changed or is wanted elsewhere."""
        record = {
            "format": FORMAT_VERSION,
            "version": VERSION,
            "named": self.digests(self._named),
            "read": self.digests(read),
        }
        now = {self.name_of(path): digest_of(path) for path in made}
        others = [
            _loaded(path)
            for path in self.folder.parent.glob(f"*/{_NAME}")
            if path.parent != self.folder and (self._base / path.parent.name).exists()
        ]
        wanted = {*now, *self.digests(read), *(name for other in others for name in other.get("made", ()))}
        for name, digest in self._last.get("made", {}).items():
            path = self.path_of(name)
            if name in wanted or not path.exists() or any(path.samefile(each) for each in made):
                continue
            if digest_of(path) == digest:
                path.unlink()
                report.correct(f"Removed '{name}', which the recipe no longer makes")
            else:
                message = "The recipe no longer makes these files, but they stay, since they were changed by others"
                report.warn(message, [name], code="old-output-kept")
        content = record | {"made": now, "found": self._textures(self.digests(read), report), "report": asdict(report)}
        write_whole({self.folder.parent / ".gitignore": b"*\n", self.folder / _NAME: json.dumps(content).encode()})


def last_outputs(recipe: Path) -> list[Path]:
    return [
        recipe.parent / name for name in _loaded(recipe.parent / RECORD_FOLDER / recipe.name / _NAME).get("made", ())
    ]


def _loaded(path: Path) -> dict[str, Any]:
    """A record that cannot be read is as good as none."""
    with suppress(OSError, ValueError):
        match json.loads(path.read_bytes()):
            case {"format": 1, "named": dict(), "read": dict(), "made": dict(), "report": dict()} as record:
                return dict(record)
    return {}
