"""Small NumPy helpers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]

X, Y, Z = np.eye(3)

BATCH = 250_000  # rows in one NumPy call: enough to hide its overhead, and few enough to need little memory


def dot(a: Array, b: Array) -> Array:
    if a.ndim == b.ndim == 1:
        return a @ b
    return np.einsum("...i,...i->...", a, b)


def length(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    """Scales vectors to a length of 1. Zero stays zero."""
    return vectors / np.maximum(length(vectors), 1e-300)[..., None]


def cross(a: Array, b: Array) -> Array:
    """Gives cross products, several times as fast as `np.cross`."""
    ax, ay, az, bx, by, bz = a[..., 0], a[..., 1], a[..., 2], b[..., 0], b[..., 1], b[..., 2]
    x = ay * bz - az * by
    result = np.empty((*x.shape, 3))
    result[..., 0], result[..., 1], result[..., 2] = x, az * bx - ax * bz, ax * by - ay * bx
    return result


def longest_side(points: Array) -> float:
    """Gives the longest side of the points' bounding box. An axis at a time is several times as fast as all three."""
    return max(float(axis.max() - axis.min()) for axis in points.T)


def across(vectors: Array, axis: Array) -> Array:
    """Gives the part of each vector that is square to a unit axis."""
    return vectors - axis * dot(vectors, axis)[..., None]


def degrees_between(a: Array, b: Array) -> float:
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    sine = math.hypot(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)
    return math.degrees(math.atan2(sine, ax * bx + ay * by + az * bz))


def starts_of(counts: ArrayLike) -> Array:
    """Gives where each run begins when runs of these lengths are laid end to end, and then the total."""
    counts = np.asarray(counts, np.int64)
    starts = np.zeros(len(counts) + 1, np.int64)
    counts.cumsum(out=starts[1:])
    return starts


def ranges(firsts: Array, counts: Array) -> Array:
    """Gives `arange(first, first + count)` for each pair, end to end."""
    starts = starts_of(counts)
    return np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], counts)


def batches(sizes: ArrayLike) -> Iterator[slice]:
    """Splits items of these sizes into runs of at most `BATCH` in all. A larger item is a run of its own."""
    starts, first = starts_of(sizes), 0
    while first < len(starts) - 1:
        end = max(int(starts.searchsorted(starts[first] + BATCH, "right")) - 1, first + 1)
        yield slice(first, end)
        first = end


def median(values: Array) -> Array:
    """Gives the median along the last axis.

    The first call of `np.median` imports masked arrays, which takes longer than converting most files.
    """
    ordered, count = np.sort(values), values.shape[-1]
    return (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2


def nearest(points: Array, others: Array, most: int = 6000) -> Array:
    """Gives for each point the index of the nearest of the others, of which only about `most` are asked."""
    step, middle = len(others) // most + 1, others.mean(axis=0)
    asked = others[::step] - middle
    blocks = np.array_split(points - middle, len(points) // 400 + 1)  # which bounds the memory
    return step * np.concatenate([((asked**2).sum(axis=1) - 2 * each @ asked.T).argmin(axis=1) for each in blocks])


def connected_components(count: int, a: Array, b: Array) -> Array:
    """Gives for each of `count` items the lowest one that it is joined to, where each `a[i]` is joined to `b[i]`."""
    lowest = np.arange(count)
    while ((first := lowest[a]) != (second := lowest[b])).any():
        np.minimum.at(lowest, np.maximum(first, second), np.minimum(first, second))
        while ((further := lowest[lowest]) != lowest).any():
            lowest = further
    return lowest
