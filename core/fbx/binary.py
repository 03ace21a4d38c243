"""Parses binary FBX."""

from __future__ import annotations

import zlib
from functools import partial
from struct import Struct
from typing import Any

import numpy as np

from .. import limits
from ..arrays import Array
from ..errors import TruePoseError
from .element import Element

MAGIC = b"Kaydara FBX Binary  \0\x1a"
_HEADER_BYTES = 27
_SCALARS = {"Y": "h", "I": "i", "L": "q", "F": "f", "D": "d", "B": "B", "Z": "B"}
_ARRAYS = {"f": "f4", "d": "f8", "i": "i4", "l": "i8", "b": "u1", "c": "u1"}
_STRING, _RAW, _CHARACTER = b"SRC"
_CUT_SHORT = "the file is cut short"
_CURVE_PARTS, _REPEATABLE, _MOST_SEEN = (b"Key", b"Default"), 16_384, 20_000
_NO_CHILDREN: list[Element] = []


def parse_binary(data: bytes) -> tuple[Element, int]:
    """The root element and the file's version."""
    if len(data) < _HEADER_BYTES:
        raise TruePoseError(_CUT_SHORT)
    parser = _Parser(data)
    return Element(b"", [], parser.elements(_HEADER_BYTES, len(data), 0)), parser.version


class _Parser:
    def __init__(self, data: bytes) -> None:
        order = ">" if data[22] else "<"
        self._data = data
        self._size = Struct(order + "I").unpack_from
        (self.version,) = self._size(data, 23)
        self._header = Struct(order + ("QQQB" if self.version >= 7500 else "IIIB"))
        self._array_header = Struct(order + "III").unpack_from
        self._scalars = {ord(code): Struct(order + letter) for code, letter in _SCALARS.items()}
        self._arrays = {ord(code): np.dtype(order + kind) for code, kind in _ARRAYS.items()}
        self._inflated = 0
        self._seen: dict[bytes, Element] = {}

    def elements(self, at: int, end: int, depth: int) -> list[Element]:
        """This loop is most of the time that reading takes, so it is written out flat."""
        if depth > limits.NESTING:
            limits.require(depth, limits.NESTING, "the depth of nesting")
        data, scalars, size_at = self._data, self._scalars, self._size
        header, header_size = self._header.unpack_from, self._header.size
        found: list[Element] = []
        while at + header_size <= end:
            stop, count, value_bytes, name_bytes = header(data, at)
            if not stop:
                return found
            at += header_size + name_bytes
            name, values_end = data[at - name_bytes : at], at + value_bytes
            if not values_end <= stop <= end or count > value_bytes:
                raise TruePoseError(_CUT_SHORT if depth == 0 and stop > end else f"the file is damaged at byte {at}")
            # The curves of a baked take repeat the same times, flags and even values, byte for byte.
            is_repeatable = stop == values_end and value_bytes < _REPEATABLE and name.startswith(_CURVE_PARTS)
            if is_repeatable and (known := self._seen.get(key := name + data[at:stop])):
                found.append(known)
                at = stop
                continue
            values: list[Any] = []
            for _ in range(count):
                code = data[at]
                if code in scalars:
                    scalar = scalars[code]
                    values += scalar.unpack_from(data, at + 1)
                    at += 1 + scalar.size
                elif code == _STRING or code == _RAW:
                    begin = at + 5
                    at = begin + size_at(data, at + 1)[0]
                    values.append(data[begin:at])
                elif code == _CHARACTER:
                    values.append(data[at + 1])
                    at += 2
                else:
                    values.append(self._array(code, at + 1))
                    at += 13 + size_at(data, at + 9)[0]
            if at > values_end:
                raise TruePoseError(f"the file is damaged at byte {values_end}")
            is_leaf = stop - values_end <= header_size
            found.append(
                Element(name, values, _NO_CHILDREN if is_leaf else partial(self.elements, values_end, stop, depth + 1))
            )
            if is_repeatable and len(self._seen) < _MOST_SEEN:
                self._seen[key] = found[-1]
            at = stop
        if depth == 0:
            raise TruePoseError(_CUT_SHORT)
        return found

    def _array(self, code: int, at: int) -> Array:
        dtype = self._arrays.get(code)
        if dtype is None:
            raise TruePoseError(f"the file is damaged at byte {at}: no value has the type {chr(code)!r}")
        count, is_packed, stored = self._array_header(self._data, at)
        size, end = count * dtype.itemsize, at + 12 + stored
        content = self._data[at + 12 : end]
        if is_packed and size:
            content = self._inflate(content, size)
        if len(content) < size:
            raise TruePoseError(f"the file is damaged at byte {at}: an array is shorter than it says")
        return np.frombuffer(content, dtype, count)

    def _inflate(self, packed: bytes, size: int) -> bytes:
        self._inflated += size
        limits.require(size, limits.ARRAY_BYTES, "the size of an array in bytes")
        limits.require(self._inflated, limits.INFLATED_BYTES, "the decompressed size in bytes")
        return zlib.decompressobj().decompress(packed, size)
