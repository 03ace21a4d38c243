"""Reports the contacts that a character's arms could not keep."""

from __future__ import annotations

from ...maths.arrays import Array
from ...report import Report

# Shares of the character's height. A wider gap, or an arm that stays deeper in the body, is a note. It is a warning
# if it is about as long as a hand, and plain to see.
_LEAST_MISS, _PLAIN_MISS = 0.02, 0.08
_MISSES = {
    "each_other": "hands cannot reach each other, or the thing that they hold,",
    "body": "hands cannot reach the place where they rest on the body",
    "floor": "hands cannot reach the floor",
    "inside": "arms cannot be kept out of its body",
}


def warn_of_miss(report: Report, kind: str, clip: str, times: Array, distances: Array, height: float) -> None:
    """Reports the widest of a clip's misses of one kind, if it is wide enough to see."""
    if distances.max() > _LEAST_MISS * height:
        where = f"{clip} ({100 * distances.max():.0f} cm at {times[distances.argmax()]:.1f} s)"
        is_slight = bool(distances.max() < _PLAIN_MISS * height)
        report.warn("contacts-not-kept", [where], is_note=is_slight, miss=_MISSES[kind])
