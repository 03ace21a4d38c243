"""What the folders round a model hold, nearest first, within bounds."""

from __future__ import annotations

import os
import re
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from .. import limits
from ..errors import TruePoseError
from ..files import read_bytes

# In the order that they are preferred in, where one image is there in several formats.
IMAGE_SUFFIXES = (".png", ".tga", ".tif", ".tiff", ".jpg", ".jpeg", ".webp", ".bmp", ".dds", ".exr", ".hdr", ".psd")
OUTPUT_FOLDER_ENDING = "_textures"  # after a .gltf's stem, for the folder that its images are written to
_OUTPUT_IMAGE = re.compile(rb'\n   "uri": "[^"/]*/([^"/]*)"')  # as only our own .gltf files are indented
_MODEL_SUFFIXES = (".fbx", ".obj", ".dae", ".glb", ".gltf", ".usd", ".usda", ".usdc", ".usdz")
_ROOT_MARKS = {".git", ".hg", ".svn", ".p4config", ".plastic", "project.godot", "projectsettings", "workspace.mel"}
_ROOT_SUFFIXES = (".uproject", ".mxp")
_CACHES = {"library", "temp", "intermediate", "saved", "deriveddatacache"}  # of an engine, in a project's root
_NEVER = {"node_modules", "__pycache__", "__macosx"}
_MODEL_FOLDERS = ("model", "models", "mesh", "meshes", "fbx", "source")  # their model owns the folder above
_FLAT_ART = re.compile(  # pictures of a character, which are often named after it
    r"g?ui|hud|menus?|docs?|(sprite|icon|portrait|preview|thumbnail|thumb|screenshot|render|card)s?", re.IGNORECASE
)
_PERSONAL = ("Desktop", "Documents", "Downloads", "Pictures", "OneDrive")  # in a home folder
_SETTLED = 50_000_000  # nanoseconds: a folder that changed this lately may change again within its time stamp
_MOST_REMEMBERED = 20_000  # folders


def image_key(name: str) -> str:
    """Alike for one image in any letter case and format, and with the number that Blender gives a copy."""
    stem = re.sub(r"\.\d{3}$", "", name.casefold())
    while stem.endswith(IMAGE_SUFFIXES):
        stem = stem.rpartition(".")[0]
    return re.sub(r"[\s_-]+", "_", stem)


@dataclass
class Listing:
    path: Path
    changed: int = 0
    size: int = 0
    is_project_root: bool = False
    folders: list[str] = field(default_factory=list)
    images: dict[str, list[str]] = field(default_factory=dict)  # names, by `image_key`
    models: set[str] = field(default_factory=set)  # stems, in lower case


_remembered: dict[Path, Listing] = {}


def listing_of(folder: Path) -> Listing:
    """A batch lists each folder once, and again only if it has changed. One that cannot be read is empty."""
    try:
        changed = folder.stat().st_mtime_ns
        if (known := _remembered.get(folder)) and known.changed == changed:
            return known
        listing = _listed(folder, changed)
    except OSError:
        return Listing(folder)
    if len(_remembered) >= _MOST_REMEMBERED:
        _remembered.clear()
    if abs(time.time_ns() - changed) > _SETTLED:
        _remembered[folder] = listing
    return listing


def _listed(folder: Path, changed: int) -> Listing:
    listing, copies = Listing(folder, changed), _written_by_us(folder)
    with os.scandir(folder) as entries:
        for listing.size, entry in zip(range(1, limits.SEARCHED_ENTRIES + 1), entries, strict=False):
            name = entry.name.casefold()
            listing.is_project_root |= name in _ROOT_MARKS or name.endswith(_ROOT_SUFFIXES)
            if name.startswith(".") or name in _NEVER:
                continue
            if entry.is_dir():
                listing.folders.append(entry.name)
            elif name.endswith(_MODEL_SUFFIXES):
                listing.models.add(name.rpartition(".")[0])
            elif name.endswith(IMAGE_SUFFIXES) and entry.name not in copies:
                listing.images.setdefault(image_key(name), []).append(entry.name)
    listing.folders.sort()
    return listing


def _written_by_us(folder: Path) -> set[str]:
    """The images of an earlier output. They have their sources' names, but may be stale or scaled down."""
    if folder.name.endswith(OUTPUT_FOLDER_ENDING):
        with suppress(OSError, TruePoseError):
            content = read_bytes(folder.with_name(f"{folder.name.removesuffix(OUTPUT_FOLDER_ENDING)}.gltf"))
            return set(map(unquote, _OUTPUT_IMAGE.findall(content)))
    return set()


class Walk:
    """One model's search. It visits no folder twice, and stops when its entries or its time are used up."""

    def __init__(self) -> None:
        self._entries, self._seconds, self._seen = 0, 0.0, set[Path]()
        self.is_cut_short = False

    def below(self, top: Path, *, is_bounded: bool = True) -> list[Listing]:
        """A folder and all below it, shallowest first. Links are followed only at the top."""
        found, todo, began = [], deque([top]), time.monotonic()
        while todo:
            if (folder := todo.popleft()) in self._seen:
                continue
            is_spent = self._seconds + time.monotonic() - began > limits.SEARCH_SECONDS
            if is_bounded and (is_spent or self._entries >= limits.SEARCHED_ENTRIES):
                self.is_cut_short = True
                break
            self._seen.add(folder)
            found.append(listing := listing_of(folder))
            self._entries += listing.size * is_bounded
            wanted = (name for name in listing.folders if not (listing.is_project_root and name.casefold() in _CACHES))
            todo += (below for name in wanted if not (below := folder / name).is_symlink())
        self._seconds += (time.monotonic() - began) * is_bounded
        return found


def outward_from(folder: Path) -> Iterator[Path]:
    """The folder and those above it, up to a project's root, and short of any that holds a user's other affairs."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111  (it never raises, where there is no home)
    for height, above in enumerate([folder, *folder.parents][: limits.SEARCH_HEIGHT + 1]):
        is_home = above == home or above in home.parents or _is_among_homes(above) or _is_among_homes(above.parent)
        is_personal = above == Path(tempfile.gettempdir()) or (above.parent == home and above.name in _PERSONAL)
        if is_home or above == above.parent or (height and is_personal):
            return
        yield above
        if listing_of(above).is_project_root:
            return


def without_other_models(listings: list[Listing], model: Path) -> list[Listing]:
    """Images that lie with another model are that model's, however they are called."""
    others = {each.path for each in listings if each.models and model.stem.casefold() not in each.models}
    others -= set(model.parents)
    others |= {folder.parent for folder in others if folder.name.casefold() in _MODEL_FOLDERS} - set(model.parents)
    return [each for each in listings if others.isdisjoint((each.path, *each.path.parents))] if others else listings


def holds_flat_art(folder: Path, top: Path) -> bool:
    """Whether a folder below `top` is for sprites, icons or the like, and not for textures."""
    return any(map(_FLAT_ART.fullmatch, folder.parts[len(top.parts) :]))


def _is_among_homes(folder: Path) -> bool:
    return folder.name.casefold() in ("home", "users") and len(folder.parts) == 2
