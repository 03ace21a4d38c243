"""The Record panel."""

from typing import Any

import bpy

from ..bridge.record.session import live_session
from ..operators.base import form
from .sidebar import Sidebar, paragraph


class TRUEPOSE_PT_record(Sidebar, bpy.types.Panel):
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
            paragraph(context, self.layout, "Recording. Undo ends it", "REC")


CLASSES = (TRUEPOSE_PT_record,)
