"""Loads a prefab: the active meshes of the models that it uses, placed, dressed and shaped as it says."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..animation.motion import differs
from ..errors import TruePoseError
from ..formats.unity.built_in_meshes import built_in_mesh
from ..formats.unity.model_objects import mirrored
from ..formats.unity.objects import EFFECTS, GameObject, Hierarchy
from ..formats.unity.prefab import PrefabReader
from ..maths import quaternion, trs
from ..maths.arrays import Array
from ..maths.tolerances import CHAIN_NOISE, LARGEST_NUMBER
from ..model.clip import VISIBLE, WEIGHTS
from ..model.mesh import Mesh
from ..model.scene import Node, Scene
from ..model.space import Space, turn_to_y_up
from ..options import ReadOptions
from ..project.project import Project
from ..report import Report, listing
from .prefab_bones import BoneFinder, Pairs, follow_rescaling
from .prefab_materials import Dresser
from .prefab_models import Model, ModelLibrary, is_prefab, unread_source
from .table import FOREIGN_SUFFIXES
from .unity_materials import is_default


class _Drawn(NamedTuple):
    user: GameObject
    model: Model
    node: Node  # of the model
    pairs: Pairs

    @property
    def mesh(self) -> Mesh:
        """Gives the mesh, which has its skin only on a renderer that skins."""
        mesh, renderer = self.node.mesh, self.user.renderer
        assert mesh and renderer
        return replace(mesh, skin=None) if mesh.skin and renderer.kind != "SkinnedMeshRenderer" else mesh


def shows_model(path: Path, project: Project) -> bool:
    """Tells whether a prefab draws a model, and reads none. A faulty one does, so that its job names the fault."""
    reader = PrefabReader(
        project, said := Report(), lambda at, guid: None if is_prefab(at) else unread_source(at, guid)
    )
    try:
        shown = reader.read(path).shown()
    except (TruePoseError, OSError):
        return True
    meshes = (each.mesh.reference for each in shown if each.mesh and each.draws_mesh)
    files = (project.asset(path, mesh.guid) for mesh in meshes if mesh.guid and not mesh.is_built_in)
    return bool(said.warnings) or any(not file or file.suffix.lower() not in FOREIGN_SUFFIXES for file in files)


def load_prefab(path: Path, options: ReadOptions, project: Project, report: Report) -> Scene:
    models = ModelLibrary(project, said := Report())
    hierarchy = PrefabReader(project, said, models.source_of).read(path)
    drawn, built_in = _find_meshes(hierarchy, models, said)
    if not (drawn or built_in):
        raise TruePoseError(". ".join(["it shows no mesh", *said.warnings, *said.notes]))
    scene, dresser = Scene(), Dresser(models, project, report)
    nodes = _add_nodes(scene, hierarchy, drawn, built_in, path.stem)
    if drawn:
        _adopt_rig(scene, drawn, nodes)
    worlds = dict(zip(scene.nodes, scene.worlds(), strict=True))
    if not all((np.abs(world) < LARGEST_NUMBER).all() for world in worlds.values()):
        raise TruePoseError("its transforms are far too large")
    for each in drawn:
        node = nodes[each.user]
        node.mesh, node.materials = _placed(each, nodes, worlds), dresser.materials(each.user, each.model, each.node)
    for user, mesh in built_in.items():
        link = user.renderer.materials.get(0) if user.renderer else None
        nodes[user].mesh, nodes[user].materials = mesh, [dresser.linked(link, user.name) if link else None]
    if spare := [each.name for each in hierarchy.shown() if each.renderer and each.renderer.is_spare_lod]:
        report.warn("spare-lods", spare, shown=f"LOD{options.lod or 0}")
    report.adopt(said)
    used = list({each.model.path: each.model for each in drawn}.values())
    for model in used:
        report.adopt(model.report, f"In '{model.path.name}', ")
    scene.facts = {"format": "Unity prefab", "models": [model.path.name for model in used]}
    if options.source_up or options.source_unit:
        scene.space = Space(turn_to_y_up(options.source_up or "Y"), options.source_unit or 1)
    return scene


def _find_meshes(
    hierarchy: Hierarchy, models: ModelLibrary, report: Report
) -> tuple[list[_Drawn], dict[GameObject, Mesh]]:
    """Finds the meshes that are drawn: those of models, and Unity's own."""
    finder, drawn, built_in, make = BoneFinder(hierarchy.objects), [], {}, cache(built_in_mesh)
    for user in hierarchy.shown():
        if user.mesh and user.draws_mesh:
            if user.mesh.reference.is_built_in and (mesh := make(user.mesh.reference.file_id)):
                built_in[user] = mesh
            elif found := models.mesh_of(user):
                model, node = found
                drawn.append(_Drawn(user, model, node, finder.pairs(model.fbx.scene, node, user)))
                if not user.instance and follow_rescaling(drawn[-1].pairs):
                    report.correct(f"Fitted the prefab's bones to the scale that '{model.path.name}' has now")
        elif user.renderer and user.renderer.is_enabled and user.renderer.kind in EFFECTS:
            is_effect = user.renderer.kind != "SpriteRenderer"  # a sprite may be a face
            what = "Particles, trails and lines" if is_effect else "Sprites"
            report.warn("unity-not-carried", [user.name], what=what, is_note=is_effect)
    if markers := _markers(drawn, built_in):
        report.correct(
            f"Left out the unpainted shapes that hang from no bone: {listing(each.name for each in markers)}"
        )
    return drawn, {user: mesh for user, mesh in built_in.items() if user not in markers}


def _markers(drawn: list[_Drawn], shapes: Iterable[GameObject]) -> list[GameObject]:
    """Finds Unity's own shapes that only mark a place beside a skinned character, and that its scripts would hide."""
    bones = {each.pairs[joint] for each in drawn if each.mesh.skin for joint in each.mesh.skin.joints}

    def is_marker(user: GameObject) -> bool:
        link, above = user.renderer.materials.get(0) if user.renderer else None, user.parent
        while above and above not in bones:
            above = above.parent
        return not above and link is not None and is_default(link.reference)

    return [user for user in shapes if bones and is_marker(user)]


def _add_nodes(
    scene: Scene, hierarchy: Hierarchy, drawn: list[_Drawn], others: Iterable[GameObject], name: str
) -> dict[GameObject, Node]:
    """Adds what is drawn, the bones that move it, and active empty objects, which mark such places as a muzzle."""
    skins = [(each, each.mesh.skin) for each in drawn if each.mesh.skin]
    joints = {each.pairs[joint] for each, skin in skins for joint in skin.joints}
    joints |= {paired for each, _ in skins for node, paired in each.pairs.items() if node.is_joint}
    marks = (each for each in hierarchy.shown() if not (each.is_interface or each.renderer))
    needed = set[GameObject | None]()
    for each in (*(each.user for each in drawn), *others, *joints, *marks):
        above: GameObject | None = each
        while above and above not in needed:
            needed.add(above)
            above = above.parent
    nodes = {each: scene.add(each.name, is_joint=each in joints) for each in hierarchy.objects if each in needed}
    for each, node in nodes.items():
        node.parent, node.saved = nodes[each.parent] if each.parent else None, mirrored(each.transform)
        size = np.linalg.norm(node.saved[trs.R])
        node.saved[trs.R] = node.saved[trs.R] / size if size > 0 else quaternion.IDENTITY
    root = scene.nodes[0]
    root.label, root.saved[trs.T] = name, 0  # its place and its heading are only those of the scene that it was made in
    if np.abs(root.saved[trs.R][[0, 2]]).max() < CHAIN_NOISE:
        root.saved[trs.R] = quaternion.IDENTITY
    scene.sort()
    return nodes


def _placed(drawn: _Drawn, nodes: dict[GameObject, Node], worlds: dict[Node, Array]) -> Mesh:
    """Gives a mesh the prefab's bones and its weights for blend shapes."""
    mesh, renderer = drawn.mesh, drawn.user.renderer
    assert renderer
    if mesh.shapes and (renderer.weights or not drawn.user.instance):
        sliders, weights = [each for each in drawn.model.fbx.sliders if each.node is drawn.node], dict[str, float]()
        for index, slider in enumerate(sliders):
            percent = renderer.weights.get(index, slider.percent if drawn.user.instance else 0)
            weights |= zip(slider.shapes, slider.shape_weights(np.array([percent]))[0].tolist(), strict=True)
        mesh = replace(mesh, shapes=[replace(shape, weight=weights.get(shape.name, 0)) for shape in mesh.shapes])
    if skin := mesh.skin:
        joint, source = skin.joints[0], drawn.model.fbx.scene
        top = [node for node in (joint, *joint.ancestors()) if drawn.pairs.get(node) in nodes][-1]
        placement = worlds[nodes[drawn.pairs[top]]] @ trs.invert(source.worlds()[source.nodes.index(top)])
        joints, spaces = [nodes[drawn.pairs[each]] for each in skin.joints], skin.bind_spaces
        mesh = replace(mesh, skin=replace(skin, joints=joints, bind_spaces=[placement @ each for each in spaces]))
    return mesh


def _adopt_rig(scene: Scene, drawn: list[_Drawn], nodes: dict[GameObject, Node]) -> None:
    """Takes over the bone map and the clips of the model with the largest mesh."""
    main = max(drawn, key=lambda each: (bool(each.mesh.skin), len(each.mesh.positions)))
    source = main.model.fbx.scene
    copies = {node: nodes[paired] for node, paired in main.pairs.items() if paired in nodes}
    for node, copy in copies.items():
        copy.properties = node.properties
    if source.mapping and all(node in copies and copies[node].is_joint for node in source.mapping.values()):
        scene.mapping = {role: copies[node] for role, node in source.mapping.items()}
        if stand := copies.get(source.nodes[0]):  # a player often hangs below the middle of its capsule
            scene.nodes[0].saved[1] -= scene.worlds()[scene.nodes.index(stand), 1, 3]
    # A track says where a node is below its parent, so it does not fit a node that the prefab hangs elsewhere.
    moved = {node.name: copy for node, copy in copies.items() if node.parent and copies.get(node.parent) is copy.parent}
    shaped = {each.node.name: nodes[each.user] for each in reversed(drawn) if each.model is main.model}
    owners = dict.fromkeys(trs.PATHS, moved) | dict.fromkeys((WEIGHTS, VISIBLE), shaped)
    saved, scene.fps = source.saved_values(), source.fps
    for clip in source.clips if main.model.importer.imports_clips else ():
        tracks = {}
        for target, track in clip.tracks.items():
            # What a take only holds still must not undo the prefab's proportions and shapes.
            is_idle = target.path != "rotation" and not differs(target.path, track.values, saved[target]).any()
            if not is_idle and (owner := owners.get(target.path, {}).get(target.node)):
                tracks[target._replace(node=owner.name)] = track
        if tracks:
            scene.clips.append(replace(clip, tracks=tracks))
    takes = {clip.take or clip.name for clip in scene.clips}
    scene.most_influences = source.most_influences
    scene.cuts = [cut for cut in source.cuts if cut.take in takes]
