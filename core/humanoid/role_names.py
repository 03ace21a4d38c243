"""The parts of role names."""

from __future__ import annotations

SIDES = ("left", "right")
ARM, LEG = ("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot")
LIMBS = [[side + part for part in limb] for side in SIDES for limb in (ARM, LEG)]
FINGERS = {"Thumb": ("Metacarpal", "Proximal", "Distal")} | dict.fromkeys(
    ("Index", "Middle", "Ring", "Little"), ("Proximal", "Intermediate", "Distal")
)


def finger_roles(side: str, finger: str) -> list[str]:
    return [side + finger + part for part in FINGERS[finger]]


def outward(side: str) -> float:
    """The sign of X on that side of a figure that faces +Z."""
    return 1.0 if side == "left" else -1.0
