"""Finds the images that a file names. Only what really is an image is ever used."""

from __future__ import annotations

import filecmp
import os
import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ..files import is_lfs_pointer
from ..options import ReadOptions
from ..report import Advice, Report
from .conventions import is_common_name
from .folders import (
    IMAGE_SUFFIXES,
    Listing,
    Walk,
    holds_flat_art,
    image_key,
    listing_of,
    outward_from,
    without_other_models,
)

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
PREVIEW_MARK = b"tEXtSoftware\0True Pose"  # the last chunk of a picture of poses
_MARK_WITHIN = 64  # bytes from the end
USUAL_FOLDERS = ("textures", "texture", "tex", "maps", "images", "sourceimages")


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


def is_image_file(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return image_suffix(file.read(32)) is not None
    except (OSError, ValueError):
        return False


def is_preview(path: Path) -> bool:
    """Whether this image is a picture of poses, which is often named as the model's texture is."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _MARK_WITHIN, 0))
        return PREVIEW_MARK in file.read()


def file_name(written: str) -> str:
    """The last part of a path from any system."""
    return re.split(r"[\\/]", written)[-1]


def format_rank(path: Path) -> int:
    return IMAGE_SUFFIXES.index(path.suffix.lower())


class Ring(NamedTuple):
    """The folders that one more step outward from a model brings into view."""

    top: Path | None  # None for the model's own folder, the usual ones in it, and those that the user named
    listings: list[Listing]

    def guessable(self, model: Path) -> list[Listing]:
        """Those in which a name alone is enough to take an image for a texture of this model."""
        own = without_other_models(self.listings, model)
        return [each for each in own if not (self.top and holds_flat_art(each.path, self.top))]


class ImageFinder:
    """Looks where the file says, then beside it and in the usual folders, and then further and further out."""

    def __init__(self, source: Path, options: ReadOptions, report: Report) -> None:
        self.source, self.options, self.report = Path(os.path.abspath(source)), options, report
        self._walk, self._rings, self._unvisited = Walk(), list[Ring](), self._visit()

    def locate(self, written: Sequence[str]) -> Path | None:
        """`written` holds each path that the file gives for one image, best first."""
        # A network share is never opened: it can hang, and on Windows it sends the user's credentials.
        local = [slashed for text in written if not (slashed := text.replace("\\", "/")).startswith("//")]
        for path in (self.source.parent / text for text in local):
            if self.is_image(path):
                return Path(os.path.abspath(path))
        names = list(dict.fromkeys(name for text in written if (name := file_name(text))))
        for ring in self.rings() if names else ():
            if found := self._best_in(ring, names, written):
                self.report.correct(f"Found the texture '{names[0]}' at '{self.shown(found)}'")
                return found
        if self._walk.is_cut_short:
            advice = Advice("Point at their folder with {}", "texture_folders")
            self.report.warn("The search for textures stopped at its limit", code="texture-search-limit", advice=advice)
        return None

    def is_image(self, path: Path) -> bool:
        """One that can be a texture. A Git LFS pointer in its place is reported."""
        if is_image_file(path):
            return not is_preview(path)
        if is_lfs_pointer(path):
            message, advice = "These textures are Git LFS pointers", Advice("Fetch them with 'git lfs pull'")
            self.report.warn(message, [self.shown(path)], code="texture-lfs-pointer", advice=advice)
        return False

    def rings(self) -> Iterator[Ring]:
        """Each is listed only when those before it have not been enough."""
        for i in count():
            if i == len(self._rings):
                if (ring := next(self._unvisited, None)) is None:
                    return
                self._rings.append(ring)
            yield self._rings[i]

    def shown(self, path: Path) -> str:
        """As seen from the model's folder, where that can be done."""
        return Path(os.path.relpath(path, self.source.parent) if path.drive == self.source.drive else path).as_posix()

    def _visit(self) -> Iterator[Ring]:
        beside, usual = listing_of(self.source.parent), (*USUAL_FOLDERS, f"{self.source.stem}.fbm".casefold())
        below = [self._walk.below(Path(os.path.abspath(top)), is_bounded=False) for top in self.options.texture_folders]
        below += [self._walk.below(beside.path / name) for name in beside.folders if name.casefold() in usual]
        yield Ring(None, [beside, *(listing for listings in below for listing in listings)])
        for top in outward_from(beside.path) if self.options.texture_search else ():
            yield Ring(top, self._walk.below(top))

    def _may_stand_in(self, path: Path, ring: Ring) -> bool:
        """For an image of the same name in another format."""
        return self.options.texture_search and not (ring.top and holds_flat_art(path.parent, ring.top))

    def _best_in(self, ring: Ring, names: list[str], written: Sequence[str]) -> Path | None:
        exact = {name.casefold() for name in names}
        keys = dict.fromkeys(map(image_key, names))
        is_common = ring.top and all(map(is_common_name, keys))
        listings = without_other_models(ring.listings, self.source) if is_common else ring.listings
        found = [each.path / name for each in listings for key in keys for name in each.images.get(key, ())]
        found = [path for path in found if path.name.casefold() in exact or self._may_stand_in(path, ring)]
        hints = {part.casefold() for text in written for part in re.split(r"[\\/]", text)[:-1]} - set(USUAL_FOLDERS)

        def rank(path: Path) -> tuple[object, ...]:
            folders = {part.casefold() for part in path.parent.relative_to(ring.top or path.anchor).parts}
            is_ours = any(self.source.stem.casefold() in folder for folder in folders)
            is_beside = path.parent == self.source.parent
            is_other_format = path.name.casefold() not in exact
            return (
                not is_ours and bool(ring.top),
                is_other_format,
                not is_beside,
                -len(hints & folders),
                len(path.parts),
                format_rank(path),
            )

        ranked = sorted((path for path in found if self.is_image(path)), key=rank)
        if not ranked:
            return None
        if rivals := [
            p for p in ranked[1:] if rank(p) == rank(ranked[0]) and not filecmp.cmp(p, ranked[0], shallow=False)
        ]:
            advice = Advice("Choose another folder with {}", "texture_folders")
            message = f"For the texture '{names[0]}', '{self.shown(ranked[0])}' was taken, and not"
            self.report.warn(message, map(self.shown, rivals), code="texture-ambiguous", advice=advice)
        return ranked[0]
