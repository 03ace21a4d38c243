"""Measures how far off the floor a character was made, with all that it has."""

from __future__ import annotations

import numpy as np

from ..body.outline import frames_of
from ..body.plan import Build
from ..body.standing import is_flier
from ..maths.arrays import Array, length, longest_side, median, nearest
from ..maths.tolerances import OFF_THE_FLOOR
from .character import Character

_HALF = 0.25, 0.75  # of its height: what lies deeper is meant to, as a mole is
_STOUT = 0.6  # its shortest side as a share of its longest. A revolver's is 0.5
# Shares of its size. The points of two real mascots are under 0.001 from their mirror images, and 0.05 front to back.
_PLUMB, _MIRRORED, _UNLIKE = 0.05, 0.01, 0.03
_MOST_POINTS = 300  # that are mirrored


def floor_gap(character: Character) -> float:
    """Gives the height of its soles, or zero if they are on the floor, or if only the stand is in the air."""
    scene, stand = character.scene, character.points(character.stand)[:, 1]
    slack = OFF_THE_FLOOR * np.ptp(stand)
    if abs(gap := float(stand.min())) <= slack or not (character.body and (plan := character.plan)):
        return 0
    if plan.build is Build.OTHER:  # it may be meant to hover, but not to be buried
        return min(gap, 0)
    if not _leg_rows(character) or is_flier(scene, plan) or np.ptp(stand) <= character.height / 2:
        return 0
    if (soles := sole_height(character, character.stand)) >= gap + slack:  # something hangs lower, as a tail may
        return soles if soles < -slack else 0
    return gap if gap < 0 or bind_shares_gap(character, gap) else 0


def sole_height(character: Character, worlds: Array) -> float:
    """Gives the height of the lowest skin on its legs, or infinity if they have none."""
    if not (character.body and (rows := _leg_rows(character))):
        return np.inf
    on_legs = character.below(rows)[np.concatenate([part.carriers() for part in character.body])]
    return float(character.points(worlds)[on_legs, 1].min(initial=np.inf))


def is_half_buried(character: Character) -> bool:
    """Tells whether a mascot of no known build was modelled about its middle.

    Unlike a rigged prop, it is stout, has limbs or only an upright spine, and has like sides but a front and a back.
    """
    if not (plan := character.plan) or plan.build is not Build.OTHER:
        return False
    points = character.upright_points
    sides, joints = np.ptp(points, axis=0), character.stand[[n.is_joint for n in character.scene.nodes], :3, 3]
    if not _HALF[0] * sides[1] < -points[:, 1].min() < _HALF[1] * sides[1] or sides.min() < _STOUT * sides.max():
        return False
    is_spine = longest_side(joints[:, ::2]) < _PLUMB * character.size < np.ptp(joints[:, 1])
    if not (is_spine or any(label.side for label in plan.chains)):
        return False
    points = points - points.min(axis=0) - sides / 2
    mirrored = (points[:: len(points) // _MOST_POINTS + 1] * flip for flip in ([-1, 1, 1], [1, 1, -1]))
    misses = [length(each - points[nearest(each, points)]).mean() / character.size for each in mirrored]
    return bool(min(misses) < _MIRRORED and max(misses) > _UNLIKE)


def bind_shares_gap(character: Character, gap: float) -> bool:
    """Tells whether its bind pose is off the floor as its stand is."""
    bind = character.scene.worlds(character.scene.bind_pose())
    apart = min(abs(low - gap) for low in (character.points(bind)[:, 1].min(), sole_height(character, bind)))
    return bool(apart <= OFF_THE_FLOOR * np.ptp(character.points(character.stand)[:, 1]))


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
