"""Checks what the reader does not look at but the patch writer will, so that damage is found while parsing."""

from __future__ import annotations

from typing import Any

from ....errors import TruePoseError
from .. import drafts
from ..document import Document
from ..references import accessor_references, view_references

_LISTS = ("scenes", "nodes", "meshes", "skins", "animations", "accessors", "bufferViews", "buffers", "images")


def validate(document: Document) -> None:
    root = document.json
    for kind in _LISTS:
        _require(root.get(kind, []), list, dict, kind)
    for kind in ("extensionsUsed", "extensionsRequired"):
        _require(root.get(kind, []), list, str, kind)
    for mesh in root.get("meshes", []):
        _require(mesh["primitives"], list, dict, "a mesh's primitives")
    for holder in (root, *(item for kind in _LISTS for item in root.get(kind, [])), *document.primitives()):
        _require(holder.get("extensions", {}), dict, dict, "extensions")
    for primitive in document.primitives():
        _require(primitive["attributes"], dict, int, "a primitive's attributes")
        _require(primitive.get("targets", []), list, dict, "a primitive's targets")
    for animation in root.get("animations", []):
        _require(animation["samplers"], list, dict, "an animation's samplers")
        _require(animation["channels"], list, dict, "an animation's channels")
        for channel in animation["channels"]:
            _require(channel["target"], dict, object, "a channel's target")
            Document(animation).item("samplers", channel["sampler"])
    for kind, references in (("accessors", accessor_references), ("bufferViews", view_references)):
        for holder, key in references(document):
            document.item(kind, holder[key])
    for index, accessor in enumerate(root.get("accessors", [])):
        if "bufferView" in accessor:
            document.byte_span(index)
    for holder, key in (("scenes", "nodes"), ("nodes", "children"), ("skins", "joints")):
        for item in root.get(holder, []):
            _require(item.get(key, []), list, int, f"the {key} of {holder}")
            for index in item.get(key, []):
                document.item("nodes", index)
    for skin in root.get("skins", []):
        if not skin["joints"]:
            raise TruePoseError("invalid glTF: a skin has no joints")
    drafts.mapping(document.extension(drafts.MAPPING) or {}, {}, drafts.DEFAULT_DRAFT)


def _require(value: Any, container: type, member: type, what: str) -> None:
    members = value.values() if isinstance(value, dict) else value
    if not (isinstance(value, container) and all(isinstance(each, member) for each in members)):
        raise TruePoseError(f"invalid glTF: the wrong kind of value for {what}")
