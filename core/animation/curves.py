"""Scalar Bézier curves, as FBX and Blender both author them, evaluated many at a time."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import limits
from ..maths.arrays import Array, starts_of
from ..model.clip import step_gap
from .bundle import KeyFinder

HOLD, HOLD_NEXT, LINEAR, CUBIC = range(4)  # how a key leads to the next
CONSTANT, SLOPE, REPEAT, MIRROR, ACCUMULATE = range(5)  # what a curve does beyond an end

_SAME_TIME = 1e-7  # seconds: a frame's time and its key's are rounded differently


@dataclass
class Extrapolation:
    """One end of each curve."""

    modes: Array
    slopes: Array
    cycles: Array  # how often it repeats; may be infinite


@dataclass
class Curves:
    """Keys end to end. Every curve has one or more. Handles belong to the segment that leaves a key."""

    starts: Array
    times: Array
    values: Array
    modes: Array
    handles: Array  # (key, 4): the first handle's share of the segment and its rise, then the same for the second
    before: Extrapolation
    after: Extrapolation

    @cached_property
    def _finder(self) -> KeyFinder:
        return KeyFinder(self.times, self.starts)

    @cached_property
    def is_flat(self) -> Array:
        """For each curve, whether it has one value for all time."""
        if not len(self.times):
            return np.zeros(0, bool)
        moves = self.values != np.repeat(self.values[self.starts[:-1]], np.diff(self.starts))
        bends = (self.modes == CUBIC) & ((self.handles[:, 1] != 0) | (self.handles[:, 3] != 0))
        bends[self.starts[1:] - 1] = False
        leans = [(end.modes == SLOPE) & (end.slopes != 0) for end in (self.before, self.after)]
        return ~(np.logical_or.reduceat(moves | bends, self.starts[:-1]) | leans[0] | leans[1])

    def are_flat(self, table: Array) -> Array:
        """For each row of curves, padded with -1."""
        return np.logical_and.reduce(np.append(self.is_flat, True)[table], axis=1)

    def are_straight(self, table: Array) -> Array:
        """For each row of curves, padded with -1, whether none of them bends between its keys."""
        bends = np.logical_or.reduceat(self.modes == CUBIC, self.starts[:-1]) & ~self.is_flat
        return np.logical_and.reduce(np.append(~bends, True)[table], axis=1)

    def evaluate(self, curves: Array, times: Array) -> Array:
        """Curve `curves[i]` at `times[i]`."""
        result = self.values[self.starts[curves]]
        moving = np.flatnonzero(~self.is_flat[curves])
        curves, times = curves[moving], times[moving]
        offsets = self._fold_into_range(curves, times)
        left, right = self._finder.around(curves, times + _SAME_TIME)
        values = self.values[left]
        between = np.flatnonzero((times - self.times[left] > _SAME_TIME) & (left != right))
        if len(between):
            values[between] = self._between(left[between], times[between])
        result[moving] = values + offsets
        return result

    def evaluate_rows(self, table: Array, times: Array, values: Array) -> Array:
        """Fills `values[i, j]` from curve `table[i, j]` at `times[i]`, except where that is -1."""
        keyed = np.flatnonzero(table.T >= 0)  # a component at a time, which keeps each curve's times in order
        components, rows = np.divmod(keyed, len(table))
        values[rows, components] = self.evaluate(table[rows, components], times[rows])
        return values

    def _between(self, left: Array, times: Array) -> Array:
        a, b, modes = self.values[left], self.values[left + 1], self.modes[left]
        u = np.minimum((times - self.times[left]) / np.maximum(self.times[left + 1] - self.times[left], 1e-300), 1)
        values = np.where(modes == HOLD, a, np.where(modes == HOLD_NEXT, b, a + (b - a) * u))
        cubic = np.flatnonzero(modes == CUBIC)
        out_share, out_rise, in_share, in_rise = self.handles[left[cubic]].T
        s = _solve_parameter(out_share, 1 - in_share, u[cubic])
        values[cubic] = a[cubic] + _bezier(out_rise, b[cubic] - a[cubic] - in_rise, b[cubic] - a[cubic], s)
        return values

    def _fold_into_range(self, curves: Array, times: Array) -> Array | float:
        """Moves times beyond a curve's ends to where their value is found, and gives what to add to it."""
        if not (self.before.modes.any() or self.after.modes.any()):
            return 0.0
        offsets = np.zeros(len(times))
        first, last = self.starts[curves], self.starts[curves + 1] - 1
        for end, near, far, way in ((self.before, first, last, -1), (self.after, last, first, 1)):
            beyond = way * (times - self.times[near])
            outside, modes = beyond > _SAME_TIME, end.modes[curves]
            offsets += np.where(outside & (modes == SLOPE), way * beyond * end.slopes[curves], 0)
            period, cycles = self.times[last] - self.times[first], end.cycles[curves]
            i = np.flatnonzero(outside & (modes >= REPEAT) & (cycles > 0) & (period > _SAME_TIME))
            done = np.minimum(np.floor((beyond[i] + _SAME_TIME / 2) / period[i]), cycles[i] - 1)
            into = np.clip(beyond[i] - done * period[i], 0, period[i])
            into = np.where((modes[i] == MIRROR) & (done % 2 == 0), period[i] - into, into)
            times[i] = self.times[far[i]] + way * into
            offsets[i] += (modes[i] == ACCUMULATE) * (done + 1) * (self.values[near[i]] - self.values[far[i]])
        return offsets

    def knots(self, begin: float, end: float) -> tuple[Array, Array]:
        """Where each curve may turn a corner within a range of time, with both sides of every step.

        Gives `starts` and times, not sorted. A flat curve has none.
        """
        owners = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        gaps, spans = step_gap(self.times), np.diff(self.times)
        jumps = (np.diff(self.values) != 0) & (owners[1:] == owners[:-1])
        is_wide = spans > 1.5 * gaps[1:]
        late = np.flatnonzero(jumps & (((self.modes[:-1] == HOLD) & is_wide) | (spans == 0))) + 1
        early = np.flatnonzero(jumps & (self.modes[:-1] == HOLD_NEXT) & is_wide)
        parts = [
            (owners, self.times),
            (owners[late], self.times[late] - gaps[late]),
            (owners[early], self.times[early] + gaps[early]),
        ]
        cyclic = ((self.before.modes >= REPEAT) | (self.after.modes >= REPEAT)) & ~self.is_flat
        for curve in np.flatnonzero(cyclic).tolist():
            steps = np.concatenate([late[owners[late] == curve], early[owners[early] == curve]])
            times = self._repeated_knots(curve, self.times[steps], begin, end)
            parts.append((np.full(len(times), curve), times))
            limits.require(sum(len(part[1]) for part in parts[3:]), limits.KEYS, "the number of repeated keys")
        owners, times = (np.concatenate(column) for column in zip(*parts, strict=True))
        kept = np.flatnonzero(~self.is_flat[owners] & (times > begin) & (times < end))
        kept = kept[np.argsort(owners[kept], kind="stable")]
        return starts_of(np.bincount(owners[kept], minlength=len(self.starts) - 1)), times[kept]

    def _repeated_knots(self, curve: int, steps: Array, begin: float, end: float) -> Array:
        keys = self.times[self.starts[curve] : self.starts[curve + 1]]
        period, found = keys[-1] - keys[0], [np.zeros(0)]
        if period <= _SAME_TIME:
            return found[0]
        for side, way, nearest, furthest in (
            (self.before, -1, keys[0] - end, keys[0] - begin),
            (self.after, 1, begin - keys[-1], end - keys[-1]),
        ):
            if side.modes[curve] < REPEAT:
                continue
            low, high = max(1, np.floor(nearest / period)), min(side.cycles[curve], np.ceil(furthest / period) + 1)
            limits.require((high - low) * len(keys), limits.KEYS, "the number of repeated keys")
            cycles = way * np.arange(low, high + 1)[:, None]
            mirrored = (side.modes[curve] == MIRROR) & (cycles % 2 == 1)
            edges = np.append(steps, keys[[0, -1]]) if side.modes[curve] == REPEAT else steps
            corners, edges = (
                (np.where(mirrored, keys[0] + keys[-1] - at, at) + cycles * period).ravel() for at in (keys, edges)
            )
            found += [corners, edges - step_gap(edges), edges + step_gap(edges)]
        return np.concatenate(found)


def _bezier(p1: Array, p2: Array, p3: Array | float, s: Array) -> Array:
    return s * (3 * (1 - s) * ((1 - s) * p1 + s * p2) + s * s * p3)


def _solve_parameter(x1: Array, x2: Array, u: Array) -> Array:
    """The Bézier parameter at which a segment has used the share `u` of its time."""
    weighted = np.flatnonzero(np.abs(x1 - 1 / 3) + np.abs(x2 - 2 / 3) > 2e-6)
    if not len(weighted):
        return u
    x1, x2, wanted = x1[weighted], x2[weighted], u[weighted]
    s = np.full(len(weighted), 0.5)
    for halving in range(2, 34):  # bisection, because Newton's method fails where a handle stops time
        s -= np.sign(_bezier(x1, x2, 1.0, s) - wanted) * 0.5**halving
    solved = u.copy()
    solved[weighted] = s
    return solved
