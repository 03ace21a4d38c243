"""Writes small FBX 7.4 files, ASCII or binary."""

import base64
import struct
import zlib

import numpy as np

TICKS = 46_186_158_000
CONSTANT, CONSTANT_NEXT, LINEAR, USER, AUTO, TCB = 0x2, 0x102, 0x4, 0x408, 0x108, 0x208
_LONG_NAMES = {"T": "Lcl Translation", "R": "Lcl Rotation", "S": "Lcl Scaling"}
_ARRAY_CODES = {"float64": b"d", "float32": b"f", "int32": b"i", "int64": b"l"}


class Raw(bytes):
    """Binary content, as opposed to a string."""


class Name(tuple):
    """(kind, name): the two encodings spell it differently."""


def _bytes(text):
    return text if isinstance(text, bytes) else text.encode()


def _properties(values, flags="A"):
    rows = []
    for name, value in values.items():
        parts = [value] if isinstance(value, (str, int)) else [float(part) for part in np.ravel(value)]
        kind = (
            "KString"
            if isinstance(value, str)
            else "int"
            if isinstance(value, int)
            else "Vector"
            if len(parts) > 1
            else "Number"
        )
        rows.append(("P", [_LONG_NAMES.get(name, name), kind, "", flags, *parts], []))
    return rows


def _leaf(name, *values):
    return name, list(values), []


def _layer(kind, name, values, label="", mapping="ByPolygonVertex"):
    how = [_leaf("MappingInformationType", mapping), _leaf("ReferenceInformationType", "Direct")]
    return f"LayerElement{kind}", [0], [_leaf("Name", label), *how, _leaf(name, np.ravel(values))]


class Fbx:
    def __init__(self, up="Y", centimetres=100.0, time_mode=6, program=None):
        axes = {"UpAxis": 2, "FrontAxis": 1, "FrontAxisSign": -1} if up == "Z" else {"UpAxis": 1, "FrontAxis": 2}
        self.settings = axes | {"UnitScaleFactor": float(centimetres), "TimeMode": time_mode}
        self.objects, self.connections, self.templates = [], [], {}
        saved_by = ("Properties70", [], _properties({"LastSaved|ApplicationName": program or ""}))
        self.info = [("SceneInfo", [], [saved_by])] if program else []

    def add(self, kind, name, subkind="", properties=None, children=(), to=None, on=None, custom=None):
        key = len(self.objects) + 1000
        block = ("Properties70", [], _properties(properties or {}) + _properties(custom or {}, "AU"))
        self.objects.append((kind, [key, Name((kind, name)), subkind], [block, *children]))
        if to is not None:
            self.connect(key, to, on)
        return key

    def connect(self, source, target, on=None):
        self.connections.append(_leaf("C", "OP", source, target, on) if on else _leaf("C", "OO", source, target))

    def model(self, name, parent=0, kind="Null", custom=None, **properties):
        return self.add("Model", name, kind, {"InheritType": 1} | properties, to=parent, custom=custom)

    def mesh(self, model, positions, polygons, normals=None, uvs=None, colors=None, materials=None):
        indices = [index if i < len(polygon) - 1 else ~index for polygon in polygons for i, index in enumerate(polygon)]
        parts = [_leaf("Vertices", np.ravel(positions).astype(float)), _leaf("PolygonVertexIndex", np.int32(indices))]
        if normals is not None:
            parts.append(_layer("Normal", "Normals", np.array(normals, float)))
        parts += [_layer("UV", "UV", np.array(values, float), name) for name, values in (uvs or {}).items()]
        if colors is not None:
            parts.append(_layer("Color", "Colors", np.array(colors, float), "paint"))
        if materials is not None:
            parts.append(_layer("Material", "Materials", np.int32(materials), mapping="ByPolygon"))
        return self.add("Geometry", "", "Mesh", children=parts, to=model)

    def box(self, model, size=1.0, centre=(0, 0, 0), **layers):
        return self.mesh(model, BOX * size + centre, BOX_FACES, normals=np.repeat(BOX_NORMALS, 4, axis=0), **layers)

    def skin(self, geometry, clusters, children=()):
        """`clusters` are (joint, its world matrix when bound, vertices, weights). The mesh was bound at the origin."""
        skin = self.add("Deformer", "", "Skin", to=geometry, children=children)
        for joint, bind, vertices, weights in clusters:
            arrays = {"Indexes": np.int32(vertices), "Weights": np.array(weights, float)}
            arrays |= {"Transform": np.linalg.inv(bind).T.ravel(), "TransformLink": np.array(bind, float).T.ravel()}
            self.connect(
                joint, self.add("Deformer", "", "Cluster", children=[_leaf(*item) for item in arrays.items()], to=skin)
            )

    def slider(self, geometry, name, shapes, percent=0.0, vertices=None):
        """`shapes` maps a full weight to an offset for each of `vertices`, or else for every vertex."""
        deformer = self.add("Deformer", "shapes", "BlendShape", to=geometry)
        weights = [_leaf("FullWeights", np.array(list(shapes), float))]
        channel = self.add("Deformer", name, "BlendShapeChannel", {"DeformPercent": percent}, weights, to=deformer)
        for offsets in shapes.values():
            parts = [
                _leaf("Indexes", np.int32(range(len(offsets)) if vertices is None else vertices)),
                _leaf("Vertices", np.ravel(offsets) * 1.0),
            ]
            self.add("Geometry", name, "Shape", children=parts, to=channel)
        return channel

    def texture(self, material, slot, path, content=None, **properties):
        named = [_leaf("RelativeFilename", path)]
        texture = self.add("Texture", "map", properties=properties, children=named, to=material, on=slot)
        self.add(
            "Video", "map", "Clip", children=named + ([_leaf("Content", Raw(content))] if content else []), to=texture
        )

    def take(self, name, start, stop):
        """Gives its first layer."""
        self.stack = self.add(
            "AnimationStack", name, properties={"LocalStart": round(start * TICKS), "LocalStop": round(stop * TICKS)}
        )
        return self.layer()

    def layer(self, **properties):
        return self.add("AnimationLayer", "layer", properties=properties, to=self.stack)

    def animate(self, layer, target, name, times, flags=LINEAR, data=(0, 0, 0, 0), beyond=None, **components):
        """`components` are X, Y and Z, or a scalar property's own name."""
        node = self.add("AnimationCurveNode", name, to=layer)
        self.connect(node, target, _LONG_NAMES.get(name, name))
        for component, values in components.items():
            arrays = {
                "KeyTime": np.round(np.array(times, float) * TICKS).astype(np.int64),
                "KeyValueFloat": np.float32(values),
                "KeyAttrFlags": np.int32([flags]),
                "KeyAttrDataFloat": np.float32(data),
                "KeyAttrRefCount": np.int32([len(times)]),
            }
            ends = [
                (f"{end}-Extrapolation", [], [_leaf("Type", ord(beyond)), _leaf("Repetition", -1)])
                for end in ("Pre", "Post")
                if beyond
            ]
            self.add(
                "AnimationCurve",
                "",
                children=[*(_leaf(*item) for item in arrays.items()), *ends],
                to=node,
                on=f"d|{component}",
            )

    def content(self, binary):
        templates = [("ObjectType", [kind], [("PropertyTemplate", [kind], [("Properties70", [], _properties(values))])])
                     for kind, values in self.templates.items()]  # fmt: skip
        sections = [
            ("FBXHeaderExtension", [], [_leaf("FBXHeaderVersion", 1003), _leaf("FBXVersion", 7400), *self.info]),
            ("GlobalSettings", [], [("Properties70", [], _properties(self.settings))]),
            ("Definitions", [], templates),
            ("Objects", [], self.objects),
            ("Connections", [], self.connections),
        ]
        if not binary:
            return b"; FBX 7.4.0 project file\n" + b"".join(map(_ascii, sections))
        return b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7400) + _binary(sections, 27) + bytes(160)

    def write(self, path, binary=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.content(binary))
        return path


def _ascii(node):
    name, values, children = node

    def spell(value):
        if isinstance(value, np.ndarray):
            numbers = value.view(np.int32) if name == "KeyAttrDataFloat" else value
            text = ",".join(f"{n:.9g}" if isinstance(n, float) else str(n) for n in numbers.tolist())
            return f"*{len(value)} {{ a: {text} }}".encode()
        if isinstance(value, Name):
            value = _bytes(value[0]) + b"::" + _bytes(value[1])
        if isinstance(value, (str, bytes)):
            return (
                b'"'
                + (base64.b64encode(value) if isinstance(value, Raw) else _bytes(value).replace(b'"', b"&quot;"))
                + b'"'
            )
        return f"{value:.12g}".encode() if isinstance(value, float) else str(value).encode()

    body = b" {\n" + b"".join(map(_ascii, children)) + b"}" if children or not values else b""
    return name.encode() + b": " + b", ".join(map(spell, values)) + body + b"\n"


def _binary(nodes, at):
    parts = []
    for name, values, children in nodes:
        packed = b"".join(map(_binary_value, values))
        begin = at + 13 + len(name) + len(packed)
        body = _binary(children, begin) if children else b""
        at = begin + len(body)
        parts.append(struct.pack("<IIIB", at, len(values), len(packed), len(name)) + name.encode() + packed + body)
    return b"".join(parts) + bytes(13)


def _binary_value(value):
    if isinstance(value, np.ndarray):
        packed = zlib.compress(value.tobytes(), 1) if len(value) > 16 else value.tobytes()
        return _ARRAY_CODES[value.dtype.name] + struct.pack("<III", len(value), len(value) > 16, len(packed)) + packed
    if isinstance(value, Name):
        value = _bytes(value[1]) + b"\0\1" + _bytes(value[0])
    if isinstance(value, (str, bytes)):
        return (b"R" if isinstance(value, Raw) else b"S") + struct.pack("<I", len(_bytes(value))) + _bytes(value)
    return b"L" + struct.pack("<q", value) if isinstance(value, int) else b"D" + struct.pack("<d", value)


BOX = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
BOX_FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
BOX_NORMALS = np.array([[-1, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]])
