"""Poses of an ordinary figure in which its hands or its body touch something."""

from functools import cache
from itertools import pairwise

import numpy as np
from scipy.optimize import least_squares

from . import rigs
from .characters import Character
from .maths import apply

ACTOR = Character(rigs.smpl(), seed=3)
STANDING = {
    "leftUpperArm": (0, 0, -78),
    "rightUpperArm": (0, 0, 78),
    "leftLowerArm": (0, -15, 0),
    "rightLowerArm": (0, 15, 0),
}


def palm(pose, side):
    at = ACTOR.rig.at(side + "Hand")
    return apply(ACTOR.moves(pose)[ACTOR.roles[side + "Hand"]], at[None] + [0.08 * np.sign(at[0]), 0, 0])[0]


def reaching(pose=STANDING, **places):
    """The pose with the `left` or the `right` palm at a place."""
    for side, place in places.items():
        sign = 1 if side == "left" else -1

        def posed(angles, side=side, pose=pose):
            return pose | {side + "UpperArm": tuple(angles[:3]), side + "LowerArm": (0, angles[3], 0)}

        start = np.array([-10, -20 * sign, -65 * sign, -70 * sign])
        fit = least_squares(lambda x, s=side, p=place, x0=start: [*(palm(posed(x), s) - p), *(1e-4 * (x - x0))], start)
        pose = posed(fit.x)
    return pose


def through(*poses, frames=12):
    """From each pose to the next in so many frames, easing in and out. Pose `i` is at frame `i * frames`."""
    keys, result = {key for pose in poses for key in pose}, []
    for a, b in pairwise(poses):
        for share in (1 - np.cos(np.arange(frames) * np.pi / frames)) / 2:
            ends = {key: np.array([a.get(key, (0, 0, 0)), b.get(key, (0, 0, 0))]) for key in keys}
            result.append({key: (1 - share) * first + share * last for key, (first, last) in ends.items()})
    return [*result, poses[-1]]


def both(**angles):
    """The same turn about X for a part on each side."""
    return {side + part: (angle, 0, 0) for side in ("left", "right") for part, angle in angles.items()}


def lowered(pose, role, height):
    """The pose, moved so that a joint is at a height."""
    return pose | {"shift": (0, height - ACTOR.places(pose)[role][1], 0)}


@cache
def clap():
    """A loop, whose palms meet at frame 12."""
    apart = reaching(left=(0.3, 1.2, 0.3), right=(-0.3, 1.2, 0.3))
    return through(apart, reaching(left=(0.02, 1.25, 0.36), right=(-0.02, 1.25, 0.36)), apart)


def squat(degrees):
    pose = STANDING | both(UpperLeg=-degrees, LowerLeg=2 * degrees, Foot=-degrees)
    return lowered(pose, "leftFoot", ACTOR.rig.at("leftFoot")[1])


def kneeling():
    return lowered(STANDING | both(LowerLeg=92, Foot=65), "leftLowerLeg", 0.055)


def lying():
    """On its back."""
    return lowered(STANDING | {"hips": (-90, 0, 0)} | both(UpperLeg=3), "hips", 0.1)


@cache
def on_all_fours():
    pose = lowered(
        {"hips": (80, 0, 0), "head": (-40, 0, 0)} | both(UpperLeg=-80, LowerLeg=92, Foot=65), "leftLowerLeg", 0.055
    )
    return reaching(pose, left=(0.2, 0.02, 0.5), right=(-0.2, 0.02, 0.5))
