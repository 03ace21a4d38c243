"""What the steps of one job work on."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..humanoid.mapping.file import MappingFile, load_mapping
from ..loading.reading import Reader
from ..model.scene import Node, Scene
from ..options import ExportOptions
from ..project.project import Project
from ..project.writing import Content
from ..recipes.recipe import Recipe
from ..report import Report

if TYPE_CHECKING:
    from ..assembly.assemble import Piece


@dataclass
class Conversion:
    scene: Scene
    recipe: Recipe
    options: ExportOptions  # the recipe's, with what the target implies
    project: Project
    read: Reader
    report: Report
    pieces: list[Piece] = field(default_factory=list)  # parts and props, until they have been joined
    dropped: set[Node] = field(default_factory=set)  # the meshes that the recipe leaves out
    libraries: dict[Path, Scene] | None = None  # what is written in place of the scene, if only its clips are
    # Each blank material's share of the surface, if the written file may not show that: it may lack its unused UVs, and
    # cannot say that a grey is meant.
    untextured: dict[str, float] | None = None
    pictures: dict[Path, Content] = field(default_factory=dict)

    @cached_property
    def mapping_file(self) -> MappingFile | None:
        return load_mapping(self.options.mapping_file, self.project) if self.options.mapping_file else None

    @property
    def writes_only_clips(self) -> bool:
        return self.options.animations_only or self.options.split_clips

    def warn_of_fixed_nodes(self, what: str) -> None:
        self.report.warn("nodes-must-stay", what=what, reason=self.scene.nodes_must_stay)
