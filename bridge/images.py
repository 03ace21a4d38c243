"""Blender's images in the place of Pillow, which Blender does not ship."""

from __future__ import annotations

import importlib.util
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core.materials import codec
from ..core.maths.arrays import Array

_CHANNELS_BY_DEPTH = {8: 1, 24: 3}
_ROWS_AT_ONCE = 256


def use_blender_images() -> None:
    """Unless Pillow is there, which is faster and needs a quarter of the memory."""
    if importlib.util.find_spec("PIL") is None:
        codec.active = BlenderCodec()


class BlenderCodec:
    def decode(self, content: bytes) -> Array:
        with _scratch(1, 1, False) as image:
            image.pack(data=content, data_len=len(content))
            image.source = "FILE"
            image.colorspace_settings.is_data, image.alpha_mode = True, "CHANNEL_PACKED"
            width, height = image.size
            if not width * height:
                raise codec.UndecodableError
            codec.require_size(width * height)
            return _read(image, _CHANNELS_BY_DEPTH.get(image.depth, 4))

    def encode_png(self, pixels: Array) -> bytes:
        with _filled(pixels) as image:
            image.pack()
            return bytes(image.packed_file.data)

    def encode_jpeg(self, pixels: Array, quality: int) -> bytes:
        return _saved(pixels, "JPEG", quality)

    def encode_webp(self, pixels: Array, quality: int) -> bytes:
        return _saved(pixels, "WEBP", quality)

    def resize(self, plane: Array, height: int, width: int) -> Array:
        with _filled(plane[..., None]) as image:
            image.scale(width, height)
            return _read(image, 1)[..., 0]


@contextmanager
def _scratch(width: int, height: int, has_alpha: bool) -> Iterator[Any]:
    image = bpy.data.images.new(".truepose", width, height, alpha=has_alpha, is_data=True)
    try:
        yield image
    finally:
        bpy.data.images.remove(image)


@contextmanager
def _filled(pixels: Array) -> Iterator[Any]:
    height, width, channels = pixels.shape
    with _scratch(width, height, channels == 4) as image:
        values = np.ones((height, width, 4), np.float32)
        np.divide(pixels[::-1], np.float32(255), out=values[..., : max(channels, 3)])
        image.pixels.foreach_set(values.ravel())
        del values
        yield image


def _saved(pixels: Array, file_format: str, quality: int) -> bytes:
    """Blender packs only PNG, so any other format goes by way of a file."""
    with _filled(pixels) as image, tempfile.TemporaryDirectory(prefix="truepose-") as folder:
        path, image.file_format = Path(folder, "image"), file_format
        image.save(filepath=str(path), quality=quality)
        return path.read_bytes()


def _read(image: Any, channels: int) -> Array:
    width, height = image.size
    values = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(values.ravel())
    blocks = np.array_split(values[::-1, :, :channels], -(-height // _ROWS_AT_ONCE))
    return np.concatenate([codec.to_bytes(np.nan_to_num(block)) for block in blocks])
