"""Reading within the size limit, and writing whole files or none."""

from __future__ import annotations

import glob
import os
import re
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from . import limits
from .errors import TruePoseError, WriteError

Content = bytes | Sequence[bytes | bytearray]  # a large file comes in pieces, so that it is never copied

RECORD_FOLDER = ".truepose"  # holds what earlier runs made, beside a recipe or in a folder that is converted in place
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_ARCHIVES = {b"PK\3\4": "zip", b"PK\5\6": "zip", b"Rar!\x1a\7": "RAR", b"7z\xbc\xaf\x27\x1c": "7z"}
BUFFER_SUFFIXES = (".bin", ".glbin", ".glbuf")  # a glTF's, which may begin with any bytes
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)  # on Windows
_LONGEST_STEM = 120  # bytes, which leaves room for the output's name and a suffix


def require_file(path: Path) -> None:
    """One that is there, and is no stand-in or wrapping for the file that was meant."""
    if not path.is_file():
        lack = "no file matches this" if "*" in str(path) or "?" in path.name else "no such file"
        raise TruePoseError("is not a file" if path.exists() else lack)
    start = _start_of(path)
    if start == _LFS_POINTER:
        raise TruePoseError("this is a Git LFS pointer, and not the file itself; fetch that with 'git lfs pull'")
    for signature, kind in _ARCHIVES.items():
        if start.startswith(signature) and path.suffix.lower() not in (".usdz", *BUFFER_SUFFIXES):
            raise TruePoseError(f"this is a {kind} archive; unpack it, and give the files or the folder in it")


def is_lfs_pointer(path: Path) -> bool:
    """What a clone made without Git LFS has in place of a large file."""
    with suppress(OSError, ValueError):
        return path.is_file() and _start_of(path) == _LFS_POINTER
    return False


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_LFS_POINTER))


def read_bytes(path: Path, most: int = limits.FILE_BYTES) -> bytes:
    require_file(path)
    limits.require(path.stat().st_size, most, "the file's size in bytes")
    return path.read_bytes()


def files_in(path: Path, suffixes: tuple[str, ...], unopened: list[Path] | None = None) -> list[Path]:
    """A file itself, or what a folder holds at any depth, hidden files aside.

    Links are followed, but not upward, and to no folder twice. `unopened` gains the folders and links that fail.
    """
    if not path.is_dir():
        return [path]
    found, failed = list[Path](), [] if unopened is None else unopened
    todo, seen = deque([path]), set(path.resolve().parents)
    while todo:
        if (real := (folder := todo.popleft()).resolve()) in seen:
            continue
        seen.add(real)
        try:
            for entry in sorted(each for each in folder.iterdir() if not each.name.startswith(".")):
                if entry.is_dir():  # links come last, so that a folder that is here anyway keeps its own name
                    todo.insert(len(todo) if entry.is_symlink() else 0, entry)
                elif entry.suffix.lower() in suffixes:
                    found.append(entry)
                elif not entry.exists():
                    failed.append(entry)
        except OSError:
            failed.append(folder)
    return sorted(found)


def has_wildcards(text: str) -> bool:
    return any(sign in text for sign in "*?[")


def matching(pattern: str, folder: Path = Path()) -> list[Path]:
    """Brackets are first taken as they stand, since packs have names such as "Knight [v2]"."""
    for spelling in dict.fromkeys((pattern.replace("[", "[[]"), pattern)):
        # `Path.glob` would take no absolute pattern, and would match hidden files.
        if matches := glob.glob(spelling, root_dir=folder, recursive=True):  # noqa: PTH207
            return [folder / match for match in sorted(matches)]
    return []


def is_same_file(a: Path, b: Path) -> bool:
    return a.exists() and b.exists() and a.samefile(b)


def digest_of(path: Path) -> str | None:
    import hashlib  # slow to load, and seldom needed

    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def write_whole(contents: Mapping[Path, Content]) -> None:
    """Writes every file under a temporary name, then renames them in order: list the main file last."""
    parts: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in contents.items():
            _make_room_for(path)
            parts[path] = path.with_name(part_name(os.getpid(), len(parts)))
            with parts[path].open("wb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
        for path, part in parts.items():
            part.replace(path)
    except OSError as error:
        raise WriteError(f"{path}: cannot be written: {error.strerror}") from error
    finally:
        for part in parts.values():
            with suppress(OSError):
                part.unlink()


def _make_room_for(path: Path) -> None:
    """What would stop the renaming is found now, before any file has been replaced."""
    if obstacle := next((folder for folder in path.parents if folder.is_file()), None):
        raise WriteError(f"{path}: cannot be written, because {obstacle} is a file and not a folder")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WriteError(f"{path.parent}: this folder cannot be made: {error.strerror}") from error
    if path.is_dir():
        raise WriteError(f"{path}: cannot be written, because it is a folder")


def part_name(process_id: int, number: int | str = "*") -> str:
    """Of a file that is being written. With no number, a pattern for all that a killed process may have left."""
    return f".truepose-{process_id}-{number}.part"


def safe_stem(name: str) -> str:
    """A name from inside a file, made fit to be one part of a path on any system."""
    kept = "".join("_" if c in '<>:"/\\|?*' or ord(c) < 32 else c for c in name).strip(". ")
    stem = kept.encode(errors="replace")[:_LONGEST_STEM].decode(errors="ignore").rstrip(". ") or "unnamed"
    return f"_{stem}" if _DEVICE.match(stem) else stem
