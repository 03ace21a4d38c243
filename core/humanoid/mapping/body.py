"""Joins a pair of arms and a pair of legs into a candidate for the whole body, and tells people from animals."""

from __future__ import annotations

from dataclasses import dataclass

from ...maths.arrays import Array, Y, degrees_between, length, unit
from .bone_names import Hint
from .head import find_head
from .limbs import LimbCandidate, LimbPair
from .tree import Tree

_UPRIGHT_BONUS = 0.5  # in points; legs in line with the torso earn 1
MOST_POSTURE_BONUS = 1 + _UPRIGHT_BONUS

_LEAST_ALIGNMENT = 0.35  # the cosine of the most that shoulders ever turn against hips
# Proportions are in leg lengths, and wide enough for cartoon figures.
_SHORTEST_ARM, _LONGEST_ARM = 0.25, 4
_SHORTEST_TORSO, _LONGEST_TORSO = 0.15, 5
_ONE_BONE_TRUNK = 0.3  # of the way to the shoulders: legs that fork this near the arms' fork leave no room for a spine

_MOST_UPRIGHT_LEAN = 45  # degrees from the vertical
_MOST_LYING_BEND = 40  # degrees between the torso and the legs of someone who lies down
_LEAST_LIMB_DROP = 0.2  # of its length: a limb that reaches this far down is being stood on
_SHORTEST_LYING_LEG = 0.9  # of the torso


@dataclass
class LimbMatch:
    score: float
    arms: LimbPair
    legs: LimbPair
    hips: int
    head: int
    torso: Array  # from between the thighs to between the shoulders
    is_named: bool  # whether the names fit an arm and a leg, and so can be trusted for the rest


def pair_start(tree: Tree, pair: LimbPair) -> Array:
    """Gives the point between the shoulders, or between the thighs."""
    return (tree.positions[pair.limbs[0].upper] + tree.positions[pair.limbs[1].upper]) / 2


def _end_to_start(tree: Tree, pair: LimbPair) -> Array:
    return pair_start(tree, pair) - (tree.positions[pair.limbs[0].end] + tree.positions[pair.limbs[1].end]) / 2


def _sideways(tree: Tree, pair: LimbPair) -> Array:
    return unit(tree.positions[pair.limbs[0].upper] - tree.positions[pair.limbs[1].upper])


def join_limbs(tree: Tree, arms: LimbPair, legs: LimbPair) -> LimbMatch | None:
    """Joins arms and legs into a body, if they hang from one trunk, the arms further along, with a head beyond."""
    (arm, other_arm), leg = arms.limbs, legs.limbs[0]
    hips = tree.common_ancestor(arms.fork, legs.fork)
    is_named = all(any(limb.is_named for limb in pair.limbs) for pair in (arms, legs))  # one side may be misspelt
    if (
        is_named
        and hips == arms.fork
        and tree.distance(hips, legs.fork) < _ONE_BONE_TRUNK * tree.distance(hips, arm.upper)
    ):
        hips = tree.parents[hips]  # a trunk of one bone is the spine, and its parent stands in for the hips
    if hips in (-1, arms.fork) or any(tree.is_above(limb.upper, arms.fork) for limb in legs.limbs):
        return None
    if any(tree.is_above(a.upper, b.upper) or tree.is_above(b.upper, a.upper) for a in arms.limbs for b in legs.limbs):
        return None
    if any(limb.is_named for limb in arms.limbs) and any(_is_named_arm(tree, limb) for limb in legs.limbs):
        return None
    if not is_named and abs(_sideways(tree, arms) @ _sideways(tree, legs)) < _LEAST_ALIGNMENT:
        return None
    torso = pair_start(tree, arms) - pair_start(tree, legs)
    height = length(torso)
    if not (
        _SHORTEST_ARM < arm.length / leg.length < _LONGEST_ARM
        and _SHORTEST_TORSO < height / leg.length < _LONGEST_TORSO
    ):
        return None
    head = find_head(tree, arms.fork, (arm.upper, other_arm.upper), torso, is_named)
    if head is None or not tree.between(hips, head):
        return None
    up = unit(torso)
    straightness = up @ unit(_end_to_start(tree, legs))
    fork_cost = sum(length(tree.positions[pair.fork] - pair_start(tree, pair)) for pair in (arms, legs)) / height
    score = arms.score + legs.score + straightness + _UPRIGHT_BONUS * up @ Y - fork_cost
    return LimbMatch(score, arms, legs, hips, head, torso, is_named)


def _is_named_arm(tree: Tree, limb: LimbCandidate) -> bool:
    return Hint.UPPER_ARM in tree.hints[limb.upper] and Hint.LOWER_ARM in tree.hints[limb.lower]


def has_human_posture(tree: Tree, body: LimbMatch) -> bool:
    """Tells whether a body is upright or lies straight.

    An animal has a level back, and limbs that reach down or are short.
    """
    if degrees_between(body.torso, Y) < _MOST_UPRIGHT_LEAN:
        return True
    drops = (_end_to_start(tree, pair)[1] / pair.limbs[0].length for pair in (body.arms, body.legs))
    is_on_all_fours = min(drops) > _LEAST_LIMB_DROP
    is_straight = degrees_between(body.torso, _end_to_start(tree, body.legs)) < _MOST_LYING_BEND
    return bool(is_straight and (body.is_named or _has_long_legs(body)) and not is_on_all_fours)


def could_be_crawling(tree: Tree, body: LimbMatch) -> bool:
    """Tells whether a level body could be a person: its limbs are named, its legs are long, and it has no tail."""
    has_tail = any(Hint.TAIL in hints and not tree.is_above(body.head, joint) for joint, hints in enumerate(tree.hints))
    return body.is_named and _has_long_legs(body) and not has_tail


def _has_long_legs(body: LimbMatch) -> bool:
    return bool(body.legs.limbs[0].length > _SHORTEST_LYING_LEG * length(body.torso))
