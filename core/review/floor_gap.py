"""Measures how far off the floor a character was made, with all that it has."""

from __future__ import annotations

import numpy as np

from ..body.outline import frames_of
from ..body.plan import Build
from ..body.standing import is_flier
from ..maths.arrays import median
from ..maths.tolerances import OFF_THE_FLOOR
from .character import Character


def floor_gap(character: Character) -> float:
    """Gives the height of its soles, or zero if they are on the floor, or if only the stand is in the air."""
    scene, stand = character.scene, character.points(character.stand)[:, 1]
    slack = OFF_THE_FLOOR * np.ptp(stand)
    if abs(gap := float(stand.min())) <= slack or not (character.body and (plan := character.plan)):
        return 0
    if plan.build is Build.OTHER:  # it may be meant to hover, but not to be buried
        return min(gap, 0)
    if not (rows := _leg_rows(character)) or is_flier(scene, plan):
        return 0
    on_legs = character.below(rows)[np.concatenate([part.carriers() for part in character.body])]
    stands_on_legs = np.ptp(stand) > character.height / 2 and stand[on_legs].min(initial=np.inf) < gap + slack
    return gap if stands_on_legs and (gap < 0 or bind_shares_gap(character, gap)) else 0


def bind_shares_gap(character: Character, gap: float) -> bool:
    """Tells whether its bind pose is off the floor as its stand is."""
    bind = character.points(character.scene.worlds(character.scene.bind_pose()))[:, 1]
    return bool(abs(bind.min() - gap) <= OFF_THE_FLOOR * np.ptp(character.points(character.stand)[:, 1]))


def clips_share_gap(character: Character, gap: float) -> bool:
    """Tells whether its own clips are off the floor as its stand is. Mixamo puts clips on it, and not the stand."""
    scene = character.scene
    rows = _leg_rows(character) or [character.index[joint.name] for joint in scene.joints()]
    drops = [scene.worlds(poses)[:, rows, 1, 3].min() - character.stand[rows, 1, 3].min() for poses in frames_of(scene)]
    drop = float(median(np.array(drops or [0])))
    return abs(drop) < abs(gap + drop)


def _leg_rows(character: Character) -> list[int]:
    legs = character.plan.limbs("leg").values() if character.plan else ()
    return [character.index[joint.name] for leg in legs for joint in (*leg.joints, leg.foot) if joint]
