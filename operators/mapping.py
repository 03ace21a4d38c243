"""Finding, saving and loading the humanoid mapping."""

from typing import Any

import bpy
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..bridge import rigs
from ..bridge.data.mapping import stored_mapping
from ..core.humanoid.mapping.file import save_mapping
from ..core.report import Advice, Report
from .base import OnArmature, active_armature, glob_of


class FindBones(OnArmature, bpy.types.Operator):
    """Work out which bone plays each humanoid role. This replaces the present mapping"""

    bl_idname = "truepose.find_bones"
    bl_label = "Find Bones"

    def run(self, context: Any, report: Report) -> str | None:
        armature = active_armature(context)
        if not rigs.find_bones(armature):
            advice = Advice("Its bones can still be mapped one by one")
            report.warn(
                f"'{armature.name}' does not look like a humanoid",
                code="not-humanoid",
                about=[armature.name],
                advice=advice,
            )
            return None
        return f"Mapped {len(stored_mapping(armature.data) or {})} bones"


class SaveMapping(OnArmature, bpy.types.Operator, ExportHelper):
    """Save the mapping as JSON, for other armatures and for --map"""

    bl_idname = "truepose.save_mapping"
    bl_label = "Save Mapping"
    bl_options: set[Any] = set()

    filename_ext = ".json"
    filter_glob: glob_of((".json",))

    @staticmethod
    def why_not(armature: Any) -> str:
        return "" if stored_mapping(armature.data) else "No bones are mapped yet"

    def run(self, context: Any, report: Report) -> str:
        save_mapping(self.path(), rigs.mapped_source_names(active_armature(context)))
        return "Saved the mapping"


class LoadMapping(OnArmature, bpy.types.Operator, ImportHelper):
    """Take bones for the humanoid roles from a JSON file"""

    bl_idname = "truepose.load_mapping"
    bl_label = "Load Mapping"
    bl_options = {"UNDO"}

    filter_glob: glob_of((".json",))

    def run(self, context: Any, report: Report) -> str:
        rigs.load_bones(active_armature(context), self.path(), report)
        return "Loaded the mapping"


CLASSES = (FindBones, SaveMapping, LoadMapping)
