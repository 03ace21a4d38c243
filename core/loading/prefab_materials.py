"""Gives meshes the materials that prefabs assign: a prefab's own meshes, or those of a model that has no others."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import TruePoseError
from ..formats.fbx.reader import FbxModel
from ..formats.unity.importer import ModelImporter
from ..formats.unity.model_objects import ModelObjects, is_folded
from ..formats.unity.objects import GameObject, Link
from ..formats.unity.prefab import PrefabReader, Source
from ..formats.unity.text import Reference, read_meta, warn_of_unreadable
from ..model.material import ImageReference, Material
from ..model.scene import Node, Scene
from ..names.spelling import natural_order
from ..project.project import Project
from ..project.search import ImageFinder
from ..report import Report
from .prefab_models import Model, ModelLibrary, assignments, unread_source
from .scene_materials import scene_links
from .unity_materials import MaterialLibrary, is_default, submeshes

_MOST_PREFABS = 32  # that are read for one model: a pack has one for each of some twenty characters


class Dresser:
    """A helper that gives the meshes of one prefab their materials."""

    def __init__(self, models: ModelLibrary, project: Project, report: Report) -> None:
        self._models, self._project, self._report = models, project, report
        self._library, self._located = MaterialLibrary(project, report, self.in_model), set[Material]()

    def materials(self, user: GameObject, model: Model, node: Node) -> list[Material | None]:
        """Gives the materials for the slots of a model's mesh, as an object draws it."""
        assert user.renderer
        chosen = {}
        for index, own in enumerate(submeshes(node)):
            link = user.renderer.materials.get(index)
            material = (link and self.linked(link, user.name)) or self._imported(model, own)
            chosen[own] = self._library.mended(material, model.path, own)
        return [chosen.get(own) for own in node.materials or [None]]

    def linked(self, link: Link, user: str) -> Material | None:
        (file_id, guid), referrer = link
        path = self._project.asset(referrer, guid) if guid and not is_default(link.reference) else None
        if not (path and path.suffix.lower() == ".fbx"):
            return self._library.referred(link.reference, referrer, user)
        model = self._models.at(path, guid)
        return self._imported(model, own) if model and (own := model.objects.materials.get(file_id)) else None

    def in_model(self, path: Path, reference: Reference) -> Material | None:
        """Gives a model's own material, for a variant of it. The .meta may remap it to that very variant."""
        model = self._models.at(path, reference.guid)
        own = model.objects.materials.get(reference.file_id) if model else None
        return self._with_images(model, own) if model and own else None

    def _imported(self, model: Model, own: Material | None) -> Material | None:
        material = self._library.imported(model.path, model.importer, own)
        return self._with_images(model, own) if own and material is own else material

    def _with_images(self, model: Model, own: Material) -> Material:
        if own.source and own not in self._located:
            self._located.add(own)
            self._report.adopt(model.fbx.material_report)
            finder, maps = ImageFinder(model.path, self._project, self._report), own.source.maps
            for role, each in maps.items():  # its images are looked for from the model, and not from the prefab
                if each.image.content is None and (found := finder.locate(each.image.written)):
                    maps[role] = replace(each, image=ImageReference((str(found),)))
        return own


class _Look(NamedTuple):
    """What one prefab assigns to one mesh."""

    prefab: Path
    links: dict[int, Link]
    is_hidden: bool
    plainness: tuple[Any, ...]  # the least is the plainest


def dress_model(path: Path, model: FbxModel, importer: ModelImporter, project: Project, report: Report) -> None:
    """Gives a model the materials of its .meta. Where that has none, it takes those of prefabs, or of scenes.

    A prefab's material with images also replaces a stand-in, which is one with none that Unity made or found itself.
    """
    in_model = Dresser(ModelLibrary(project, report), project, report).in_model
    library, nodes = MaterialLibrary(project, report, in_model), [node for node in model.scene.nodes if node.mesh]
    slots = {node: submeshes(node) for node in nodes}
    bare = {own for owns in slots.values() for own in owns if not library.is_stated(path, importer, own)}
    stand_ins = {own for owns in slots.values() for own in owns if library.is_stand_in(path, importer, own)}
    is_asked = importer.guid and (bare or (stand_ins and project.referrers(path, importer.guid, ".prefab")))
    looks, staged = _uses(path, model.scene, importer, project, report if bare else Report()) if is_asked else ({}, {})
    for node, owns in slots.items():
        chosen = {}
        for index, own in enumerate(owns):
            assigning = [look for look in looks.get(node, ()) if index in look.links]
            if own not in bare:
                assigning = [look for look in assigning if own in stand_ins and library.has_images(*look.links[index])]
            material = _plainest(assigning, index, node.label, library, report) if assigning else None
            link = staged.get((node, index)) if own in bare else None
            if link and (material := library.referred(*link, node.label)):
                report.correct(f"Took the material '{material.name}' from the scene '{link.referrer.name}'")
            chosen[own] = library.mended(material or library.imported(path, importer, own), path, own)
        if any(own and own is material for own, material in chosen.items()):
            report.adopt(model.material_report)
        if any(own is not material for own, material in chosen.items()):
            node.materials = [chosen.get(own) for own in node.materials or [None]]


def _plainest(looks: list[_Look], index: int, user: str, library: MaterialLibrary, report: Report) -> Material | None:
    best = min(looks, key=lambda look: (not library.is_there(*look.links[index]), look.is_hidden, look.plainness))
    reference, referrer = best.links[index]
    rivals = [look for look in looks if look.is_hidden <= best.is_hidden and look.prefab != best.prefab]
    if others := [look.prefab.name for look in rivals if look.links[index].reference != reference]:
        report.warn("unity-prefabs-differ", others, taken=best.prefab.name)
    return library.referred(reference, referrer, user)


def _uses(
    path: Path, scene: Scene, importer: ModelImporter, project: Project, report: Report
) -> tuple[dict[Node, list[_Look]], dict[tuple[Node, int], Link]]:
    """Gives what prefabs assign to each mesh. If no prefab uses the model, it gives what scenes assign."""
    depths = prefabs_of(path, importer.guid, project)
    scenes = [] if depths else project.referrers(path, importer.guid, ".unity")
    if not (depths or scenes):
        return {}, {}
    rooted, originals = _rooted(scene, importer, path.stem)
    objects, looks = ModelObjects(path, rooted, importer, importer.guid), dict[Node, list[_Look]]()
    source = Source(len(rooted.nodes), objects.instance)
    if scenes:
        staged = scene_links(scenes, objects, source, importer.guid, project, report)
        return {}, {(originals[node], index): link for (node, index), link in staged.items()}

    def source_of(nested: Path, guid: str) -> Source | None:
        if guid == importer.guid:
            return source
        return None if nested in depths else unread_source(nested, guid)

    reader = PrefabReader(project, Report(), source_of)
    for prefab, depth in depths.items():
        try:
            hierarchy = reader.read(prefab)
        except (TruePoseError, OSError) as error:
            warn_of_unreadable(prefab, error, report)
            continue
        drawn = {each for each in hierarchy.shown() if each.draws_mesh}
        others = len({each.mesh.reference.guid for each in drawn if each.mesh} - {importer.guid})
        for user, node, links in assignments(hierarchy.objects, objects, importer.guid):
            is_namesake = prefab.stem.casefold() in (path.stem.casefold(), node.label.casefold())
            rank = (not is_namesake, depth, others, len(prefab.stem), natural_order(prefab.stem))
            looks.setdefault(originals[node], []).append(_Look(prefab, links, user not in drawn, rank))
    return looks, {}


def prefabs_of(model: Path, guid: str, project: Project) -> dict[Path, int]:
    """Finds the prefabs that use a model, and their variants, each with how many steps it is from the model."""
    depths, todo = dict[Path, int](), [(guid, 0)]
    for used, depth in todo:
        found = [each for each in project.referrers(model, used, ".prefab") if each not in depths]
        found.sort(key=lambda each: (not each.stem.casefold().startswith(model.stem.casefold()), len(each.stem)))
        for prefab in found[: _MOST_PREFABS - len(depths)]:
            depths[prefab] = depth
            with suppress(TruePoseError, OSError):
                if own := (read_meta(prefab, project) or {}).get("guid"):
                    todo.append((str(own), depth + 1))
    return depths


def _rooted(scene: Scene, importer: ModelImporter, name: str) -> tuple[Scene, dict[Node, Node]]:
    """Copies a scene's nodes into the hierarchy that Unity gives them. Also gives the original of each."""
    copies: dict[Node | None, Node | None] = {None: None if is_folded(scene, importer) else Node(name, label=name)}
    nodes, originals = [*filter(None, copies.values())], {}
    for node in scene.nodes:
        above = copies[node] = copies[node.parent]
        if not node.is_helper:
            nodes.append(own := replace(node, parent=above))
            copies[node], originals[own] = own, node
        elif node.mesh and above and not above.mesh:
            above.mesh, above.materials, originals[above] = node.mesh, node.materials, node
    return Scene(nodes), originals
