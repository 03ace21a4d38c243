"""File > Export, and the collection exporter."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy_extras.io_utils import ExportHelper

from ..bridge.data import store
from ..bridge.data.state import progress
from ..bridge.exporter import export_file
from ..bridge.gltf_addon.export import Content
from ..bridge.record.replay import export_replay
from ..core.formats.gltf.drafts import DRAFTS
from ..core.options import POSE_LETTERS, ExportOptions
from ..core.report import Report, counted
from .base import Reporting, form, glob_of

_SUFFIXES = {"GLB": ".glb", "GLTF": ".gltf"}
_SECTIONS = (
    ("Include", False, ("use_selection", "use_visible", "clips", "images", "apply_modifiers")),
    ("Character", False, ("write_poses", "add_poses", "stand", "bone_names", "draft")),
    (
        "Animation",
        True,
        ("root_motion", "reduce_keys", "tolerance", "keep_tracks", "short_rotations", "animations_only", "split_clips"),
    ),
    ("Meshes", True, ("max_influences", "morph_normals", "compress")),
)


def _choice(name: str, description: str, *items: tuple[str, str, str], **settings: Any) -> Any:
    return EnumProperty(name=name, description=description, items=items, **settings)


class ExportFile(Reporting, bpy.types.Operator, ExportHelper):
    """Export glTF that plays as the scene does, with tagged reference poses"""

    bl_idname = "export_scene.truepose"
    bl_label = "Export with True Pose"
    bl_options = {"PRESET"}

    filename_ext = ".glb"
    filter_glob: glob_of((".glb", ".gltf"))
    collection: StringProperty(
        name="Collection", description="Export only this collection", options={"HIDDEN", "SKIP_SAVE"}
    )
    file_format: _choice(
        "Format",
        "How the files are laid out",
        ("GLB", "Binary (.glb)", "One file"),
        ("GLTF", "Separate (.gltf)", "JSON, with its buffer and textures beside it"),
    )
    use_selection: BoolProperty(name="Selected Only", description="Export only the selected objects")
    use_visible: BoolProperty(name="Visible Only", description="Export only the visible objects")
    clips: _choice(
        "Clips",
        "Which animation to export",
        ("ALL", "All", "Each action, and the timeline too if the NLA, drivers or physics make it play more"),
        ("ACTIONS", "Actions", "A clip for each action"),
        ("TIMELINE", "Timeline", "One clip of the scene's frame range, as it plays"),
        ("NONE", "None", "No clips"),
    )
    images: _choice(
        "Images",
        "How textures are stored",
        ("AUTO", "Automatic", "PNG and JPEG stay as they are, and the rest become PNG"),
        ("JPEG", "JPEG", "Smaller. Images with alpha stay PNG"),
        ("WEBP", "WebP", "Smallest"),
        ("NONE", "None", "No images"),
    )
    apply_modifiers: BoolProperty(
        name="Apply Modifiers",
        description="Apply modifiers other than Armature, except on meshes with shape keys",
        default=True,
    )
    write_poses: BoolProperty(
        name="Reference Poses",
        description="Write the tagged poses, or else the rest pose, and a T-pose if there is none",
        default=True,
    )
    add_poses: _choice(
        "Also Add",
        "Poses to generate for a humanoid, in place of the default T-pose",
        ("T", "T", "Arms level"),
        ("A", "A", "Arms 45 degrees down"),
        ("I", "I", "Arms beside the body"),
        options={"ENUM_FLAG"},
    )
    stand: _choice(
        "Stand In",
        "The pose that the nodes are in when no clip plays",
        ("saved", "Saved Pose", "As the character stands without animation"),
        ("bind", "Rest Pose", "As the skin was attached"),
        ("T", "T-Pose", "For engines that do not read the tags"),
    )
    bone_names: _choice(
        "Bone Names",
        "What mapped joints are called",
        ("source", "Source", "As in the source file"),
        ("humanoid", "Humanoid", "As in Godot's humanoid profile"),
    )
    draft: _choice(
        "Draft", "Which draft of the character extensions to write", *((d, d, f"The draft of {d}") for d in DRAFTS)
    )
    root_motion: _choice(
        "Root Motion",
        "What to do with travel and turning on the ground",
        ("keep", "Keep", "Leave it where it is"),
        ("extract", "Extract", "Move it onto a root bone"),
        ("remove", "Remove", "Play every clip on the spot"),
    )
    reduce_keys: BoolProperty(
        name="Reduce Keys", description="Drop the keys that make no visible difference", default=True
    )
    tolerance: FloatProperty(
        name="Tolerance",
        description="How far reduction may move any point. 0 is 0.1 mm for each 1.8 m of the model",
        min=0,
        precision=5,
        step=0.01,
        unit="LENGTH",
    )
    keep_tracks: BoolProperty(
        name="Keep Still Tracks", description="For clips that are blended with those of other files"
    )
    short_rotations: BoolProperty(
        name="16-Bit Rotations", description="Store rotations in half the bytes, within the tolerance"
    )
    animations_only: BoolProperty(name="Animations Only", description="Write the nodes and clips, but no meshes")
    split_clips: BoolProperty(name="One File per Clip", description="Write each clip, with no meshes, as NAME@CLIP")
    max_influences: IntProperty(
        name="Max Influences", description="How many joints may move one vertex. 0 keeps all", min=0
    )
    morph_normals: BoolProperty(name="Shape Key Normals", description="Write normals for shape keys", default=True)
    compress: BoolProperty(name="Draco Compression", description="Compress meshes, if this Blender has Draco")

    def check(self: Any, _context: Any) -> bool:
        path = Path(self.filepath)
        if not path.name or path.suffix == _SUFFIXES[self.file_format] or self.filepath.endswith(("/", "\\")):
            return False
        stem = self.filepath[: -len(path.suffix)] if path.suffix.lower() in _SUFFIXES.values() else self.filepath
        self.filepath = stem + _SUFFIXES[self.file_format]
        return True

    def draw(self, context: Any) -> None:
        layout = form(self.layout)
        layout.prop(self, "file_format")
        is_in_browser = context.space_data is None or context.space_data.type == "FILE_BROWSER"
        needs = {"tolerance": self.reduce_keys, "short_rotations": self.reduce_keys, "add_poses": self.write_poses}
        for title, is_closed, names in _SECTIONS:
            header, body = layout.panel(f"TRUEPOSE_export_{title.lower()}", default_closed=is_closed)
            header.label(text=title)
            for name in names if body else ():
                if is_in_browser or name != "use_selection":
                    row = body.row()
                    row.active = needs.get(name, True)
                    row.prop(self, name)

    def run(self, context: Any, report: Report) -> str:
        path = self.path()
        if path.suffix.lower() not in _SUFFIXES.values():
            path = path.with_name(path.name + _SUFFIXES[self.file_format])
        content = Content(
            selected_only=self.use_selection,
            visible_only=self.use_visible,
            collection=self.collection,
            clips=self.clips,
            images=self.images,
            apply_modifiers=self.apply_modifiers,
            compress=self.compress,
        )
        options = ExportOptions(
            poses=tuple(letter for letter in POSE_LETTERS if letter in self.add_poses) or None,
            tolerance=(self.tolerance or None) if self.reduce_keys else 0,
            max_influences=self.max_influences or None,
            **{name: getattr(self, name) for name in _SAME_NAMES},
        )
        export = export_replay if store.get(context.scene, "is_replay") else export_file
        with progress(0, 1):
            export(path, content, options, report)
        return f"Exported {path.name}: {counted(len(report.clips), 'clip')}, {counted(len(report.poses), 'pose')}"


_SAME_NAMES = ("write_poses", "stand", "bone_names", "draft", "root_motion", "keep_tracks", "short_rotations",
               "animations_only", "split_clips", "morph_normals")  # fmt: skip


class CollectionExporter(bpy.types.FileHandler):
    bl_idname = "TRUEPOSE_FH_export"
    bl_label = "True Pose glTF"
    bl_export_operator = ExportFile.bl_idname
    bl_file_extensions = ".glb;.gltf"


CLASSES = (ExportFile, CollectionExporter)
