"""All that a character shows as one list of triangles, and the colours that a camera sees of it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...materials.lookup import matrix_of, moved, polygon_slots, uvs_of
from ...maths.arrays import Array, cross, starts_of, unit
from ...maths.polygons import triangulate
from ...model.clip import MATERIAL_PATHS, VISIBLE, WEIGHTS, Target
from ...model.material import Material, Placement
from ...rig.parts import Part
from ..character import Character
from .looks import Looks
from .raster import DepthBuffer, Fragments, Raster

_INFLUENCES = 4  # as most engines read
_PLAIN = Material("")
# A key light from over the camera's left shoulder, and a sky that lights what faces up. They add up to about 1.
KEY_LIGHT, KEY, AMBIENT, SKY = unit(np.array([-0.45, 0.55, 0.7], np.float32)), 0.68, 0.34, 0.1
_UV, _UV_AND_ALPHA, _COLOR, _NORMAL = slice(2), slice(3), slice(3, 6), slice(6, 9)  # of a corner's attributes
_CLEAR = 0.02  # a fragment with less alpha is left out
_MOST_LAYERS = 2_000_000  # blended fragments in one picture


class Seen(NamedTuple):
    """The pixels that a model covers."""

    pixels: Array
    colors: Array  # linear, shaped (3, pixel)
    alphas: Array
    depths: Array


class Model:
    def __init__(self, character: Character) -> None:
        parts = self._parts = character.played_parts
        materials = list({each or _PLAIN: None for part in parts for each in part.node.materials or [None]})
        self.looks, numbers = Looks(materials), {material: i for i, material in enumerate(materials)}
        firsts, bones = starts_of([len(part.mesh.positions) for part in parts]), starts_of([len(p.rows) for p in parts])
        self._first_bones = bones
        self._numbers = {(p.node.name, m.name): numbers[m] for p in parts for m in p.node.materials if m}
        self._rows, self._offsets = np.concatenate([p.rows for p in parts]), np.concatenate([p.offsets for p in parts])
        faces = [_faces(part, numbers, character.stand) for part in parts]
        self._materials = np.concatenate([each[1] for each in faces])
        self._attributes = np.concatenate([each[2] for each in faces]).transpose(2, 1, 0).copy()
        self._is_two_sided = self.looks.is_two_sided[self._materials]
        # Primitives may each list all of a mesh's vertices, so only those that are used are kept.
        corners = np.hstack([each[0] + first for each, first in zip(faces, firsts, strict=False)])
        used, numbers_of = np.unique(corners, return_inverse=True)
        self._corners, self.triangle_count = numbers_of.reshape(corners.shape), corners.shape[1]
        self._positions = np.concatenate([part.mesh.positions for part in parts])[used].T.astype(np.float32, order="C")
        tables = [_influence_table(part, first) for part, first in zip(parts, bones, strict=False)]
        self._bones, self._weights = (np.hstack(each).take(used, axis=1) for each in zip(*tables, strict=True))
        self._shapes = {
            Target(part.node.name, WEIGHTS, shape.name): (shape, first)
            for part, first in zip(parts, firsts, strict=False)
            for shape in part.mesh.shapes
        }
        self._places = np.full(firsts[-1], len(used))  # one past the end for a vertex that is not used
        self._places[used] = np.arange(len(used))

    def seen(self, worlds: Array, values: Mapping[Target, Array], camera: Array, width: int, height: int) -> Seen:
        """Draws one pose. `camera` takes the world to pixels, and `values` has all else that a clip sets."""
        bones = (camera @ worlds[self._rows] @ self._offsets)[:, :3].reshape(-1, 12).T.astype(np.float32, order="C")
        for part, first in zip(self._parts, self._first_bones.tolist(), strict=False):
            if not values.get(Target(part.node.name, VISIBLE), [not part.node.is_hidden])[0]:
                bones[:, first : first + len(part.rows)] = 0
        changes = (
            (self._numbers.get(at[::2]), at.path, each) for at, each in values.items() if at.path in MATERIAL_PATHS
        )
        self.looks.change({(number, path): each for number, path, each in changes if number is not None})
        matrices = np.zeros((12, self._positions.shape[1]), np.float32)
        for slots, shares in zip(self._bones, self._weights, strict=True):
            if shares.any():
                moved_by = bones.take(slots, axis=1)
                matrices += np.multiply(moved_by, shares, out=moved_by)
        blended, (x, y, z) = matrices.reshape(3, 4, -1), self._shaped({at: each[0] for at, each in values.items()})
        screen = blended[:, 0] * x + blended[:, 1] * y + blended[:, 2] * z + blended[:, 3]
        raster = Raster(screen, self._corners, self._is_two_sided, width, height)
        solid, clear, alphas = self._layers(raster, DepthBuffer(width * height))
        seen = Seen(
            solid.pixels, self._lit(raster, solid, matrices), np.ones(len(solid.pixels), np.float32), solid.depths
        )
        if len(alphas):
            return _blended(seen, Seen(clear.pixels, self._lit(raster, clear, matrices), alphas, clear.depths))
        return seen

    def _shaped(self, weights: Mapping[Target, float]) -> Array:
        shown = [
            (*own, weight) for target, own in self._shapes.items() if (weight := weights.get(target, own[0].weight))
        ]
        positions = np.pad(self._positions, ((0, 0), (0, 1))) if shown else self._positions
        for shape, first, weight in shown:
            positions[:, self._places[first + shape.vertices]] += weight * shape.offsets.T
        return positions[:, : self._positions.shape[1]]

    def _layers(self, raster: Raster, buffer: DepthBuffer) -> tuple[Fragments, Fragments, Array]:
        """Gives the nearest solid fragments, and the clear ones in front of those with their alphas."""
        materials, looks = self._materials[raster.triangles], self.looks
        for fragments in raster.fragments(looks.is_opaque[materials]):
            buffer.add(fragments)
        layers, count = [(Fragments(*np.zeros((3, 0), int)), np.zeros(0))], 0
        for fragments in raster.fragments(~looks.is_opaque[materials]):
            fragments = fragments.take(fragments.depths >= buffer.depths[fragments.pixels])
            own, values = materials[fragments.faces], self._values(raster, fragments, _UV_AND_ALPHA)
            alphas = looks.alphas(own, values[:2]) * values[2]
            is_layer = looks.is_blended[own] & (alphas < 1 - _CLEAR)
            buffer.add(fragments.take(~is_layer & (alphas >= looks.cutoffs[own])))
            kept = np.flatnonzero(is_layer & (alphas > _CLEAR))[: _MOST_LAYERS - count]
            layers.append((fragments.take(kept), alphas[kept]))
            count += len(kept)
        clear = Fragments(*map(np.concatenate, zip(*(each for each, _ in layers), strict=True)))
        in_front = clear.depths >= buffer.depths[clear.pixels]
        return buffer.nearest(), clear.take(in_front), np.concatenate([each for _, each in layers])[in_front]

    def _values(self, raster: Raster, fragments: Fragments, which: slice) -> Array:
        """Gives some of the corners' attributes at each fragment, shaped (attribute, fragment)."""
        corners = self._attributes[which].take(raster.triangles[fragments.faces], axis=2)
        u, v = raster.shares(fragments)
        return corners[:, 0] + corners[:, 1] * u + corners[:, 2] * v

    def _lit(self, raster: Raster, fragments: Fragments, matrices: Array) -> Array:
        triangles, values = raster.triangles[fragments.faces], self._values(raster, fragments, slice(None))
        turns, normals = matrices.take(self._corners[0, triangles], axis=1).reshape(3, 4, -1), values[_NORMAL]
        x, down, z = turns[:, 0] * normals[0] + turns[:, 1] * normals[1] + turns[:, 2] * normals[2]
        scale = 1 / np.maximum(np.sqrt(x * x + down * down + z * z), 1e-30)
        scale[raster.is_back[fragments.faces]] *= -1
        facing = (KEY_LIGHT[0] * x - KEY_LIGHT[1] * down + KEY_LIGHT[2] * z) * scale
        light, materials = AMBIENT - SKY * down * scale + KEY * np.maximum(facing, 0), self._materials[triangles]
        colors = self.looks.colors(materials, values[_UV]) * values[_COLOR]
        lit = colors * light + self.looks.emissions(materials, values[_UV])
        return np.where(self.looks.is_unlit[materials], colors, lit) if self.looks.is_unlit.any() else lit


def _influence_table(part: Part, first_bone: int) -> tuple[Array, Array]:
    """Gives bones and weights shaped (influence, vertex), heaviest first."""
    vertices, slots, weights = part.influences()
    ranks = part.mesh.skin.ranks() if part.mesh.skin else slots
    kept, shape = ranks < _INFLUENCES, (_INFLUENCES, len(part.mesh.positions))
    bones, table = np.full(shape, first_bone), np.zeros(shape, np.float32)
    bones[ranks[kept], vertices[kept]], table[ranks[kept], vertices[kept]] = first_bone + slots[kept], weights[kept]
    return bones, table / np.maximum(table.sum(axis=0), 1e-9)


def _faces(part: Part, numbers: Mapping[Material, int], stand: Array) -> tuple[Array, Array, Array]:
    """Gives vertices shaped (3, triangle), each triangle's material, and the normals, UVs and colours at its corners.

    Those of the second and third corner count from the first.
    """
    mesh, materials = part.mesh, [each or _PLAIN for each in part.node.materials or [None]]
    corners = triangulate(mesh.positions, mesh.corners, mesh.polygon_sizes)
    slots = np.repeat(polygon_slots(mesh, len(materials)), mesh.polygon_sizes)[corners[:, 0]]
    attributes, points = np.ones((len(corners), 3, 9), np.float32), mesh.positions[mesh.corners[corners]]
    flat = unit(cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]))[:, None]
    normals = flat if mesh.normals is None else mesh.normals[corners]
    attributes[..., _NORMAL] = np.where(normals.any(axis=2, keepdims=True), normals, flat)
    order, counts = np.argsort(slots, kind="stable"), np.bincount(slots, minlength=len(materials))
    for material, own in zip(materials, np.split(order, np.cumsum(counts)[:-1]), strict=True):
        texture = material.textures.get("base_color") or material.textures.get("emission")
        placement = texture.placement if texture else Placement()
        uvs = moved(uvs_of(mesh, placement.uv_set)[corners[own]], matrix_of(placement))
        attributes[own, :, _UV] = np.nan_to_num(uvs * (1, -1) + (0, 1), posinf=0, neginf=0)
        if material.color_set is not None and mesh.color_sets:
            colors = mesh.color_sets.get(material.color_set, next(iter(mesh.color_sets.values())))
            attributes[own, :, _COLOR] = colors[corners[own], :3]
            attributes[own, :, 2] = colors[corners[own], 3] if colors.shape[1] > 3 else 1
    if mesh.skin.winds_backwards if mesh.skin else np.linalg.det(stand[part.rows[0]] @ part.offsets[0]) < 0:
        corners, attributes = corners[:, ::-1], attributes[:, ::-1].copy()
    attributes[:, 1:] -= attributes[:, :1]
    return mesh.corners[corners].T, np.array([numbers[material] for material in materials])[slots], attributes


def _blended(solid: Seen, clear: Seen) -> Seen:
    """Lays the clear fragments over the solid ones, from the nearest back."""
    pixels, colors, alphas, depths = (np.concatenate(pair, axis=-1) for pair in zip(solid, clear, strict=True))
    order = np.argsort(pixels + (depths.max() - depths.astype(float)) / (2 * np.ptp(depths) + 1))
    pixels, colors, alphas, depths = pixels[order], colors.take(order, axis=1), alphas[order], depths[order]
    firsts = np.flatnonzero(np.diff(pixels, prepend=-1))
    passed = np.log(np.maximum(1 - alphas, 1e-6), dtype=float)
    before = np.cumsum(passed) - passed
    shares = alphas * np.exp(before - np.repeat(before[firsts], np.diff(firsts, append=len(pixels))))
    totals = np.add.reduceat(shares, firsts)
    return Seen(pixels[firsts], np.add.reduceat(colors * shares, firsts, axis=1) / totals, totals, depths[firsts])
