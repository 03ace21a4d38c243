"""Putting the motion of files or of another armature on the active one."""

from typing import Any

import bpy
from bpy.props import StringProperty
from bpy_extras.io_utils import ImportHelper

from ..bridge import rig_clips
from ..core.errors import TruePoseError
from ..core.formats.table import READABLE, readable_files, suffixes_of
from ..core.options import ExportOptions, ReadOptions
from ..core.report import Report, counted
from .base import OnArmature, PicksFiles, active_armature, form, glob_of
from .options import options_of, with_settings

_SUFFIXES = suffixes_of(READABLE)


@with_settings("contacts", "plant_feet", "clip_pose", "clip_mapping_file", "source_up", "source_unit")
class AddClips(OnArmature, PicksFiles, bpy.types.Operator, ImportHelper):
    """Retarget the motion in some files, or in a whole folder, onto this armature as actions"""

    bl_idname = "truepose.add_clips"
    bl_label = "Add Clips"
    bl_options = {"UNDO"}

    filter_glob: glob_of(_SUFFIXES)

    def draw(self, _context: Any) -> None:
        layout = form(self.layout)
        layout.prop(self, "contacts")
        layout.prop(self, "plant_feet")
        layout.prop(self, "clip_pose")
        layout.prop(self, "clip_mapping_file")
        layout.label(text="BVH")
        layout.prop(self, "source_up")
        layout.prop(self, "source_unit")

    def run(self, context: Any, report: Report) -> str:
        paths = [file for path in self.paths() for file in readable_files(path, report, READABLE)]
        actions = rig_clips.add_clips_from_files(
            active_armature(context), paths, options_of(self, ExportOptions), report, options_of(self, ReadOptions)
        )
        if not actions:
            raise TruePoseError("No clips were added")
        for correction in report.corrections:
            self.report({"INFO"}, correction)
        return f"Added {counted(len(actions), 'action')}"


@with_settings("contacts", "plant_feet")
class CopyClips(OnArmature, bpy.types.Operator):
    """Retarget the actions of another armature onto this one"""

    bl_idname = "truepose.copy_clips"
    bl_label = "Copy Clips"

    source: StringProperty(
        name="From",
        description="The armature whose actions to take",
        search=lambda _self, context, _text: [obj.name for obj in _others(context)],
    )

    @staticmethod
    def why_not(armature: Any) -> str:
        return "" if _others(bpy.context) else "The scene has no other armature"

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        others = _others(context)
        self.source = next((obj for obj in others if obj.select_get()), others[0]).name
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Any, report: Report) -> str:
        source = next((obj for obj in _others(context) if obj.name == self.source), None)
        if source is None:
            raise TruePoseError(f"The scene has no other armature called '{self.source}'")
        actions = rig_clips.add_clips_from_armature(
            active_armature(context), source, options_of(self, ExportOptions), report
        )
        return f"Added {counted(len(actions), 'action')}"


class PlayClip(OnArmature, bpy.types.Operator):
    """Switch to this clip, on everything that it animates, and fit the timeline to it"""

    bl_idname = "truepose.play_clip"
    bl_label = "Show Clip"
    bl_options = {"UNDO"}

    clip: StringProperty(name="Clip", description="The name of the clip's action", options={"HIDDEN"})

    def run(self, context: Any, report: Report) -> None:
        rig_clips.show_clip(active_armature(context), self.clip)


def _others(context: Any) -> list[Any]:
    return [obj for obj in context.scene.objects if obj.type == "ARMATURE" and obj != active_armature(context)]


CLASSES = (AddClips, CopyClips, PlayClip)
