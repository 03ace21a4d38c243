"""The step that turns what a reader found into the look that every writer shows."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import get_args

import numpy as np

from ..errors import TruePoseError
from ..model.material import WHITE, Image, Map, Material, MaterialSource, Role
from ..model.scene import Node, Scene
from ..project.image_files import MIME_TYPES, image_suffix
from ..project.project import Project
from ..project.search import ImageFinder, file_name
from ..recipes.recipe import MaterialOverride
from ..report import Report
from .animated import restore_factors, set_factors_aside
from .layers import maps_of, painted
from .lookup import Use
from .normals import normals_from_heights
from .outlines import has_outline
from .overrides import images_of, overridden, reopened, replaced_roles, stated_roles
from .packing import Packer
from .pictures import PictureError, Pictures
from .ranges import clamp_values
from .sets import SetFinder
from .textures import Found, Texturer
from .tint import is_tinted
from .udim import split_tiles, without_tile

_RELIEF: set[Role] = {"normal", "bump"}  # either stands in for the other
_NO_OVERRIDE = MaterialOverride()
PLAIN = "Material"  # what a mesh that has none is given


def decide_materials(
    scene: Scene,
    project: Project,
    report: Report,
    overrides: Mapping[str, MaterialOverride] | None = None,
    unwanted: Collection[Node] = (),
) -> None:
    """Finds the images, and gives every material its look. A glTF's own stay as they are, unless they are overridden.

    No image is looked for on behalf of the `unwanted` meshes, which are about to be dropped.
    """
    as_stated = _users(scene.nodes)
    for material in (material for material in as_stated if material.source):
        clamp_values(material)
    factors = set_factors_aside(scene)
    split_tiles(scene)
    nodes, overrides = [node for node in scene.nodes if node.mesh and node not in unwanted], overrides or {}
    finder = ImageFinder(scene.file or Path(), project, report)
    decider = _Decider(finder, [material.name for material in _users(scene.nodes) if material.source], report)
    missing = _find_linked_images(scene.linked_images, finder)
    if scene.file and all(each and _is_gltf_default(each) for node in scene.nodes for each in node.materials):
        decider.dress([node for node in nodes if node.mesh and node.mesh.uv_sets], scene.file.stem)
    plain = Material(PLAIN)  # glTF's own default is a metal
    for node in nodes:
        node.materials = [material or plain for material in node.materials or [None]]
    decided, recolored = {}, set()
    for material, users in _users(nodes).items():
        override = overrides.get(material.name) or overrides.get(without_tile(material.name), _NO_OVERRIDE)
        if material.source:
            decided[material] = decider.decide(material, users, override)
        elif override is not _NO_OVERRIDE:
            decided[material] = decider.decide_again(material, users, override)
        recolored |= set() if override.base_color is None else {decided[material]}
    white = decided.get(plain, plain)
    tinted = cache(lambda each: replace(each, color_set="", base_color=WHITE if each is white else each.base_color))
    for node in nodes:
        assert node.mesh
        stated = [material for material in node.materials if material]
        materials = [decided.get(material, material) for material in stated]
        is_painted = is_tinted(node.mesh, [*stated, *materials])
        node.materials = [tinted(each) if is_painted and each not in recolored else each for each in materials]
        if decided.keys() & stated:
            _require_uvs(node, report)
    restore_factors(scene, factors, report)
    unused = _images_of(as_stated) - _images_of(_users(nodes))
    finder.warn_of_missing([image.link for image in missing if image.link and image not in unused])


def _is_gltf_default(material: Material) -> bool:
    is_blank = (material.name, material.base_color, material.metallic, material.roughness) == (PLAIN, WHITE, 1, 1)
    return is_blank and not (material.source or material.textures)


def _find_linked_images(images: list[Image], finder: ImageFinder) -> list[Image]:
    """Fills in a glTF's images. Gives those that were not found, or are of no kind that glTF can hold."""
    for image in images:
        content = finder.project.read(path) if (path := finder.locate([image.link or ""])) else b""
        image.content = content if image_suffix(content) in MIME_TYPES else b""
    return [image for image in images if not image.content]


def _images_of(materials: Iterable[Material]) -> set[Image]:
    return {texture.image for material in materials for texture in material.textures.values()}


def _users(nodes: Sequence[Node]) -> dict[Material, list[Node]]:
    users: dict[Material, list[Node]] = {}
    for node in (node for node in nodes if node.mesh):
        for material in dict.fromkeys(filter(None, node.materials)):
            users.setdefault(material, []).append(node)
    return users


def _require_uvs(node: Node, report: Report) -> None:
    mesh = node.mesh
    if mesh and not mesh.uv_sets and any(material and material.is_textured for material in node.materials):
        mesh.uv_sets = {"UVMap": np.zeros((len(mesh.corners), 2))}
        report.warn("mesh-without-uvs", [node.label])


class _Decider:
    def __init__(self, finder: ImageFinder, materials: list[str], report: Report) -> None:
        self._sets, self._report, self.pictures = SetFinder(finder, materials), report, Pictures(finder)
        self._finder, self._has_one_material = finder, len(materials) <= 1
        self._silent_finder = ImageFinder(finder.source, finder.project, Report())
        self._packer, self._to_normals = Packer(), cache(normals_from_heights)
        self._has_outline = cache(has_outline)

    def dress(self, nodes: Sequence[Node], model: str) -> None:
        """Gives the meshes of a file with no materials the set that is named after it, if there is one."""
        plain, stated = Material(model), [node.materials for node in nodes]
        for node in nodes:
            node.materials = [plain] * (len(node.materials) or 1)
        decided = self.decide(plain, nodes)
        for node, own in zip(nodes, stated, strict=True):
            is_changed = decided.is_textured or not (own or decided.is_double_sided)
            node.materials = [decided] * len(node.materials) if is_changed else own

    def decide(self, material: Material, nodes: Sequence[Node], override: MaterialOverride = _NO_OVERRIDE) -> Material:
        replaced = replaced_roles(override, (material.source or MaterialSource()).maps)
        found = self._find(material, nodes, replaced)
        if not all(each.map.is_exact for each in found.values()):
            self._report.warn("texture-graph", [material.name])
        return self._textured(material, found, _uses(material, nodes), override)

    def decide_again(self, material: Material, nodes: Sequence[Node], override: MaterialOverride) -> Material:
        uses, material = _uses(material, nodes), reopened(material, override)
        linked = (material.source or MaterialSource()).maps
        replaced = replaced_roles(override, linked)
        kept = self._opened({role: each for role, each in linked.items() if role not in replaced})
        return self._textured(material, kept, uses, override)

    def _textured(
        self, material: Material, kept: dict[Role, Found], uses: Sequence[Use], override: MaterialOverride
    ) -> Material:
        stated = stated_roles(override, material.source or MaterialSource())
        own = {role: self.pictures.of_file(path) for role, path in images_of(override).items()}
        while True:
            try:
                changed, maps = overridden(material, kept, override, own)
                maps = {role: _on_known_uvs(found, uses) for role, found in maps.items()}
                decided = Texturer(changed, maps, stated, uses, self._packer, self._to_normals, self._report).textured()
                break
            except PictureError as error:
                if roles := [role for role, picture in own.items() if picture is error.picture]:
                    message = f"'{error.picture.name}' is among the images that {error.reason}"
                    raise TruePoseError(f"materials.{material.name}.{roles[0]}: {message}") from error
                error.tell(self._report)
                kept = {role: found for role, found in kept.items() if found.picture is not error.picture}
        may_cull = decided.is_double_sided and not (material.source and material.source.is_explicit)
        if may_cull and override.double_sided is None and any(self._has_outline(use.mesh) for use in uses):
            decided.is_double_sided = False
            self._report.correct(f"Material '{decided.name}' is single-sided, since an outline would hide its mesh")
        if not decided.alpha:
            self._report.warn("material-unseen", [decided.name])
        return decided

    def _find(self, material: Material, nodes: Sequence[Node], replaced: set[Role]) -> dict[Role, Found]:
        """Finds the maps of all roles but the `replaced` ones, by their links or else by the names of images."""
        linked = (material.source or MaterialSource()).maps
        found = self._opened({role: each for role, each in linked.items() if role not in replaced})
        if material.source and material.source.is_complete:
            self._warn_of_unopened(each for role, each in linked.items() if role not in replaced)
            return self._with_layers(material, found, replaced)
        if linked and all(self._exists(each) if role in replaced else role in found for role, each in linked.items()):
            return found
        wanted = [role for role in get_args(Role) if role not in replaced and not _is_covered(role, found)]
        # Of several materials, one that never had a texture has a colour of its own, which the model's set would hide.
        takes_model_set, meshes = self._has_one_material or bool(linked), [node.label for node in nodes]
        has_uvs = any(node.mesh and node.mesh.uv_sets for node in nodes)
        lost = file_name(linked["base_color"].image.written[0]) if "base_color" in linked.keys() & wanted else ""
        named = self._opened(
            self._sets.find(material.name, meshes, wanted, takes_model_set=takes_model_set, lost=lost)
            if has_uvs
            else {}
        )
        named = {role: each for role, each in named.items() if role not in replaced}
        for role, (source, picture) in named.items():
            placement = linked[role].placement if role in linked else source.placement
            found.setdefault(role, Found(replace(source, placement=placement), picture))
        if named.keys() & {"roughness", "metallic"}:  # a physical set was painted for the usual reflectance
            material.specular, material.specular_color = 1, WHITE
        covered = {linked[role].image for role in linked if role in replaced or _is_covered(role, found)}
        self._finder.warn_of_missing(
            [file_name(each.image.written[0]) for each in linked.values() if each.image not in covered]
        )
        return found

    def _warn_of_unopened(self, maps: Iterable[Map]) -> None:
        files = [each.image.file for each in maps if each.image.file and not self.pictures.open(each.image)]
        self._finder.warn_of_missing(
            [file.name for file in files if self._finder.project.image_kind(file) != "pointer"]
        )

    def _with_layers(self, material: Material, found: dict[Role, Found], replaced: set[Role]) -> dict[Role, Found]:
        assert material.source
        for role in (role for role in material.source.layers if role not in replaced):
            self._warn_of_unopened(each for layer in material.source.layers[role] for each in maps_of(layer))
            try:
                if baked := painted(material, role, found.get(role), self.pictures, self._report):
                    found[role] = baked
            except PictureError as error:
                error.tell(self._report)
        return found

    def _exists(self, source: Map) -> bool:
        return bool(source.image.content or source.image.package or self._silent_finder.locate(source.image.written))

    def _opened(self, maps: dict[Role, Map]) -> dict[Role, Found]:
        return {
            role: Found(each, picture) for role, each in maps.items() if (picture := self.pictures.open(each.image))
        }


def _uses(material: Material, nodes: Sequence[Node]) -> list[Use]:
    slots = ((node, slot) for node in nodes for slot, each in enumerate(node.materials) if each is material)
    uses = dict.fromkeys(Use(node.mesh, slot, len(node.materials)) for node, slot in slots if node.mesh)
    return list(uses)


def _is_covered(role: Role, found: dict[Role, Found]) -> bool:
    return bool(found.keys() & (_RELIEF if role in _RELIEF else {role}))


def _on_known_uvs(found: Found, uses: Sequence[Use]) -> Found:
    """Clears the name of a map's UV set, unless it means another set than the first."""
    placement = found.map.placement
    if any(placement.uv_set in list(use.mesh.uv_sets)[1:] for use in uses):
        return found
    return found._replace(map=replace(found.map, placement=replace(placement, uv_set="")))
