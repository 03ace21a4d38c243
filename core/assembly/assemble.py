"""The step that follows a recipe's `Assembly`."""

from __future__ import annotations

from ..model.scene import Scene
from ..recipe import Recipe
from ..report import Report
from ..rig.content import drop_meshes
from .dropping import meshes_to_drop
from .pieces import PieceReader


def assemble(scene: Scene, recipe: Recipe, report: Report, read: PieceReader) -> None:
    if recipe.assembly.drop:
        drop_meshes(scene, meshes_to_drop([scene], recipe.assembly.drop))
