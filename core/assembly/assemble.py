"""The step that follows a recipe's `Assembly`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..errors import TruePoseError, naming
from ..formats.gltf.read.surfaces import detach, read_surfaces
from ..humanoid.poses.reference import map_humanoid
from ..materials.overrides import images_of
from ..model.scene import Node, Scene
from ..recipe import Recipe
from ..report import Report
from ..rig.content import drop_meshes, drop_spare_lods
from ..rig.normalize import normalize_rig
from ..rig.prepare import prepare_rig
from ..rig.skeletons import moving_nodes
from .dropping import meshes_to_drop
from .looks import finish_materials, require_images, require_materials
from .parts import join_part
from .pieces import PieceReader
from .props import attach_prop, find_bone


class _Piece(NamedTuple):
    key: str  # in the recipe
    path: Path
    scene: Scene
    report: Report


def assemble(scene: Scene, recipe: Recipe, report: Report, read: PieceReader) -> None:
    """It also decides the character's materials, if its reader was asked not to: overrides and drops have a say."""
    assembly = recipe.assembly
    require_images(assembly.materials)
    parts = [_read(f"character.parts[{i}]", path, read) for i, path in enumerate(assembly.parts, 1)]
    props = [_read(f"character.attach[{i}].file", prop.file, read) for i, prop in enumerate(assembly.attach, 1)]
    dropped = meshes_to_drop([scene, *(piece.scene for piece in parts + props)], assembly.drop)
    if scene.origin and (assembly.materials or dropped):
        read_surfaces(scene)
    known = finish_materials(scene, recipe, dropped, report)
    for piece in parts + props:
        known += _prepare(piece, recipe, dropped)
        _adopt(piece, scene, report)
    require_materials(assembly.materials, known)
    scene.source_files += [path for override in assembly.materials.values() for path in images_of(override).values()]
    if (parts or props) and not scene.nodes_must_stay:
        normalize_rig(scene, report, edit_meshes=False)  # so that bones have the axes that they are written with
    added: list[Node] = []
    for piece in parts:
        with _at(piece.key), naming(piece.path):
            added += join_part(scene, piece.scene, added, report)
    if props or dropped:  # the search goes by what each bone carries, so it must see the whole body, and no sword
        map_humanoid(scene, recipe.options.mapping_file, report)
    for i, (prop, piece) in enumerate(zip(assembly.attach, props, strict=True), 1):
        with _at(f"character.attach[{i}].bone"):
            bone = find_bone(scene, prop.bone)
        attach_prop(scene, piece.scene, prop, bone, report)
    drop_meshes(scene, dropped.intersection(scene.nodes))


@contextmanager
def _at(key: str) -> Iterator[None]:
    try:
        yield
    except TruePoseError as error:
        raise TruePoseError(f"{key}: {error}") from error


def _read(key: str, path: Path, read: PieceReader) -> _Piece:
    with _at(key), naming(path):
        scene = read(path, report := Report())
        if not any(node.mesh for node in scene.nodes):
            raise TruePoseError("it has no meshes")
    report.corrections.clear()  # they are about its skeleton and its clips, which are not written
    return _Piece(key, path, scene, report)


def _prepare(piece: _Piece, recipe: Recipe, dropped: set[Node]) -> list[str]:
    """Leaves it with the meshes that are wanted, each whole in the model. Gives the names of its materials."""
    scene, report = piece.scene, piece.report
    unwanted = {node for node in scene.nodes if node in dropped or node.is_spare_lod}
    with _at(piece.key), naming(piece.path):
        lost = read_surfaces(scene) if scene.origin else {}
        names = finish_materials(scene, recipe, unwanted, report)
        drop_meshes(scene, unwanted)
        drop_spare_lods(scene)
        if any(clip.weights for clip in scene.clips) or moving_nodes(scene, set(scene.nodes)):
            message = "These clips were left out, since only meshes and bones are joined"
            report.warn(message, [clip.name for clip in scene.clips], code="piece-clips")
        scene.clips, scene.poses = [], []
        if scene.origin:
            detach(scene, lost, report)
            prepare_rig(scene, Report())
    return names


def _adopt(piece: _Piece, scene: Scene, report: Report) -> None:
    prefix = f"In '{piece.path.name}', "
    report.adopt_warnings(piece.report, prefix)
    for correction in piece.report.corrections:
        report.correct(f"{prefix}{correction[0].lower()}{correction[1:]}")
    scene.source_files += piece.scene.source_files
