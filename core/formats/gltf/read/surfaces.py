"""Reads the rest of a glTF's meshes, which patching has no need of: normals, UVs, colours and materials."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....errors import TruePoseError, parsing
from ....materials.pictures import as_portable
from ....maths.arrays import Array, unit
from ....model.material import Image, Material
from ....model.mesh import Mesh
from ....model.scene import Scene
from ....report import Report
from ..document import Document, Json
from ..origin import Origin
from .materials import MaterialReader
from .meshes import drawn_primitives, is_packed, triangle_corners


def read_surfaces(scene: Scene) -> dict[Material, list[str]]:
    """Each primitive becomes a material slot. Gives what the model cannot hold of each material."""
    origin = scene.origin
    assert isinstance(origin, Origin)
    document, materials, surfaces = origin.document, MaterialReader(origin.document), {}
    with parsing(scene.source_files[0]):
        for node, spec in zip(origin.nodes, document.json.get("nodes", []), strict=True):
            if node.mesh and "mesh" in spec:
                primitives = drawn_primitives(document.item("meshes", spec["mesh"]))
                if node.mesh not in surfaces:
                    surfaces[node.mesh] = _with_surface(document, node.mesh, primitives)
                node.mesh = surfaces[node.mesh]
                node.materials = [materials.material(primitive.get("material")) for primitive in primitives]
                origin.materials[node] = list(node.materials)
    return materials.lost


def detach(scene: Scene, lost: dict[Material, list[str]], report: Report) -> None:
    """After `read_surfaces`, makes a scene stand without its document, so that its meshes can go into another."""
    origin, scene.origin = scene.origin, None
    assert isinstance(origin, Origin)
    images: dict[Image, Image | None] = {}
    for node, spec in zip(origin.nodes, origin.document.json.get("nodes", []), strict=True):
        if node.mesh is None:
            continue
        if node.mesh.is_compressed:
            raise TruePoseError(f"the mesh '{node.label}' is compressed with Draco or meshopt; save it uncompressed")
        primitives = drawn_primitives(origin.document.item("meshes", spec["mesh"]))
        if not all(len(triangle_corners(origin.document, primitive)) for primitive in primitives):
            report.warn("Points and lines were left out of", [node.label], code="degenerate-polygons")
        for material in filter(None, node.materials):
            _make_portable(material, images, report)
        for as_read in filter(None, origin.materials[node]):
            for feature in lost[as_read]:
                report.warn(f"These materials are drawn without {feature}", [as_read.name], code="material-simplified")


def _make_portable(material: Material, images: dict[Image, Image | None], report: Report) -> None:
    for slot, texture in list(material.textures.items()):
        if texture.image not in images:
            images[texture.image] = as_portable(texture.image, report) if texture.image.content else None
        if image := images[texture.image]:
            material.textures[slot] = replace(texture, image=image)
        else:
            del material.textures[slot]


def _with_surface(document: Document, mesh: Mesh, primitives: list[Json]) -> Mesh:
    if not primitives:
        return mesh
    corners = [triangle_corners(document, primitive) for primitive in primitives]

    def at_corners(name: str, default: tuple[float, ...]) -> Array:
        parts = [np.tile(np.array(default, float), (len(own), 1)) for own in corners]
        for primitive, own, part in zip(primitives, corners, parts, strict=True):
            if name in primitive["attributes"] and not is_packed(document, primitive):
                values = document.read(primitive["attributes"][name])
                part[:, : values.shape[1]] = values[own]
        return np.concatenate(parts)

    names = sorted({name for primitive in primitives for name in primitive["attributes"]})
    return replace(
        mesh,
        polygon_materials=np.repeat(np.arange(len(corners)), [len(own) // 3 for own in corners]),
        normals=unit(at_corners("NORMAL", (0, 0, 0))) if "NORMAL" in names else None,
        uv_sets={name: at_corners(name, (0, 0)) * (1, -1) + (0, 1) for name in names if name.startswith("TEXCOORD_")},
        color_sets={name: at_corners(name, (1, 1, 1, 1)) for name in names if name.startswith("COLOR_")},
    )
