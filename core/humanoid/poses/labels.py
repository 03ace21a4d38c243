"""Measures whether a pose is a T-, A- or I-pose."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...maths.arrays import Array, X, Y, degrees_between, length
from ...model.scene import Scene
from ..role_names import ARM, LEG, SIDES, outward

REST_POSE = "RestPose"
POSE_TYPES = {"T": "TPose", "A": "APose", "I": "IPose"}
_DROOP = {"TPose": (-5, 5), "APose": (30, 60), "IPose": (70, 95)}  # of the upper arm, in degrees below level


def places(scene: Scene, pose: Array) -> dict[str, Array]:
    worlds, index = scene.worlds(pose), scene.index()
    return {role: worlds[index[node.name], :3, 3] for role, node in (scene.mapping or {}).items()}


def shape_of(at: Mapping[str, Array]) -> str:
    return next((kind for kind in _DROOP if at and not misfits(kind, at)), REST_POSE)


def misfits(pose_type: str, at: Mapping[str, Array]) -> list[str]:
    """Why a label is not true of a pose. Labels other than TPose, APose and IPose claim nothing."""
    if pose_type not in _DROOP:
        return []
    if not at:
        return ["the skeleton is not a humanoid"]
    found = []
    if degrees_between(at["leftUpperLeg"] - at["rightUpperLeg"], X) > 10:
        found.append("it does not face +Z")
    if degrees_between(at["leftUpperArm"] + at["rightUpperArm"] - at["leftUpperLeg"] - at["rightUpperLeg"], Y) > 20:
        found.append("it is not upright")
    for side in SIDES:
        (upper, lower), (thigh, shin) = (np.diff([at[side + part] for part in limb], axis=0) for limb in (ARM, LEG))
        droop, (least, most) = np.degrees(np.arctan2(-upper[1], outward(side) * upper[0])), _DROOP[pose_type]
        if not least <= droop <= most:
            found.append(f"the {side} arm is {abs(droop):.0f} degrees {'below' if droop > 0 else 'above'} level")
        elif pose_type == "TPose" and max(degrees_between(part, outward(side) * X) for part in (upper, lower)) > 5:
            found.append(f"the {side} arm is not straight along X")
        elif degrees_between(upper, lower) > 30 or abs(upper[2]) > 0.35 * length(upper):
            found.append(f"the {side} arm is bent, or swung forward or back")
        if degrees_between(thigh + shin, -Y) > 10 or degrees_between(thigh, shin) > 25:
            found.append(f"the {side} leg does not point straight down")
    return found
