"""The step that turns what a reader found into the look that every writer shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import get_args

import numpy as np

from ..model.material import WHITE, Map, Material, MaterialSource, Role
from ..model.scene import Node, Scene
from ..options import ReadOptions
from ..report import Advice, Report
from .lookup import Use
from .normals import normals_from_heights
from .outlines import has_outline
from .packing import Packer
from .pictures import PictureError, Pictures
from .ranges import clamp_values
from .search import ImageFinder, file_name
from .sets import SetFinder
from .textures import Found, Texturer
from .tint import is_tinted
from .udim import split_tiles

_RELIEF: set[Role] = {"normal", "bump"}  # either stands in for the other


def decide_materials(scene: Scene, source: Path, options: ReadOptions, report: Report) -> None:
    """Without this step, materials have their names and their own values, and no textures."""
    for material in {material for node in scene.nodes for material in node.materials if material}:
        clamp_values(material)
    split_tiles(scene)
    users: dict[Material, list[Node]] = {}
    for node in scene.nodes:
        for material in dict.fromkeys(filter(None, node.materials)):
            if node.mesh and material.source:
                users.setdefault(material, []).append(node)
    decider = _Decider(ImageFinder(source, options, report), len(users) <= 1, report)
    decided = {material: decider.decide(material, nodes) for material, nodes in users.items()}
    if not any(node.materials for node in scene.nodes):
        decider.dress([node for node in scene.nodes if node.mesh and node.mesh.uv_sets], source.stem)
    tinted = cache(lambda each: replace(each, color_set="", base_color=WHITE if each is plain else each.base_color))
    plain = Material("Material")  # glTF's own default is a metal
    for node in scene.nodes:
        is_explicit = any(material and material.source and material.source.is_explicit for material in node.materials)
        if node.mesh:
            materials = [
                decided.get(material, material) if material else plain for material in node.materials or [None]
            ]
            is_painted = not is_explicit and is_tinted(node.mesh, materials)
            node.materials = [tinted(material) if is_painted else material for material in materials]
            _require_uvs(node, report)
    scene.source_files += decider.pictures.files


def _require_uvs(node: Node, report: Report) -> None:
    mesh = node.mesh
    if mesh and not mesh.uv_sets and any(material and material.is_textured for material in node.materials):
        mesh.uv_sets = {"UVMap": np.zeros((len(mesh.corners), 2))}
        report.warn("Meshes have textures but no UVs, so they show one texel", [node.label], code="mesh-without-uvs")


class _Decider:
    def __init__(self, finder: ImageFinder, has_one_material: bool, report: Report) -> None:
        self._sets, self._report, self.pictures = SetFinder(finder), report, Pictures(finder)
        self._has_one_material = has_one_material
        self._packer, self._to_normals = Packer(), cache(normals_from_heights)
        self._has_outline = cache(has_outline)

    def dress(self, nodes: Sequence[Node], model: str) -> None:
        """Gives the meshes of a file with no materials the set that is named after it, if there is one."""
        plain = Material(model)
        for node in nodes:
            node.materials = [plain]
        decided = self.decide(plain, nodes)
        for node in nodes:
            node.materials = [decided] if decided.is_textured or not decided.is_double_sided else []

    def decide(self, material: Material, nodes: Sequence[Node]) -> Material:
        uses = {
            Use(node.mesh, slot, len(node.materials)): None
            for node in nodes
            for slot, each in enumerate(node.materials)
            if node.mesh and each is material
        }
        maps = {role: _on_known_uvs(found, list(uses)) for role, found in self._find(material, nodes).items()}
        while True:
            try:
                texturer = Texturer(material, maps, list(uses), self._packer, self._to_normals, self._report)
                decided = texturer.textured()
                break
            except PictureError as error:
                message = f"Images were left out because they {error.reason}"
                self._report.warn(message, [error.picture.name], code="texture-unreadable")
                maps = {role: found for role, found in maps.items() if found.picture is not error.picture}
        may_cull = decided.is_double_sided and not (material.source and material.source.is_explicit)
        if may_cull and any(self._has_outline(use.mesh) for use in uses):
            decided.is_double_sided = False
            self._report.correct(f"Material '{decided.name}' is single-sided, since an outline would hide its mesh")
        if not decided.alpha:
            self._report.warn("Materials are wholly transparent in the source", [decided.name], code="material-unseen")
        return decided

    def _find(self, material: Material, nodes: Sequence[Node]) -> dict[Role, Found]:
        linked = (material.source or MaterialSource()).maps
        found = self._opened(linked)
        if linked and len(found) == len(linked):
            return found
        wanted = [role for role in get_args(Role) if not _is_covered(role, found)]
        # Of several materials, one that never had a texture has a colour of its own, which the model's set would hide.
        takes_model_set, meshes = self._has_one_material or bool(linked), [node.label for node in nodes]
        has_uvs = any(node.mesh and node.mesh.uv_sets for node in nodes)
        named = self._opened(
            self._sets.find(material.name, meshes, wanted, takes_model_set=takes_model_set) if has_uvs else {}
        )
        for role, (source, picture) in named.items():
            placement = linked[role].placement if role in linked else source.placement
            found.setdefault(role, Found(replace(source, placement=placement), picture))
        if named.keys() & {"roughness", "metallic"}:  # a physical set was painted for the usual reflectance
            material.specular, material.specular_color = 1, WHITE
        replaced = {linked[role].image for role in linked if _is_covered(role, found)}
        if missing := [file_name(each.image.written[0]) for each in linked.values() if each.image not in replaced]:
            advice = Advice("Point at their folder with {}", "texture_folders")
            self._report.warn(
                "Textures were not found, or are not images", missing, code="texture-missing", advice=advice
            )
        return found

    def _opened(self, maps: dict[Role, Map]) -> dict[Role, Found]:
        return {
            role: Found(each, picture) for role, each in maps.items() if (picture := self.pictures.open(each.image))
        }


def _is_covered(role: Role, found: dict[Role, Found]) -> bool:
    return bool(found.keys() & (_RELIEF if role in _RELIEF else {role}))


def _on_known_uvs(found: Found, uses: Sequence[Use]) -> Found:
    """A UV set keeps its name only where that means another set than the first."""
    placement = found.map.placement
    if any(placement.uv_set in list(use.mesh.uv_sets)[1:] for use in uses):
        return found
    return found._replace(map=replace(found.map, placement=replace(placement, uv_set="")))
