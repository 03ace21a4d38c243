"""Follows a recipe's `Assembly`: reads its parts and props, and joins them to the character."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..errors import TruePoseError, at_key, naming
from ..loading.detaching import detach
from ..loading.reading import Reader
from ..loading.table import PATCHED, format_of
from ..model.clip import CONTENT
from ..model.scene import Node, Scene
from ..project.project import Project
from ..recipes.recipe import Assembly
from ..report import Report
from ..rig.content import drop_meshes, drop_spare_lods, expand_instances
from ..rig.normalize import normalize_rig
from ..rig.skeletons import moving_nodes
from ..warning_table import WARNINGS
from .parts import join_part
from .props import attach_prop, find_bone


class Piece(NamedTuple):
    """A part or a prop."""

    key: str  # in the recipe
    path: Path
    scene: Scene
    report: Report


def read_pieces(assembly: Assembly, project: Project, read: Reader) -> list[Piece]:
    """Gives the parts, and then the props. An up axis or a unit that the user gave is for the character alone."""
    files = {f"character.parts[{i}]": path for i, path in enumerate(assembly.parts, 1)}
    files |= {f"character.attach[{i}].file": prop.file for i, prop in enumerate(assembly.attach, 1)}
    pieces, options = [], replace(project.options, source_up=None, source_unit=None)
    for key, path in files.items():
        with at_key(key), naming(path):
            scene = read(path, options, project, report := Report())
            if not any(node.mesh for node in scene.nodes):
                raise TruePoseError("it has no meshes")
        report.corrections.clear()  # they are about its skeleton and its clips, which are not written
        pieces.append(Piece(key, path, scene, report))
    return pieces


def assemble(
    scene: Scene,
    assembly: Assembly,
    pieces: list[Piece],
    dropped: set[Node],
    map_bones: Callable[[], None],
    report: Report,
) -> None:
    for piece in pieces:
        with at_key(piece.key), naming(piece.path):
            _keep_only_meshes(piece.scene, dropped, piece.report)
        # A sword needs no levels of detail for the character to have them.
        report.adopt(piece.report, f"In '{piece.path.name}', ", WARNINGS.keys() - {"no-lods"})
    if pieces and not scene.keeps_axes:
        normalize_rig(scene, report, edit_meshes=False)  # so that bones have the axes that they are written with
    parts, props, added = pieces[: len(assembly.parts)], pieces[len(assembly.parts) :], list[Node]()
    for piece in parts:
        with at_key(piece.key), naming(piece.path):
            added += join_part(scene, piece.scene, added, report)
    if props or dropped:  # the search goes by what each bone carries, so it must see the whole body, and no sword
        map_bones()
    for i, (prop, piece) in enumerate(zip(assembly.attach, props, strict=True), 1):
        with at_key(f"character.attach[{i}].bone"):
            bone = find_bone(scene, prop.bone)
        with at_key(f"character.attach[{i}].hold"):
            attach_prop(scene, piece.scene, prop, bone, report)
    drop_meshes(scene, dropped.intersection(scene.nodes))


def _keep_only_meshes(piece: Scene, dropped: set[Node], report: Report) -> None:
    """Leaves a piece with the meshes that are wanted, in a form that any file can take in."""
    drop_meshes(piece, dropped.intersection(piece.nodes))
    drop_spare_lods(piece)
    if any(clip.on(*CONTENT) for clip in piece.clips) or moving_nodes(piece, set(piece.nodes)):
        report.warn("piece-clips", [clip.name for clip in piece.clips])
    piece.clips, piece.poses = [], []
    if format_of(piece.file or Path()) in PATCHED:  # which was read to be written back as it is
        detach(piece, said := Report())
        report.adopt_warnings(said, codes=WARNINGS.keys() - {"root-transform-stays"})
    else:
        expand_instances(piece)
