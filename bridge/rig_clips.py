"""What the sidebar does with an armature's clips: adding them from elsewhere, and showing one."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core.animation.motion import hold_what_others_move
from ..core.clip_files import read_clip_file, transfer_files
from ..core.errors import TruePoseError
from ..core.humanoid.retarget.transfer import Transfer
from ..core.model.clip import Clip
from ..core.model.scene import Scene
from ..core.options import ExportOptions, ReadOptions
from ..core.report import Report
from ..core.rig.normalize import normalize_rig
from ..core.rig.rebase import rebase
from .data import store
from .data.actions import Binding, assigned, frame_range, strips_of
from .data.keyframes import frame_rate, write_clip
from .data.owners import owners_in, remember_saved
from .data.pose_actions import previewed
from .data.preview import end_preview
from .data.state import progress
from .data.takes import animatable, bindings_of, find_takes
from .importer import undone_on_failure
from .openusd import expose_openusd
from .rigs import mapped_rig


def add_clips_from_files(
    armature: Any, paths: list[Path], options: ExportOptions, report: Report, read_options: ReadOptions | None = None
) -> list[Any]:
    read = partial(read_clip_file, options=read_options)
    expose_openusd([*paths, *filter(None, [options.clip_pose])])
    with progress(0, len(paths)) as reached:

        def each_path() -> Iterator[Path]:
            for done, path in enumerate(paths):
                reached(done)
                yield path

        return _add_clips(
            armature, lambda scene: list(transfer_files(scene, each_path(), options, report, read)), report
        )


def add_clips_from_armature(armature: Any, source: Any, options: ExportOptions, report: Report) -> list[Any]:
    theirs = mapped_rig(source, "ACTIONS").scene

    def add(scene: Scene) -> list[Clip]:
        transfer = Transfer(scene, report, plant_feet=options.plant_feet)
        return transfer.add(theirs, source.name, names_lone_clip=False, contacts=options.contacts)

    try:
        return _add_clips(armature, add, report)
    except TruePoseError as error:
        raise TruePoseError(f"{source.name}: {error}") from error


def show_clip(armature: Any, name: str) -> None:
    scene: Any = bpy.context.scene
    bindings = find_takes(animatable(scene)).get(bpy.data.actions.get(name))
    if not bindings:
        raise TruePoseError(f"There is no clip called '{name}'")
    _switch_to(armature, bindings)
    first, last = frame_range(bindings)
    scene.frame_start, scene.frame_end = max(math.floor(first), 0), max(math.ceil(last - 1e-3), 1)


def _switch_to(armature: Any, bindings: list[Binding]) -> None:
    """What the clip does not key goes back to the saved pose."""
    if previewed(armature):
        end_preview(armature)
    owners = owners_in([armature])
    for owner, basis in zip(owners, remember_saved(owners), strict=True):
        owner.set_basis(basis)
    for binding in bindings:
        if (playing := assigned(binding.user)) and playing not in [b for _, _, b in strips_of(binding.user)]:
            playing.stash()  # or Blender would drop it on saving
        binding.assign()


def _add_clips(armature: Any, add: Callable[[Scene], list[Clip]], report: Report) -> list[Any]:
    """`add` puts new clips on the armature's scene. Gives their actions, of which the first is switched on."""
    reading = mapped_rig(armature, ignores_constraints=True)
    scene, graph = reading.scene, reading.graph
    scene.clips = [Clip(store.source_name(binding.action)) for binding in bindings_of(armature)]  # for their names
    before = np.array([node.axes_change for node in scene.nodes])
    normalize_rig(scene, Report(), edit_meshes=False)
    clips = add(scene)
    hold_what_others_move(scene, clips)
    rebase(scene, np.linalg.inv([node.axes_change for node in scene.nodes]) @ before)
    if clips and (constrained := [node.label for node in graph.live if node.is_joint]):
        report.warn("These bones are moved by a control rig, and got no keys", constrained, code="control-rig")
    with undone_on_failure():
        takes = [write_clip(clip, graph.links, reading.shapes, frame_rate(bpy.context.scene)) for clip in clips]
    if takes:
        _switch_to(armature, takes[0])
    for binding in (binding for bindings in takes for binding in bindings):
        binding.stash()
    return [bindings[0].action for bindings in takes if bindings]
