"""Rounds and compresses a document's meshes and skins.

Positions and UVs stay floats, so that no node, skin or material has to scale them back.
"""

from __future__ import annotations

from typing import Any

import meshopt
import numpy as np

from ....maths.arrays import Array, longest_side, unit
from ..document import ATTRIBUTES, INDICES, QUANTIZATION, Document, Json, accessor_of, index_type
from ..read.meshes import drawn_primitives
from .geometry import Geometry, primitives_by_geometry, set_geometry
from .streams import Stream, Streams, bounds, exponential, rounded

# Rounding steps, as shares of a mesh's size or of a texture's. The coarsest is a quarter of a texel in 2048 either way.
_COARSEST, _SHARE_OF_TOLERANCE = 2.0**-12, 0.4
_NORMAL_BITS = {True: 8, False: 10}  # by whether the step is the coarsest; 8 bits turn a normal by up to a degree
_MORPH_NORMAL_STEP = 2.0**-5
_MATRIX_STEP = 2.0**-4  # of the vertices' step, since a matrix's error adds to theirs
_SPARSE_JSON = 130  # bytes that a sparse accessor takes more than a dense one


def compress_meshes(document: Document, streams: Streams, tolerance: float, has_byte_weights: bool) -> None:
    """Rounds and compresses meshes and their inverse bind matrices.

    `tolerance` is a share of the model's size, of which the rounding of a vertex takes a part.
    """
    share, sizes = min(_SHARE_OF_TOLERANCE * tolerance, _COARSEST), _sizes(document)
    weight_type = np.dtype(np.uint8 if has_byte_weights else np.uint16)
    for primitives in primitives_by_geometry(document):
        geometry = Geometry.of(document, primitives[0])
        if len(geometry.indices):
            _Packer(document, streams, share, share * sizes[id(primitives[0])], weight_type).pack(primitives, geometry)
    for skin in (skin for skin in document.json.get("skins", []) if "inverseBindMatrices" in skin):
        matrices = document.read(skin["inverseBindMatrices"], [16]).astype(np.float32)
        rows = exponential(matrices, _matrix_sizes(matrices) * share * _MATRIX_STEP)
        skin["inverseBindMatrices"] = streams.add(Stream("matrices", "EXPONENTIAL"), rows, matrices)


def _matrix_sizes(matrices: Array) -> Array:
    """Gives how large each number of a skin's matrices may be. One joint's unit can be a thousand times another's."""
    columns, sizes = matrices.reshape(-1, 4, 4)[..., :3], np.zeros((len(matrices), 4, 4))
    scales = np.linalg.norm(columns[:, :3], axis=1, keepdims=True)
    scales = 2 ** np.rint(np.log2(np.where(scales > 0, scales, 1)))  # so that scales near 1 share an exponent
    sizes[:, :3, :3], sizes[:, 3:, :3] = scales, scales * np.abs(columns[:, 3:] / scales).max()
    return sizes.reshape(-1, 16)


def _sizes(document: Document) -> dict[int, float]:
    """Gives each primitive, by its identity, the size of its mesh, or of all meshes of its skin.

    Those are then rounded alike, so that no crack opens between them.
    """
    skins = {node["mesh"]: node["skin"] for node in document.json.get("nodes", []) if {"mesh", "skin"} <= node.keys()}
    groups: dict[tuple[bool, int], list[Json]] = {}
    for index, mesh in enumerate(document.json.get("meshes", [])):
        groups.setdefault((index in skins, skins.get(index, index)), []).extend(drawn_primitives(mesh))
    sizes: dict[int, float] = {}
    for primitives in filter(None, groups.values()):
        clouds = [document.read(index, [3]) for index in {each["attributes"]["POSITION"] for each in primitives}]
        sizes |= dict.fromkeys(map(id, primitives), longest_side(np.concatenate(clouds)))
    return sizes


class _Packer:
    def __init__(
        self, document: Document, streams: Streams, share: float, step: float, weight_type: np.dtype[Any]
    ) -> None:
        self._document, self._streams, self._share, self._step = document, streams, share, step
        self._normal_bits = _NORMAL_BITS[share == _COARSEST]
        self._weight_type = weight_type

    def pack(self, primitives: list[Json], geometry: Geometry) -> None:
        for name, values in geometry.attributes.items():
            geometry.attributes[name] = self._rounded(name, values)
        _round_weights(geometry.attributes, np.iinfo(self._weight_type).max)
        for target in geometry.targets:
            target |= {name: rounded(values, self._offset_step(name)) for name, values in target.items()}
        geometry = geometry.welded()
        indices, places, _ = meshopt.reorder_mesh(geometry.indices.astype(np.uint32), geometry.has_triangles, True)
        geometry = geometry.picked(np.argsort(places), indices)
        rows = indices.astype(index_type(geometry.count))[:, None]
        stream = Stream("indices", mode="TRIANGLES" if geometry.has_triangles else "INDICES", target=INDICES)
        set_geometry(primitives, geometry, self._streams.add(stream, rows, rows), self._add)

    def _float_step(self, name: str) -> float:
        """Gives the step of an attribute that stays floats. It is 0 for one whose meaning is not known."""
        return {"POSITION": self._step, "TEXCOORD": self._share, "_COLOR": self._share}.get(_kind(name), 0)

    def _offset_step(self, name: str) -> float:
        """Gives the step of a morph target's attribute."""
        return _MORPH_NORMAL_STEP if name in ("NORMAL", "TANGENT") else self._float_step(name)

    def _rounded(self, name: str, values: Array) -> Array:
        """Rounds an attribute, so that vertices which will be stored alike can be welded."""
        if name in ("NORMAL", "TANGENT"):
            return rounded(values, 2.0**-self._normal_bits)
        return rounded(values, step) if (step := self._float_step(name)) else values

    def _add(self, name: str, values: Array, is_offset: bool) -> int:
        kind, streams = _kind(name), self._streams
        stream, limits = Stream(kind, target=ATTRIBUTES), bounds(values) if name == "POSITION" else {}
        if is_offset:
            return self._add_offsets(name, values, limits)
        if kind in ("NORMAL", "TANGENT"):
            self._document.declare(QUANTIZATION, is_required=True)
            signs = values[:, 3:] if kind == "TANGENT" else np.zeros((len(values), 1))
            dtype = np.dtype(np.int8 if self._normal_bits == 8 else np.int16)
            rows = meshopt.encode_filter_oct(
                np.hstack([unit(values[:, :3]), signs]), 4 * dtype.itemsize, self._normal_bits
            )
            return streams.add(stream._replace(filter="OCTAHEDRAL"), rows, values.astype(dtype), normalized=True)
        if kind == "JOINTS":
            return streams.add(stream, rows := values.astype(np.uint8 if values.max() < 256 else np.uint16), rows)
        if kind == "WEIGHTS":
            return streams.add(stream, rows := values.astype(self._weight_type), rows, normalized=True)
        if kind == "COLOR":
            colors = np.rint(np.clip(values, 0, 1) * 0xFFFF).astype(np.uint16)
            return streams.add(stream, np.pad(colors, ((0, 0), (0, 4 - colors.shape[1]))), colors, normalized=True)
        if step := self._float_step(name):
            return streams.add(stream._replace(filter="EXPONENTIAL"), exponential(values, step), values, **limits)
        return streams.add(stream, values, values)

    def _add_offsets(self, name: str, values: Array, limits: Json) -> int:
        streams, rows = self._streams, exponential(values, self._offset_step(name))
        stream, listing = Stream(f"morph {name}", "EXPONENTIAL"), Stream("moved", mode="INDICES")
        moved = np.flatnonzero(values.any(axis=1))
        moved = (moved if len(moved) else np.zeros(1)).astype(index_type(len(values)))  # some loaders fail on no data
        if stream.weigh(rows) <= stream.weigh(rows[moved]) + listing.weigh(moved) + _SPARSE_JSON:
            return streams.add(stream._replace(target=ATTRIBUTES), rows, values, **limits)
        indices = streams.place(listing, moved[:, None])
        sparse = {
            "count": len(moved),
            "indices": indices | {"componentType": accessor_of(moved[:, None])["componentType"]},
            "values": streams.place(stream, rows[moved]),
        }
        return streams.accessor(**accessor_of(values), sparse=sparse, **limits)


def _kind(name: str) -> str:
    """Gives an attribute's name without the number of its set."""
    return name.rstrip("0123456789").removesuffix("_")


def _round_weights(attributes: dict[str, Array], whole: int) -> None:
    """Rounds weights to parts of `whole` that keep their sum, in the order of their joints, which neighbours share.

    Each stays in its set of four, since many players read only the first.
    """
    if not (sets := [name.removeprefix("JOINTS") for name in sorted(attributes) if _kind(name) == "JOINTS"]):
        return
    joints, weights = (np.hstack([attributes[kind + each] for each in sets]) for kind in ("JOINTS", "WEIGHTS"))
    weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
    order = np.lexsort((np.where(weights > 0.5 / whole, joints, np.inf), np.indices(joints.shape)[1] // 4))
    joints, weights = (np.take_along_axis(each, order, axis=1) for each in (joints, weights))
    weights = np.diff(np.rint(weights.cumsum(axis=1) * whole), axis=1, prepend=0).astype(np.float32)
    for kind, values in (("JOINTS", joints * (weights > 0)), ("WEIGHTS", weights)):
        attributes.update(zip((kind + each for each in sets), np.hsplit(values, len(sets)), strict=True))
