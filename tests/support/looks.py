"""Squares with materials, in FBX and USD, and what a glTF viewer shows on them."""

import io

import numpy as np
import pytest
from PIL import Image

from .fbx import Fbx

SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
LEFT, RIGHT = (0.25, 0.5), (0.75, 0.5)
_CLAMP, _MIRROR = 33071, 33648


def to_linear(srgb):
    srgb = np.asarray(srgb, float)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def linear(*levels):
    return to_linear(np.array(levels) / 255)


def encoded(pixels, kind="PNG", mode=None, **settings):
    file, image = io.BytesIO(), Image.fromarray(np.asarray(pixels, np.uint8))
    (image.convert(mode) if mode else image).save(file, kind, **settings)
    return file.getvalue()


def halves(left, right, side=16):
    return np.array([[left] * (side // 2) + [right] * (side // 2)] * side, np.uint8)


def ramp():
    """Red rises with U and green with V."""
    u, v = np.meshgrid((np.arange(128) + 0.5) / 128, 1 - (np.arange(128) + 0.5) / 128)
    return np.rint(np.stack([u, v, 0 * u], axis=-1) * 255)


def ramp_at(u, v):
    return to_linear([u, v, 0])


def _make_project(folder):
    """So that the search for images stops here, short of other tests' folders."""
    (folder / ".git").mkdir(exist_ok=True)


class FbxSquare(Fbx):
    """A unit square in X and Y, whose UVs are the same, with one material."""

    def __init__(self, folder, values=None, shading="phong", creator=None, uvs=None, colors=None):
        super().__init__()
        _make_project(folder)
        self.folder, self.creator = folder, creator
        self.square = self.model("square", kind="Mesh")
        uvs = {"first": SQUARE} if uvs is None else uvs
        self.mesh(self.square, np.c_[SQUARE, np.zeros(4)], [range(4)], [[0, 0, 1]] * 4, uvs, colors)
        self.material = self.add("Material", "paint", "", values, [("ShadingModel", [shading], [])], to=self.square)

    def map(self, slot, name, image=None, to=None, **properties):
        """`image` is pixels or a file's content. With none, the file is missing, or has been written before."""
        if image is not None:
            (self.folder / name).write_bytes(image if isinstance(image, bytes) else encoded(image))
        self.texture(to or self.material, slot, name, **properties)
        return self

    def saved(self):
        content = self.content(binary=False) + (f'Creator: "{self.creator}"\n'.encode() if self.creator else b"")
        (self.folder / "square.fbx").write_bytes(content)
        return self.folder / "square.fbx"


def prefixed(prefix, **values):
    return {f"{prefix}|{name}": value for name, value in values.items()}


def max_class(first, second):
    return prefixed("3dsMax", ClassIDa=first - 2**32 * (first >= 2**31), ClassIDb=second - 2**32 * (second >= 2**31))


USD_SQUARE = """uniform token subdivisionScheme = "none"
point3f[] points = [(0,0,0), (1,0,0), (1,1,0), (0,1,0)]
int[] faceVertexCounts = [4]
int[] faceVertexIndices = [0,1,2,3]
texCoord2f[] primvars:st = [(0,0), (1,0), (1,1), (0,1)] (interpolation = "vertex")
"""


def usd_node(name, kind, *lines):
    return f'def Shader "{name}" {{\nuniform token info:id = "{kind}"\n' + "\n".join(lines) + "\n}\n"


def usd_texture(folder, name, pixels, *lines):
    if pixels is not None:
        (folder / f"{name}.png").write_bytes(encoded(pixels))
    outputs = ("float3 outputs:rgb", *(f"float outputs:{channel}" for channel in "rgba"))
    return usd_node(name, "UsdUVTexture", f"asset inputs:file = @{name}.png@", *outputs, *lines)


def usd_material(inputs, nodes="", name="paint"):
    surface = usd_node("surface", "UsdPreviewSurface", "token outputs:surface", *inputs)
    output = f"token outputs:surface.connect = </{name}/surface.outputs:surface>"
    return f'def Material "{name}" {{\n{output}\n{surface}{nodes}}}\n'


def usd_stage(folder, body):
    _make_project(folder)
    (folder / "square.usda").write_text(f'#usda 1.0\n(\nupAxis = "Y"\nmetersPerUnit = 1\n)\n{body}')
    return folder / "square.usda"


def usd_square(folder, inputs=(), nodes="", more="rel material:binding = </paint>", shape=USD_SQUARE, after=""):
    mesh = f'def Mesh "square" (prepend apiSchemas = ["MaterialBindingAPI"]) {{\n{shape}{more}\n}}\n'
    return usd_stage(folder, mesh + usd_material(inputs, nodes) + after)


def image_content(viewer, info):
    image = viewer.json["images"][viewer.json["textures"][info["index"]]["source"]]
    return bytes(viewer.view(image["bufferView"]))


def _corner_values(viewer, point):
    """The primitive at a point in X and Y, and its attributes there."""
    worlds = viewer.worlds()
    for node, primitive in viewer.primitives():
        attributes = {name: viewer.read(index) for name, index in primitive["attributes"].items()}
        places = attributes["POSITION"] @ worlds[node][:2, :3].T + worlds[node][:2, 3]
        for corners in viewer.read(primitive["indices"]).astype(int).reshape(-1, 3):
            shares = np.linalg.solve(np.vstack([places[corners].T, np.ones(3)]), [*point, 1])
            if shares.min() > -1e-6:
                return primitive, {name: shares @ values[corners] for name, values in attributes.items()}
    raise AssertionError(f"there is no surface at {point}")


def look_at(viewer, point):
    """As the glTF specification defines each value. Colours are linear, and the normal is in tangent space."""
    primitive, attributes = _corner_values(viewer, point)

    def texel(info, otherwise=(1, 1, 1, 1)):
        if info is None:
            return np.array(otherwise, float)
        moved = info.get("extensions", {}).get("KHR_texture_transform", {})
        cos, sin = np.cos(moved.get("rotation", 0)), np.sin(moved.get("rotation", 0))
        uv = attributes[f"TEXCOORD_{moved.get('texCoord', info.get('texCoord', 0))}"] * moved.get("scale", 1)
        uv = np.array([[cos, sin], [-sin, cos]]) @ uv + moved.get("offset", 0)
        sampler = viewer.json["samplers"][viewer.json["textures"][info["index"]]["sampler"]]
        image = Image.open(io.BytesIO(image_content(viewer, info)))
        assert image.format in ("PNG", "JPEG") and image.mode != "CMYK"
        wrapped = [
            {_CLAMP: np.clip(value, 0, 1), _MIRROR: 1 - abs(value % 2 - 1)}.get(sampler.get(wrap), value % 1)
            for value, wrap in zip(uv, ("wrapS", "wrapT"), strict=True)
        ]
        place = tuple(min(int(value * size), size - 1) for value, size in zip(wrapped, image.size, strict=True))
        return np.array(image.convert("RGBA").getpixel(place)) / 255

    material = viewer.json["materials"][primitive["material"]] if "material" in primitive else {}
    surface, mode = material.get("pbrMetallicRoughness", {}), material.get("alphaMode", "OPAQUE")
    extra = {name: value for values in material.get("extensions", {}).values() for name, value in values.items()}
    base = texel(surface.get("baseColorTexture"))
    base = np.append(to_linear(base[:3]), base[3]) * surface.get("baseColorFactor", 1)
    base[: len(attributes.get("COLOR_0", []))] *= attributes.get("COLOR_0", 1)
    _, roughness, metallic, _ = texel(surface.get("metallicRoughnessTexture"))
    relief, shade = material.get("normalTexture"), material.get("occlusionTexture")
    normal = (2 * texel(relief, (0.5, 0.5, 1))[:3] - 1) * [*[(relief or {}).get("scale", 1)] * 2, 1]
    glow = to_linear(texel(material.get("emissiveTexture"))[:3]) * material.get("emissiveFactor", 0)
    return {
        "color": base[:3],
        "alpha": {"OPAQUE": 1, "MASK": float(base[3] >= material.get("alphaCutoff", 0.5))}.get(mode, base[3]),
        "mode": mode,
        "metallic": metallic * surface.get("metallicFactor", 1),
        "roughness": roughness * surface.get("roughnessFactor", 1),
        "normal": normal / np.linalg.norm(normal),
        "occlusion": 1 + (shade or {}).get("strength", 1) * (texel(shade)[0] - 1),
        "emission": glow * extra.get("emissiveStrength", 1),
        "specular": texel(extra.get("specularTexture"))[3] * extra.get("specularFactor", 1),
        "specular_color": to_linear(texel(extra.get("specularColorTexture"))[:3]) * extra.get("specularColorFactor", 1),
        "ior": extra.get("ior", 1.5),
        "clearcoat": extra.get("clearcoatFactor", 0),
        "transmission": extra.get("transmissionFactor", 0),
        "double_sided": material.get("doubleSided", False),
    }


def assert_looks(viewer, probes):
    for point, wanted in probes.items():
        seen = look_at(viewer, point)
        for name, value in wanted.items():
            expected = value if isinstance(value, (str, bool)) else pytest.approx(np.array(value, float), abs=0.02)
            assert seen[name] == expected, f"{name} at {point}"
