"""Objects and pose bones, seen alike: each has a transform."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import bpy
import numpy as np

from ...core.animation.motion import differences
from ...core.maths import quaternion, trs
from ...core.maths.arrays import Array, unit
from . import store
from .actions import assigned, strips_of
from .rests import edit_since, present_rests

_ROTATION_PROPERTIES = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
_SAME_VALUE = 1e-5
_FROM_WXYZ, _TO_WXYZ = [1, 2, 3, 0], [3, 0, 1, 2]


def to_quaternions(values: Array, mode: str) -> Array:
    """From the rotation property that `mode` uses."""
    if mode == "QUATERNION":
        return quaternion.normalize(values[..., _FROM_WXYZ])
    if mode == "AXIS_ANGLE":
        return quaternion.normalize(quaternion.from_axis_angle(unit(values[..., 1:]), values[..., 0]))
    return quaternion.from_euler(values, quaternion.EULER_ORDERS.index(mode))


def from_quaternions(keys: Array, mode: str) -> Array:
    """For a row of keys, which come out with no needless jump between neighbours."""
    if mode == "QUATERNION":
        return keys[:, _TO_WXYZ]
    if mode == "AXIS_ANGLE":
        axes = np.where(np.abs(keys[:, :3]).max(axis=1, keepdims=True) > 1e-9, unit(keys[:, :3]), [0, 1, 0])
        return np.column_stack([2 * np.arccos(np.clip(keys[:, 3], -1, 1)), axes])
    return np.unwrap(quaternion.to_euler(keys, quaternion.EULER_ORDERS.index(mode)), axis=0)


@dataclass(eq=False)
class Owner:
    obj: Any
    bone: Any = None  # a pose bone

    @property
    def object_or_bone(self) -> Any:
        return self.bone or self.obj

    @property
    def parent(self) -> Any:
        """The object or pose bone that it hangs from, if any."""
        return (self.bone.parent or self.obj) if self.bone else parent_bone(self.obj) or self.obj.parent

    @cached_property
    def prefix(self) -> str:
        return f"{bone_path(self.bone.name)}." if self.bone else ""

    @cached_property
    def rotation_mode(self) -> str:
        return str(self.object_or_bone.rotation_mode)

    @cached_property
    def properties(self) -> dict[str, str]:
        """The Blender property for each of a transform's paths."""
        rotation = _ROTATION_PROPERTIES.get(self.rotation_mode, "rotation_euler")
        return {"translation": "location", "rotation": rotation, "scale": "scale"}

    @cached_property
    def data_paths(self) -> dict[str, str]:
        """Those that have an effect: a connected bone ignores its location."""
        is_pinned = self.bone is not None and self.bone.bone.use_connect
        return {
            path: self.prefix + name for path, name in self.properties.items() if path != "translation" or not is_pinned
        }

    def values(self, path: str) -> tuple[float, ...]:
        values: tuple[float, ...] = getattr(self.object_or_bone, self.properties[path])[:]
        return values

    def set_basis(self, basis: Array, paths: Iterable[str] = trs.PATHS) -> None:
        for path in paths:
            values = basis[trs.PATHS[path]]
            values = from_quaternions(values[None], self.rotation_mode)[0] if path == "rotation" else values
            setattr(self.object_or_bone, self.properties[path], values.tolist())


def parent_bone(obj: Any) -> Any:
    is_on_bone = obj.parent and obj.parent_type == "BONE" and obj.parent.type == "ARMATURE"
    return obj.parent.pose.bones.get(obj.parent_bone) if is_on_bone else None


def current_bases(owners: list[Owner]) -> Array:
    bases = np.tile(trs.IDENTITY, (len(owners), 1))
    for mode in {owner.rotation_mode for owner in owners}:
        rows = [i for i, owner in enumerate(owners) if owner.rotation_mode == mode]
        bases[rows, trs.R] = to_quaternions(np.array([owners[i].values("rotation") for i in rows]), mode)
    for basis, owner in zip(bases, owners, strict=True):
        basis[trs.S] = owner.values("scale")
        if "translation" in owner.data_paths:
            basis[trs.T] = owner.values("translation")
    return bases


def played_paths(user: Any) -> set[str]:
    """What the animation that is switched on overwrites."""
    data = user.animation_data
    bindings = [b for track, strip, b in strips_of(user) if data.use_nla and not (track.mute or strip.mute)]
    if active := assigned(user):
        bindings.append(active)
    return {fcurve.data_path for binding in bindings for fcurve in binding.fcurves()}


def saved_bases(owners: list[Owner]) -> Array:
    """How things stand with no animation.

    Where an action hides that, it is what was stored, or else a bone's rest and an object's first key.
    """
    bases, played = current_bases(owners), {obj: played_paths(obj) for obj in {owner.obj for owner in owners}}

    @cache
    def clip_curves(obj: Any) -> dict[str, list[list[Any]]]:
        """By data path, the F-curves that each of its clips has for it."""
        found: dict[str, dict[Any, list[Any]]] = {}
        for binding in (b for _, _, b in strips_of(obj) if store.get(b.action, "pose_type") is None):
            for fcurve in binding.fcurves():
                found.setdefault(fcurve.data_path, {}).setdefault(binding, []).append(fcurve)
        return {data_path: list(clips.values()) for data_path, clips in found.items()}

    kept = stored_bases([owner for owner in owners if played[owner.obj]], "saved")
    for basis, owner in zip(bases, owners, strict=True):
        stored = kept[owner].tolist() if owner in kept else None
        for path, data_path in owner.data_paths.items():
            part = trs.PATHS[path]
            if data_path in played[owner.obj]:
                basis[part] = stored[part] if stored else trs.IDENTITY[part] if owner.bone else _first_key(owner, path)
            elif stored and np.abs(basis[part] - stored[part]).max() > _SAME_VALUE:
                clips = clip_curves(owner.obj).get(data_path, [])
                if any(_ever_gives(fcurves, owner.values(path)) for fcurves in clips):
                    basis[part] = stored[part]  # left behind by an action that played earlier, not posed by hand
    return bases


def _ever_gives(fcurves: list[Any], values: tuple[float, ...]) -> bool:
    """Whether one property's F-curves have these values at some frame."""
    ends = [frame for fcurve in fcurves for frame in fcurve.range()]
    fcurves = [fcurve for fcurve in fcurves if fcurve.array_index < len(values)]
    return any(
        all(abs(fcurve.evaluate(frame) - values[fcurve.array_index]) <= _SAME_VALUE for fcurve in fcurves)
        for frame in range(math.floor(min(ends)), math.ceil(max(ends)) + 1)
    )


def _first_key(owner: Owner, path: str) -> Array:
    values, playing = np.array(owner.values(path)), assigned(owner.obj)
    for fcurve in playing.fcurves() if playing else []:
        if fcurve.data_path == owner.data_paths[path] and fcurve.keyframe_points and fcurve.array_index < len(values):
            values[fcurve.array_index] = fcurve.keyframe_points[0].co[1]
    return to_quaternions(values, owner.rotation_mode) if path == "rotation" else values


def remember_saved(owners: list[Owner]) -> Array:
    """Call before assigning an action."""
    bases = saved_bases(owners)
    store_saved(owners, bases)
    return bases


def store_saved(owners: list[Owner], bases: Array) -> None:
    rests = {obj: present_rests(obj) for obj in {owner.obj for owner in owners if owner.bone}}
    for owner, basis in zip(owners, bases.tolist(), strict=True):
        store.put(owner.object_or_bone, saved=basis, rest=owner.bone and rests[owner.obj][owner.bone.name])


def stored_bases(owners: list[Owner], field: str) -> dict[Owner, Array]:
    """The "saved" or the "paused" pose of those that have one, for the bones as they now are."""
    stored = {owner: np.array(basis) for owner in owners if (basis := store.get(owner.object_or_bone, field))}
    for armature in {owner.obj for owner in stored if owner.bone}:
        rests = {bone.name: rest for bone in armature.pose.bones if (rest := store.get(bone, "rest"))}
        if edit := edit_since(armature, rests):
            own = {owner.bone.name: owner for owner in stored if owner.bone and owner.obj == armature}
            bases = np.array([stored[own[name]] if name in own else trs.IDENTITY for name in rests])
            # A bone that stood at rest still does, or Blender's Apply Pose as Rest Pose would be taken back.
            carried = np.where(_differ(bases, trs.IDENTITY)[:, None], edit.carry(bases), bases)
            stored |= {own[name]: basis for name, basis in zip(rests, carried, strict=True) if name in own}
    return stored


def _differ(a: Array, b: Array) -> Array:
    return np.any(list(differences(a, b).values()), axis=0)


def follow_rest_edit(armature: Any) -> None:
    """Restates the saved pose for the bones as they now are. Bones that stood in it go on doing so."""
    owners = [owner for owner in bone_owners(armature) if store.get(owner.bone, "saved")]
    rests = present_rests(armature)
    if all(store.get(owner.bone, "rest") == rests[owner.bone.name] for owner in owners):
        return
    old, new = (
        np.array([store.get(owner.bone, "saved") for owner in owners]),
        np.array(list(stored_bases(owners, "saved").values())),
    )
    for owner, basis in stored_bases(owners, "paused").items():
        store.put(owner.bone, paused=basis.tolist())
    store_saved(owners, new)
    is_posed, is_restated = differences(current_bases(owners), old), differences(new, old)
    for i, owner in enumerate(owners):
        owner.set_basis(new[i], [path for path in trs.PATHS if is_restated[path][i] and not is_posed[path][i]])


def bone_owners(armature: Any) -> list[Owner]:
    return [Owner(armature, bone) for bone in armature.pose.bones]


def owners_in(objects: Iterable[Any]) -> list[Owner]:
    """Each object, followed by its bones."""
    return [owner for obj in objects for owner in (Owner(obj), *(bone_owners(obj) if obj.pose else []))]


def bone_path(name: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(name)}"]'


def shape_path(name: str) -> str:
    return f'key_blocks["{bpy.utils.escape_identifier(name)}"].value'


def saved_weights(key: Any) -> dict[str, float]:
    played, stored = played_paths(key), store.get(key, "saved", {})
    return {b.name: stored.get(b.name, 0.0) if shape_path(b.name) in played else b.value for b in key.key_blocks}
