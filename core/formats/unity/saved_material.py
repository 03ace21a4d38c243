"""What a .mat stores: its shader, its keywords and its properties, with those of its parents if it is a variant."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ... import limits
from ...errors import TruePoseError, decodes
from ...maths.color import linear_to_srgb
from ...model.material import Map, Material, Role
from ...project.project import Project
from ...report import Report
from .text import Reference, identity_of_lost, mapping, pairs, read_documents, sequence

_OWN_EMISSION = 2  # the bit of m_ModifiedSerializedProperties for the flags that a variant's Emission box sets
_MODELS = (".fbx", ".obj", ".dae", ".blend", ".max", ".ma", ".mb", ".gltf", ".glb")
# The properties that Unity's importer puts a model's images in, in each of its pipelines.
_IMPORTED_TEXTURES: dict[Role, tuple[str, ...]] = {
    "base_color": ("_MainTex", "_BaseMap", "_BaseColorMap"),
    "normal": ("_BumpMap", "_NormalMap"),
    "bump": ("_BumpMap", "_NormalMap"),
    "emission": ("_EmissionMap", "_EmissiveColorMap"),
}

ModelMaterials = Callable[[Path, Reference], Material | None]  # finds a material that lies inside a model


class TextureSlot(NamedTuple):
    texture: Reference = Reference(0)
    scale: tuple[float, float] = (1, 1)
    offset: tuple[float, float] = (0, 0)


@dataclass
class SavedMaterial:
    """The contents of a .mat. Properties of earlier shaders linger in it, so the shader decides which of them count."""

    shader: Reference = field(default_factory=lambda: Reference(0))
    keywords: set[str] = field(default_factory=set)
    tags: dict[str, str] = field(default_factory=dict)
    queue: int = -1  # the shader's own, if it is negative
    textures: dict[str, TextureSlot] = field(default_factory=dict)
    numbers: dict[str, float] = field(default_factory=dict)
    colors: dict[str, tuple[float, ...]] = field(default_factory=dict)  # and vectors
    inherited: dict[Role, Map] = field(default_factory=dict)  # from a parent inside a model, which has no GUIDs


def read_saved_material(path: Path, project: Project, report: Report, in_model: ModelMaterials) -> SavedMaterial:
    """Reads a .mat. A parent that cannot be read is reported, and the variant keeps its own properties."""
    chain, saved = {path: _body(path, project)}, SavedMaterial()
    while parent := Reference.of(chain[path].get("m_Parent")):
        found = None if parent.is_built_in else project.asset(path, parent.guid)
        if found and found.suffix.lower() in _MODELS and (imported := in_model(found, parent)):
            saved = _as_imported(imported)
            break
        if found is None or found.suffix.lower() in _MODELS:
            lost = f"in '{found.name}'" if found else identity_of_lost(parent.guid, path, project)
            what = f"a parent material ({lost})"
            report.warn("unity-guid-missing", [next(iter(chain)).stem], asset=path.name, what=what)
            break
        if found in chain:
            raise TruePoseError("the file is damaged: it is a variant of itself")
        limits.require(len(chain), limits.NESTING, "the depth of variants")
        try:
            chain[path := found] = _body(found, project)
        except TruePoseError as error:
            report.warn("unity-asset-unreadable", [found.name], cause=f"cannot be read ({error})")
            break
    for body in reversed(chain.values()):
        _add(saved, body)
    saved.inherited = {
        role: each
        for role, each in saved.inherited.items()
        if saved.textures.keys().isdisjoint(_IMPORTED_TEXTURES[role])
    }
    return saved


def _as_imported(material: Material) -> SavedMaterial:
    """States a model's material in the properties of Unity's lit shaders."""
    maps = material.source.maps if material.source else {}
    color = maps["base_color"].scale if "base_color" in maps else material.base_color
    emission = maps["emission"].scale if "emission" in maps else material.emission
    tint, glow = (linear_to_srgb(np.array(each, float)).tolist() for each in (color, emission))
    return SavedMaterial(
        keywords={"_EMISSION"} if any(emission) else set(),
        numbers=dict.fromkeys(("_Glossiness", "_Smoothness"), 1 - material.roughness)
        | {"_Metallic": material.metallic},
        colors=dict.fromkeys(("_Color", "_BaseColor"), (*tint, material.alpha)) | {"_EmissionColor": (*glow, 1)},
        inherited={role: each for role, each in maps.items() if role in _IMPORTED_TEXTURES},
    )


def _body(path: Path, project: Project) -> dict[str, Any]:
    body = next((each.body for each in read_documents(path, project).values() if each.kind == "Material"), None)
    if body is None:
        raise TruePoseError("it holds no material")
    if "m_SavedProperties" not in body:
        raise TruePoseError("the file is damaged: it is cut short")
    return body


@decodes
def _add(saved: SavedMaterial, body: dict[str, Any]) -> None:
    saved.shader = saved.shader or Reference.of(body.get("m_Shader"))  # a variant cannot change it
    if int(body.get("m_ModifiedSerializedProperties", 0)) & _OWN_EMISSION:
        saved.keywords.discard("_EMISSION")
    listed = body.get("m_ValidKeywords", body.get("m_ShaderKeywords"))
    saved.keywords.update(listed.split() if isinstance(listed, str) else map(str, sequence(listed)))
    saved.tags |= {str(key): str(value) for key, value in pairs(body.get("stringTagMap"))}
    if (queue := int(body.get("m_CustomRenderQueue", -1))) >= 0:
        saved.queue = queue
    properties = mapping(body["m_SavedProperties"])
    for name, value in pairs(properties.get("m_TexEnvs")):
        slot = mapping(value)
        (width, height), (x, y) = _vector(slot.get("m_Scale"), "xy", 1), _vector(slot.get("m_Offset"), "xy", 0)
        saved.textures[str(name)] = TextureSlot(Reference.of(slot.get("m_Texture")), (width, height), (x, y))
    for table in ("m_Floats", "m_Ints"):
        saved.numbers |= {str(name): float(value) for name, value in pairs(properties.get(table))}
    saved.colors |= {str(name): _vector(value, "rgba", 1) for name, value in pairs(properties.get("m_Colors"))}


def _vector(value: Any, keys: str, default: float) -> tuple[float, ...]:
    return tuple(float(mapping(value).get(key, default)) for key in keys)
