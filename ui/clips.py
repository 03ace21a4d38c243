"""The Clips panel."""

from typing import Any

import bpy

from ..bridge.data import store
from ..bridge.data.actions import assigned
from ..bridge.data.takes import bindings_of, is_pose
from ..operators.base import active_armature
from .sidebar import ForArmature


class TRUEPOSE_PT_clips(ForArmature, bpy.types.Panel):
    bl_label = "Clips"

    def draw(self, context: Any) -> None:
        armature = active_armature(context)
        row = self.layout.row(align=True)
        row.operator("truepose.add_clips", text="From Files", icon="FILEBROWSER")
        row.operator("truepose.copy_clips", text="From Armature", icon="ARMATURE_DATA")
        playing, column = assigned(armature), self.layout.column(align=True)
        actions = {binding.action for binding in bindings_of(armature) if not is_pose(binding.action)}
        for action in sorted(actions, key=lambda action: action.name):
            clip = store.get(action, "part_of") or action
            is_on = playing is not None and playing.action == action
            column.operator(
                "truepose.play_clip", text=store.source_name(clip), depress=is_on, translate=False
            ).clip = clip.name


CLASSES = (TRUEPOSE_PT_clips,)
