"""Where a document holds the index of an accessor, a buffer view or an animation."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .document import DRACO, Document, Json

Reference = tuple[Json, str]  # an object, and the key under which it holds an index

EXPRESSIONS = "KHR_character_expression"


def accessor_references(document: Document) -> Iterator[Reference]:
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


def view_references(document: Document) -> Iterator[Reference]:
    accessors = document.json.get("accessors", [])
    sparse = [
        accessor["sparse"][part] for accessor in accessors if "sparse" in accessor for part in ("indices", "values")
    ]
    packed = [primitive.get("extensions", {}).get(DRACO, {}) for primitive in document.primitives()]
    holders = (*accessors, *sparse, *packed, *document.json.get("images", []))
    return ((holder, "bufferView") for holder in holders if "bufferView" in holder)


def animation_references(document: Document) -> Iterator[Reference]:
    """Those that expressions hold."""
    todo: list[Any] = [
        part for name, part in document.json.get("extensions", {}).items() if name.startswith(EXPRESSIONS)
    ]
    for value in todo:
        if isinstance(value, dict) and type(value.get("animation")) is int:
            yield value, "animation"
        todo += value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
