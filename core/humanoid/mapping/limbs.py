"""Finds candidates for the arms and legs. It goes mostly by bone lengths, so the skeleton may be in any pose.

A candidate has a score, in points, from which costs are taken. An arm that is 10% longer gains about 0.2 points.
"""

from __future__ import annotations

import math
from bisect import insort
from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...maths.arrays import degrees_between, length
from ...names.spelling import words_of
from .bone_names import ARM_HINTS, FINGER_HINTS, LEG_HINTS, LIMB_PARTS, Hint
from .tree import TINY, Tree

# A segment is half of a limb. It may skip twist and helper joints.
_MOST_SKIPPED = 4
_SHORTEST_SEGMENT = 0.03  # of the skeleton's size
_SHORTEST_NAMED_SEGMENT = 0.01  # for the two bones above a named part of a limb: cartoon figures have shins of 0.02
_MOST_SKIP_COST = 2.5  # a segment that costs this much is not considered
_COINCIDENT, _COINCIDENT_COST = 0.03, 0.05  # of the segment: a joint this near either end is almost free to skip
_SKIP_COST = 0.3  # for any other joint
_OFF_LINE_COST = 7  # for each segment's length that it lies to one side
_ON_LINE = 0.005  # of the segment: a joint this near the line may lie anywhere along it
_OFF_CENTRE_COST = 1.2  # otherwise, for each segment's length that it lies from the middle

# A limb should be long, have even halves, carry skin, and reach nearly to the end of its branch.
_LENGTH_WEIGHT = 2  # times the logarithm of its length
_USUAL_RATIO, _MOST_RATIO = 1.03, 3.5  # of the upper half to the lower
_MOST_NAMED_RATIO = 5  # for a limb whose names fit: a penguin's flipper has 4.1
_MOST_NAMED_SHAPE_COST = 2  # for its ratio and its hand's length together, which is less than its names earn
_RATIO_COST = 2.5  # times the squared logarithm of the departure from the usual ratio
_LONGEST_HAND, _LONG_HAND_COST = 0.55, 3  # of the limb: how far joints may go on past its end, and the cost of more
_END_MARKER_COST = 0.8  # for ending in a marker
_NO_SKIN_COST, _UNSKINNED_JOINT_COST = 3, 0.25  # for a limb that carries no skin, and for each joint that has none
_PALM_BONUS, _EARLY_PALM_COST = 1, 2  # for an arm that ends in a palm, and for a limb that has one before its end
_FEWEST_PALM_BONES = 3  # fewer siblings at a wrist are more likely a hand and its twist joint
_THUMB_COST = 0.3  # for the shorter of two chains at a wrist: enough to outweigh a hand with no weights of its own
_NAME_BONUS = 3.5  # names that fit a whole limb outweigh odd proportions, but not a shift by one joint
_SOLE_COST = 3  # for a shin that is a sole: a long foot on a short leg gains up to 2 points as half of that leg
_MOST_SOLE_SLOPE, _LEAST_LEG_SLOPE = 0.25, 0.85  # sines, of about 15 and 60 degrees
_NOT_A_LIMB = frozenset({Hint.HELPER, Hint.END, *FINGER_HINTS.values()})
_ONLY_A_SIDE = ({Hint.LEFT}, {Hint.RIGHT})

# A detached foot hangs from the root or a control, for IK. Distances are in thigh lengths.
_SHORTEST_THIGH = 0.06  # of the skeleton's size
_SHORTEST_SHIN, _LONGEST_SHIN = 0.5, 1.9
_WIDEST_ANKLE_GAP, _ANKLE_GAP_COST = 0.25, 4  # from the shin's end marker to the foot
_NO_MARKER_COST = 0.5  # without that marker, only the bend of the knee tells one foot from the other
_MOST_KNEE_BEND, _KNEE_DEGREES_PER_POINT = 120, 40

# The two limbs of a pair should mirror each other. Asymmetry sums the relative differences of their lengths.
_MOST_LIMBS, _MOST_PAIRS = 40, 24  # the best candidates that are kept
_MOST_ASYMMETRY, _ASYMMETRY_COST = 0.5, 6
_MOST_NAMED_ASYMMETRY = 1.5  # for two limbs whose names fit
_ASYMMETRY_PER_LEVEL = 0.1  # for limbs at different depths of the hierarchy
_NARROWEST_PAIR = 0.01  # of the skeleton's size: two limbs that start closer are one limb and its control
_LONGEST_COLLAR, _LONG_COLLAR_COST = 0.45, 4  # of the arm: a longer bone is more likely the upper arm itself
_NARROWEST_SHOULDERS, _NARROW_SHOULDERS_COST = 0.4, 8  # of the arm


class LimbCandidate(NamedTuple):
    score: float
    upper: int
    lower: int
    end: int
    lengths: tuple[float, float]
    is_named: bool  # whether the names of all three joints fit

    @property
    def joints(self) -> tuple[int, int, int]:
        return self.upper, self.lower, self.end

    @property
    def length(self) -> float:
        return self.lengths[0] + self.lengths[1]


class LimbPair(NamedTuple):
    score: float
    limbs: tuple[LimbCandidate, LimbCandidate]
    fork: int  # the lowest joint above both limbs


def find_pairs(tree: Tree) -> tuple[list[LimbPair], list[LimbPair]]:
    """Finds candidates for the arms and for the legs, best first."""
    segments: list[list[tuple[int, float, float]]] = [[] for _ in tree.joints]
    for upper, lower, span, cost in _segments(tree):
        segments[upper].append((lower, span, cost))
    reach = [0.0] * len(tree.joints)  # from each joint to its farthest descendant
    for joint, path in enumerate(tree.paths):
        for above in () if tree.is_detour[joint] else path[:-1]:
            reach[above] = max(reach[above], tree.distance(above, joint))
    hand_cost, sole_cost = cache(partial(_hand_cost, tree)), cache(partial(_sole_cost, tree))
    arms: list[LimbCandidate] = []
    legs: list[LimbCandidate] = []
    for upper, starting in enumerate(segments):
        for lower, first, cost in starting:
            for end, second, more in segments[lower]:
                joints, lengths = (upper, lower, end), (first, second)
                if not 1 / _MOST_NAMED_RATIO < first / second < _MOST_NAMED_RATIO:
                    continue
                overhang = reach[end] / (first + second)
                arms += _candidate(tree, ARM_HINTS, joints, lengths, overhang, cost + more + hand_cost(lower, end))
                legs += _candidate(tree, LEG_HINTS, joints, lengths, overhang, cost + more + sole_cost(lower, end))
            for end, more in _detached_feet(tree, upper, lower, first):
                lengths = first, tree.distance(lower, end)
                legs += _candidate(tree, LEG_HINTS, (upper, lower, end), lengths, 0, cost + more)
    return _best_pairs(tree, arms, _LONGEST_COLLAR, _NARROWEST_SHOULDERS), _best_pairs(tree, legs, 0, 0)


def _segments(tree: Tree) -> Iterator[tuple[int, int, float, float]]:
    """Yields each possible half of a limb: its upper and lower joints, its length, and the cost of joints it skips."""
    for lower, path in enumerate(tree.paths):
        for upper in path[-_MOST_SKIPPED - 2 : -1]:
            span, cost = tree.distance(upper, lower), 0.0
            is_named = upper == path[-2] and any(_is_named_part(tree, j) for j in (lower, *tree.children[lower]))
            if span <= (_SHORTEST_NAMED_SEGMENT if is_named else _SHORTEST_SEGMENT) * tree.size:
                continue
            for joint in tree.between(upper, lower):
                cost += _skip_cost(tree, joint, upper, lower, span)
                if cost >= _MOST_SKIP_COST:
                    break
            else:
                yield upper, lower, span, cost


def _is_named_part(tree: Tree, joint: int) -> bool:
    """Tells whether a joint is named as another part of a limb than its parent is."""
    hints = tree.hints[joint]
    return hints.isdisjoint(_NOT_A_LIMB) and bool(hints & LIMB_PARTS) and hints != tree.hints[tree.parents[joint]]


def _is_shin(tree: Tree, joint: int) -> bool:
    """Tells whether a joint's name can only mean a shin."""
    return tree.is_named(joint, Hint.LOWER_LEG) and Hint.UPPER_LEG not in tree.hints[joint]


def _sole_cost(tree: Tree, start: int, end: int) -> float:
    """Gives the cost of a shin that lies level at the bottom of a skinned skeleton, under two upright bones."""
    above, heights = tree.paths[start][-3:], tree.heights
    if not tree.has_skin or len(above) < 3 or _is_shin(tree, start) or tree.is_named(end, Hint.FOOT):
        return 0
    is_level = max(heights[start], heights[end]) < _MOST_SOLE_SLOPE * tree.distance(start, end)
    is_sole = is_level and all(
        len(tree.children[top]) == 1 and heights[top] - heights[below] > _LEAST_LEG_SLOPE * tree.distance(top, below)
        for top, below in pairwise(above)
    )
    return _SOLE_COST * is_sole


def _skip_cost(tree: Tree, joint: int, upper: int, lower: int, span: float) -> float:
    """Gives the cost of skipping a joint, which is low if it lies on the line between the two, as twist joints do."""
    near, far = tree.distance(upper, joint) / span, tree.distance(joint, lower) / span
    if min(near, far) < _COINCIDENT:
        return _COINCIDENT_COST
    along = (near**2 - far**2 + 1) / 2
    aside = math.sqrt(max(near**2 - along**2, 0))
    off_centre = abs(along - 1 / 2) if aside > _ON_LINE else 0
    return _SKIP_COST + _OFF_LINE_COST * aside + _OFF_CENTRE_COST * off_centre + _EARLY_PALM_COST * tree.is_palm[joint]


def _hand_cost(tree: Tree, lower: int, end: int) -> float:
    """Gives the cost of taking `end` for the hand. Fingers fan out from an arm's last joint, and not before it."""
    if tree.is_palm[end]:
        return -_PALM_BONUS
    before = [lower, *(child for child in tree.children[lower] if not tree.is_above(child, end))]
    has_palm_before = any(tree.is_palm[joint] for joint in before)
    skips_wrist = any(_is_in_fan(tree, joint) for joint in tree.between(lower, end))
    return _EARLY_PALM_COST * (has_palm_before + skips_wrist) + _outer_palm_cost(tree, end)


def _is_in_fan(tree: Tree, joint: int) -> bool:
    """Tells whether a joint is one of several palm bones that start at one wrist, with no hand above them."""
    parent = tree.parents[joint]
    reach = _COINCIDENT * tree.distance(parent, joint)
    palms = [each for each in tree.children[parent] if tree.children[each] and tree.distance(each, joint) < reach]
    return len(palms) >= _FEWEST_PALM_BONES


def _outer_palm_cost(tree: Tree, end: int) -> float:
    """Gives the cost of taking one of several palm bones for the hand.

    It is least for the middle one. Of two that start at the wrist, it is least for the one with the longer chain.
    """
    palms = [joint for joint in tree.children[tree.parents[end]] if tree.children[joint]]
    if end not in palms:
        return 0
    if len(palms) < _FEWEST_PALM_BONES:
        reach = _COINCIDENT * tree.distance(tree.parents[end], end)
        beside = (palm for palm in palms if tree.distance(palm, end) < reach)
        return _THUMB_COST * any(tree.depth_below[palm] > tree.depth_below[end] for palm in beside)
    knuckles = tree.positions[[tree.children[palm][0] for palm in palms]]
    apart = length(knuckles - knuckles[palms.index(end)]).mean()
    return float(apart / max(tree.distance(tree.parents[end], end), TINY))


def _detached_feet(tree: Tree, upper: int, lower: int, thigh: float) -> Iterator[tuple[int, float]]:
    """Yields each joint elsewhere that could be the foot of a shin with none below it, and the cost of that."""
    if tree.depth_below[lower] > 1 or (thigh < _SHORTEST_THIGH * tree.size and not _is_shin(tree, lower)):
        return
    tips, at = tree.children[lower], tree.positions
    if tree.subtree_mass[lower] > tree.mass[lower] or (tips and not (tree.has_skin or Hint.END in tree.hints[tips[0]])):
        return
    depth = len(tree.paths[upper])
    shins = {foot: tree.distance(foot, lower) / thigh for foot in tree.possible_feet if len(tree.paths[foot]) <= depth}
    shins = {foot: shin for foot, shin in shins.items() if _SHORTEST_SHIN < shin < _LONGEST_SHIN}
    for foot, shin in shins.items():
        if foot == upper:
            continue
        if shins.get(ankle := tree.parents[foot], shin) < shin and not tree.is_above(ankle, upper):
            continue  # the ball of a foot whose ankle is a joint too
        if tips:
            if (gap := min(tree.distance(tip, foot) for tip in tips) / thigh) < _WIDEST_ANKLE_GAP:
                yield foot, _ANKLE_GAP_COST * gap
        elif (bend := degrees_between(at[lower] - at[upper], at[foot] - at[lower])) < _MOST_KNEE_BEND:
            yield foot, _NO_MARKER_COST + bend / _KNEE_DEGREES_PER_POINT


def _candidate(
    tree: Tree,
    wanted: tuple[Hint, ...],
    joints: tuple[int, int, int],
    lengths: tuple[float, float],
    overhang: float,
    cost: float,
) -> list[LimbCandidate]:
    """Scores three joints as a limb, in a list that is empty if its halves are too uneven.

    `overhang` is how far joints go on past its end, as a share of its length.
    """
    (upper, lower, end), (first, second) = joints, lengths
    is_named = wanted[1] in tree.hints[lower] and _names_fit(tree, wanted, joints)
    if not (is_named or 1 / _MOST_RATIO < first / second < _MOST_RATIO):
        return []
    shape_cost = _RATIO_COST * math.log(first / second / _USUAL_RATIO) ** 2
    shape_cost += _LONG_HAND_COST * max(overhang - _LONGEST_HAND, 0)
    cost += min(shape_cost, _MOST_NAMED_SHAPE_COST) - _NAME_BONUS if is_named else shape_cost
    cost += _END_MARKER_COST * tree.is_end_marker(end)
    if tree.has_skin:
        cost += _NO_SKIN_COST * (not tree.subtree_mass[upper])
        cost += _UNSKINNED_JOINT_COST * ((not tree.mass[upper]) + (not tree.mass[lower]) + (not tree.mass[end]))
    return [LimbCandidate(_LENGTH_WEIGHT * math.log((first + second) / tree.size) - cost, *joints, lengths, is_named)]


def _names_fit(tree: Tree, wanted: tuple[Hint, ...], joints: tuple[int, int, int]) -> bool:
    """Tells whether three joints have the names of a limb.

    - Of consecutive joints with like names, only the first counts, unless it lies at its own parent or at its mirror
      and so only leads to the limb.
    - A joint that is skipped must be named as the one above it is, if at all. An "arm" below a "shoulder" is not.
    - Above a name that can only mean the lower half, the upper joint needs only a side in its name.
    - Below a name that can only mean one half, the end needs no name, unless another joint there has that of the end.
    """
    (upper, lower, end), hints = joints, tree.hints
    parts = [hints[joint] & LIMB_PARTS for joint in joints]
    is_plain = [len(each) == 1 for each in parts]
    is_implied = (
        is_plain[1] and hints[upper] in _ONLY_A_SIDE and tree.parents[lower] == upper,
        False,
        (is_plain[0] or is_plain[1])
        and tree.is_above(lower, end)
        and wanted[2] not in parts[2]
        and parts[2] <= parts[1]
        and Hint.HELPER not in hints[end]
        and not any(tree.is_named(joint, wanted[2]) for joint in tree.descendants(lower)),
    )
    for hint, joint, implied in zip(wanted, joints, is_implied, strict=True):
        if implied:
            continue
        if hint not in hints[joint] or hints[joint] & _NOT_A_LIMB:
            return False
        parent = tree.parents[joint]
        if parent >= 0 and parent not in joints and hints[parent] == hints[joint] and not _leads_out(tree, parent):
            return False
    for above, below, own in ((upper, lower, parts[0]), (lower, end, parts[1])):
        for joint in tree.between(above, below):
            if Hint.HELPER not in hints[joint] and (skipped := hints[joint] & LIMB_PARTS) and not skipped >= own:
                return False
    return not _is_accessory(tree, end)


def _is_accessory(tree: Tree, joint: int) -> bool:
    """Tells whether a joint has a skinned sibling's name with a word added, as "Foot Plate" has beside "Foot"."""

    def words(each: int) -> set[str]:
        return {word for word in words_of(tree.joints[each].label).split() if word.isalpha()}

    siblings = tree.children[tree.parents[joint]] if tree.parents[joint] >= 0 else []
    return any(
        tree.mass[each] and tree.hints[each] == tree.hints[joint] and words(each) < words(joint) for each in siblings
    )


def _leads_out(tree: Tree, joint: int) -> bool:
    parent = tree.parents[joint]
    others = [parent, *(sibling for sibling in tree.children[parent] if sibling != joint)] if parent >= 0 else []
    return any(tree.distance(other, joint) < _NARROWEST_PAIR * tree.size for other in others)


def _best_pairs(tree: Tree, limbs: list[LimbCandidate], longest_collar: float, narrowest: float) -> list[LimbPair]:
    """Pairs limbs, and gives the best pairs first.

    A collar here is the bone that leads from the pair's fork to a limb. Both limits are shares of the limb.
    """
    limbs = sorted(limbs, reverse=True)[:_MOST_LIMBS]
    logs, scores = np.log([limb.lengths for limb in limbs]).reshape(-1, 2), np.array([limb.score for limb in limbs])
    uppers, ends = np.array([(limb.upper, limb.end) for limb in limbs]).reshape(-1, 2).T
    asymmetries = np.abs(logs[:, None] - logs).sum(axis=2)
    # Bones that were fitted to a video or by an automatic rigger are uneven, so there the names must be believed.
    is_named = np.array([limb.is_named for limb in limbs], bool)
    limits = np.where(is_named[:, None] & is_named, _MOST_NAMED_ASYMMETRY, _MOST_ASYMMETRY)
    first, second = np.nonzero(np.triu((asymmetries <= limits) & (uppers[:, None] != uppers) & (ends[:, None] != ends)))
    sums = scores[first] + scores[second] - _ASYMMETRY_COST * asymmetries[first, second]
    pairs: list[LimbPair] = []
    for score, i, j in sorted(zip(sums.tolist(), first.tolist(), second.tolist(), strict=True), reverse=True):
        if len(pairs) == _MOST_PAIRS and score < pairs[-1].score:  # what remains to be judged only adds costs
            break
        if pair := _pair(tree, limbs[i], limbs[j], score, longest_collar, narrowest):
            insort(pairs, pair, key=lambda each: -each.score)
            del pairs[_MOST_PAIRS:]
    return pairs


def _pair(
    tree: Tree, a: LimbCandidate, b: LimbCandidate, score: float, longest_collar: float, narrowest: float
) -> LimbPair | None:
    """Judges where two limbs start. `score` is what they have earned so far."""
    fork, width = tree.common_ancestor(a.upper, b.upper), tree.distance(a.upper, b.upper)
    if fork in (-1, a.upper, b.upper) or width < _NARROWEST_PAIR * tree.size:
        return None
    asymmetry = abs(tree.distance(fork, a.upper) - tree.distance(fork, b.upper)) / a.length
    asymmetry += _ASYMMETRY_PER_LEVEL * abs(len(tree.paths[a.upper]) - len(tree.paths[b.upper]))
    collar = tree.distance(tree.paths[a.upper][len(tree.paths[fork])], a.upper) / a.length
    cost = _ASYMMETRY_COST * asymmetry + _LONG_COLLAR_COST * max(collar - longest_collar, 0)
    cost += _NARROW_SHOULDERS_COST * max(narrowest - width / a.length, 0)
    return LimbPair(score - cost, (a, b), fork)
