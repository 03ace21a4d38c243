"""Makes documents that hold a character's nodes and clips, and nothing that is drawn."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import replace

import numpy as np

from ....model.clip import Clip
from ....model.scene import Scene
from ..document import Document
from ..read.meshes import inverse_binds
from .nodes import write_nodes
from .scene import write_scene

_NODE_KEYS = ("name", "children", "translation", "rotation", "scale", "matrix")


def clip_libraries(document: Document, scene: Scene, groups: list[list[Clip]], draft: str) -> list[Document]:
    """One for each group of clips. Skins stay, since engines build their skeletons from them."""
    write_nodes(document, scene)
    for node in scene.nodes:
        node.axes_change = np.eye(4)
    libraries = []
    for clips in groups:
        library = Document({key: deepcopy(document.json[key]) for key in ("asset", "scene") if key in document.json})
        for kind, keys in (
            ("scenes", ("name", "nodes")),
            ("nodes", _NODE_KEYS),
            ("skins", ("name", "joints", "skeleton")),
        ):
            for item in document.json.get(kind, []):
                library.append(kind, {key: deepcopy(item[key]) for key in keys if key in item})
        for skin, original in zip(library.json.get("skins", []), document.json.get("skins", []), strict=True):
            if "inverseBindMatrices" in original and not document.is_compressed(original["inverseBindMatrices"]):
                columns = inverse_binds(document, original).transpose(0, 2, 1).reshape(-1, 16)
                skin["inverseBindMatrices"] = library.add(columns.astype(np.float32))
        own, poses = ([replace(clip, weights=[], gltf_index=None) for clip in group] for group in (clips, scene.poses))
        write_scene(library, replace(scene, clips=own, poses=poses), draft)
        libraries.append(library)
    return libraries
