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
    remove_accessors(document, candidates)


def remove_accessors(document: Document, candidates: set[int]) -> None:
    views_before = {holder[key] for holder, key in view_references(document)}
    _remove(document, "accessors", candidates, list(accessor_references(document)))
    _remove(document, "bufferViews", views_before, list(view_references(document)))
    pack_buffers(document)


def pack_buffers(document: Document) -> None:
    """Leaves one buffer with only the bytes that views refer to, and one for meshopt to fill if it is used."""
    packed, unpacked_size, used = bytearray(), 0, None
    for view in document.json.get("bufferViews", []):
        compression = next((name for name in MESHOPT if name in view.get("extensions", {})), None)
        stored = view["extensions"][compression] if compression else view
        content = document.view_bytes(stored)
        packed += bytes(-len(packed) % 4)
        stored.update(buffer=0, byteOffset=len(packed))
        packed += content
        if compression:
            view.update(buffer=1, byteOffset=unpacked_size)
            unpacked_size, used = unpacked_size + view["byteLength"] + -view["byteLength"] % 4, compression
    document.replace_buffers(packed)
    if used:
        document.append("buffers", {"byteLength": unpacked_size, "extensions": {used: {"fallback": True}}})
        document.buffers.append(None)
        document.declare(used, is_required=True)


def _remove(document: Document, kind: str, candidates: set[int], references: list[Reference]) -> None:
    gone = candidates - {holder[key] for holder, key in references}
    kept = [index for index in range(len(document.json.get(kind, []))) if index not in gone]
    document.json[kind], renumbered = [document.json[kind][i] for i in kept], {old: new for new, old in enumerate(kept)}
    for holder, key in references:
        holder[key] = renumbered[holder[key]]
    if not kept:
        del document.json[kind]
