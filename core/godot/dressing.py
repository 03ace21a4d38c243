"""Gives a model the materials that its Godot project puts in place of its own, by its .import or in a scene.

It also leaves out the meshes that the .import skips.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from hashlib import md5
from pathlib import Path
from typing import NamedTuple

from .. import limits
from ..errors import TruePoseError
from ..materials.decide import PLAIN
from ..model.material import Material
from ..model.scene import Node, Scene
from ..project.files import absolute_path
from ..project.project import Project
from ..report import Report, listing
from ..rig.content import drop_meshes
from .config import Settings, parse_config
from .materials import read_material
from .resources import ResourceFile, Section, path_of

_MOST_SCENES = 40  # the nearest, that are searched for the model
_SURFACE = re.compile(r"(?:surface_material_override|material)/(\d{1,4})")
_CACHED = re.compile(r"/[^/]+(\.\w+)-([0-9a-f]{32})\.")  # an image's suffix, and the MD5 of its path


class _Use(NamedTuple):
    """A material that the project gives the model."""

    stated: Section | Path
    file: ResourceFile


def dress_as_in_godot(scene: Scene, project: Project, report: Report) -> None:
    """Replaces a material only where all of its surfaces get another. It keeps its name, which a recipe may use."""
    assert scene.file
    model = absolute_path(scene.file)
    marks = (folder / "project.godot" for folder in model.parents)
    if not (mark := next((each for each in marks if project.reaches(model, each) and project.is_file(each)), None)):
        return
    wardrobe, slots = _Wardrobe(model, mark.parent, project), dict[Material, list[tuple[Node, int]]]()
    _leave_out(scene, wardrobe.skipped(), report)
    plain = Material(PLAIN)
    for node in (node for node in scene.nodes if node.mesh):
        for slot, material in enumerate(node.materials or [None]):
            slots.setdefault(material or plain, []).append((node, slot))
    imported, in_scene, changed = wardrobe.imported(), wardrobe.in_scenes(), dict[str, list[str]]()
    for own, users in slots.items():
        uses = [in_scene.get((_key(n.label), None)) or in_scene.get((_key(n.label), slot)) for n, slot in users]
        if not (use := uses[0] if all(uses) else imported.get(own.name)):
            continue
        section, material = wardrobe.material(use)
        if not (section and material):
            is_textured = "base_color" in own.textures or bool(own.source and "base_color" in own.source.maps)
            report.warn("godot-material", [own.name], is_note=is_textured, file=use.file.path.name)
            continue
        if section.number("uv1_triplanar") and material.source and material.source.maps:
            report.warn("godot-triplanar", [own.name], file=use.file.path.name)
        material = replace(material, name=own.name, properties=own.properties)
        changed.setdefault(use.file.path.name, []).append(own.name)
        for node, slot in users:
            node.materials = [*node.materials[:slot], material, *node.materials[slot + 1 :]]
    for file, names in changed.items():
        report.correct(f"Took the materials that Godot's '{file}' puts in place of {listing(names)}")


def _leave_out(scene: Scene, paths: list[str], report: Report) -> None:
    """Drops the meshes at and below the nodes that Godot skips. A file that it reads only for clips keeps them all."""
    named = ([n for n in scene.nodes if not n.is_joint and _key(n.label) == _key(Path(path).name)] for path in paths)
    below = scene.with_descendants([nodes[0] for nodes in named if len(nodes) == 1])
    meshes = [node for node in scene.nodes if node.mesh]
    if 0 < len(skipped := [node for node in meshes if node in below]) < len(meshes):
        report.correct(f"Left out {listing(node.label for node in skipped)}, which Godot's .import skips")
        drop_meshes(scene, skipped)


def _key(name: str) -> str:
    """Spells a node's name without the signs that Godot replaces or drops."""
    return re.sub(r"[\W_]", "", name)


def _place(node: Section) -> Path:
    """Gives a node's path from the root of its scene."""
    return Path(node.attributes["parent"], node.attributes.get("name", "")) if "parent" in node.attributes else Path()


class _Wardrobe:
    def __init__(self, model: Path, root: Path, project: Project) -> None:
        self._model, self._root, self._project = model, root, project
        self._import = model.with_name(f"{model.name}.import")

    def _is_there(self, path: Path) -> bool:
        return self._project.reaches(self._model, path) and self._project.is_file(path)

    def _content(self, path: Path) -> bytes:
        with suppress(TruePoseError, OSError):
            return self._project.read(path, limits.META_BYTES) if self._is_there(path) else b""
        return b""

    def material(self, use: _Use) -> tuple[Section | None, Material | None]:
        stated, file = use
        if isinstance(stated, Path):
            file = ResourceFile(stated, self._content(stated), self._root)
        section = file.own() if isinstance(stated, Path) else stated
        return section, section and read_material(section, file, self._image_of)

    def _image_of(self, texture: Section | Path) -> Path | None:
        path = texture if isinstance(texture, Path) else self._source_of(texture)
        return (
            path if path and self._is_there(path) and self._project.image_kind(path) in ("image", "preview") else None
        )

    def _source_of(self, texture: Section) -> Path | None:
        """Finds the image of a texture that was made unique, and so names only its copy in Godot's cache."""
        if not (cached := _CACHED.search(texture.properties.get("load_path", ""))):
            return None
        suffix, digest = cached.groups()
        for path in self._project.assets(self._model, suffix.lower()):
            written = f"res://{path.relative_to(self._root).as_posix()}" if path.is_relative_to(self._root) else ""
            if md5(written.encode(errors="replace"), usedforsecurity=False).hexdigest() == digest:
                return path
        return None

    @cached_property
    def _subresources(self) -> Settings:
        """What the .import sets for single nodes and materials. One that is damaged sets nothing."""
        with suppress(TruePoseError, KeyError):
            found = parse_config(self._content(self._import))["params"]["_subresources"]
            return found if isinstance(found, dict) else {}
        return {}

    def skipped(self) -> list[str]:
        """Lists the paths of the nodes that the .import has Godot skip."""
        with suppress(KeyError, AttributeError):
            nodes = self._subresources["nodes"].items()
            return [path.removeprefix("PATH:") for path, entry in nodes if entry.get("import/skip_import") == "true"]
        return []

    def imported(self) -> dict[str, _Use]:
        """Gives the external materials of the .import, by the names of those that they replace."""
        file, found = ResourceFile(self._import, b"", self._root), {}
        with suppress(TruePoseError, KeyError, TypeError, AttributeError):  # a .import that is damaged, or names none
            for name, entry in self._subresources["materials"].items():
                paths = (entry.get(f"use_external/{key}", "").strip('"') for key in ("path", "fallback_path"))
                written = next((path for path in paths if path.startswith("res://")), "")
                if entry.get("use_external/enabled") == "true":
                    found[name] = _Use(path_of(written, self._root, self._root), file)
        return found

    def in_scenes(self) -> dict[tuple[str, int | None], _Use]:
        """Gives the materials of meshes and of their surfaces, where all of the nearest uses of the model have one."""

        def nearness(path: Path) -> int:
            return sum(map(path.is_relative_to, self._model.parents))

        scenes = sorted(self._project.assets(self._model, ".tscn"), key=lambda path: (-nearness(path), len(path.parts)))
        uses, least = list[dict[tuple[str, int | None], _Use]](), 0
        for path in scenes[:_MOST_SCENES]:
            if nearness(path) >= least and self._model.name.encode(errors="replace") in (text := self._content(path)):
                uses += self._instances(ResourceFile(path, text, self._root))
                least = nearness(path) if uses else 0
        return {key: use for key, use in uses[0].items() if all(key in each for each in uses)} if uses else {}

    def _instances(self, file: ResourceFile) -> Iterator[dict[tuple[str, int | None], _Use]]:
        nodes = {_place(each): each for each in file.sections if each.kind == "node"}
        for top, instance in nodes.items():
            if file.referred(instance.attributes.get("instance", "")) == self._model:
                yield {
                    (_key(path.name), int(surface[1]) if surface else None): _Use(stated, file)
                    for path, node in nodes.items()
                    if path.is_relative_to(top) and "type" not in node.attributes
                    for name, value in node.properties.items()
                    if (surface := _SURFACE.fullmatch(name)) or name == "material_override"
                    if (stated := file.referred(value))
                }
