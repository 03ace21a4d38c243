"""What the inputs of each program's shaders mean."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from ...model.material import (
    BLACK,
    DEFAULT_IOR,
    DEFAULT_REFLECTANCE,
    WHITE,
    Color,
    Map,
    Material,
    MaterialSource,
    Role,
)
from .shader_inputs import ShaderInputs

_GREY: Color = (0.8, 0.8, 0.8)
_USUAL_PHONG_SPECULAR = 0.5  # Maya's default, which stands for glTF's default reflectance
_BLENDER_USUAL_SPECULAR = 0.25
_USUAL_SHININESS = 20
_USUAL_NITS = 1000  # OpenPBR's default luminance, which stands for an emission of 1
_GLTF_OPAQUE, _GLTF_MASK = 1, 2  # 3ds Max's alpha modes
_DIFFUSE = "diffusecolor diffuse diffusetexture basecolor"
_TRANSPARENCY = "transparentcolor transparencyfactor transparent opacity"


@dataclass(frozen=True)
class Physical:
    """The names of a physical shader's inputs, where they are not those of Standard Surface."""

    base_weight: str = "base"
    base_color: str = "basecolor"
    metallic: str = "metalness"
    roughness: str = "specularroughness"
    specular: str = "specular"
    specular_color: str = "specularcolor"
    ior: str = "specularior"
    transmission: str = "transmission"
    clearcoat: str = "coat"
    clearcoat_roughness: str = "coatroughness"
    emission_weight: str = "emission"
    emission: str = "emissioncolor"
    opacity: str = "opacity"
    normal: str = "normal"
    bump: str = "normalcamera bump"
    occlusion: str = "ao"


_STANDARD_SURFACE = Physical()
_OPEN_PBR = Physical(
    base_weight="baseweight", metallic="basemetalness", specular="specularweight", transmission="transmissionweight",
    clearcoat="coatweight", emission_weight="emissionweight", opacity="geometryopacity", normal="geometrynormal normal",
)  # fmt: skip
_STINGRAY = Physical(
    base_color="basecolor color", metallic="metallic", roughness="roughness", emission_weight="emissiveintensity",
    emission="emissive",
)  # fmt: skip
_MAX_PHYSICAL = Physical(
    base_weight="baseweight", roughness="roughness", specular="reflectivity", specular_color="reflcolor",
    ior="transior", transmission="transparency", clearcoat="coating coat", emission="emitcolor", opacity="cutout",
)  # fmt: skip
_MAX_METAL_ROUGH = Physical(roughness="roughness", emission="emitcolor", normal="norm")
_MAX_SPEC_GLOSS = replace(_MAX_METAL_ROUGH, roughness="glossiness", specular="", specular_color="specular")
_MAX_GLTF = Physical(
    roughness="roughness", ior="indexofrefraction", clearcoat="clearcoat", clearcoat_roughness="clearcoatroughness",
    emission_weight="", emission="emission emissioncolor", opacity="alpha", occlusion="ambientocclusion",
)  # fmt: skip
_MAX_CLASSES = {
    (0x3D6B1CEC, 0xDEADC001): _MAX_PHYSICAL,
    (0xF1551E33, 0x37FB1337): _OPEN_PBR,
    (0x38420192, 0x45FE4E1B): _MAX_GLTF,
    (0xD00F1E00, 0xBE77E500): _MAX_METAL_ROUGH,
    (0xD00F1E00, 0x01DBAD33): _MAX_SPEC_GLOSS,
}
# Other programs' shaders are known by an input that only they have.
_TELLING_INPUTS = {
    "basemetalness": _OPEN_PBR,
    "usecolormap": _STINGRAY,
    "metallic": _STINGRAY,
    "specularroughness": _STANDARD_SURFACE,
    "transior": _MAX_PHYSICAL,
    "metalness": _STANDARD_SURFACE,
    "basecolor": _STANDARD_SURFACE,
}
_MAX_GLTF_SWITCHES = {
    "enablespecular": ("specular", "specular_color"),
    "enableclearcoat": ("clearcoat",),
    "enabletransmission": ("transmission",),
    "enableindexofrefraction": ("ior",),
}


def read_shader(inputs: ShaderInputs, is_lambert: bool, is_principled_blender: bool) -> Material:
    reader, values = _Reader(inputs), inputs.plug_in
    first, second = (int(values.get(name, [0])[0]) % 2**32 for name in ("classida", "classidb"))
    told = next((shader for name, shader in _TELLING_INPUTS.items() if name in values), None)
    if shader := _MAX_CLASSES.get((first, second), told):
        reader.read_physical(shader)
    else:
        reader.read_lambert(is_principled_blender)
        if is_principled_blender:
            reader.read_principled()
        elif not is_lambert:
            reader.read_phong()
    _drop_placeholders(reader.material, reader.source.maps)
    return reader.material


def _drop_placeholders(material: Material, maps: dict[Role, Map]) -> None:
    """Resets the values that programs leave under a map, since they would show if its image were missing."""
    if "opacity" in maps and not material.alpha:
        material.alpha = 1
    if "base_color" in maps and not any(material.base_color):
        material.base_color = _GREY
    if "emission" in maps and len(set(material.emission)) == 1:
        material.emission = BLACK


def _times(color: Color, factor: float) -> Color:
    return color[0] * factor, color[1] * factor, color[2] * factor


def _inverted(source: Map | None) -> Map | None:
    return source and replace(source, scale=(-1, -1, -1), bias=WHITE)


class _Reader:
    def __init__(self, inputs: ShaderInputs) -> None:
        self._inputs, self.source = inputs, MaterialSource()
        self.material = Material(inputs.name, source=self.source)

    def _link(self, role: Role, source: Map | None) -> None:
        if source:
            self.source.maps[role] = source

    def _weighted(self, role: Role, color: Color, weight: float, color_map: Map | None, weight_names: str) -> Color:
        """Gives a colour times its weight. A map takes the place of either one, and the other multiplies it."""
        if color_map:
            self._link(role, replace(color_map, scale=_times(WHITE, weight), is_srgb=True))
        elif weight_map := self._inputs.map(weight_names, "grey"):
            self._link(role, replace(weight_map, scale=color))
        return _times(color, weight)

    def _relief(self, normal_names: str, bump_names: str, strength: float, depth: float) -> None:
        inputs, self.source.bump_depth = self._inputs, depth
        x, y = (-strength if inputs.number(name) else strength for name in ("normalflipred", "normalflipgreen"))
        slots: dict[Role, str] = {"normal": normal_names, "bump": bump_names}
        for role, names in slots.items():
            if found := inputs.map(names):
                self._link(role, replace(found, scale=(x * found.scale[0], y * found.scale[1], 1)))

    def read_lambert(self, is_principled_blender: bool) -> None:
        inputs, material = self._inputs, self.material
        material.roughness, material.specular = 1, 0
        # Exporters leave a factor at zero under a map, which then counts in full. Only Blender means that zero.
        color_map, factor = inputs.map(_DIFFUSE), inputs.number("diffusefactor", 1)
        color, factor = inputs.color("diffusecolor diffuse", _GREY), (factor or 1) if color_map else factor
        material.base_color = self._weighted("base_color", color, factor, color_map, "diffusefactor")
        color_map, factor = inputs.map("emissivecolor emissive"), inputs.number("emissivefactor", 1)
        color = inputs.color("emissivecolor emissive", BLACK)
        if color_map and not factor and not is_principled_blender:
            color, factor = BLACK, 1
        material.emission = self._weighted("emission", color, factor, color_map, "emissivefactor")
        factor = inputs.number("transparencyfactor", float(inputs.has("transparentcolor")))
        material.alpha = inputs.number("opacity", 1 - factor * math.fsum(inputs.color("transparentcolor")) / 3)
        self._link("opacity", inputs.map(_TRANSPARENCY, "alpha_or_grey"))
        depth = inputs.number("bumpfactor") or 1
        self._relief("normal normaltexture", "bump", depth if is_principled_blender else 1, depth)

    def _read_shininess(self) -> None:
        shininess = self._inputs.number("shininess shininessexponent", _USUAL_SHININESS)
        self.material.roughness = 1 - math.sqrt(max(shininess, 0)) / 10

    def read_phong(self) -> None:
        inputs, material = self._inputs, self.material
        self._read_shininess()
        self._link("roughness", _inverted(inputs.map("shininessexponent shininess glossiness", "grey")))
        color = inputs.color("specularcolor specular", _times(WHITE, _USUAL_PHONG_SPECULAR))
        factor, brightest = inputs.number("specularfactor", 1), max(color)
        material.specular = brightest * factor / _USUAL_PHONG_SPECULAR
        if brightest > 0 and factor > 0:
            material.specular_color = (color[0] / brightest, color[1] / brightest, color[2] / brightest)
        if level := inputs.map("specularfactor specularlevel", "grey"):
            self._link("specular", level)
            if tint := inputs.map("specularcolor"):
                self._link("specular_color", replace(tint, is_srgb=True))
        elif shine := inputs.map("specularcolor specular speculartexture"):
            self._link("specular", replace(shine, scale=_times(WHITE, min(factor, 1))))

    def read_principled(self) -> None:
        """Reads the Principled BSDF that Blender, from 2.80, keeps in Phong's properties."""
        inputs, material = self._inputs, self.material
        self._read_shininess()
        material.metallic = inputs.number("reflectionfactor")
        material.specular = inputs.number("specularfactor", _BLENDER_USUAL_SPECULAR) / _BLENDER_USUAL_SPECULAR
        self._link("roughness", inputs.map("shininessexponent shininess", "grey"))
        self._link("metallic", inputs.map("reflectionfactor", "grey"))
        self._link("specular", inputs.map("specularfactor specularcolor", "grey"))

    def read_physical(self, names: Physical) -> None:
        inputs, material, shader = self._inputs, self.material, names
        diffuse, inputs.values = inputs.color("diffusecolor", _GREY), inputs.plug_in
        if shader is _MAX_GLTF:
            off = (
                field for switch, fields in _MAX_GLTF_SWITCHES.items() if not inputs.number(switch) for field in fields
            )
            names = replace(names, **dict.fromkeys(off, ""))
        color, weight = inputs.color(names.base_color, diffuse), inputs.number(names.base_weight, 1)
        color_map = inputs.map(f"{names.base_color} diffusecolor")
        material.base_color = self._weighted("base_color", color, weight, color_map, names.base_weight)
        color, weight = inputs.color(names.emission, BLACK), inputs.number(names.emission_weight, 1)
        weight *= inputs.number("emissionluminance", _USUAL_NITS) / _USUAL_NITS
        material.emission = self._weighted("emission", color, weight, inputs.map(names.emission), names.emission_weight)
        material.alpha = math.fsum(inputs.color(names.opacity)) / 3
        material.metallic, material.roughness = inputs.number(names.metallic), inputs.number(names.roughness, 0.5)
        material.ior, material.transmission = inputs.number(names.ior, DEFAULT_IOR), inputs.number(names.transmission)
        material.clearcoat = inputs.number(names.clearcoat)
        material.clearcoat_roughness = inputs.number(names.clearcoat_roughness)
        if inputs.number("coatroughnessinv"):
            material.clearcoat_roughness = 1 - material.clearcoat_roughness
        roughness_map = inputs.map(names.roughness, "grey")
        if inputs.number("roughnessinv") or inputs.number("useglossiness", shader is _MAX_SPEC_GLOSS) == 1:
            material.roughness, roughness_map = 1 - material.roughness, _inverted(roughness_map)
        self._link("roughness", roughness_map)
        self._link("metallic", inputs.map(names.metallic, "grey"))
        self._link("occlusion", inputs.map(names.occlusion, "grey"))
        self._link("opacity", inputs.map(names.opacity, "alpha_or_grey"))
        strength = inputs.number("normal" if shader is _MAX_GLTF else "bumpmapamt", 1)
        self._relief(names.normal, names.bump, strength, inputs.number("normalcamerafactor") or strength)
        self._read_reflectance(names, 1 / DEFAULT_REFLECTANCE if shader is _MAX_SPEC_GLOSS else 1)
        if shader is _STINGRAY:
            self._finish_stingray()
        elif shader is _MAX_GLTF:
            self._finish_max_gltf()
        elif shader is _MAX_PHYSICAL and "opacity" not in self.source.maps:
            self._link("opacity", _inverted(inputs.map("transparency", "grey")))

    def _read_reflectance(self, names: Physical, gain: float) -> None:
        inputs, material = self._inputs, self.material
        material.specular = inputs.number(names.specular, 1)
        self._link("specular", inputs.map(names.specular, "grey"))
        color_map = inputs.map(names.specular_color)
        color = inputs.color(names.specular_color, _times(WHITE, 1 / gain))
        material.specular_color = self._weighted("specular_color", color, gain, color_map, "")

    def _finish_stingray(self) -> None:
        inputs, maps = self._inputs, self.source.maps
        if inputs.number("useopacitymap") and "base_color" in maps:
            maps["opacity"] = Map(maps["base_color"].image, "a", placement=maps["base_color"].placement)
        if inputs.has("maskthreshold") and "opacity" in maps:
            self.material.alpha_mode, self.material.alpha_cutoff = "MASK", inputs.number("maskthreshold")
        (x, y), (width, height) = inputs.values.get("uvoffset", [0, 0])[:2], inputs.values.get("uvscale", [1, 1])[:2]
        for role, source in maps.items():
            if not source.placement.is_moved:
                maps[role] = replace(source, placement=replace(source.placement, offset=(x, y), scale=(width, height)))

    def _finish_max_gltf(self) -> None:
        inputs, material, maps = self._inputs, self.material, self.source.maps
        material.is_double_sided, self.source.is_explicit = bool(inputs.number("doublesided")), True
        if "occlusion" in maps:
            strength = inputs.number("ambientocclusion", 1)
            maps["occlusion"] = replace(
                maps["occlusion"], scale=_times(WHITE, strength), bias=_times(WHITE, 1 - strength)
            )
        mode = inputs.number("alphamode")
        if mode == _GLTF_OPAQUE:
            maps.pop("opacity", None)
            return
        material.alpha = [*inputs.values.get("basecolor", [])[3:], 1][0]
        if mode == _GLTF_MASK:
            material.alpha_mode, material.alpha_cutoff = "MASK", inputs.number("alphacutoff", 0.5)
        if "base_color" in maps:
            maps.setdefault("opacity", Map(maps["base_color"].image, "a", placement=maps["base_color"].placement))
