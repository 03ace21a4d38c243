"""Checks a body plan against the names of its bones, which the search only takes as hints."""

from __future__ import annotations

import re

from ..model.scene import Node, Scene
from ..model.skeletons import main_skeleton
from ..names.sides import sides_in
from ..names.spelling import words_of
from .plan import BodyPlan, Build

_LEG_NAME, _ARM_NAME = r"\b(leg|thigh|calf|shin|wing)\b", r"\b(fore|upper|lower)?arm\b"


def stray_limbs(scene: Scene, plan: BodyPlan) -> list[Node]:
    """Lists the joints that move skin and are named as parts of a limb, but are in none and lead to none."""
    pattern = _LEG_NAME if plan.build is Build.MANY_LEGGED else f"{_LEG_NAME}|{_ARM_NAME}"  # some call palps arms
    firsts = [chain.joints[0] for label, chain in plan.chains.items() if label.side]
    inside = scene.with_descendants([*firsts, *plan.leaders]).union(*(joint.ancestors() for joint in firsts))
    named = [
        joint
        for joint in main_skeleton(scene)
        if joint not in inside and re.search(pattern, words_of(joint.label)) and sides_in(joint.label)
    ]
    weighted = scene.weighted_joints() if named else set()
    return [joint for joint in named if joint in weighted]
