"""Reads UsdPreviewSurface materials and their textures."""

from __future__ import annotations

import math
import zipfile
from typing import Any

from pxr import Ar, Sdf, UsdGeom, UsdShade

from ... import limits
from ...model.material import ImageReference, Map, Material, MaterialSource, Placement, Role
from ...report import Report
from .clock import Clock

_INPUTS: dict[str, Role] = {
    "diffuseColor": "base_color",
    "emissiveColor": "emission",
    "metallic": "metallic",
    "roughness": "roughness",
    "opacity": "opacity",
    "normal": "normal",
    "occlusion": "occlusion",
}
_NOT_CARRIED = ("clearcoat", "displacement", "useSpecularWorkflow")
_ONES, _ZEROS = (1, 1, 1), (0, 0, 0)
_PLAIN = ((_ONES, _ZEROS), ((2, 2, 2), (-1, -1, -1)))  # scale and bias; the second is any normal map's


class MaterialReader:
    def __init__(self, clock: Clock, report: Report) -> None:
        self._clock, self._report = clock, report
        self._materials: dict[Any, Material] = {}

    def bound_to(self, prim: Any) -> Material | None:
        source = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0]
        if not source:
            return self._display_color(prim)
        shared = source.GetPrim().GetPrimInPrototype() or source.GetPrim()
        if shared.GetPath() not in self._materials:
            self._materials[shared.GetPath()] = self._read(source)
        return self._materials[shared.GetPath()]

    def _display_color(self, prim: Any) -> Material | None:
        primvar = UsdGeom.PrimvarsAPI(prim).FindPrimvarWithInheritance("displayColor")
        colors = self._clock.value(primvar.GetAttr(), []) if primvar else []
        if len(colors) != 1:
            return None
        red, green, blue = colors[0]
        return self._materials.setdefault((red, green, blue), Material("displayColor", (red, green, blue)))

    def _read(self, source: Any) -> Material:
        material, surface = Material(source.GetPrim().GetName(), (0.18, 0.18, 0.18)), source.ComputeSurfaceSource()[0]
        if not surface or surface.GetShaderId() != "UsdPreviewSurface":
            self._report.warn(f"{source.GetPath()} has no UsdPreviewSurface, so it arrives plain grey")
            return material
        material.source = MaterialSource()
        material.alpha = self._value(surface, "opacity", 1)
        if lost := [name for name in _NOT_CARRIED if self._value(surface, name, 0) or _feeding(surface, name)[0]]:
            self._report.warn(f"The {' and '.join(lost)} of {source.GetPath()} was left out")
        material.alpha_cutoff = self._value(surface, "opacityThreshold", 0)
        for name, slot in _INPUTS.items():
            shader, output = _feeding(surface, name)
            if shader and shader.GetShaderId() == "UsdUVTexture":
                if texture := self._texture(shader, output):
                    material.source.maps[slot] = texture
            elif shader:
                if not str(shader.GetShaderId()).startswith("UsdPrimvarReader"):
                    self._report.warn(f"The {name} of {source.GetPath()} comes from a shader that was left out")
            elif hasattr(material, slot) and (value := self._value(surface, name, None)) is not None:
                setattr(material, slot, tuple(value)[:3] if hasattr(value, "__len__") else value)
        return material

    def _value(self, shader: Any, name: str, default: Any) -> Any:
        socket = shader.GetInput(name)
        found = [a for a in socket.GetValueProducingAttributes() if UsdShade.Input.IsInput(a)] if socket else []
        return self._clock.value(found[0], default) if found else default

    def _texture(self, shader: Any, output: str) -> Map | None:
        asset = self._value(shader, "file", None)
        if not isinstance(asset, Sdf.AssetPath) or not asset.path:
            return None
        wraps = {self._value(shader, name, "repeat") not in ("clamp", "black") for name in ("wrapS", "wrapT")}
        is_plain = (
            tuple(self._value(shader, "scale", _ONES))[:3],
            tuple(self._value(shader, "bias", _ZEROS))[:3],
        ) in _PLAIN
        if len(wraps) > 1 or not is_plain:
            self._report.warn(f"The scale, bias or uneven wrapping of {shader.GetPath()} was left out")
        placement = Placement()
        upstream = _feeding(shader, "st")[0]
        if upstream and upstream.GetShaderId() == "UsdTransform2d":
            (x, y), (width, height) = (
                self._value(upstream, "translation", (0, 0)),
                self._value(upstream, "scale", (1, 1)),
            )
            placement = Placement("", (x, y), math.radians(self._value(upstream, "rotation", 0)), (width, height))
            upstream = _feeding(upstream, "in")[0]
        return Map(self._image(asset), placement=placement)

    def _image(self, asset: Any) -> ImageReference:
        if not Ar.IsPackageRelativePath(asset.resolvedPath):
            return ImageReference(tuple(filter(None, (asset.resolvedPath, asset.path))))
        package, inner = Ar.SplitPackageRelativePathOuter(asset.resolvedPath)
        with zipfile.ZipFile(package) as archive:
            is_there = inner in archive.namelist()
            limits.require(
                is_there and archive.getinfo(inner).file_size, limits.ARRAY_BYTES, "an image's size in bytes"
            )
            return ImageReference((inner, asset.resolvedPath), archive.read(inner) if is_there else None)


def _feeding(shader: Any, name: str) -> tuple[Any, str]:
    """The shader that an input is connected to, and the name of its output."""
    socket = shader.GetInput(name)
    outputs = socket.GetValueProducingAttributes(True) if socket else []
    return (UsdShade.Shader(outputs[0].GetPrim()), outputs[0].GetBaseName()) if outputs else (None, "")
