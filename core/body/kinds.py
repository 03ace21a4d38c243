"""Tells arms, wings and fins apart, and from the ears, antlers and hair that also come in pairs."""

from __future__ import annotations

import numpy as np

from ..maths.arrays import Array, Y, across, length
from .axis import is_on_face
from .legs import ARM_NAME, FIN_NAME, LEG_NAME, WING_NAME, Pair
from .outline import Outline

# Lengths are shares of the body's size.
SHORTEST_LIMB, LONG_LIMB = 0.07, 0.2
_WINGSPAN = 0.3  # a longer limb that bears no weight is a wing, and so is one that starts on the back
_WIDE = 0.8  # wings spread this far, or else are folded on the back, where fins hang down
_WIDEST_ARMS = 2  # times the height. A person's span 1, a gibbon's 1.8 and a dove's wings 2.8
_THICKEST_WING = 0.3  # just over the 0.26 of a real mole's paw
_GIRDLE_NAME = r"shoulder|clavicle|scapula|pelvis"  # a branch of such bones alone only shapes the trunk


def sort_limbs(
    outline: Outline,
    pairs: list[Pair],
    legs: list[Pair],
    central: Array,
    head: list[int],
    forward: Array,
    stands_up: bool,
) -> list[Pair]:
    """Gives each pair its kind, and lists those that are limbs, from the front."""
    for pair in pairs:
        if pair in legs:
            pair.kind = "leg"
        elif is_on_face(outline, pair, head):
            pair.kind = None
        else:
            pair.kind = _kind(outline, pair, central, len(legs), stands_up)
    has_wings = any(pair.kind == "wing" and pair.is_named(outline, WING_NAME) for pair in pairs)
    if len(legs) < 2 and (has_wings or (legs and not has_wingspan(outline, pairs))):  # some call a wing's bones arms
        for pair in pairs:
            if pair.kind and pair.kind != "leg" and pair.is_named(outline, ARM_NAME):
                pair.kind = pair.kind if pair.is_named(outline, f"{WING_NAME}|{FIN_NAME}") else "arm"
    if not legs and (flappers := [pair for pair in pairs if pair.kind in ("wing", "fin")]):  # the longest decides
        for pair in flappers:
            pair.kind = max(flappers, key=lambda each: each.length(outline)).kind
    front = max((pair.root(outline) @ forward for pair in legs), default=0) + LONG_LIMB / 2 * outline.size
    for pair in (pair for pair in pairs if pair.kind in ("wing", "fin")):
        kin = [other for other in pairs if other.branches == pair.branches and other.kind]
        if len(legs) > 1 and pair.root(outline) @ forward > front and not pair.is_named(outline, WING_NAME):
            pair.kind = None  # antlers
        elif len(kin) > 1 and all(other.kind == pair.kind for other in kin):  # one limb, with long feathers or rays
            _keep_longest(outline, kin)
    limbs = sorted((pair for pair in pairs if pair.kind), key=lambda pair: -_order(outline, pair, forward, stands_up))
    if stands_up:  # of hair, breasts, coat-tails and arms, the longest pair are the arms
        arms = sorted(
            (each for each in limbs if each.kind == "arm"),
            key=lambda p: (p.is_named(outline, ARM_NAME), p.length(outline)),
        )
        limbs = [pair for pair in limbs if pair not in arms[:-1]]
    return limbs


def _keep_longest(outline: Outline, kin: list[Pair]) -> None:
    """Makes one limb of the longest of the pairs on a branch, from the top of that branch, and none of the others."""
    longest = max(kin, key=lambda other: length(other.tips(outline)[0] - outline.at[other.branches[0]]))
    own, twin = (outline.path(top, path[-1]) for top, path in zip(longest.branches, longest.paths, strict=True))
    longest.paths = own, twin
    for other in kin:
        other.kind = other.kind if other is longest else None


def has_wingspan(outline: Outline, pairs: list[Pair]) -> bool:
    """Tells a bird that sits up from a biped, by its only long limbs, which spread too far to be arms."""
    spans = [float(length(np.subtract(*pair.tips(outline)))) / (np.ptp(outline.points[:, 1]) or 1) for pair in pairs]
    return min((span for span in spans if span > _WIDEST_ARMS / 4), default=0) > _WIDEST_ARMS


def _order(outline: Outline, pair: Pair, forward: Array, stands_up: bool) -> float:
    """Gives how far to the front a pair is. A spider's legs start close together, so their tips count too."""
    return float((pair.root(outline) + 0.3 * pair.tips(outline).mean(axis=0)) @ (Y if stands_up else forward))


def _kind(outline: Outline, pair: Pair, central: Array, leg_pairs: int, stands_up: bool) -> str | None:
    """Tells what a pair that bears no weight is, if it is a limb at all."""
    for kind, pattern in (("wing", WING_NAME), ("fin", FIN_NAME)):
        if pair.is_named(outline, pattern) and not (kind == "wing" and pair.is_named(outline, FIN_NAME)):
            return "wing" if kind == "fin" and leg_pairs == 1 else kind
    share, root = pair.length(outline) / outline.size, pair.root(outline)
    is_named_arm = pair.is_named(outline, f"{ARM_NAME}|{LEG_NAME}")
    if share < SHORTEST_LIMB and not (pair.floats or is_named_arm):
        return None
    if stands_up or (leg_pairs and pair.is_named(outline, LEG_NAME)):  # a flying insect's front legs are no wings
        return "arm"
    near = outline.points[
        central[outline.owners] & (length(across(outline.points - root, Y)) < LONG_LIMB * outline.size)
    ]
    is_on_the_back = not len(near) or root[1] > near[:, 1].mean()
    if leg_pairs > 1:
        if all(outline.is_named(joint, _GIRDLE_NAME) for joint in pair.paths[0]):
            return None
        return "wing" if share > _WINGSPAN and is_on_the_back else "arm" if is_named_arm or share > LONG_LIMB else None
    if leg_pairs:
        return "wing" if share > _WINGSPAN or (is_on_the_back and share > LONG_LIMB) else "arm"
    if _is_flank(outline, pair):
        return None
    tips, heights = pair.tips(outline), near[:, 1] if len(near) else root[1:2]
    return "wing" if length(tips[0] - tips[1]) > _WIDE * outline.size or tips[:, 1].mean() > heights.mean() else "fin"


def _is_flank(outline: Outline, pair: Pair) -> bool:
    """Tells whether a single bone carries a lump that is too thick for a wing or a fin, such as a slime's side."""
    first, *rest = pair.paths[0]
    own = outline.surface(first)
    return bool(not rest and len(own) and np.ptp(own, axis=0)[1:].min() > _THICKEST_WING * outline.size)
