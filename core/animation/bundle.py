"""Many tracks end to end in one array, so that one NumPy call serves them all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..maths.arrays import Array, starts_of
from ..model.clip import Track, interpolate


class KeyFinder:
    """One binary search over the key times of many tracks, each shifted into a range of its own."""

    def __init__(self, times: Array, starts: Array) -> None:
        self._low, self._high = (float(times.min()), float(times.max())) if len(times) else (0.0, 0.0)
        self._span = self._high - self._low + 1
        self._starts, self._lasts = starts, starts[1:] - 1
        self._shifted = np.repeat(np.arange(len(starts) - 1), np.diff(starts)) * self._span + (times - self._low)

    def around(self, tracks: Array, times: Array) -> tuple[Array, Array]:
        """The key at or before each time, and the next. At an end of a track both are the same key."""
        shifted = tracks * self._span + (np.clip(times, self._low, self._high) - self._low)
        following = np.searchsorted(self._shifted, shifted, side="right")
        return np.maximum(following - 1, self._starts[tracks]), np.minimum(following, self._lasts[tracks])


@dataclass
class Bundle:
    starts: Array
    times: Array
    values: Array

    @classmethod
    def of(cls, tracks: Sequence[Track]) -> Bundle:
        starts = starts_of([len(track.times) for track in tracks])
        return cls(starts, np.concatenate([t.times for t in tracks]), np.concatenate([t.values for t in tracks]))

    def owners(self) -> Array:
        """The track that each key belongs to."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def tracks(self) -> list[Track]:
        return [Track(self.times[a:b], self.values[a:b]) for a, b in pairwise(self.starts.tolist())]

    def keeping(self, kept: Array) -> Bundle:
        return Bundle(starts_of(kept)[self.starts], self.times[kept], self.values[kept])

    def largest(self, per_key: Array) -> Array:
        return np.maximum.reduceat(per_key, self.starts[:-1])

    def sample(self, times: Array) -> Array:
        """Every track at every time, shaped (track, time, width)."""
        tracks = np.arange(len(self.starts) - 1)[:, None]
        left, right = KeyFinder(self.times, self.starts).around(tracks, times)
        return interpolate(self.times, self.values, left, right, times)
