"""Expressions: named mixes of blend shapes, as VRM has them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

GAZE_PRESETS = ("lookUp", "lookDown", "lookLeft", "lookRight")  # a clip may not key these
PRESETS = (
    *("happy", "angry", "sad", "relaxed", "surprised", "neutral"),
    *("aa", "ih", "ou", "ee", "oh"),
    *("blink", "blinkLeft", "blinkRight"),
    *GAZE_PRESETS,
)


class ShapeBind(NamedTuple):
    target: str  # the node that carries the mesh
    shape: str
    weight: float = 1


@dataclass
class Expression:
    binds: list[ShapeBind]
    is_binary: bool = False  # all or nothing
