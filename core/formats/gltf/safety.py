"""What in someone else's glTF makes an edit unsafe."""

from __future__ import annotations

from .document import MESHOPT, Document
from .read.clips import is_readable
from .references import EXPRESSIONS

# These say nothing about a joint's axes, or about which accessor is which.
_HARMLESS = (
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "KHR_draco_mesh_compression",
    "KHR_mesh_quantization",
    "KHR_lights_punctual",
    "KHR_node_visibility",
    "KHR_xmp",
    "KHR_character_reference_pose",
    "KHR_character_skeleton_",
    *MESHOPT,
)
# These hold offsets, axes or pointers that depend on the nodes as they are.
_TIED_TO_NODES = ("VRM", "KHR_animation_pointer", "KHR_interactivity", "KHR_physics", "KHR_implicit_shapes", "OMI_",
                  "KHR_character_expression", "EXT_mesh_gpu_instancing", "MSFT_lod", "AGI_articulations")  # fmt: skip


def unknown_extensions(document: Document) -> list[str]:
    used = document.json.get("extensionsUsed", [])
    return [name for name in used if not name.startswith(_HARMLESS) and name != "KHR_character"]


def opaque_extensions(document: Document) -> list[str]:
    """Those that might refer to an animation, an accessor or a view by its index, in a way that is not known here."""
    known = (EXPRESSIONS, "VRM", "KHR_animation_pointer")
    return [name for name in unknown_extensions(document) if not name.startswith(known)]


def may_count_animations(document: Document) -> bool:
    return bool(opaque_extensions(document))


def why_nodes_must_stay(document: Document, but_for: tuple[str, ...] = ()) -> str | None:
    """Why no node's transform may change, if so. Extensions whose names begin as in `but_for` do not count."""
    root, unknown = document.json, [name for name in unknown_extensions(document) if not name.startswith(but_for)]
    skins, animations = root.get("skins", []), root.get("animations", [])
    has_packed_binds = any(
        document.is_compressed(s["inverseBindMatrices"]) for s in skins if "inverseBindMatrices" in s
    )
    if has_packed_binds or not all(is_readable(document, animation) for animation in animations):
        return "its skins or animations are compressed with meshopt"
    holders = [*skins, *animations, *(node for node in root.get("nodes", []) if "mesh" not in node)]
    attached = {name for holder in holders for name in holder.get("extensions", {})}
    risky = [
        n for n in unknown if n.startswith(_TIED_TO_NODES) or n in attached or n in root.get("extensionsRequired", [])
    ]
    return f"the extension {risky[0]} may depend on the nodes as they are" if risky else None
