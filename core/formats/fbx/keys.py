"""Decodes FBX's keys, and works out the tangents that the file leaves to its reader."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import limits
from ...animation import curves
from ...animation.curves import Curves, Extrapolation
from ...errors import TruePoseError
from ...maths.arrays import Array, starts_of
from .element import Element

_CONSTANT, _LINEAR, _CUBIC = 0x2, 0x4, 0x8
_NEXT, _TCB, _USER = 0x100, 0x200, 0x400
_CLAMP, _TIME_INDEPENDENT, _CLAMP_PROGRESSIVE = 0x1000, 0x2000, 0x4000
_WEIGHTED_OUT, _WEIGHTED_IN = 0x1000000, 0x2000000
_BEYOND = {ord("K"): curves.SLOPE, ord("R"): curves.REPEAT, ord("M"): curves.MIRROR, ord("A"): curves.ACCUMULATE}
_USUAL_SHARE = 0.333333  # a third, to the six places that ufbx, the reference reader, uses
_HOLDS = (curves.CONSTANT, 0.0)


class RawCurve(NamedTuple):
    """Each row of `flags` and `data` serves `repeats` keys. `data` has four 32-bit floats a row."""

    ticks: Array
    values: Array
    flags: Array
    data: Array
    repeats: Array
    before: tuple[int, float]
    after: tuple[int, float]


def read_curve(element: Element) -> RawCurve | None:
    """An FBX 7 curve, unless it has no keys."""
    parts = {child.name: child for child in element.children}
    if b"KeyTime" not in parts or not len(ticks := parts[b"KeyTime"].values[0]):
        return None
    return RawCurve(
        ticks,
        parts[b"KeyValueFloat"].values[0],
        parts[b"KeyAttrFlags"].values[0],
        parts[b"KeyAttrDataFloat"].values[0],
        parts[b"KeyAttrRefCount"].values[0],
        _beyond(parts.get(b"Pre-Extrapolation")),
        _beyond(parts.get(b"Post-Extrapolation")),
    )


def _beyond(element: Element | None) -> tuple[int, float]:
    if element is None:
        return _HOLDS
    cycles = element.get(b"Repetition", -1)
    return _BEYOND.get(element.get(b"Type"), curves.CONSTANT), np.inf if cycles < 0 else cycles


def read_old_curve(channel: Element) -> RawCurve | None:
    """An FBX 6 curve: one list of times, values, mode letters and their parameters."""
    listed = channel.find(b"Key")
    if listed is None or not listed.values:
        return None
    words, at, has_modern_weights = listed.values, 0, channel.get(b"KeyVer", 4005) >= 4005
    keys = []
    while at < len(words):
        tick, value, mode = words[at], words[at + 1], chr(words[at + 2])
        if mode == "U":
            flags, data, weights, at = _old_tangents(words, at + 3, has_modern_weights)
        elif mode in "LC":
            flags = _LINEAR if mode == "L" else _CONSTANT | (_NEXT if words[at + 3] == ord("n") else 0)
            data, weights, at = [0.0] * 4, 0, at + (3 if mode == "L" else 4)
        else:
            raise TruePoseError(f"a key has the unknown interpolation {mode!r}")
        keys.append((tick, value, flags, data, weights))
    ticks, values, all_flags, all_data, all_weights = (np.array(column) for column in zip(*keys, strict=True))
    floats, weighted = all_data.astype(np.float32), all_weights != 0
    floats.view(np.uint32)[weighted, 2] = all_weights[weighted]
    ends = _beyond(channel.find(b"Pre-Extrapolation")), _beyond(channel.find(b"Post-Extrapolation"))
    return RawCurve(ticks, values, all_flags, floats.ravel(), np.ones(len(keys), int), *ends)


def _old_tangents(words: list[Any], at: int, has_modern_weights: bool) -> tuple[int, list[float], int, int]:
    """Flags, data and packed weights as FBX 7 has them, and where the next key begins."""
    letter = chr(words[at])
    counts = {"s": (2, 1), "b": (2, 1), "t": (3, 0), "d": (1, 1), "a": (0, int(has_modern_weights))}
    counts |= dict.fromkeys("pq", (2, 1 + has_modern_weights))
    if letter not in counts:
        raise TruePoseError(f"a key has the unknown tangent mode {letter!r}")
    numbers, groups = counts[letter]
    kind = {"s": _USER, "b": _USER, "t": _TCB}.get(letter, _CLAMP_PROGRESSIVE | _TIME_INDEPENDENT)
    data = [*(words[at + 1 : at + 1 + numbers] if letter in "sbt" else []), 0, 0, 0, 0][:4]
    flags, packed, at = _CUBIC | kind, 0, at + 1 + numbers
    for _ in range(groups):
        sides, at = chr(words[at]), at + 1
        for letters, flag, shift in (("ar", _WEIGHTED_OUT, 0), ("al", _WEIGHTED_IN, 16)):
            if sides in letters:
                flags, packed, at = flags | flag, packed | (round(words[at] * 10_000) & 0xFFFF) << shift, at + 1
    return flags, data, packed, at


def build_curves(raw: Sequence[RawCurve], ticks_per_second: int, data_is_bits: bool) -> Curves:
    """`data_is_bits`: ASCII files from 7.2 on print each float of `data` as the integer with the same bits."""
    starts, ticks, values, rows, flags, data = _joined(raw, data_is_bits)
    times = ticks / ticks_per_second
    spans = np.append(np.diff(times), 0)
    spans[starts[1:] - 1] = 0
    if (spans < 0).any() or not np.isfinite(values).all():
        raise TruePoseError("a curve has keys that are out of order or not finite")
    held = np.where(flags & _NEXT, curves.HOLD_NEXT, curves.HOLD)
    row_modes = np.where(flags & _CONSTANT, held, np.where(flags & _CUBIC, curves.CUBIC, curves.LINEAR))
    modes = row_modes.astype(np.int8)[rows]
    chords = np.append(np.diff(values), 0) / np.where(spans > 0, spans, np.inf)
    slopes = np.repeat((chords * (modes == curves.LINEAR))[:, None], 2, axis=1)  # leaving a key, and reaching the next
    handles = np.zeros((len(times), 4))
    if (row_modes == curves.CUBIC).any():
        shares = _shares(flags, row_modes, data).take(rows, axis=0)
        _solve_cubic_keys(slopes, shares, modes, flags[rows], data, rows, spans, chords)
        handles[:, 0::2], handles[:, 1::2] = shares, slopes * shares * spans[:, None]
    end_slopes = slopes[starts[:-1], 0], slopes[np.maximum(starts[1:] - 2, starts[:-1]), 1]
    ends = [
        Extrapolation(kinds.astype(int), slope * (np.diff(starts) > 1), cycles)
        for (kinds, cycles), slope in zip(np.array([c[-2:] for c in raw]).transpose(1, 2, 0), end_slopes, strict=True)
    ]
    return Curves(starts, times, values, modes, handles, *ends)


def _joined(raw: Sequence[RawCurve], data_is_bits: bool) -> tuple[Array, Array, Array, Array, Array, Array]:
    """Where each curve starts; each key's tick, value and row of attributes; and each row's flags and data.

    Most curves of a baked take never change, and of those only the first and last key are kept.
    """
    parts = list(zip(*raw, strict=True))[:5]
    counts, value_counts, row_counts, data_counts, repeat_counts = (np.array(list(map(len, part))) for part in parts)
    limits.require(counts.sum(), limits.KEYS, "the number of keys")
    ticks, values, flags, data, repeats = map(np.concatenate, parts)
    starts, row_starts, repeats = starts_of(counts), starts_of(row_counts)[:-1], repeats.astype(np.int64)
    fits = np.array_equal([value_counts, data_counts, repeat_counts], [counts, 4 * row_counts, row_counts])
    if not (
        fits and row_counts.all() and repeats.min() >= 0 and (np.add.reduceat(repeats, row_starts) == counts).all()
    ):
        raise TruePoseError("a curve's times, values and attributes do not match in number")
    if data_is_bits and data.dtype.kind == "i":
        data = data.astype(np.int32).view(np.float32)
    data = data.astype(np.float32).reshape(-1, 4)
    data[:, :2] = np.nan_to_num(data[:, :2])
    moves = np.maximum.reduceat(values, starts[:-1]) != np.minimum.reduceat(values, starts[:-1])
    kept = np.repeat(moves | np.logical_or.reduceat(data[:, :2].any(axis=1), row_starts), counts)
    kept[starts[:-1]] = kept[starts[1:] - 1] = True
    keys = np.flatnonzero(kept)
    rows = np.repeat(np.arange(len(repeats)), repeats)[keys]
    return np.searchsorted(keys, starts), ticks[keys], values[keys].astype(float), rows, flags.astype(np.int64), data


def _shares(flags: Array, modes: Array, data: Array) -> Array:
    """How much of a segment each handle spans. Both are packed into one float, in ten-thousandths."""
    packed = data[:, 2].copy().view(np.uint32)
    stated = np.stack([packed & 0xFFFF, packed >> 16], axis=1) / 10_000
    is_stated = (flags[:, None] & [_WEIGHTED_OUT, _WEIGHTED_IN] != 0) & (modes == curves.CUBIC)[:, None]
    return np.where(is_stated, np.minimum(stated, 1), _USUAL_SHARE)


def _solve_cubic_keys(
    slopes: Array, shares: Array, modes: Array, flags: Array, data: Array, rows: Array, spans: Array, chords: Array
) -> None:
    """A key's own mode decides the slope on both sides of it, so it also rewrites the segment before it."""
    is_cubic = modes == curves.CUBIC
    is_tcb = is_cubic & (flags & _TCB != 0)
    stated = is_cubic & ~is_tcb
    slopes[stated] = data[rows[stated], :2]

    i = np.flatnonzero(stated & (flags & _USER == 0))
    sides = _Sides(spans[i - 1], spans[i], chords[i - 1], chords[i], shares[i - 1, 1], shares[i, 0])
    # An automatic key stores its bias where a slope would be, negated on the incoming side.
    biases = -slopes[i - 1, 1], slopes[i, 0]
    leaving = _automatic(sides, flags[i], biases[1])
    arriving = leaving if np.array_equal(*biases) else _automatic(sides, flags[i], biases[0])
    arriving, leaving = np.where(sides.before > 0, arriving, leaving), np.where(sides.after > 0, leaving, arriving)
    slopes[i - 1, 1], slopes[i, 0] = arriving, leaving

    i = np.flatnonzero(is_tcb)
    tension, continuity, bias = np.nan_to_num(data[rows[i], :3].T.astype(float))
    gain = (1 - tension) * np.where((spans[i - 1] > 0) & (spans[i] > 0), 0.5, 1)
    before, after = gain * (1 + bias) * chords[i - 1], gain * (1 - bias) * chords[i]
    slopes[i - 1, 1] = before * (1 - continuity) + after * (1 + continuity)
    slopes[i, 0] = before * (1 + continuity) + after * (1 - continuity)


class _Sides(NamedTuple):
    """The segments on both sides of some keys. One that does not exist has no length."""

    before: Array
    after: Array
    chord_before: Array
    chord_after: Array
    share_before: Array
    share_after: Array


def _automatic(sides: _Sides, flags: Array, bias: Array) -> Array:
    before, after, left, right = sides[:4]
    is_inner = (before > 0) & (after > 0)
    total = np.maximum(before + after, 1e-300)
    slope = (left * before + right * after) / total
    # Unless it is independent of time, the slope leans to the shorter side, and then to where the bias points.
    leaning = (slope + (left * after + right * before) / total) / 2
    pull, strength = np.where(bias > 0, right, left) - leaning, np.abs(bias) / 100
    way = np.sign(np.where(is_inner & (np.abs(pull) > 1e-5), pull, bias))
    timed = np.where(is_inner, leaning + strength * pull, slope) + 40 * way * np.maximum(strength - 5, 0) ** 2
    slope = np.where(flags & _TIME_INDEPENDENT, slope, timed)
    # Progressive clamping keeps both handles between the neighbouring values.
    sign = np.where(slope < 0, -1, 1)
    room = np.minimum(
        sign * left / np.maximum(sides.share_before, 1e-9), sign * right / np.maximum(sides.share_after, 1e-9)
    )
    slope = np.where(flags & _CLAMP_PROGRESSIVE, sign * np.clip(room, 0, np.abs(slope)), slope)
    is_level = ((left == 0) & (before > 0)) | ((right == 0) & (after > 0))
    return np.where((flags & _CLAMP != 0) & is_level, 0, slope)
