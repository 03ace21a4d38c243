"""From what a reader made to what an armature can hold."""

from __future__ import annotations

from ..model.scene import Scene
from ..report import Report, listing
from .bind import bind_meshes
from .normalize import normalize_rig
from .skeletons import form_skeletons


def prepare_rig(scene: Scene, report: Report) -> None:
    form_skeletons(scene)
    normalize_rig(scene, report, edit_meshes=True)
    bind_meshes(scene)
    report_helpers(scene, report)


def report_helpers(scene: Scene, report: Report) -> None:
    if helpers := [node.label for node in scene.nodes if node.is_helper]:
        report.correct(f"Added helper nodes for what one transform cannot hold: {listing(helpers)}")
