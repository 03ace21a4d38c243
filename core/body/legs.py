"""Tells which pairs of limbs a body stands on, and where each limb begins and ends."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..maths.arrays import Array, across, length, longest_side, median, unit
from .outline import Outline
from .symmetry import Mirror

LEG_NAME, ARM_NAME = r"leg|thigh|calf|foot|paw|hoof|shoe|boot|femur|tibia", r"\barm|arm\b|hand|claw|pince"
WING_NAME, FIN_NAME = r"wing|feather", r"\bfins?\b|flipper|pectoral"
NO_LIMB_NAME = (
    r"\b(tail|hair|skirt|cape|coat|breast|ears?|eyes?|eyelid|brow|"
    r"horns?|antler|antenna|tooth|teeth|fang|tusk|mandible|whisker|cheek|lip|palp)"
)
_COLLAR_NAME = r"clavicle|collar|scapula|anchor|pelvis"
_UPPER_NAME, _LOWER_NAME = r"up(per)? ?arm|humerus|thigh|femur", r"elbow|knee|\bshin|calf"
_THIGH_NAME = r"\bleg$|thigh"

# Lengths are shares of a limb's own, unless they say otherwise.
_AT_THE_TIP = 0.25  # a foot that hangs elsewhere starts this near its leg's end
_LONGEST_SHIN = 1.9  # times the bone above it
_OFF_THE_SHIN = 0.35  # skin that ends this far aside from the way to a foot is a hand's
_ON_THE_FLOOR = 0.2
_SHORTEST_LEG = 0.08  # of the body's size
_LIKE_THE_OTHERS = 0.55  # of the middle length of the legs: a spider may be modelled with a pair in the air
_STOOD_ON = 0.35  # of the frames
_COLLAR, _NO_LENGTH = 0.27, 0.02
_FLANK = 4  # times the skin of the rest of the limb; a thigh has less than its shin and foot
_SPLAY, _UNDER_THE_BODY = 0.7, 0.25  # two legs spread by less than they drop, and are this near the body's middle
_AFLOAT = 0.06  # of the body's size: a belly that is further below the origin was not modelled on a floor
_STILT = 1.5  # times its width: a leg is taller than this, and a shoe is not
_GAP = 0.25  # of its own size: a hand or a shoe that is this far from everything else floats


@dataclass(eq=False)
class Pair:
    """Two limbs that mirror each other."""

    paths: tuple[list[int], list[int]]
    feet: tuple[int, int] | None = None  # where they hang elsewhere
    kind: str | None = None
    floats: bool = False
    branches: tuple[int, int] = (-1, -1)  # the topmost joints of the branches that they lie in

    def length(self, outline: Outline) -> float:
        return float(np.mean([outline.reach[path[0]] for path in self.paths]))

    def root(self, outline: Outline) -> Array:
        return outline.at[[path[0] for path in self.paths]].mean(axis=0)

    def tips(self, outline: Outline) -> Array:
        return outline.ends[[path[-1] for path in self.paths]]

    def sole(self, outline: Outline) -> float:
        tops = (*(path[0] for path in self.paths), *(self.feet or ()))
        return float(np.concatenate([outline.at[self.paths[0]], *map(outline.surface, tops)])[:, 1].min())

    def is_named(self, outline: Outline, pattern: str) -> bool:
        return outline.is_named(self.paths[0], pattern)


def with_feet(outline: Outline, pairs: list[Pair]) -> list[Pair]:
    """Gives each limb the short branch that starts at its end, but hangs from higher up, as an IK rig's foot does."""
    fits = [(_gap(outline, leg, foot), i, j) for i, leg in enumerate(pairs) for j, foot in enumerate(pairs) if i != j]
    feet: list[Pair] = []
    for gap, i, j in sorted(fits):
        if gap < 1 and not (pairs[i].feet or pairs[j].feet or pairs[i] in feet or pairs[j] in feet):
            pairs[i].feet = pairs[j].paths[0][0], pairs[j].paths[1][0]
            feet.append(pairs[j])
    return [pair for pair in pairs if pair not in feet]


def _gap(outline: Outline, leg: Pair, foot: Pair) -> float:
    """Measures how badly a branch fits as a leg's foot. Below 1, it does."""
    path, start, whole = leg.paths[0], foot.paths[0][0], leg.length(outline)
    is_under = outline.at[start, 1] < outline.at[path[0], 1] - whole / 2  # a big boot may be as long as its leg
    if whole <= foot.length(outline) * (0.7 if is_under else 1.5):
        return np.inf
    is_thigh = outline.is_named(start, _THIGH_NAME) and outline.at[start, 1] - foot.sole(outline) > _AT_THE_TIP * whole
    if is_thigh and leg.is_named(outline, ARM_NAME) and not leg.is_named(outline, LEG_NAME):
        return np.inf  # an arm that hangs down ends beside the hip
    last = outline.span(path[-1], start)
    gap = min(float(length(outline.ends[path[-1]] - outline.at[start])), last) / whole / _AT_THE_TIP
    # The foot may carry all the skin of the last bone, which then seems to end where it starts.
    is_higher_up = outline.is_below[start].sum() < outline.is_below[path[0]].sum() and len(path) > 1
    shin, skin = outline.at[start] - outline.at[path[-1]], outline.ends[path[-1]] - outline.at[path[-1]]
    is_arm = leg.is_named(outline, ARM_NAME) or length(across(skin, unit(shin))) > _OFF_THE_SHIN * whole
    if is_higher_up and shin[1] < 0 and not is_arm:
        gap = min(gap, last / (outline.span(*path[-2:]) or np.inf) / _LONGEST_SHIN or np.inf)
    return gap


def mark_floating(outline: Outline, pairs: list[Pair]) -> None:
    """Finds hands and shoes that have no limb, by the gap between them and the rest."""
    tops = [path[0] for pair in pairs for path in pair.paths]
    trunk = outline.points[~outline.under(tops)[outline.owners]]
    for pair in pairs if outline.has_skin and len(trunk) else ():
        own = outline.surface(first := pair.paths[0][0])
        if len(own) > 3 and not pair.feet:
            size = longest_side(own)
            is_compact = length(own.mean(axis=0) - outline.at[first]) < 0.4 * size or outline.is_named(
                first, "hand|foot|shoe"
            )
            gap = np.maximum(trunk.min(axis=0) - own.max(axis=0), own.min(axis=0) - trunk.max(axis=0)).max()
            pair.floats = bool(is_compact and gap > _GAP * size) or _is_shoe(outline, pair, trunk)


def _is_shoe(outline: Outline, pair: Pair, trunk: Array) -> bool:
    """Tells whether a pair of single bones lies flat under a tall trunk, and turns about one point between them."""
    (first, *rest), other = pair.paths[0], pair.paths[1][0]
    own, extent = outline.surface(first), np.ptp(trunk, axis=0)
    is_under = own[:, 1].min() < trunk[:, 1].min() and extent.argmax() == 1
    is_flat = np.ptp(own[:, 1]) < longest_side(own) / _STILT
    return bool(not rest and is_under and is_flat and outline.span(first, other) < _NO_LENGTH * outline.size)


def find_legs(outline: Outline, mirror: Mirror, pairs: list[Pair], heights: Array) -> list[Pair]:
    """Gives the pairs that reach the floor, at rest or for much of the clips. `heights` are shaped (frame, joint)."""
    long = [
        pair
        for pair in pairs
        if (pair.floats or pair.length(outline) > _SHORTEST_LEG * outline.size or pair.is_named(outline, LEG_NAME))
        and not pair.is_named(outline, f"{WING_NAME}|{FIN_NAME}|{NO_LIMB_NAME}")
    ]
    if not long:
        return []
    floor, belly = min(pair.sole(outline) for pair in long), outline.points[:, 1].min()
    legs = [pair for pair in long if pair.sole(outline) - floor <= _ON_THE_FLOOR * pair.length(outline)]
    if len(legs) == 2:  # the feathers of a raised wing may hang as low as the feet
        is_raised = [pair.tips(outline)[:, 1].min() > pair.root(outline)[1] for pair in legs]
        legs = [pair for pair, raised in zip(legs, is_raised, strict=True) if not raised] or legs
    if len(heights):
        lows = np.array([heights[:, pair.paths[0]].min(axis=1) for pair in long])
        slack = np.array([[_ON_THE_FLOOR * pair.length(outline)] for pair in long])
        is_stood_on = (lows - lows.min(axis=0) < slack).mean(axis=1) > _STOOD_ON
        legs += [
            pair for pair, stood in zip(long, is_stood_on, strict=True) if stood and pair not in legs and len(legs) > 1
        ]
    usual = float(median(np.array([pair.length(outline) for pair in legs])))
    legs = [pair for pair in legs if pair.floats or pair.length(outline) > _LIKE_THE_OTHERS**2 * usual]
    if len(long) > 2 and len(legs) > 1:
        alike = [pair for pair in long if pair.length(outline) > _LIKE_THE_OTHERS * usual and pair not in legs]
        legs += [
            pair for pair in alike if pair.is_named(outline, LEG_NAME) or pair.sole(outline) < pair.root(outline)[1]
        ]
    if any(pair.is_named(outline, LEG_NAME) or pair.floats for pair in legs):
        return legs
    if not legs or floor - belly > 2 * _ON_THE_FLOOR * usual:
        return []
    if len(legs) > 1:
        return legs if belly > -_AFLOAT * outline.size or usual > 0.3 * outline.size else []
    trunk = outline.points[~outline.under([path[0] for path in legs[0].paths])[outline.owners], 1]
    is_afloat = belly < -_AFLOAT * outline.size and trunk.min(initial=np.inf) - floor < _ON_THE_FLOOR * outline.size
    has_ankles = len(legs[0].paths[0]) > 2
    return legs if _is_stood_on(outline, mirror, legs[0]) and (has_ankles or not is_afloat) else []


def _is_stood_on(outline: Outline, mirror: Mirror, pair: Pair) -> bool:
    """Tells two legs from two fins, which also reach lowest, but are splayed and lie toward one end."""
    root, tip = outline.at[pair.paths[0][0]], pair.tips(outline)[0]
    along = np.cross(mirror.normal, (0, 1, 0))
    is_under = abs((tip - outline.points.mean(axis=0)) @ along) < _UNDER_THE_BODY * outline.size
    return bool(is_under and mirror.aside(tip) - mirror.aside(root) < _SPLAY * (root[1] - pair.sole(outline)))


def own_paths(outline: Outline, mirror: Mirror, pair: Pair, stands_up: bool) -> list[list[int]]:
    """Gives the joints of each limb of a pair. Limbs with as many joints start alike, however their skins differ."""
    if pair.floats:
        return [path[:1] for path in pair.paths]
    paths = [_without_collar(outline, mirror, path, pair.kind == "leg", stands_up) for path in pair.paths]
    return [path[-min(map(len, paths)) :] for path in paths] if len(pair.paths[0]) == len(pair.paths[1]) else paths


def top_of_stilt(outline: Outline, joint: int) -> Array | None:
    """Gives where a leg of one bone meets the body, if its joint is at its sole and not up there."""
    if not outline.has_skin or not len(own := outline.surface(joint)):
        return None
    (width, height, depth), at = np.ptp(own, axis=0), outline.at[joint]
    is_stilt = height > _STILT * max(width, depth) and at[1] < own[:, 1].min() + _ON_THE_FLOOR * height
    return np.array([at[0], own[:, 1].max(), at[2]]) if is_stilt else None


def _without_collar(outline: Outline, mirror: Mirror, path: list[int], is_leg: bool, stands_up: bool) -> list[int]:
    """Leaves out the first bones of a limb while they only lead from the spine to where it starts."""
    parent = outline.parents[path[0]]
    spine = outline.at[parent, 1] if parent >= 0 else np.inf
    while len(path) > 1:
        bone, whole = outline.at[path[1]] - outline.at[path[0]], outline.reach[path[0]]
        is_sideways = abs(bone @ mirror.normal) > 0.6 * length(bone)
        is_in_the_back = is_leg and not stands_up and len(path) > 4 and outline.at[path[0], 1] > spine and bone[1] < 0
        is_collar: Any = len(path) > 3 - is_leg and length(bone) < 0.7 * outline.span(*path[1:3])
        is_collar &= length(bone) < _COLLAR * whole and (is_sideways or (is_leg and abs(bone[1]) < 0.3 * length(bone)))
        is_central = abs(mirror.aside(outline.at[path[0]])) < _NO_LENGTH * whole and not (is_leg and bone[1] < 0)
        is_collar |= len(path) > 2 and (is_central or outline.is_named(path[0], _COLLAR_NAME))
        if len(path) > 2 and outline.is_named(path[0], "shoulder"):  # some call the upper arm so
            is_collar |= outline.is_named(path[1], _UPPER_NAME)
        # On a ball, a bone from the very middle may carry a whole side of the body, with a stub at its end.
        is_flank = stands_up and outline.mass[path[0]] > _FLANK * outline.mass[outline.under(path[1:2])].sum() > 0
        is_flank = is_flank and not outline.is_named(path[0], LEG_NAME)
        is_collar |= is_flank and abs(mirror.aside(outline.at[path[0]])) < _NO_LENGTH * whole
        is_upper = outline.is_named(path[0], _UPPER_NAME) or outline.is_named(path[1], _LOWER_NAME)
        is_collar = (is_collar or is_in_the_back) and not is_upper
        if not (is_collar or length(bone) < _NO_LENGTH * whole):
            break
        path = path[1:]
    return path
