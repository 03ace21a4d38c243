"""Finds what is wrong with a humanoid's T-pose: its skin, its pieces, and the way its palms face."""

from __future__ import annotations

import numpy as np

from ...humanoid.facing import is_mirrored
from ...model.roles import ARMS, FINGERS, Finger, Role
from ...report import Measure, Report
from ..character import Character
from .moments import t_pose_of
from .pieces import PieceExaminer
from .skin import SkinExaminer

_ON_EDGE = 2.5  # times as tall as broad. Real fists and sleeves reach 1.8


def examine_t_pose(character: Character, report: Report) -> None:
    """Warns of each fault, unless the skeleton is mirrored and so has no true T-pose."""
    pose, found = t_pose_of(character), Report()
    SkinExaminer(character).examine(pose, found)
    PieceExaminer(character).examine(pose, found)
    for side, arm in ARMS.items():
        mapped = {finger for finger, roles in FINGERS[side].items() if character.rows.keys() & roles}
        if len(mapped) < 2 and Finger.THUMB not in mapped and (measure := _hand_on_edge(character, arm.end)):
            pose.warn(found, "hand-on-edge", 0, measure, [measure.node or ""], bone=measure.node)
            break
    if found.findings and not is_mirrored(character.scene):
        report.adopt_warnings(found)


def _hand_on_edge(character: Character, hand: Role) -> Measure | None:
    """Measures a flat hand that stands upright in the T-pose, as it may if no thumb shows which way its palm faces."""
    on_hand = character.below([row := character.rows[hand]])
    parts = [part for part in character.body if on_hand[part.rows].any()]
    clouds = [part.at(character.upright)[on_hand[part.carriers()] & ~character.held[part]] for part in parts]
    if (
        len(points := np.concatenate([np.zeros((0, 3)), *clouds]))
        and (spread := points.std(axis=0))[1] > _ON_EDGE * spread[2]
    ):
        return Measure(90, node=character.label(row), place=tuple(points.mean(axis=0).tolist()))
    return None
