"""Writes the character extensions at a document's root."""

from __future__ import annotations

from collections.abc import Mapping

from ....model.scene import Scene
from ....rig.skeletons import main_skeleton
from .. import drafts
from ..document import Document


def tag_scene(document: Document, scene: Scene, indices: Mapping[str, int], draft: str) -> None:
    if scene.joints() and (scene.poses or scene.mapping):
        top = main_skeleton(scene)[0]
        mapping = {str(role): indices[node.name] for role, node in (scene.mapping or {}).items()}
        tag_character(document, indices[[top, *top.ancestors()][-1].name], mapping, draft, has_poses=bool(scene.poses))


def tag_character(document: Document, root: int, mapping: dict[str, int], draft: str, *, has_poses: bool) -> None:
    extensions = document.json.setdefault("extensions", {})
    extensions[drafts.CHARACTER] = drafts.character(extensions.get(drafts.CHARACTER, {}), root, draft)
    document.declare(drafts.CHARACTER)
    if has_poses:
        document.declare(drafts.REFERENCE_POSE)
    if mapping or drafts.MAPPING in extensions:
        extensions[drafts.MAPPING] = drafts.mapping(extensions.get(drafts.MAPPING, {}), mapping, draft)
        document.declare(drafts.MAPPING)
