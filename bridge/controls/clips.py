"""Puts a clip that was made for a rig's joints on its controls."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ...core.animation.motion import key_times, merge_times
from ...core.animation.worlds import played_worlds, with_ancestors
from ...core.controls.solve import Miss, Solution, solve_controls
from ...core.maths import trs
from ...core.maths.arrays import Array
from ...core.model.clip import Clip
from ...core.model.scene import Node, Scene
from ...core.report import Report, counted
from ..data.actions import Binding
from ..data.control_rigs import is_generated_rig
from ..data.keyframes import ShapeKeys
from ..data.links import TO_BLENDER
from ..data.owners import Owner
from .keys import key_settings, write_bases
from .rehearsal import rehearsal
from .rigify import RigifyWiring
from .wiring import Wiring

_SAME_FRAME = 0.02  # Blender merges keys that are half this many frames apart


def bone_names(armature: Any, owners: Mapping[Node, Owner]) -> dict[Node, str]:
    return {node: owner.bone.name for node, owner in owners.items() if owner.bone and owner.obj == armature}


def wire(
    armature: Any, scene: Scene, joints: Mapping[Node, str], moved: Collection[Node], keeps_to_bones: bool = False
) -> Wiring:
    skins = [node.mesh.skin for node in scene.nodes if node.mesh and node.mesh.skin]
    weighted = {skin.joints[slot] for skin in skins for slot in np.flatnonzero(skin.totals()).tolist()}
    roles = {role: joints[node] for role, node in (scene.mapping or {}).items() if node in joints}
    wiring = (RigifyWiring if is_generated_rig(armature) else Wiring)(armature, joints.values(), roles, keeps_to_bones)
    wiring.connect({joints[node] for node in moved}, {joints[node] for node in weighted if node in joints})
    return wiring


def solve(wiring: Wiring, wanted: Mapping[str, Array]) -> Solution:
    """`wanted` has the joints' matrices in the armature's space, at each frame."""
    is_rigid = isinstance(wiring, RigifyWiring)  # its bones stretch by themselves to where their ends are put
    worlds = {wiring.bones[name]: trs.rigid(own) if is_rigid else own for name, own in wanted.items()}
    with rehearsal(wiring) as play:
        solution = solve_controls(wiring.rig, worlds, play)
    solution.bases.update(dict.fromkeys(wiring.rig.held, trs.IDENTITY[None]))
    return solution


def write_on_controls(
    scene: Scene,
    clip: Clip,
    holder: Node,
    owners: Mapping[Node, Owner],
    frames: Mapping[Node, Array],
    shapes: ShapeKeys,
    report: Report,
) -> list[Binding]:
    """`holder` is the armature's node, and `frames` take the axes of bones to those of their joints."""
    armature = owners[holder].obj
    names = bone_names(armature, owners)
    nodes, times = with_ancestors(names), _times(clip, scene.fps)
    worlds = played_worlds(nodes, clip, times)
    to_armature = TO_BLENDER @ trs.invert(worlds[holder])
    wanted = {name: to_armature @ worlds[node] @ frames[node].T for node, name in names.items()}
    wiring = wire(armature, scene, names, [node for node in names if node.name in clip.transforms])
    bases, misses = solve(wiring, wanted)
    report_misses(clip.name, misses, report)
    bindings = write_bases(clip, times, bases, wiring.owners, scene.fps, shapes)
    for binding in (binding for binding in bindings if binding.user == armature):
        key_settings(binding, wiring)
    return bindings


def _times(clip: Clip, fps: float) -> Array:
    """The clip's keys and every whole frame, since IK does not pass between two keys as the joints do."""
    keys = key_times(clip)
    frames = np.arange(int(clip.duration * fps) + 1) / fps
    after = np.searchsorted(keys, frames - _SAME_FRAME / fps).clip(max=len(keys) - 1)
    return merge_times([keys, frames[np.abs(keys[after] - frames) > _SAME_FRAME / fps]])


def report_misses(name: str, misses: list[Miss], report: Report) -> None:
    rolled = [miss for miss in misses if miss.is_only_roll]
    for own, what in (
        (rolled, "these bones point the right way, but no control can roll them by up to"),
        ([miss for miss in misses if miss not in rolled], "the rig holds these bones out of place, or back by up to"),
    ):
        if own:
            message = f"In '{name}', {what} {counted(round(max(miss.degrees for miss in own)), 'degree')}"
            report.warn(message, [miss.joint.name for miss in own], code="control-rig", about=[name])
