"""File > Import, and drag and drop."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from bpy_extras.io_utils import ImportHelper, poll_file_object_drop

from ..bridge.data.state import progress
from ..bridge.importer import import_file
from ..core.errors import TruePoseError
from ..core.files import FBX_SUFFIXES, USD_SUFFIXES
from ..core.options import ReadOptions
from ..core.report import Report, counted
from .base import PicksFiles, Reporting, absolute, form, glob_of


class ImportFile(Reporting, PicksFiles, bpy.types.Operator, ImportHelper):
    """Import FBX or USD exactly as authored, upright and in metres"""

    bl_idname = "import_scene.truepose"
    bl_label = "Import with True Pose"
    bl_options = {"UNDO", "PRESET"}

    filter_glob: glob_of(FBX_SUFFIXES + USD_SUFFIXES)
    source_up: EnumProperty(
        name="Up Axis",
        description="Which way is up in the file. Change it only if the file lies about itself",
        items=[("FILE", "As Stated", "Trust the file"), ("Y", "Y", "Y is up"), ("Z", "Z", "Z is up")],
    )
    source_unit: FloatProperty(
        name="Metres per Unit",
        description="How long one of the file's units is, such as 0.01 for centimetres. 0 trusts the file",
        min=0,
        precision=4,
    )
    keep_references: BoolProperty(
        name="Keep USD References", description="Do not correct referenced assets that have another up axis or unit"
    )
    textures: StringProperty(name="Texture Folder", description="Also look for textures in this folder and below it")

    def invoke(self: Any, context: Any, _event: Any) -> Any:
        return self.invoke_popup(context)

    def draw(self, _context: Any) -> None:
        layout = form(self.layout)
        for name in ("source_up", "source_unit", "textures", "keep_references"):
            layout.prop(self, name)

    def run(self, context: Any, report: Report) -> str:
        options = ReadOptions(
            source_up=None if self.source_up == "FILE" else self.source_up,
            source_unit=float(f"{self.source_unit:.7g}") or None,
            keep_references=self.keep_references,
            texture_folders=(absolute(self.textures),) if self.textures else (),
        )
        paths, objects, failures = self.paths(), [], []
        with progress(0, len(paths)) as reached:
            for done, path in enumerate(paths):
                reached(done)
                own = Report()
                try:
                    objects += import_file(path, options, own)
                    report.adopt_warnings(own)
                except TruePoseError as error:
                    failures.append(str(error))
        if len(failures) == len(paths):
            raise TruePoseError("\n".join(failures))
        report.errors += failures
        for obj in objects:
            obj.select_set(True)
        return f"Imported {counted(len(objects), 'object')}"


class DropHandler(bpy.types.FileHandler):
    bl_idname = "TRUEPOSE_FH_import"
    bl_label = "True Pose"
    bl_import_operator = ImportFile.bl_idname
    bl_file_extensions = ";".join(FBX_SUFFIXES + USD_SUFFIXES)

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return bool(poll_file_object_drop(context))


CLASSES = (ImportFile, DropHandler)
