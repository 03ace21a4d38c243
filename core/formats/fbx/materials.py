"""Reads materials and textures: FBX's own Phong, and the physical materials of Maya and Max."""

from __future__ import annotations

import base64
import math
from typing import Any

import numpy as np

from ...model.material import Color, ImageReference, Map, Material, MaterialSource, Placement, Role
from ...report import Report
from .document import Document, Object
from .element import decode

# By the last part of a property's name, in lower case.
_TEXTURE_SLOTS: dict[Role, str] = {
    "base_color": "diffusecolor diffuse diffusetexture basecolor base_color base_color_map tex_color_map",
    "opacity": "transparentcolor transparencyfactor opacity opacity_map cutout_map transparency_map",
    "metallic": "reflectionfactor reflectioncolor metalness metalness_map tex_metallic_map",
    "roughness": "shininess shininessexponent specularroughness roughness_map glossiness_map tex_roughness_map",
    "specular": "specularcolor specularfactor speculartexture specular_map",
    "emission": "emissivecolor emissivefactor emissioncolor emit_color_map tex_emissive_map",
    "normal": "normalmap normaltexture normalcamera norm_map tex_normal_map",
    "bump": "bump bump_map",
    "occlusion": "tex_ao_map ao_map",
}
_SLOT_OF = {name: slot for slot, names in _TEXTURE_SLOTS.items() for name in names.split()}
_PHYSICAL = {
    "base_color": ("basecolor", "base_color"),
    "metallic": ("metalness", "metallic"),
    "roughness": ("specularroughness", "roughness"),
    "emission": ("emissioncolor", "emissive", "emit_color"),
}


def _short(name: bytes) -> str:
    return decode(name).rpartition("|")[2].lower()


def _color(values: Any) -> Color:
    red, green, blue = np.maximum(np.nan_to_num(np.array(values[:3], float)), 0).tolist()
    return red, green, blue


def _fraction(value: float) -> float:
    return min(max(value, 0.0), 1.0) if math.isfinite(value) else 0.0


class MaterialReader:
    def __init__(self, document: Document, report: Report) -> None:
        self._report = report
        self._is_from_blender = document.is_from_blender
        self._materials: dict[Object, Material] = {}
        # A file embeds an image once, however many of its videos show it.
        contents = ((video.element.text(b"RelativeFilename"), _content(video)) for video in document.objects(b"Video"))
        self._embedded = {name: content for name, content in contents if content}

    def of_model(self, model: Object) -> list[Material | None]:
        materials = [self._material(source) for source in model.connected(b"Material")]
        for material, texture in zip(materials, model.connected(b"Texture"), strict=False):  # as FBX 6 connects them
            if material.source and "base_color" not in material.source.maps and (found := self._texture(texture)):
                material.source.maps["base_color"] = found
        return list(materials)

    def _material(self, source: Object) -> Material:
        if source in self._materials:
            return self._materials[source]
        alpha = 1 - source.number(b"TransparencyFactor")
        if alpha in (0, 1):  # programs disagree on what the factor means at its ends
            alpha = source.number(b"Opacity", 1 - source.vector(b"TransparentColor")[0] * (1 - alpha))
        shininess = source.number(b"Shininess", source.number(b"ShininessExponent", 20))
        material = self._materials[source] = Material(
            source.name,
            base_color=_color(source.vector(b"DiffuseColor", 0.8)),
            alpha=_fraction(alpha),
            # Blender stores metalness as reflection. Elsewhere that only counts if it has a colour.
            metallic=_fraction(
                source.number(b"ReflectionFactor") * (self._is_from_blender or source.vector(b"ReflectionColor").max())
            ),
            roughness=_fraction(1 - math.sqrt(max(shininess, 0)) / 10),
            specular=_fraction(2 * source.number(b"SpecularFactor", 0.25)),
            emission=_color(source.vector(b"EmissiveColor") * source.number(b"EmissiveFactor", 1)),
            source=MaterialSource(),
            normal_scale=source.number(b"BumpFactor", 1),
            properties={name: value for name, value in source.custom_properties().items() if "|" not in name},
        )
        self._apply_physical(source, material)
        for texture, name in source.sources:
            if texture.kind in (b"Texture", b"LayeredTexture"):
                self._attach(material, texture, name)
        return material

    @staticmethod
    def _apply_physical(source: Object, material: Material) -> None:
        stated = {_short(name): values for name, values in source.properties.items() if b"|" in name}
        if not any(name in stated for name in _PHYSICAL["metallic"]):
            return
        for field, names in _PHYSICAL.items():
            values = next((stated[name] for name in names if name in stated), None)
            if values and not isinstance(values[0], bytes):
                is_color = field in ("base_color", "emission")
                setattr(material, field, _color(([*values] * 3)[:3]) if is_color else max(float(values[0]), 0))

    def _attach(self, material: Material, source: Object, name: bytes) -> None:
        slot = _SLOT_OF.get(_short(name) or "diffusecolor")
        layers = source.connected(b"Texture") if source.kind == b"LayeredTexture" else [source]
        if len(layers) > 1:
            self._report.warn(f"Material '{material.name}' layers {len(layers)} textures; only the first is used")
        if slot is None:
            if not _short(name).startswith(("tex_global", "tex_brdf")):  # Stingray's own lighting, not the model's
                self._report.warn(f"Material '{material.name}' has a texture on {decode(name)}, which was left out")
        elif layers and material.source and (texture := self._texture(layers[0])):
            material.source.maps[slot] = texture

    def _texture(self, source: Object) -> Map | None:
        owners = [source, *source.connected(b"Video")]
        written = [o.element.text(key) for key in (b"RelativeFilename", b"FileName", b"Filename") for o in owners]
        written = [path for path in dict.fromkeys(written) if path]
        if not written:
            inner = source.connected(b"Texture")  # a shader node, such as a normal map, round the image
            return self._texture(inner[0]) if inner and not inner[0].connected(b"Texture") else None
        content = next((self._embedded[path] for path in written if path in self._embedded), None)
        offset, scale = source.vector(b"Translation").tolist(), source.vector(b"Scaling", 1).tolist()
        uv_set = "" if source.text(b"UVSet") == "default" else source.text(b"UVSet")
        turn = math.radians(source.vector(b"Rotation")[2])
        placement = Placement(uv_set, (offset[0], offset[1]), turn, (scale[0], scale[1]))
        return Map(ImageReference(tuple(written), content), placement=placement)


def _content(video: Object) -> bytes:
    """Raw in a binary file, and base64 in pieces in an ASCII one."""
    element = video.element.find(b"Content")
    pieces = [piece for piece in element.values if isinstance(piece, bytes)] if element else []
    try:
        return b"".join(base64.b64decode(piece, validate=True) for piece in pieces)
    except ValueError:
        return b"".join(pieces)
