"""Writes a scene into a copy of the document that it was read from, and keeps whatever has not changed."""

from __future__ import annotations

from ....model.scene import Scene
from ....options import ExportOptions
from ....report import Report
from .. import drafts
from ..document import Document
from ..origin import Origin
from ..write.tags import tag_scene
from .clips import patch_clips
from .meshes import patch_meshes
from .nodes import patch_nodes
from .pruning import prune_accessors, used_accessors


def patch_scene(scene: Scene, options: ExportOptions, report: Report) -> tuple[Document, dict[str, int]]:
    origin = scene.origin
    assert isinstance(origin, Origin)
    document, draft = origin.document.copy(), options.draft or scene.draft or drafts.DEFAULT_DRAFT
    used_before = used_accessors(document)
    indices = patch_nodes(document, scene, origin, report)
    patch_meshes(document, scene, origin, options.morph_normals)
    patch_clips(document, scene, origin, indices, draft, report)
    tag_scene(document, scene, indices, draft)
    prune_accessors(document, used_before - used_accessors(document))
    return document, indices
