"""Reference poses in Blender: one-key actions with a pose type, listed on their armature."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.maths import trs
from ...core.maths.arrays import Array
from . import store
from .actions import ActionBuilder, Binding, assigned, frame_range, parts_of, strips_of
from .keyframes import fill
from .owners import bone_owners, from_quaternions, remember_saved, saved_bases, to_quaternions
from .takes import is_pose

_AT_REST = {"location": (0, 0, 0), "rotation_quaternion": (1, 0, 0, 0), "rotation_euler": (0, 0, 0),
            "rotation_axis_angle": (0, 0, 1, 0), "scale": (1, 1, 1)}  # fmt: skip


def poses_of(armature: Any) -> list[Any]:
    listed = store.get(armature.data, "poses", {})
    return [action for _, action in sorted(listed.items()) if isinstance(action, bpy.types.Action) and is_pose(action)]


def pose_type(action: Any) -> str:
    return str(store.get(action, "pose_type"))


def _list_poses(armature: Any, actions: list[Any]) -> None:
    store.put(armature.data, poses={f"{i:04}": action for i, action in enumerate(actions)})


def tag_pose(armature: Any, action: Any, kind: str) -> None:
    store.put(action, pose_type=kind)
    _list_poses(armature, list(dict.fromkeys([*poses_of(armature), action])))


def add_pose(armature: Any, name: str, kind: str, bases: Mapping[str, Array]) -> Any:
    """Keys every bone: as `bases` has it, or else at rest."""
    builder = ActionBuilder(name)
    for owner in bone_owners(armature):
        basis = bases.get(owner.bone.name, trs.IDENTITY)[None]
        for path, part in trs.PATHS.items():
            values = from_quaternions(basis[:, part], owner.rotation_mode) if path == "rotation" else basis[:, part]
            data_path = owner.prefix + owner.properties[path]
            fcurves = [builder.new_fcurve(armature, data_path, i, owner.bone.name) for i in range(values.shape[1])]
            fill(fcurves, np.zeros(1), values, np.ones(1, bool))
    action = builder.bindings[armature].action
    builder.bindings[armature].stash()  # Blender then keeps its paths right when a bone is renamed
    tag_pose(armature, action, kind)
    return action


def remove_pose(armature: Any, action: Any) -> None:
    if previewed(armature) == action:
        end_preview(armature)
    _list_poses(armature, [other for other in poses_of(armature) if other != action])
    for track, _, binding in list(strips_of(armature)):
        if binding.action == action and len(track.strips) == 1:
            armature.animation_data.nla_tracks.remove(track)
    if not any(action in poses_of(obj) for obj in bpy.data.objects if obj.type == "ARMATURE"):
        bpy.data.actions.remove(action)


def _binding(armature: Any, action: Any) -> Binding:
    parts = parts_of(action, armature) or [Binding(armature, action, None)]
    return max(parts, key=lambda part: sum(f.data_path.startswith("pose.") for f in part.fcurves()))


def posed_bases(armature: Any, action: Any) -> dict[str, Array]:
    """Each bone's basis at the action's first key."""
    binding = _binding(armature, action)
    frame = frame_range([binding])[0]
    keyed = {(fcurve.data_path, fcurve.array_index): fcurve.evaluate(frame) for fcurve in binding.fcurves()}
    paths, bases = {path for path, _ in keyed}, {}
    for owner in bone_owners(armature):
        values = {
            n: np.array([keyed.get((owner.prefix + n, i), v) for i, v in enumerate(rest)])
            for n, rest in _AT_REST.items()
        }
        mode, name = owner.rotation_mode, owner.properties["rotation"]
        if owner.prefix + name not in paths:  # its rotation mode was changed after the pose was made
            mode, name = ("XYZ", "rotation_euler") if mode == "QUATERNION" else ("QUATERNION", "rotation_quaternion")
        location = values["location"] * ("translation" in owner.data_paths)
        bases[owner.bone.name] = trs.make(location, to_quaternions(values[name], mode), values["scale"])
    return bases


def _converted(bone: Any, matrix: Any, posed: Mapping[str, Any], invert: bool) -> Any:
    above = (
        {"parent_matrix": posed[bone.parent.name], "parent_matrix_local": bone.parent.matrix_local}
        if bone.parent
        else {}
    )
    return bone.convert_local_to_pose(matrix, bone.matrix_local, invert=invert, **above)


def _parents_first(armature: Any) -> list[Any]:
    return sorted(armature.data.bones, key=lambda bone: len(bone.parent_recursive))


def posed_matrices(armature: Any, bases: Mapping[str, Array]) -> dict[str, Array]:
    """Where these bases put each bone in the armature's space, constraints aside."""
    posed: dict[str, Any] = {}
    for bone in _parents_first(armature):
        posed[bone.name] = _converted(bone, Matrix(trs.to_matrix(bases[bone.name]).tolist()), posed, invert=False)
    return {name: np.array(matrix) for name, matrix in posed.items()}


def bases_for(armature: Any, wanted: Mapping[str, Any]) -> dict[str, Array]:
    """The bases that put bones where `wanted` has them in the armature's space. The other bones stay at rest."""
    posed: dict[str, Any] = {}
    bases = {}
    for bone in _parents_first(armature):
        if bone.name in wanted:
            posed[bone.name] = Matrix(np.array(wanted[bone.name]).tolist())
            bases[bone.name] = np.array(_converted(bone, posed[bone.name], posed, invert=True))
        else:
            posed[bone.name] = _converted(bone, Matrix(), posed, invert=False)
    return dict(zip(bases, trs.from_matrix(np.array(list(bases.values()))), strict=True))


def previewed(armature: Any) -> Any:
    binding = assigned(armature)
    return binding.action if binding and is_pose(binding.action) else None


def preview(armature: Any, action: Any) -> None:
    if not previewed(armature):
        remember_saved(bone_owners(armature))
        playing = assigned(armature)
        slot = playing.slot.identifier if playing and playing.slot else None
        store.put(armature, paused_action=playing.action if playing else None, paused_slot=slot)
    _binding(armature, action).assign()


def end_preview(armature: Any) -> None:
    """Back to the pose and the action from before."""
    owners = bone_owners(armature)
    bases = saved_bases(owners)
    action, slot = store.get(armature, "paused_action"), store.get(armature, "paused_slot")
    parts = [part for part in parts_of(action, armature) if not slot or part.slot.identifier == slot] if action else []
    (parts[0] if parts else Binding(armature, None, None)).assign()
    for owner, basis in zip(owners, bases, strict=True):
        owner.set_basis(basis)
    store.put(armature, paused_action=None, paused_slot=None)
