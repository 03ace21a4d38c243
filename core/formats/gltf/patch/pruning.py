"""Removes accessors that nothing uses any more, with their bytes."""

from __future__ import annotations

from collections.abc import Iterator

from ..document import MESHOPT, Document, Json
from ..read.meshes import DRACO
from ..safety import unknown_extensions

Reference = tuple[Json, str]  # an object, and the key under which it holds an index


def prune_accessors(document: Document, candidates: set[int]) -> None:
    """They stay, unused, where an extension might refer to accessors or views by number."""
    used = document.json.get("extensionsUsed", [])
    if not candidates or unknown_extensions(document) or any(name in used for name in MESHOPT):
        return
    views_before = {holder[key] for holder, key in _view_references(document)}
    _remove(document, "accessors", candidates, list(_accessor_references(document)))
    _remove(document, "bufferViews", views_before, list(_view_references(document)))
    old, packed = document.buffers, bytearray()
    for view in document.json["bufferViews"]:
        start = view.get("byteOffset", 0)
        packed += bytes(-len(packed) % 4)
        content = (old[view["buffer"]] or bytearray())[start : start + view["byteLength"]]
        view.update(buffer=0, byteOffset=len(packed))
        packed += content
    document.replace_buffers(packed)


def _remove(document: Document, kind: str, candidates: set[int], references: list[Reference]) -> None:
    gone = candidates - {holder[key] for holder, key in references}
    kept = [index for index in range(len(document.json[kind])) if index not in gone]
    document.json[kind], renumbered = [document.json[kind][i] for i in kept], {old: new for new, old in enumerate(kept)}
    for holder, key in references:
        holder[key] = renumbered[holder[key]]


def _accessor_references(document: Document) -> Iterator[Reference]:
    for primitive in document.primitives():
        for attributes in (primitive["attributes"], *primitive.get("targets", [])):
            yield from ((attributes, name) for name in attributes)
        if "indices" in primitive:
            yield primitive, "indices"
    yield from (
        (skin, "inverseBindMatrices") for skin in document.json.get("skins", []) if "inverseBindMatrices" in skin
    )
    for animation in document.json.get("animations", []):
        yield from ((sampler, side) for sampler in animation["samplers"] for side in ("input", "output"))


def _view_references(document: Document) -> Iterator[Reference]:
    accessors = document.json.get("accessors", [])
    sparse = [
        accessor["sparse"][part] for accessor in accessors if "sparse" in accessor for part in ("indices", "values")
    ]
    packed = [primitive.get("extensions", {}).get(DRACO, {}) for primitive in document.primitives()]
    holders = (*accessors, *sparse, *packed, *document.json.get("images", []))
    return ((holder, "bufferView") for holder in holders if "bufferView" in holder)
