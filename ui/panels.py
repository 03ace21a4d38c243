"""The True Pose tab of the 3D Viewport's sidebar."""

import textwrap
from typing import Any

import bpy

from ..bridge.data import pose_actions, store
from ..bridge.data.actions import assigned
from ..bridge.data.mapping import doubtful_roles, stored_mapping
from ..bridge.data.takes import bindings_of, is_pose
from ..bridge.record.session import live_session
from ..core.formats.table import IMPORTABLE, names_of
from ..core.model.roles import REQUIRED, BodyPart, Role
from ..core.options import POSE_LETTERS
from ..operators.base import active_armature, form
from .properties import role_title

_LETTER_WIDTH, _MARGINS = 6.2, 75  # pixels


def _paragraph(context: Any, layout: Any, text: str, icon: str) -> None:
    letters = (context.region.width / context.preferences.system.ui_scale - _MARGINS) / _LETTER_WIDTH
    column = layout.column(align=True)
    column.scale_y = 0.8
    for i, line in enumerate(textwrap.wrap(text, max(int(letters), 12))):
        column.label(text=line, icon="BLANK1" if i else icon, translate=False)


class _Sidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "True Pose"
    layout: Any


class _ForArmature(_Sidebar):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return active_armature(context) is not None


class TRUEPOSE_PT_character(_Sidebar, bpy.types.Panel):
    bl_label = "Character"

    def draw(self, context: Any) -> None:
        row = self.layout.row(align=True)
        row.operator("import_scene.truepose", text="Import", icon="IMPORT")
        row.operator("export_scene.truepose", text="Export", icon="EXPORT")
        armature = active_armature(context)
        if armature is None:
            _paragraph(context, self.layout, f"Drop in an {names_of(IMPORTABLE)} file, or select an armature", "INFO")
            return
        for field, title, icon in (("warnings", "Needs Attention", "ERROR"), ("corrections", "Corrected", "CHECKMARK")):
            if notes := store.get(armature.data, field, "").splitlines():
                header, body = self.layout.panel(f"TRUEPOSE_{field}", default_closed=len(notes) > 3)
                header.label(text=f"{title} ({len(notes)})")
                for note in notes if body else []:
                    _paragraph(context, body, note, icon)


def _role_groups() -> dict[str, list[Role]]:
    """The roles under each heading of the humanoid panel. The eyes are listed with the head."""
    groups: dict[str, list[Role]] = {}
    for role in Role:
        side = f"{role.side.title()} " if role.side and role.body_part is not BodyPart.HEAD else ""
        groups.setdefault(side + role.body_part, []).append(role)
    return groups


class TRUEPOSE_PT_humanoid(_ForArmature, bpy.types.Panel):
    bl_label = "Humanoid"

    def draw(self, context: Any) -> None:
        data = active_armature(context).data
        row = self.layout.row(align=True)
        row.operator("truepose.find_bones", icon="VIEWZOOM")
        row.operator("truepose.load_mapping", text="", icon="FILE_FOLDER")
        row.operator("truepose.save_mapping", text="", icon="FILE_TICK")
        mapping, doubtful = stored_mapping(data), doubtful_roles(data)
        missing = {role for role, bone in (mapping or {}).items() if bone not in data.bones}
        if mapping:
            missing |= set(REQUIRED) - mapping.keys()
        else:
            _paragraph(context, self.layout, "Not mapped yet" if mapping is None else "Not a humanoid", "INFO")
        for part, roles in _role_groups().items():
            header, body = self.layout.panel(f"TRUEPOSE_{part.replace(' ', '_')}", default_closed=True)
            mapped = sum(role in (mapping or {}) for role in roles)
            header.label(text=f"{part}  {mapped}/{len(roles)}")
            if flagged := [
                icon for icon, group in (("ERROR", missing), ("QUESTION", doubtful)) if group.intersection(roles)
            ]:
                header.label(text="Missing" if flagged[0] == "ERROR" else "Doubtful", icon=flagged[0])
            for role in roles if body else []:
                row = form(body.row())
                row.alert = role in missing
                title = role_title(role if role.body_part is BodyPart.HEAD else role.removeprefix(role.side or ""))
                icon = "ERROR" if role in missing else "QUESTION" if role in doubtful else "BONE_DATA"
                row.prop_search(data.truepose_bones, role, data, "bones", text=title, icon=icon)


class TRUEPOSE_PT_poses(_ForArmature, bpy.types.Panel):
    bl_label = "Reference Poses"

    def draw(self, context: Any) -> None:
        armature = active_armature(context)
        poses, column = pose_actions.poses_of(armature), self.layout.column(align=True)
        for action in poses:
            name, kind, is_shown = (
                store.source_name(action),
                pose_actions.pose_type(action),
                pose_actions.previewed(armature) == action,
            )
            row = column.row(align=True)
            text, icon = name if name == kind else f"{name} ({kind})", "HIDE_OFF" if is_shown else "HIDE_ON"
            row.operator(
                "truepose.preview_pose", text=text, icon=icon, depress=is_shown, translate=False
            ).pose = action.name
            row.operator("truepose.rename_pose", text="", icon="GREASEPENCIL").pose = action.name
            row.operator("truepose.remove_pose", text="", icon="X").pose = action.name
        if not poses:
            _paragraph(context, column, "None yet. The export adds the rest pose, and a humanoid's T-pose", "INFO")
        row = self.layout.row(align=True)
        for letter in POSE_LETTERS:
            row.operator("truepose.generate_pose", text=f"Add {letter}").pose_type = f"{letter}Pose"
        row = self.layout.row(align=True)
        row.operator("truepose.bake_pose", text="Bake Rest").source = "REST"
        row.operator("truepose.bake_pose", text="Bake Current").source = "CURRENT"


class TRUEPOSE_PT_clips(_ForArmature, bpy.types.Panel):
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


class TRUEPOSE_PT_record(_Sidebar, bpy.types.Panel):
    bl_label = "Record"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        settings, is_running = context.scene.truepose_recorder, live_session() is not None
        column = form(self.layout.column())
        column.enabled = not is_running
        for name in ("mode", "position", "rotation", "scale", "folder"):
            column.prop(settings, name)
        row = self.layout.row(align=True)
        row.operator("truepose.record", icon="REC", depress=is_running)
        row.operator("truepose.stop_recording", icon="SNAP_FACE")
        row.operator("truepose.load_recording", text="", icon="FILE_FOLDER")
        if is_running:
            _paragraph(context, self.layout, "Recording. Undo ends it", "REC")


CLASSES = (TRUEPOSE_PT_character, TRUEPOSE_PT_humanoid, TRUEPOSE_PT_poses, TRUEPOSE_PT_clips, TRUEPOSE_PT_record)
