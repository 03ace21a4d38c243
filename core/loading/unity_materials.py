"""Finds the .mat files that a model's .meta gives it, by remap or by search."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from ..errors import TruePoseError
from ..formats.unity.importer import MaterialName, MaterialSearch, ModelImporter
from ..formats.unity.materials import read_material
from ..formats.unity.saved_material import ModelMaterials
from ..formats.unity.text import Reference, identity_of_lost, meta_path, warn_of_unreadable
from ..model.material import ImageReference, Material
from ..model.scene import Node
from ..project.files import absolute_path
from ..project.project import Project
from ..project.search import ImageFinder, file_name
from ..report import Report

_UNNAMED = "No Name"  # what Unity calls the material of a mesh that has none
_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*]')
_FOLDER = "materials"
_PIPELINE_DEFAULTS = ("31321ba15b8f8eb4c954353edc038b1d", "73c176f402d2c2f4d929aa5da7585d17")  # URP's and HDRP's


def is_default(reference: Reference) -> bool:
    """Tells whether it is the plain material that Unity gives a mesh which has none."""
    return reference.is_built_in or reference.guid in _PIPELINE_DEFAULTS


def submeshes(node: Node) -> list[Material | None]:
    """Gives a mesh's materials as Unity counts them: in the order in which polygons first use each."""
    assert node.mesh
    own, slots = node.materials or [None], node.mesh.polygon_materials
    if slots is None:
        return own[:1]
    used, firsts = np.unique(np.minimum(slots, len(own) - 1), return_index=True)
    return list(dict.fromkeys(own[slot] for slot in used[np.argsort(firsts)]))


class MaterialLibrary:
    """Reads each .mat of one project once, and reports those that fail."""

    def __init__(self, project: Project, report: Report, in_model: ModelMaterials) -> None:
        self._project, self._report, self._in_model = project, report, in_model
        self._find = cache(project.asset)  # a pack asks for one material hundreds of times
        self._has_images = cache(self._reads_images)
        self._read: dict[Path, Material | None] = {}
        self._mended: dict[tuple[Material, ImageReference], Material] = {}
        self._by_name: dict[str, list[Path]] | None = None
        self._default = Material("Default-Material", is_double_sided=False)

    def at(self, path: Path) -> Material | None:
        if path not in self._read:
            try:
                self._read[path] = read_material(path, self._project, self._report, self._in_model)
            except (TruePoseError, OSError) as error:
                self._read[path] = None
                warn_of_unreadable(path, error, self._report)
        return self._read[path]

    def referred(self, reference: Reference, referrer: Path, user: str) -> Material | None:
        """Gives the material that an asset refers to, for the mesh or the material that is called `user`."""
        if is_default(reference):
            return self._default
        if path := reference.guid and self._find(referrer, reference.guid):
            return self.at(path)
        what = f"a material ({identity_of_lost(reference.guid, referrer, self._project)})"
        self._report.warn("unity-guid-missing", [user], asset=referrer.name, what=what)
        return None

    def is_there(self, reference: Reference, referrer: Path) -> bool:
        return is_default(reference) or bool(reference.guid and self._find(referrer, reference.guid))

    def is_stated(self, model: Path, importer: ModelImporter, own: Material | None) -> bool:
        """Tells whether a .meta leads to a material that Unity would show in place of one of the model's own."""
        if not importer.imports_materials:
            return False
        if remap := importer.remaps.get(own.name.strip() if own else _UNNAMED):
            return self.is_there(remap, model)
        return self._search(model, importer, own) is not None

    def is_stand_in(self, model: Path, importer: ModelImporter, own: Material | None) -> bool:
        """Tells whether a .meta leads to a material with no image that Unity has merely extracted, or found by name."""
        name = own.name.strip() if own else _UNNAMED
        if remap := importer.remaps.get(name):
            path = self._find(model, remap.guid) if remap.guid else None
            return bool(path and path.stem == name and not self._has_images(path))
        return bool((path := self._search(model, importer, own)) and not self._has_images(path))

    def has_images(self, reference: Reference, referrer: Path) -> bool:
        return bool((path := reference.guid and self._find(referrer, reference.guid)) and self._has_images(path))

    def _reads_images(self, path: Path) -> bool:
        """Reads a material in silence, since it may not be used."""
        with suppress(TruePoseError, OSError):
            source = read_material(path, self._project, Report(), self._in_model).source
            return bool(source and (source.maps or source.layers or source.lacks_color))
        return False

    def imported(self, model: Path, importer: ModelImporter, own: Material | None) -> Material | None:
        """Gives the material that a .meta puts in place of one of the model's own, or else that one."""
        name = own.name.strip() if own else _UNNAMED
        if remap := importer.remaps.get(name):
            return self.referred(remap, meta_path(model), name) or own
        return (self.at(path) if (path := self._search(model, importer, own)) else None) or own

    def mended(self, material: Material | None, model: Path, own: Material | None) -> Material | None:
        """Gives a material whose colour image is lost that of the model's own material, if that one can be found."""
        if not (material and material.source and material.source.lacks_color and own and own.source):
            return material
        if not (color := own.source.maps.get("base_color")):
            return material
        if (material, color.image) not in self._mended:
            image, mended = color.image, material
            if image.content is None and (found := ImageFinder(model, self._project, Report()).locate(image.written)):
                image = ImageReference((found.name,), file=found)
            if image.content or image.file:
                maps = dict(material.source.maps)
                maps["base_color"] = replace(color, image=image, scale=material.base_color)
                mended = replace(material, source=replace(material.source, maps=maps))
                self._report.correct(f"Gave '{material.name}' the model's own image in place of its lost one")
            self._mended[material, color.image] = mended
        return self._mended[material, color.image]

    def _search(self, model: Path, importer: ModelImporter, own: Material | None) -> Path | None:
        if not (importer.search and importer.imports_materials):
            return None
        if self._by_name is None:
            self._by_name = {}
            for path in self._project.assets(model, ".mat"):
                self._by_name.setdefault(path.stem.casefold(), []).append(path)
        naming, reach = importer.search
        above = absolute_path(model).parents[: 1 if reach is MaterialSearch.LOCAL else None]
        for name in _file_names(naming, model, own):
            found = self._by_name.get(_NOT_IN_FILE_NAMES.sub("_", name).casefold(), [])
            filed = {path.parents[1]: path for path in found if path.parent.name.casefold() == _FOLDER}
            if nearest := next((filed[folder] for folder in above if folder in filed), None):
                return nearest
            if found and reach is MaterialSearch.EVERYWHERE:
                return max(found, key=lambda path: sum(map(path.is_relative_to, above)))
        return None


def _file_names(naming: MaterialName, model: Path, own: Material | None) -> list[str]:
    """Gives the names that a material's file may have, best first."""
    name = own.name.strip() if own else _UNNAMED
    is_prefixed = naming in (MaterialName.MODEL_AND_MATERIAL, MaterialName.TEXTURE_OR_MODEL_AND_MATERIAL)
    names = [f"{model.stem}-{name}" if is_prefixed else name]
    base = own.source.maps.get("base_color") if own and own.source else None
    if base and naming in (MaterialName.TEXTURE, MaterialName.TEXTURE_OR_MODEL_AND_MATERIAL):
        return [*(Path(file_name(written)).stem for written in base.image.written), *names]
    return names
