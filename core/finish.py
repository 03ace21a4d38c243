"""The last steps of every conversion: from a document and its scene to files on disk."""

from __future__ import annotations

from pathlib import Path

from .animation.clip import Clip
from .animation.motion import hold_what_others_move
from .animation.reduce import reduce_clips
from .files import write_whole
from .gltf import drafts
from .gltf.document import Document
from .gltf.files import encode
from .gltf.writer import write_scene
from .options import ExportOptions
from .report import Report
from .rig.normalize import normalize_rig
from .scene import Scene


def finish(document: Document, scene: Scene, output: Path, options: ExportOptions, report: Report) -> None:
    normalize_rig(scene, report, edit_meshes=False)
    if scene.joints() and not scene.poses:
        pose = Clip("RestPose", pose_type="RestPose")
        for node, bind in zip(scene.nodes, scene.bind_pose(), strict=True):
            pose.set_motion(node.name, bind[:1] * 0, bind[None])
        scene.poses.append(pose)
    hold_what_others_move(scene, scene.clips)
    reduce_clips(scene, scene.clips, options.tolerance, keep_tracks=options.keep_tracks, shorts=options.short_rotations)
    write_scene(document, scene, options.draft or drafts.DEFAULT_DRAFT)
    write_whole(encode(document, output))
