"""Removes meshes and accessors that nothing uses any more, with their bytes."""

from __future__ import annotations

from ..document import MESHOPT, Document
from ..references import Reference, accessor_references, view_references
from ..safety import unknown_extensions


def used_accessors(document: Document) -> set[int]:
    return {holder[key] for holder, key in accessor_references(document)}


def prune_meshes(document: Document, candidates: set[int]) -> None:
    if candidates and not unknown_extensions(document):
        _remove(document, "meshes", candidates, [(node, "mesh") for node in document.json["nodes"] if "mesh" in node])


def prune_accessors(document: Document, candidates: set[int]) -> None:
    """They stay, unused, where an extension might refer to accessors or views by number."""
    used = document.json.get("extensionsUsed", [])
    if not candidates or unknown_extensions(document) or any(name in used for name in MESHOPT):
        return
    views_before = {holder[key] for holder, key in view_references(document)}
    _remove(document, "accessors", candidates, list(accessor_references(document)))
    _remove(document, "bufferViews", views_before, list(view_references(document)))
    old, packed = document.buffers, bytearray()
    for view in document.json.get("bufferViews", []):
        start = view.get("byteOffset", 0)
        packed += bytes(-len(packed) % 4)
        content = (old[view["buffer"]] or bytearray())[start : start + view["byteLength"]]
        view.update(buffer=0, byteOffset=len(packed))
        packed += content
    document.replace_buffers(packed)


def _remove(document: Document, kind: str, candidates: set[int], references: list[Reference]) -> None:
    gone = candidates - {holder[key] for holder, key in references}
    kept = [index for index in range(len(document.json.get(kind, []))) if index not in gone]
    document.json[kind], renumbered = [document.json[kind][i] for i in kept], {old: new for new, old in enumerate(kept)}
    for holder, key in references:
        holder[key] = renumbered[holder[key]]
    if not kept:
        del document.json[kind]
