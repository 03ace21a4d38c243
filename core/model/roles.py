"""The humanoid roles, which are VRM 1.0's."""

from __future__ import annotations

SIDES = ("left", "right")
ARM, LEG = ("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot")
LIMBS = [[side + part for part in limb] for side in SIDES for limb in (ARM, LEG)]
FINGERS = {"Thumb": ("Metacarpal", "Proximal", "Distal")} | dict.fromkeys(
    ("Index", "Middle", "Ring", "Little"), ("Proximal", "Intermediate", "Distal")
)


def finger_roles(side: str, finger: str) -> list[str]:
    return [side + finger + part for part in FINGERS[finger]]


BODY_PARTS = {
    "Body": ["hips", "spine", "chest", "upperChest"],
    "Head": ["neck", "head", "jaw", "leftEye", "rightEye"],
    **{f"{side.title()} Arm": [side + part for part in ("Shoulder", *ARM)] for side in SIDES},
    **{f"{side.title()} Leg": [side + part for part in (*LEG, "Toes")] for side in SIDES},
    **{f"{side.title()} Fingers": [role for name in FINGERS for role in finger_roles(side, name)] for side in SIDES},
}
ROLES = [role for roles in BODY_PARTS.values() for role in roles]
REQUIRED = ["hips", "spine", "head", *(side + part for side in SIDES for part in ARM + LEG)]


def outward(side: str) -> float:
    """The sign of X on that side of a figure that faces +Z."""
    return 1.0 if side == "left" else -1.0


def capitalised(role: str) -> str:
    """The role's name in Godot's humanoid profile."""
    return role[0].upper() + role[1:]
