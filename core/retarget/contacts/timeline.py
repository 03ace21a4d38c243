"""The times of a clip's frames, and filters over time that keep a loop a loop."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...maths.arrays import Array, length
from ...maths.tolerances import FLOAT_NOISE

RATE = 30  # frames a second at which filters and the arms' solver work; a correction has no finer detail
_MOST_STEPS = RATE  # between two frames, however long a file says that a frame lasts


def ease(values: Array, start: float | Array, end: float | Array) -> Array:
    """Maps values smoothly from 0 at `start` to 1 at `end`. `end` may be the smaller."""
    share = np.clip((values - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def resample(values: Array, times: Array, new_times: Array) -> Array:
    """Interpolates values linearly at new times, along the first axis."""
    if len(times) == len(new_times) and np.abs(times - new_times).max() < FLOAT_NOISE:
        return values
    places = np.interp(new_times, times, np.arange(len(times)))
    before = places.astype(int)
    first, shares = values[before], (places - before).reshape(-1, *[1] * (values.ndim - 1))
    return first + shares * (values[np.minimum(before + 1, len(times) - 1)] - first)


class Timeline:
    """The times of a clip's frames, which need not be even. Values have the frames in their first axis."""

    def __init__(self, times: Array, is_loop: bool = False) -> None:
        self.times, self.is_loop = times, is_loop and len(times) > 2
        steps = max(round((times[-1] - times[0]) * RATE), 1)
        self._even = np.linspace(times[0], times[-1], min(steps, _MOST_STEPS * len(times)) + 1)
        self._rate = RATE * (len(self._even) - 1) / steps

    @cached_property
    def sparse_frames(self) -> Array:
        """The first and the last frame, and no more than about `RATE` frames a second between them."""
        return np.unique(np.round(np.interp(self._even, self.times, np.arange(len(self.times)))).astype(int))

    def speeds(self, points: Array) -> Array:
        if len(self.times) < 2:
            return np.zeros(points.shape[:-1])
        velocities = np.gradient(resample(points, self.times, self._even), self._even[1] - self._even[0], axis=0)
        speeds = resample(length(velocities), self._even, self.times)
        if self.is_loop:
            speeds[[0, -1]] = (speeds[0] + speeds[-1]) / 2
        return speeds

    def smoothed(self, values: Array, seconds: float) -> Array:
        """Averages values under a bell that is `seconds` wide at its foot."""
        bell = np.hanning(2 * self._half_window(seconds) + 3)[1:-1]
        return self._filtered(values, seconds, lambda windows: windows @ (bell / bell.sum()))

    def highest(self, values: Array, seconds: float) -> Array:
        """Gives the highest value within a window of this length round each frame."""
        return np.maximum(values, self._filtered(values, seconds, lambda windows: windows.max(axis=-1)))

    def envelope(self, values: Array, seconds: float) -> Array:
        """Gives a smooth curve that is nowhere below the values."""
        return np.maximum(values, self.smoothed(self.highest(values, seconds), seconds))

    def without_peaks(self, values: Array, seconds: float) -> Array:
        """Cuts off every peak that is shorter than this, also at the ends, and leaves valleys and plateaus."""
        if self.times[-1] - self.times[0] <= seconds and not self.is_loop:
            return np.broadcast_to(values.min(axis=0), values.shape)
        lows = -self.highest(-values, seconds)
        if not self.is_loop:  # a window that hangs over an end would take half of a peak for a plateau
            inner = np.clip(self.times, self.times[0] + seconds / 2, self.times[-1] - seconds / 2)
            lows = resample(lows, self.times, inner)
        return np.minimum(values, self.highest(lows, seconds))

    def _filtered(self, values: Array, seconds: float, reduce: Callable[[Array], Array]) -> Array:
        half, last = self._half_window(seconds), len(self._even) - 1
        frames = np.arange(-half, last + half + 1)
        even = resample(values, self.times, self._even)
        if self.is_loop:  # it may travel, turn or climb, and the next round then starts where this one ends
            padded = even[frames % last] + np.multiply.outer(frames // last, even[-1] - even[0])
        else:
            padded = even[np.clip(frames, 0, last)]
        return resample(reduce(sliding_window_view(padded, 2 * half + 1, axis=0)), self._even, self.times)

    def _half_window(self, seconds: float) -> int:
        return max(round(seconds * self._rate / 2), 1)
