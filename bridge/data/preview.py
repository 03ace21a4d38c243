"""Shows a reference pose, and afterwards gives back the action and the pose from before, keyed or not."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from . import store
from .actions import Binding, assigned, paused_binding
from .owners import bone_owners, current_bases, played_paths, remember_saved, saved_bases, stored_bases
from .pose_actions import pose_binding, previewed, restate_pose
from .unkeyed import evaluate


def preview(armature: Any, action: Any) -> None:
    if not previewed(armature):
        evaluate()
        owners, playing = bone_owners(armature), assigned(armature)
        remember_saved(owners)
        for owner, basis in zip(owners, current_bases(owners).tolist(), strict=True):
            store.put(owner.bone, paused=basis)
        slot = playing.slot.identifier if playing and playing.slot else None
        store.put(armature, paused_action=playing and playing.action, paused_slot=slot, paused_frame=_frame())
    pose_binding(armature, restate_pose(armature, action)).assign()


def end_preview(armature: Any) -> None:
    _resume(armature)
    store.put(armature, paused_action=None, paused_slot=None, paused_frame=None)
    for bone in armature.pose.bones:
        if store.get(bone, "paused"):
            store.put(bone, paused=None)


def _frame() -> float:
    scene: Any = bpy.context.scene
    return float(scene.frame_current_final)


def _resume(armature: Any) -> None:
    owners = bone_owners(armature)
    saved, paused = saved_bases(owners), stored_bases(owners, "paused")
    (paused_binding(armature) or Binding(armature, None, None)).assign()
    for owner, basis in zip(owners, saved, strict=True):
        owner.set_basis(basis)
    evaluate()
    played = set() if store.get(armature, "paused_frame") == _frame() else played_paths(armature)
    for owner, basis in paused.items():
        owner.set_basis(basis, [path for path, data_path in owner.data_paths.items() if data_path not in played])


@contextmanager
def previews_paused(users: Iterable[Any]) -> Iterator[None]:
    """So that the scene plays as it did before them."""
    with ExitStack() as stack:
        for armature in (user for user in users if getattr(user, "pose", None) and previewed(user)):
            stack.callback(pose_binding(armature, armature.animation_data.action).assign)
            _resume(armature)
        yield
