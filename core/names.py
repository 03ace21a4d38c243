"""Keeping names distinct."""

from __future__ import annotations

from collections.abc import Iterable


class NamePool:
    """Hands out each name once, numbering repeats as Blender does."""

    def __init__(self, taken: Iterable[str] = (), most_bytes: int | None = None) -> None:
        self._taken = set(taken)
        self._repeats: dict[str, int] = {}
        self._most_bytes = most_bytes

    def __contains__(self, name: str) -> bool:
        return name in self._taken

    def take(self, wanted: str) -> str:
        name = self._fit(wanted, "")
        while name in self._taken:
            self._repeats[wanted] = self._repeats.get(wanted, 0) + 1
            name = self._fit(wanted, f".{self._repeats[wanted]:03}")
        self._taken.add(name)
        return name

    def _fit(self, stem: str, suffix: str) -> str:
        if self._most_bytes is not None:
            stem = stem.encode()[: self._most_bytes - len(suffix)].decode(errors="ignore")
        return stem + suffix
