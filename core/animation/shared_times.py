"""Puts the tracks of a clip on a few shared lists of times, where that makes a compressed file smaller.

There, a list of times costs as much JSON as some thirty keys take, and evenly spaced keys compress best.
"""

from __future__ import annotations

from collections import Counter

import numpy as np

from ..maths.arrays import Array, batches
from ..model.track import Track, are_steps
from .bundle import Bundle
from .motion import merge_times

# Bytes, as measured on game characters: a list's accessor, a key on a shared list, and a key with a time of its own.
_LIST, _SHARED_KEY, _OWN_KEY = 110, 3.5, 7
_STRIDES = (1, 2, 3, 4, 6)


def on_shared_times(exact: list[Track], reduced: list[Track], tolerances: Array) -> list[Track]:
    """Gives each track either as `reduced` has it, or sampled within its tolerance at times that others have too."""
    moving = [i for i, track in enumerate(reduced) if len(track.times) > 1]
    if len(moving) < 2:
        return reduced
    tracks, keys = [exact[i] for i in moving], merge_times(exact[i].times for i in moving)
    lists = [keys[np.unique(np.append(np.arange(0, len(keys), stride), len(keys) - 1))] for stride in _STRIDES]
    lists.append(merge_times(reduced[i].times for i in moving))
    users = Counter(reduced[i].times.tobytes() for i in moving)
    own = np.array([_OWN_KEY * len(times := reduced[i].times) + _LIST / users[times.tobytes()] for i in moving])
    fits = _errors(tracks, keys, lists) <= tolerances[moving]
    costs = np.where(fits, _SHARED_KEY * np.array([[len(times)] for times in lists]), np.inf)
    result = list(reduced)
    while (gains := np.maximum(own - costs, 0).sum(axis=1)).max() > _LIST:
        times, cost = lists[best := int(gains.argmax())], costs[best]
        for row in np.flatnonzero(cost < own).tolist():
            result[moving[row]] = Track(times, tracks[row].sample(times), tracks[row].kind)
        own = np.minimum(own, cost)
    return result


def _errors(tracks: list[Track], keys: Array, lists: list[Array]) -> Array:
    """Measures how far each track strays when only each list's times are kept. The result is shaped (list, track)."""
    errors, kind = np.zeros((len(lists), len(tracks))), tracks[0].kind
    for batch in batches([len(keys)] * len(tracks)):
        values = (bundle := Bundle.of(tracks[batch])).sample(keys)
        for row, times in enumerate(lists):
            left = np.clip(np.searchsorted(times, keys, side="right") - 1, 0, len(times) - 2)
            shares, kept = np.clip((keys - times[left]) / np.diff(times)[left], 0, 1), bundle.sample(times)
            line = kind.blend(kept[:, left], kept[:, left + 1], np.broadcast_to(shares, values.shape[:2]))
            steps = np.flatnonzero(are_steps(times))  # keys so close together are written as a hold and a jump
            jumps = kind.distances(kept[:, steps], kept[:, steps + 1]).max(axis=1, initial=0)
            errors[row, batch] = np.maximum(kind.distances(line, values).max(axis=1), jumps)
    return errors
