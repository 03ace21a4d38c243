"""Where a document holds the index of a mesh, a material, an image, an accessor, an animation and the like."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from .document import DRACO, INSTANCING, Document, Json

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
    for node in document.json.get("nodes", []):
        attributes = node.get("extensions", {}).get(INSTANCING, {}).get("attributes", {})
        yield from ((attributes, name) for name in attributes)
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
    """Yields the references to animations that expressions hold."""
    todo: list[Any] = [
        part for name, part in document.json.get("extensions", {}).items() if name.startswith(EXPRESSIONS)
    ]
    for value in todo:
        if isinstance(value, dict) and type(value.get("animation")) is int:
            yield value, "animation"
        todo += value.values() if isinstance(value, dict) else value if isinstance(value, list) else []


def texture_slots(holder: Json) -> Iterator[tuple[str, Json]]:
    """Yields the name of each texture slot of a material and its extensions, and what the slot holds."""
    for key, value in holder.items():
        if isinstance(value, dict) and key != "extras":
            yield from [(key, value)] if key.endswith("Texture") and "index" in value else texture_slots(value)


def _under(value: Any, keys: tuple[str, ...], inside: str = "") -> Iterator[Reference]:
    """Yields indices with one of these keys, at any depth, in an object whose own key ends with `inside`."""
    todo = [("", value)]
    for name, each in todo:
        if isinstance(each, dict):
            yield from ((each, key) for key in keys if type(each.get(key)) is int and name.endswith(inside))
            todo += [(key, part) for key, part in each.items() if key != "extras"]
        elif isinstance(each, list):
            todo += [(name, part) for part in each if isinstance(part, (dict, list))]


def _mesh_references(document: Document) -> Iterator[Reference]:
    yield from ((node, "mesh") for node in document.json.get("nodes", []) if "mesh" in node)
    yield from _under(document.extension("VRM"), ("mesh",))


def _skin_references(document: Document) -> Iterator[Reference]:
    """Counts as used a skin with a joint that no mesh's skin has, since engines build their skeletons from skins."""
    skins, users = document.json.get("skins", []), [node for node in document.json.get("nodes", []) if "skin" in node]
    drawn = {joint for index in {node["skin"] for node in users} for joint in skins[index]["joints"]}
    users += [{"skin": index} for index, skin in enumerate(skins) if not drawn.issuperset(skin["joints"])]
    return ((holder, "skin") for holder in users)


def _material_references(document: Document) -> Iterator[Reference]:
    for primitive in document.primitives():
        yield from _under([primitive.get("extensions")], ("material",))
        yield from [(primitive, "material")] if type(primitive.get("material")) is int else []
    yield from _under(document.extension("VRMC_vrm"), ("material",))


def _texture_references(document: Document) -> Iterator[Reference]:
    yield from _under(document.json.get("materials"), ("index",), "Texture")
    avatar = document.extension("VRM") or {}
    yield from _under(avatar, ("texture",), "meta")
    for material in avatar.get("materialProperties", []):
        yield from _under(material, tuple(material.get("textureProperties", {})), "textureProperties")


def _image_references(document: Document) -> Iterator[Reference]:
    yield from _under(document.json.get("textures"), ("source",))
    yield from _under(document.extension("VRMC_vrm"), ("thumbnailImage",))


# Each kind is referred to only by those before it.
REFERENCES: dict[str, Callable[[Document], Iterator[Reference]]] = {
    "meshes": _mesh_references,
    "skins": _skin_references,
    "materials": _material_references,
    "textures": _texture_references,
    "samplers": lambda document: _under(document.json.get("textures"), ("sampler",)),
    "images": _image_references,
    "accessors": accessor_references,
    "bufferViews": view_references,
}
