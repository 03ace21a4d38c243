"""The one table of formats. Dialogs, drag and drop, folder scans and messages all read it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Format:
    """Readers and writers are named as "module:function", so that a format costs nothing until it is used.

    A reader takes a path, `ReadOptions` and a `Report`, and gives a `Scene`. A writer takes a `Scene`, a path,
    `ExportOptions` and a `Report`, and gives the content of each file, the main one last.
    """

    name: str
    suffixes: tuple[str, ...]
    reader: str | None  # None where only Blender can read it
    writer: str | None = None
    is_patched: bool = False  # whether its scenes keep their origin, and so are not rebuilt or imported
    needs_openusd: bool = False


FORMATS = (
    Format("FBX", (".fbx",), "fbx.reader:read_fbx"),
    USD := Format("USD", (".usd", ".usda", ".usdc", ".usdz"), "usd.reader:read_usd", needs_openusd=True),
    GLTF := Format("glTF", (".glb", ".gltf"), "gltf.reader:read_gltf", "gltf.writer:write_gltf", is_patched=True),
    Format("VRM", (".vrm",), "gltf.reader:read_gltf", "gltf.writer:write_gltf", is_patched=True),
    Format(".blend", (".blend",), None),
)
READABLE = tuple(row for row in FORMATS if row.reader)  # with no Blender
IMPORTABLE = tuple(row for row in READABLE if not row.is_patched)
PATCHED = tuple(row for row in FORMATS if row.is_patched)
WRITABLE = tuple(row for row in FORMATS if row.writer)


def format_of(path: Path) -> Format | None:
    return next((row for row in FORMATS if path.suffix.lower() in row.suffixes), None)


def needs_blender(path: Path) -> bool:
    row = format_of(path)
    return row is not None and row.reader is None


def suffixes_of(rows: Iterable[Format]) -> tuple[str, ...]:
    return tuple(suffix for row in rows for suffix in row.suffixes)


def either(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last


def names_of(rows: Iterable[Format]) -> str:
    return either(row.name for row in rows)


def load_function(place: str) -> Callable[..., Any]:
    module, _, name = place.partition(":")
    function: Callable[..., Any] = getattr(import_module(f".{module}", __package__), name)
    return function
