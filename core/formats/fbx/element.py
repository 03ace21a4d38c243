"""The tree that both encodings of FBX parse into."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ...maths.arrays import Array


class Element:
    """Strings stay bytes. Children may be given as a function, so that what nobody reads is never parsed."""

    __slots__ = ("_children", "name", "values")

    def __init__(self, name: bytes, values: list[Any], children: list[Element] | Callable[[], list[Element]]) -> None:
        self.name, self.values, self._children = name, values, children

    @property
    def children(self) -> list[Element]:
        """Parsed anew each time, so that large arrays are freed as soon as they have been used."""
        return self._children if isinstance(self._children, list) else self._children()

    def loaded(self) -> Element:
        """For an element that will be searched more than once."""
        self._children = self.children
        return self

    def all(self, name: bytes) -> list[Element]:
        return [child for child in self.loaded().children if child.name == name]

    def find(self, name: bytes) -> Element | None:
        return next((child for child in self.loaded().children if child.name == name), None)

    def get(self, name: bytes, default: Any = None) -> Any:
        """The first value of a child."""
        child = self.find(name)
        return child.values[0] if child and child.values else default

    def text(self, name: bytes) -> str:
        return decode(self.get(name, b""))

    def array(self, name: bytes, dtype: type = float) -> Array:
        """FBX 7 has arrays; FBX 6 lists the numbers one by one."""
        child = self.find(name)
        values = child.values if child else []
        return np.asarray(values[0] if values and isinstance(values[0], np.ndarray) else values).astype(dtype)


def decode(raw: bytes) -> str:
    """Bytes that are not UTF-8 become %XX, so that names stay valid and distinct."""
    try:
        return raw.decode().replace("\0", "")
    except UnicodeDecodeError:
        text = raw.decode(errors="surrogateescape").replace("\0", "")
        return re.sub("[\udc80-\udcff]", lambda match: f"%{ord(match[0]) - 0xDC00:02X}", text)
