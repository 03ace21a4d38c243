"""The materials of a picture as tables, so that the pixels of all of them are coloured at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image as Pillow

from ...images.codec import UndecodableError, decode
from ...maths.arrays import Array, starts_of
from ...maths.color import srgb_to_linear
from ...model.clip import BASE_COLOR, EMISSION, OFFSETS, OPACITY
from ...model.material import Image, Material, Slot

_LONGEST_SIDE = 1024  # a picture has fewer pixels, but a palette's small swatches must not run together
_LINEAR = srgb_to_linear(np.arange(256) / 255).astype(np.float32)
_WRAPS = ("repeat", "clamp", "mirror")
_WHITE = np.full((1, 1, 4), 255, np.uint8)
_FACTORS = {BASE_COLOR: slice(3), OPACITY: slice(3, 4), EMISSION: slice(4, 7)}
_GLASS = 0.7  # how much of what lies behind it a fully transmissive surface shows


class Looks:
    def __init__(self, materials: Sequence[Material]) -> None:
        self.undecoded: list[str] = []  # the names of images that are drawn as white
        self._texels: dict[Image | None, Array] = {None: _WHITE}
        self._base, self._glow = (_Textures(materials, slot, self) for slot in ("base_color", "emission"))
        self._materials = materials
        self._saved = np.array([(*m.base_color, m.alpha, *m.emission) for m in materials], np.float32).T
        self._opacities = np.array([1 - _GLASS * m.transmission for m in materials], np.float32)
        self.change({})
        self.is_unlit = np.array([m.is_unlit for m in materials])
        self.is_two_sided = np.array([m.is_double_sided for m in materials])
        self.is_blended = np.array([m.alpha_mode == "BLEND" or m.transmission > 0 for m in materials])
        self.cutoffs = np.array([m.alpha_cutoff * (m.alpha_mode == "MASK") for m in materials], np.float32)
        self.is_opaque = ~self.is_blended & (self.cutoffs == 0)

    def change(self, values: Mapping[tuple[int, str], Array]) -> None:
        """Shows what a clip sets, by the number of each material and the path. All else is as saved."""
        factors, shifts = self._saved.copy(), np.zeros((2, len(self._materials)), np.float32)
        for (number, path), value in values.items():
            textures = self._materials[number].textures
            if path in _FACTORS:
                factors[_FACTORS[path], number] = value
            elif OFFSETS[path] == next((slot for slot in ("base_color", "emission") if slot in textures), None):
                shifts[:, number] = (value - textures[OFFSETS[path]].placement.offset) * (1, -1)
        factors[3] *= self._opacities
        self._colors, self._emissions = factors[:4], factors[4:]
        self._base.shifts = self._glow.shifts = shifts

    def texels(self, image: Image | None) -> Array:
        """Gives an image as RGBA, of a size that is quick to look into."""
        if image and image not in self._texels:
            try:
                pixels = decode(image.content)
                # CMYK has four channels that Pillow does not multiply by the last.
                picture = Pillow.frombytes(
                    ("L", "", "RGB", "CMYK")[pixels.shape[2] - 1], pixels.shape[1::-1], pixels.tobytes()
                )
                small = picture.reduce(-(-max(picture.size) // _LONGEST_SIDE))
                self._texels[image] = np.asarray(small if small.mode == "CMYK" else small.convert("RGBA"))
            except UndecodableError:
                self._texels[image] = _WHITE
                self.undecoded.append(image.name)
        return self._texels[image]

    def colors(self, materials: Array, uvs: Array) -> Array:
        """Gives linear RGB, shaped (3, pixel), for UVs shaped (2, pixel) with V down."""
        return self._base.colors(materials, uvs) * self._colors[:3].take(materials, axis=1)

    def alphas(self, materials: Array, uvs: Array) -> Array:
        return self._base.at(materials, uvs)[3] * (self._colors[3] / 255).take(materials)

    def emissions(self, materials: Array, uvs: Array) -> Array | float:
        if not self._emissions.any():
            return 0
        return self._glow.colors(materials, uvs) * self._emissions.take(materials, axis=1)


class _Textures:
    """One slot of each material, with the images laid end to end."""

    def __init__(self, materials: Sequence[Material], slot: Slot, looks: Looks) -> None:
        textures = [material.textures.get(slot) for material in materials]
        own = [each.image if each else None for each in textures]
        self.shifts = np.zeros((2, len(materials)), np.float32)  # of each material's UVs, as a clip moves them
        images = {image: looks.texels(image) for image in own}
        firsts = dict(zip(images, starts_of([each[..., 0].size for each in images.values()]), strict=False))
        self._texels = np.concatenate([each.reshape(-1, 4) for each in images.values()]).view(np.uint32)[:, 0]
        self._firsts = np.array([firsts[image] for image in own])
        self._sizes = np.array([images[image].shape[1::-1] for image in own], np.float32).T.copy()
        wraps = [texture.placement.wrap if texture else _WRAPS[:1] * 2 for texture in textures]
        self._wraps = np.array([[_WRAPS.index(wrap) for wrap in each] for each in wraps]).T

    def at(self, materials: Array, uvs: Array) -> Array:
        """Gives the nearest texels, shaped (4, pixel)."""
        uvs = uvs + self.shifts.take(materials, axis=1) if self.shifts.any() else uvs
        places = uvs - np.floor(uvs)
        if self._wraps.any():
            places = np.choose(self._wraps.take(materials, axis=1), [places, uvs.clip(0, 1), 1 - np.abs(uvs % 2 - 1)])
        sizes = self._sizes.take(materials, axis=1)
        column, row = np.minimum(np.floor(places * sizes), sizes - 1)
        found = self._texels.take(self._firsts.take(materials) + (row * sizes[0] + column).astype(int), mode="clip")
        return found.view(np.uint8).reshape(-1, 4).T

    def colors(self, materials: Array, uvs: Array) -> Array:
        return _LINEAR.take(self.at(materials, uvs)[:3])
