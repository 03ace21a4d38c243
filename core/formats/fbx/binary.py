"""Parses binary FBX."""

from __future__ import annotations

import zlib
from functools import partial
from struct import Struct
from typing import Any

import numpy as np

from ... import limits
from ...errors import TruePoseError
from ...maths.arrays import Array
from .element import Element

MAGIC = b"Kaydara FBX Binary  \0\x1a"
_HEADER_BYTES = 27
_SCALARS = {"Y": "h", "I": "i", "L": "q", "F": "f", "D": "d", "B": "B", "Z": "B", "C": "B"}
_ARRAYS = {"f": "f4", "d": "f8", "i": "i4", "l": "i8", "b": "u1", "c": "u1"}
_STRING, _RAW = b"SR"
_CUT_SHORT = "the file is cut short"
_REPEATS_FROM, _REPEATABLE, _MOST_SEEN = 2, 16_384, 20_000  # a depth, bytes, and elements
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
        scalars = {ord(code): Struct(f"{order}x{letter}") for code, letter in _SCALARS.items()}
        self._scalars = {code: (scalar.unpack_from, scalar.size) for code, scalar in scalars.items()}
        self._arrays = {ord(code): np.dtype(order + kind) for code, kind in _ARRAYS.items()}
        self._inflated = 0
        self._seen: dict[bytes, Element] = {}

    def elements(self, at: int, end: int, depth: int) -> list[Element]:
        """This loop is most of the time that reading takes, so it is written out flat."""
        if depth > limits.NESTING:
            limits.require(depth, limits.NESTING, "the depth of nesting")
        data, seen, header, header_size = self._data, self._seen, self._header.unpack_from, self._header.size
        found: list[Element] = []
        while at + header_size <= end:
            stop, count, value_bytes, name_bytes = header(data, at)
            if not stop:
                return found
            begin = at + header_size
            at = begin + name_bytes
            values_end = at + value_bytes
            if not values_end <= stop <= end or count > value_bytes:
                raise TruePoseError(_CUT_SHORT if depth == 0 and stop > end else f"the file is damaged at byte {at}")
            if stop - values_end > header_size:
                children = partial(self.elements, values_end, stop, depth + 1)
                found.append(Element(data[begin:at], self._values(at, count, values_end), children))
            elif depth < _REPEATS_FROM or value_bytes > _REPEATABLE:
                found.append(Element(data[begin:at], self._values(at, count, values_end), _NO_CHILDREN))
            else:  # properties, and the times and flags of a baked take, repeat byte for byte
                if (leaf := seen.get(key := data[begin - 1 : values_end])) is None:
                    leaf = Element(data[begin:at], self._values(at, count, values_end), _NO_CHILDREN)
                    if len(seen) < _MOST_SEEN:
                        seen[key] = leaf
                found.append(leaf)
            at = stop
        if depth == 0:
            raise TruePoseError(_CUT_SHORT)
        return found

    def _values(self, at: int, count: int, end: int) -> list[Any]:
        data, scalars = self._data, self._scalars
        values: list[Any] = []
        for _ in range(count):
            code = data[at]
            if code == _STRING or code == _RAW:
                begin = at + 5
                at = begin + self._size(data, at + 1)[0]
                values.append(data[begin:at])
            elif code in scalars:
                unpack, size = scalars[code]
                values += unpack(data, at)
                at += size
            else:
                values.append(self._array(code, at + 1))
                at += 13 + self._size(data, at + 9)[0]
        if at > end:
            raise TruePoseError(f"the file is damaged at byte {end}")
        return values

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
