"""Reading within the size limit, and writing whole files or none."""

from __future__ import annotations

import glob
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import limits
from .errors import TruePoseError

Content = bytes | Sequence[bytes | bytearray]  # a large file comes in pieces, so that it is never copied


def require_file(path: Path) -> None:
    if not path.is_file():
        raise TruePoseError("is not a file" if path.exists() else "no such file")


def read_bytes(path: Path) -> bytes:
    require_file(path)
    limits.require(path.stat().st_size, limits.FILE_BYTES, "the file's size in bytes")
    return path.read_bytes()


def files_in(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """A file itself, or what a folder holds at any depth, hidden files aside."""
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if file.suffix.lower() in suffixes and not file.is_dir())
    return sorted(file for file in found if not any(part.startswith(".") for part in file.relative_to(path).parts))


def has_wildcards(text: str) -> bool:
    return any(sign in text for sign in "*?[")


def matching(pattern: str, folder: Path = Path()) -> list[Path]:
    """`Path.glob` would take no absolute pattern, and would match hidden files."""
    return [folder / match for match in sorted(glob.glob(pattern, root_dir=folder, recursive=True))]  # noqa: PTH207


def is_same_file(a: Path, b: Path) -> bool:
    return a.exists() and b.exists() and a.samefile(b)


def write_whole(contents: Mapping[Path, Content]) -> None:
    """Writes every file under a temporary name, then renames them in order: list the main file last."""
    parts: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            parts[path] = path.with_name(f".truepose-{os.getpid()}-{len(parts)}.part")
            with parts[path].open("wb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
        for path, part in parts.items():
            part.replace(path)
    except OSError as error:
        raise TruePoseError(f"{path}: cannot be written: {error.strerror or error}") from error
    finally:
        for part in parts.values():
            part.unlink(missing_ok=True)


def remove_parts(folder: Path, process_id: int) -> None:
    """What a process that was killed inside `write_whole` left behind."""
    for part in folder.rglob(f".truepose-{process_id}-*.part"):
        part.unlink(missing_ok=True)


def safe_stem(name: str) -> str:
    """A name from inside a file, made fit to be one part of a path on any system."""
    kept = "".join("_" if c in '<>:"/\\|?*' or ord(c) < 32 else c for c in name).strip(". ")
    return kept.encode(errors="replace")[:120].decode(errors="ignore") or "unnamed"
