"""What the sidebar does to one armature: finding its bones and making poses."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from ..core.animation.motion import pose_of
from ..core.errors import TruePoseError
from ..core.humanoid.mapping.file import mapping_faults
from ..core.humanoid.mapping.search import find_humanoid
from ..core.humanoid.poses.labels import label_faults, shape_of
from ..core.humanoid.poses.reference import generated_pose, measured, settle_mapping
from ..core.maths import trs
from ..core.options import ExportOptions
from ..core.report import Report
from .data import store
from .data.links import TO_BLENDER
from .data.mapping import store_mapping, store_match, stored_mapping
from .data.pose_actions import add_pose, bases_for, remove_pose
from .read.scene import Content, Reading, read_blender


def read_rig(armature: Any, clips: str = "NONE", ignores_constraints: bool = False) -> Reading:
    """The armature and its meshes, exactly as the export would see them."""
    scene: Any = bpy.context.scene
    members = {obj for obj in scene.objects if obj.type == "MESH" and obj.find_armature() == armature}
    above = armature
    while above:
        members.add(above)
        above = above.parent
    content = Content(
        only=frozenset(members),
        clips=clips,
        images="NONE",
        apply_modifiers=False,
        ignores_constraints=ignores_constraints,
    )
    reading = read_blender(content, ExportOptions(morph_normals=False), Report())
    if not reading.scene.joints():
        raise TruePoseError(f"'{armature.name}' has no bones that would be exported")
    return reading


def find_bones(armature: Any) -> bool:
    """Gives whether it is a humanoid."""
    reading = read_rig(armature)
    match = find_humanoid(reading.scene)
    store_match(match, reading.graph.owners)
    return bool(match.roles)


def load_bones(armature: Any, path: Path, report: Report) -> None:
    reading = read_rig(armature)
    settle_mapping(reading.scene, path, report)
    owners = reading.graph.owners
    store_mapping(
        armature.data, {role.value: owners[n].bone.name for role, n in (reading.scene.mapping or {}).items()}, set()
    )


def mapped_rig(armature: Any, clips: str = "NONE", ignores_constraints: bool = False) -> Reading:
    reading = read_rig(armature, clips, ignores_constraints)
    if reading.scene.mapping is None:
        match = find_humanoid(reading.scene)
        reading.scene.mapping = match.roles
        if stored_mapping(armature.data) is None:
            store_match(match, reading.graph.owners)
    return reading


def bake_pose(armature: Any, from_rest: bool, pose_type: str | None, name: str, report: Report) -> Any:
    """A `pose_type` of None is measured. The current pose is taken as it shows, constraints and all."""
    if from_rest:
        bases = {}
    else:
        view_layer: Any = bpy.context.view_layer
        view_layer.update()
        bases = bases_for(armature, {bone.name: bone.matrix for bone in armature.pose.bones})
    action = add_pose(armature, name or "Pose", pose_type or "", bases)
    try:
        scene = mapped_rig(armature).scene
    except TruePoseError:
        remove_pose(armature, action)
        raise
    at = measured(scene, pose_of(scene, scene.poses[-1]))
    kind = pose_type or shape_of(at)
    store.put(action, pose_type=kind)
    if not name:
        name_pose(action, kind)
    if faults := label_faults(kind, at):
        report.warn(
            f"The pose is labelled {kind}, but {', and '.join(faults)}", code="wrong-pose-label", about=[action.name]
        )
    return action


def name_pose(action: Any, name: str) -> None:
    action.name = name
    store.put(action, source_name=None, given_name=None)
    store.remember_name(action, name)


def generate_pose(armature: Any, pose_type: str) -> Any:
    reading = mapped_rig(armature)
    scene, graph = reading.scene, reading.graph
    if faults := mapping_faults(scene.mapping or {}):
        raise TruePoseError(
            f"The humanoid mapping cannot be used: {faults[0]}" if scene.mapping else "This is not a humanoid"
        )
    worlds = dict(zip(scene.nodes, scene.worlds(generated_pose(scene, pose_type)), strict=True))
    holder = next(node for node, owner in graph.owners.items() if owner.obj == armature and not owner.bone)
    to_armature = TO_BLENDER @ trs.invert(worlds[holder])
    wanted = {
        owner.bone.name: to_armature @ worlds[node] @ graph.frames[node].T
        for node, owner in graph.owners.items()
        if owner.bone and owner.obj == armature
    }
    return add_pose(armature, pose_type, pose_type, bases_for(armature, wanted))


def mapped_source_names(armature: Any) -> dict[str, str]:
    """The mapping, with bones called as the source file calls them."""
    bones = armature.data.bones
    return {
        role: store.source_name(bones[name])
        for role, name in (stored_mapping(armature.data) or {}).items()
        if name in bones
    }
