"""Decodes, encodes and resizes images: with Pillow, unless the bridge has put Blender's images in its place.

Pixels are 8-bit, shaped (row, column, channel) from the top row down, and grey, RGB or RGBA.
"""

from __future__ import annotations

import io
import warnings
from typing import Any, Protocol

import numpy as np

from .. import limits
from ..maths.arrays import Array

_PNG_EFFORT = 3  # of 9: within a tenth or so of the smallest file, in a fraction of the time
_WEBP_EFFORT = 25  # of 100, for a lossless one, whose size hardly gains from more
LOSSLESS = 100  # as a quality of WebP
WEBP_LONGEST_SIDE = 16383


class UndecodableError(Exception):
    """The message says why, after "Images were left out because they"."""

    def __init__(self, reason: str = "are damaged, or of a kind that cannot be decoded") -> None:
        super().__init__(reason)


class Codec(Protocol):
    def decode(self, content: bytes) -> Array: ...

    def encode_png(self, pixels: Array) -> bytes: ...

    def encode_jpeg(self, pixels: Array, quality: int) -> bytes: ...

    def encode_webp(self, pixels: Array, quality: int) -> bytes: ...

    def resize(self, plane: Array, height: int, width: int) -> Array:
        """One channel, shaped (row, column)."""


def require_size(pixel_count: int) -> None:
    if pixel_count > limits.IMAGE_PIXELS:
        raise UndecodableError(f"would have to be decoded, and have more than {limits.IMAGE_PIXELS:,} pixels")


class PillowCodec:
    def decode(self, content: bytes) -> Array:
        from PIL import Image

        try:
            with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content)) as image:
                require_size(image.width * image.height)
                if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip
                    return (np.asarray(image) >> 8).astype(np.uint8)[..., None]
                if image.mode == "F":
                    return to_bytes(np.nan_to_num(np.asarray(image)))[..., None]
                mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
                return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))
        except (OSError, ValueError, SyntaxError, NotImplementedError, Image.DecompressionBombError) as error:
            raise UndecodableError from error

    def encode_png(self, pixels: Array) -> bytes:
        return _saved(pixels, "PNG", compress_level=_PNG_EFFORT)

    def encode_jpeg(self, pixels: Array, quality: int) -> bytes:
        return _saved(pixels, "JPEG", quality=quality, subsampling="4:4:4")

    def encode_webp(self, pixels: Array, quality: int) -> bytes:
        """The colour under clear pixels is kept, since filtering shows it at the edge of a cut-out."""
        is_lossless = quality == LOSSLESS
        return _saved(
            pixels, "WEBP", exact=True, lossless=is_lossless, quality=_WEBP_EFFORT if is_lossless else quality
        )

    def resize(self, plane: Array, height: int, width: int) -> Array:
        from PIL import Image

        return np.asarray(Image.fromarray(plane).resize((width, height), Image.Resampling.BILINEAR))


def _saved(pixels: Array, file_format: str, **settings: Any) -> bytes:
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(file, file_format, **settings)
    return file.getvalue()


def to_bytes(fractions: Array) -> Array:
    return np.rint(np.clip(fractions, 0, 1) * 255).astype(np.uint8)


active: Codec = PillowCodec()
