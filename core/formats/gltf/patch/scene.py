"""Writes a scene back into the document that it was read from, with its character tags."""

from __future__ import annotations

from collections.abc import Iterable

from ....model.clip import Track
from ....model.scene import Scene
from ....rig.skeletons import main_skeleton
from .. import drafts
from ..document import Document
from ..write.clips import ClipWriter
from .nodes import write_nodes


def write_scene(document: Document, scene: Scene, draft: str, stored: Iterable[Track] = ()) -> None:
    """`stored` are the tracks as they were read from the document."""
    write_nodes(document, scene)
    writer = ClipWriter(document, scene, stored)
    for clip in scene.clips:
        writer.write_clip(clip)
    for pose in scene.poses:
        writer.write_pose(pose)
        assert pose.gltf_index is not None and pose.pose_type is not None
        extensions = document.item("animations", pose.gltf_index).setdefault("extensions", {})
        extensions.setdefault(drafts.REFERENCE_POSE, {})["poseType"] = drafts.written_pose_type(pose.pose_type, draft)
    _put_poses_last(document, scene)
    if scene.joints() and (scene.poses or scene.mapping):
        top = main_skeleton(scene)[0]
        root = [top, *top.ancestors()][-1].gltf_index
        assert root is not None
        mapping = {
            role.value: node.gltf_index for role, node in (scene.mapping or {}).items() if node.gltf_index is not None
        }
        tag_character(document, root, mapping, draft, has_poses=bool(scene.poses))


def remove_poses(document: Document, scene: Scene) -> None:
    animations = document.json.pop("animations", [])
    kept = [index for index, animation in enumerate(animations) if drafts.pose_tag(animation) is None]
    if kept:
        document.json["animations"] = [animations[index] for index in kept]
    for clip in scene.clips:
        clip.gltf_index = None if clip.gltf_index is None else kept.index(clip.gltf_index)
    scene.poses = []
    document.undeclare(drafts.REFERENCE_POSE)


def tag_character(document: Document, root: int, mapping: dict[str, int], draft: str, *, has_poses: bool) -> None:
    extensions = document.json.setdefault("extensions", {})
    extensions[drafts.CHARACTER] = drafts.character(extensions.get(drafts.CHARACTER, {}), root, draft)
    document.declare(drafts.CHARACTER)
    if has_poses:
        document.declare(drafts.REFERENCE_POSE)
    if mapping or drafts.MAPPING in extensions:
        extensions[drafts.MAPPING] = drafts.mapping(extensions.get(drafts.MAPPING, {}), mapping, draft)
        document.declare(drafts.MAPPING)


def _put_poses_last(document: Document, scene: Scene) -> None:
    """So that a viewer plays a clip first. Only when clips were added after poses, since order may matter to others."""
    animations = document.json.get("animations", [])
    is_pose = [drafts.pose_tag(animation) is not None for animation in animations]
    if is_pose[:1] == [True] and not all(is_pose):
        order = sorted(range(len(animations)), key=is_pose.__getitem__)
        document.json["animations"] = [animations[index] for index in order]
        for clip in (*scene.clips, *scene.poses):
            clip.gltf_index = None if clip.gltf_index is None else order.index(clip.gltf_index)
