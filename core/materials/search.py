"""Finds the images that a file names. Only what really is an image is ever used."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ..options import ReadOptions
from ..report import Report

_SIGNATURES = {
    b"\x89PNG\r\n\x1a\n": ".png",
    b"\xff\xd8\xff": ".jpg",
    b"II*\0": ".tif",
    b"MM\0*": ".tif",
    b"DDS \x7c\0": ".dds",
    b"\x76\x2f\x31\x01": ".exr",
    b"#?RADIANCE": ".hdr",
    b"8BPS\0": ".psd",
    b"\xabKTX 20\xbb": ".ktx2",
}
_USUAL_FOLDERS = ("textures", "texture", "tex", "maps", "images", "sourceimages")


def image_suffix(content: bytes) -> str | None:
    """The kind of image that these first bytes begin, if any."""
    for signature, suffix in _SIGNATURES.items():
        if content.startswith(signature):
            return suffix
    if content[:4] == b"RIFF" and content[8:12] == b"WEBP":
        return ".webp"
    if content[4:12] == b"ftypavif":
        return ".avif"
    if content[:2] == b"BM" and content[15:18] == b"\0\0\0":
        return ".bmp"
    # TGA has no signature, so its header has to make sense.
    is_targa = len(content) >= 18 and content[1] < 2 and content[2] in (1, 2, 3, 9, 10, 11)
    return ".tga" if is_targa and content[16] in (8, 15, 16, 24, 32) else None


def _is_image_file(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return image_suffix(file.read(32)) is not None
    except (OSError, ValueError):
        return False


def file_name(written: str) -> str:
    """The last part of a path from any system."""
    return re.split(r"[\\/]", written)[-1]


class ImageFinder:
    def __init__(self, source: Path, options: ReadOptions, report: Report) -> None:
        self._source, self._extra_folders, self._report = source, options.texture_folders, report

    def locate(self, written: Sequence[str]) -> Path | None:
        """`written` holds each path that the file gives for one image, best first."""
        # A network share is never opened: it can hang, and on Windows it sends the user's credentials.
        local = [slashed for text in written if not (slashed := text.replace("\\", "/")).startswith("//")]
        for path in (self._source.parent / text for text in local):
            if _is_image_file(path):
                return Path(os.path.abspath(path))
        for text in written:
            for path in self._by_name.get(file_name(text).casefold(), []):
                if _is_image_file(path):
                    return Path(os.path.abspath(path))
        return None

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        home = self._source.parent
        usual = (*_USUAL_FOLDERS, f"{self._source.stem}.fbm".casefold())
        beside = sorted(home.iterdir())
        folders = [*self._extra_folders, *(path for path in beside if path.name.casefold() in usual)]
        found: dict[str, list[Path]] = {}
        for path in (*beside, *(path for folder in folders for path in sorted(folder.rglob("*")))):
            found.setdefault(path.name.casefold(), []).append(path)
        return found
