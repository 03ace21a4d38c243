"""The step that turns what a reader found into the look that every writer shows."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import get_args

from ..files import read_bytes
from ..model.material import WHITE, Image, ImageReference, Material, Role, Texture
from ..model.scene import Node, Scene
from ..options import ReadOptions
from ..report import Advice, Report
from . import sets
from .search import ImageFinder, file_name, image_suffix


def decide_materials(scene: Scene, source: Path, options: ReadOptions, report: Report) -> None:
    """Without this step, materials have their names and their own values, and no textures."""
    finder, images = ImageFinder(source, options, report), dict[ImageReference, Image | None]()

    def image(reference: ImageReference) -> Image | None:
        if reference not in images:
            name, images[reference] = file_name(reference.written[0]), None
            if reference.content and image_suffix(reference.content):
                images[reference] = Image(name, reference.content)
            elif path := finder.locate(reference.written):
                images[reference] = Image(path.name, read_bytes(path), path)
                scene.source_files.append(path)
            else:
                advice = Advice("Point at them with {}", "texture_folders")
                report.warn("Textures were not found", [name], code="texture-missing", advice=advice)
        return images[reference]

    users: dict[Material, list[Node]] = {}
    for node in scene.nodes:
        for material in filter(None, node.materials):
            users.setdefault(material, []).append(node)
    for material, nodes in users.items():
        if material.source is None:
            continue
        maps = {role: found for role, found in material.source.maps.items() if image(found.image)}
        wanted = [role for role in (material.source.maps if maps else get_args(Role)) if role not in maps]
        if wanted:
            maps = sets.find_set(finder, material.name, [node.label for node in nodes], wanted) | maps
        for role in ("base_color", "normal", "emission"):
            if role in maps and (found := image(maps[role].image)) and image_suffix(found.content) in (".png", ".jpg"):
                material.textures[role] = Texture(replace(found), maps[role].placement)
                if role != "normal":
                    setattr(material, role, WHITE)
        if (
            not material.source.states_tint
            and not material.textures
            and all(n.mesh and n.mesh.color_sets for n in nodes)
        ):
            material.color_set = ""
        material.alpha_mode, material.source = "BLEND" if material.alpha < 1 else "OPAQUE", None
