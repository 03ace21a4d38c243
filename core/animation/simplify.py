"""Finds the keys that tracks can do without, for many tracks at once."""

from __future__ import annotations

import numpy as np

from ..maths import quaternion
from ..maths.arrays import Array, length, ranges, starts_of
from ..model.clip import are_steps, interpolate
from .bundle import Bundle

_PATIENCE = 12  # rounds of splitting at the worst key, which can be lopsided, before halving too


def distances(a: Array, b: Array) -> Array:
    """Radians between quaternions, and plain distance between anything else."""
    return quaternion.angle_between(a, b) if a.shape[-1] == 4 else length(a - b)


def needed_keys(bundle: Bundle, tolerances: Array) -> Array:
    """A mask of keys from which each track is rebuilt within its tolerance. A track of steps stays one."""
    times, values, owners = bundle.times, bundle.values, bundle.owners()
    allowed = tolerances[owners]
    kept = np.zeros(len(times), bool)
    kept[bundle.starts[:-1]] = kept[bundle.starts[1:] - 1] = True
    inner = np.flatnonzero(~kept)
    # A key this far from the line between its neighbours can never go. In captured motion that settles most.
    off_line = distances(interpolate(times, values, inner - 1, inner + 1, times[inner]), values[inner])
    kept[inner[off_line > 2 * allowed[inner]]] = True
    steps = np.flatnonzero(are_steps(times) & (owners[1:] == owners[:-1]))
    steps = steps[(values[steps] != values[steps + 1]).any(axis=1)]
    kept[steps] = kept[steps + 1] = True

    anchors = np.flatnonzero(kept)
    left, right, rounds = anchors[:-1], anchors[1:], 0
    while (wide := right - left > 1).any():
        left, right, rounds = left[wide], right[wide], rounds + 1
        counts = right - left - 1
        keys, firsts = ranges(left + 1, counts), starts_of(counts)[:-1]
        rebuilt = interpolate(times, values, np.repeat(left, counts), np.repeat(right, counts), times[keys])
        errors = distances(rebuilt, values.take(keys, axis=0))
        worst = np.maximum.reduceat(errors, firsts)
        splits = np.maximum.reduceat(np.where(errors == np.repeat(worst, counts), keys, 0), firsts)
        if rounds > _PATIENCE:
            splits = np.where(counts > 64, (left + right) // 2, splits)
        failed = worst > allowed[left]
        splits = splits[failed]
        kept[splits] = True
        left, right = np.concatenate([left[failed], splits]), np.concatenate([splits, right[failed]])
    return kept
