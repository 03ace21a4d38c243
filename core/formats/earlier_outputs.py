"""Tells what an earlier run wrote beside its sources from a user's own glTF files."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..files import RECORD_FOLDER, digest_of, is_same_file, write_whole
from ..report import Report
from .table import FORMATS, PATCHED, WRITABLE, Format, format_of, readable_files

_NAME = "outputs.json"  # a digest for each file's name
_START_BYTES = 128


def clip_files_in(path: Path, report: Report, rows: Iterable[Format] = FORMATS) -> list[Path]:
    """A file itself, or those of a folder."""
    return without_converted_copies(readable_files(path, report, rows))


def without_converted_copies(files: list[Path]) -> list[Path]:
    """Leaves out what was converted in place from another of them, which holds the same motion."""
    ours = earlier_outputs(files, files)
    sources = [file for file in files if file not in ours]
    copies = {file for file in ours if any(s.parent == file.parent and file.stem.startswith(s.stem) for s in sources)}
    return [file for file in files if file not in copies]


def earlier_outputs(candidates: Iterable[Path], sources: Iterable[Path]) -> set[Path]:
    """Those that are on record, and have not been changed since.

    With no record, a file counts if it says that it was written here, and is named after a source of another format.
    """
    files = [file for file in candidates if format_of(file) in WRITABLE and file.is_file()]
    records = {folder: _record(folder) for folder in {file.parent for file in files}}
    stems = {(source.parent, source.stem) for source in sources if format_of(source) not in PATCHED}

    def is_ours(file: Path) -> bool:
        if file.name in records[file.parent]:
            return records[file.parent][file.name] == digest_of(file)
        return file.suffix == ".glb" and (file.parent, file.stem) in stems and names_us_as_its_generator(file)

    return set(filter(is_ours, files))


def names_us_as_its_generator(file: Path) -> bool:
    """A file that was written whole begins by saying so. One that was patched keeps its source's generator."""
    with suppress(OSError), file.open("rb") as content:
        return b'{"asset":{"version":"2.0","generator":"TruePose"' in b"".join(content.read(_START_BYTES).split())
    return False


def remember_outputs(made: Iterable[tuple[Path, Path]]) -> None:
    """Of sources and their outputs, those that lie side by side."""
    digests: dict[Path, dict[str, str | None]] = {}
    for source, output in made:
        if is_same_file(source.parent, output.parent):
            digests.setdefault(output.parent, {})[output.name] = digest_of(output)
    for folder, new in digests.items():
        content = json.dumps(_record(folder) | new, indent=1).encode()
        write_whole({folder / RECORD_FOLDER / ".gitignore": b"*\n", folder / RECORD_FOLDER / _NAME: content})


def _record(folder: Path) -> dict[str, str | None]:
    """One that cannot be read is as good as none."""
    with suppress(OSError, TypeError, ValueError):
        return dict(json.loads((folder / RECORD_FOLDER / _NAME).read_bytes()))
    return {}
