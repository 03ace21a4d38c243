"""Finds what could be a pair of arms or legs, from lengths alone, so that any pose will do."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...maths.arrays import degrees_between, length
from ..role_names import ARM, FINGERS, LEG
from .tree import Tree

_MOST_BETWEEN = 4  # twist and helper joints within one segment
_MOST_LIMBS, _MOST_PAIRS = 40, 24
_MOST_UNEVEN = 3.5  # the ratio of a limb's halves
_COLLAR, _SHOULDERS = 0.45, 0.4  # of an arm's length: the longest collar bone, and the narrowest shoulders
_NAMED = 3.5  # what names that agree with a whole limb are worth: odd proportions, but not a joint's worth of shift


class Limb(NamedTuple):
    score: float
    upper: int
    lower: int
    end: int
    lengths: tuple[float, float]
    is_named: bool


class Pair(NamedTuple):
    score: float
    limbs: tuple[Limb, Limb]
    fork: int


def find_pairs(tree: Tree) -> tuple[list[Pair], list[Pair]]:
    """Candidates for the arms and for the legs, best first."""
    segments: list[list[tuple[int, float, float]]] = [[] for _ in tree.joints]
    for upper, lower, span, cost in _segments(tree):
        segments[upper].append((lower, span, cost))
    beyond = [0.0] * len(tree.joints)  # how far each joint's family reaches
    for joint, lineage in enumerate(tree.lineage):
        for above in lineage[:-1]:
            beyond[above] = max(beyond[above], tree.distance(above, joint))
    arms, legs = [], []
    for upper, starting in enumerate(segments):
        for lower, first, cost in starting:
            for end, second, more in segments[lower]:
                joints, spans = (upper, lower, end), (first, second)
                if _MOST_UNEVEN**-1 < first / second < _MOST_UNEVEN:
                    total = cost + more + 3 * max(beyond[end] / (first + second) - 0.55, 0)
                    arms.append(_limb(tree, ARM, joints, spans, total + _cost_as_arm(tree, lower, end)))
                    legs.append(_limb(tree, LEG, joints, spans, total))
            for end, more in _loose_feet(tree, upper, lower, first):
                legs.append(_limb(tree, LEG, (upper, lower, end), (first, tree.distance(lower, end)), cost + more))
    return _pairs(tree, arms, _COLLAR, _SHOULDERS), _pairs(tree, legs, 0, 0)


def _segments(tree: Tree) -> Iterator[tuple[int, int, float, float]]:
    """Each joint that could be the next real one after another, the distance, and the cost of those passed over."""
    for lower, lineage in enumerate(tree.lineage):
        for upper in lineage[-_MOST_BETWEEN - 2 : -1]:
            span = tree.distance(upper, lower)
            if span > 0.03 * tree.size:
                cost = sum(_cost_of_passing(tree, joint, upper, lower, span) for joint in tree.between(upper, lower))
                if cost < 2.5:
                    yield upper, lower, span, cost


def _cost_of_passing(tree: Tree, joint: int, upper: int, lower: int, span: float) -> float:
    """A twist joint lies on the line between two real ones, whatever the pose, and usually halfway."""
    near, far = tree.distance(upper, joint) / span, tree.distance(joint, lower) / span
    if min(near, far) < 0.03:
        return 0.05
    along = (near**2 - far**2 + 1) / 2
    aside = math.sqrt(max(near**2 - along**2, 0))
    return 0.3 + 7 * aside + 1.2 * abs(along - 0.5) * (aside > 0.005) + 2 * tree.is_palm[joint]


def _cost_as_arm(tree: Tree, lower: int, end: int) -> float:
    """Fingers fan out from the last joint, and not before it."""
    if tree.is_palm[end]:
        return -1
    before = [lower, *(child for child in tree.children[lower] if not tree.is_above(child, end))]
    return 2 * any(tree.is_palm[joint] for joint in before) + _cost_of_being_aside(tree, end)


def _cost_of_being_aside(tree: Tree, end: int) -> float:
    """Some rigs start several palm bones at the wrist. Of those, the middle one is the hand."""
    palms = [joint for joint in tree.children[tree.parents[end]] if tree.children[joint]]
    if len(palms) < 3 or end not in palms:
        return 0
    knuckles = tree.at[[tree.children[palm][0] for palm in palms]]
    apart = length(knuckles - knuckles[palms.index(end)]).mean()
    return float(apart / max(tree.distance(tree.parents[end], end), 1e-12))


def _loose_feet(tree: Tree, upper: int, lower: int, thigh: float) -> Iterator[tuple[int, float]]:
    """Feet that hang from the root, for IK, while the shin ends in nothing. Gives each with its cost."""
    if tree.depth_below[lower] > 1 or thigh < 0.06 * tree.size or tree.mass_below[lower] > tree.mass[lower]:
        return
    tips = tree.children[lower]
    if tips and not (tree.has_skin or "end" in tree.words[tips[0]]):
        return
    reach = np.linalg.norm(tree.at - tree.at[lower], axis=1) / thigh
    for foot in np.flatnonzero((reach > 0.5) & (reach < 1.9)).tolist():
        is_real = tree.mass[foot] > 0 if tree.has_skin else tree.words[foot] & {"Foot", "helper", "end"} == {"Foot"}
        if not is_real or tree.is_above(upper, foot) or len(tree.lineage[foot]) > len(tree.lineage[upper]):
            continue
        if tips and (gap := min(tree.distance(tip, foot) for tip in tips) / thigh) < 0.25:
            yield foot, 4 * gap
        elif not tips:
            bend = degrees_between(tree.at[lower] - tree.at[upper], tree.at[foot] - tree.at[lower])
            if bend < 120:
                yield foot, 0.5 + bend / 40


def _limb(
    tree: Tree, parts: tuple[str, ...], joints: tuple[int, int, int], lengths: tuple[float, float], cost: float
) -> Limb:
    """Long, even, and carrying flesh."""
    (first, second), end = lengths, joints[2]
    score = 2 * math.log((first + second) / tree.size) - 2.5 * math.log(first / second / 1.03) ** 2 - cost
    score -= 0.8 * tree.is_marker(end)
    if tree.has_skin:
        score -= 3 * (not tree.mass_below[joints[0]]) + sum(0.25 * (not tree.mass[joint]) for joint in joints)
    is_named = _is_named(tree, parts, joints)
    return Limb(score + _NAMED * is_named, *joints, lengths, is_named)


def _is_named(tree: Tree, parts: tuple[str, ...], joints: tuple[int, int, int]) -> bool:
    """Of joints in a row that are called alike, only the first counts. So does a "shoulder" that no arm follows."""
    upper, lower, end = joints
    for part, joint in zip(parts, joints, strict=True):
        words, parent = tree.words[joint], tree.parents[joint]
        is_repeat = parent >= 0 and parent not in joints and tree.words[parent] == words
        if part not in words or words & {"helper", "end", *FINGERS} or is_repeat:
            return False
    is_collar = "collar" in tree.words[upper] and any(
        tree.words[joint] & {"UpperArm", "collar", "helper"} == {"UpperArm"} for joint in tree.between(upper, lower)
    )
    is_late = any(tree.words[joint] & {parts[2], "helper"} == {parts[2]} for joint in tree.between(lower, end))
    return not (is_collar or is_late)


def _pairs(tree: Tree, limbs: list[Limb], usual_lead: float, least_width: float) -> list[Pair]:
    """A bone that leads to a limb, and is longer than `usual_lead` of it, is more likely the limb's first half."""
    pairs = []
    for a, b in combinations(sorted(limbs, reverse=True)[:_MOST_LIMBS], 2):
        unlike = abs(math.log(a.lengths[0] / b.lengths[0])) + abs(math.log(a.lengths[1] / b.lengths[1]))
        if unlike > 0.5 or a.end == b.end or (fork := tree.fork(a.upper, b.upper)) in (-1, a.upper, b.upper):
            continue
        if tree.distance(a.upper, b.upper) < 0.01 * tree.size:  # a limb and its control
            continue
        unlike += abs(tree.distance(fork, a.upper) - tree.distance(fork, b.upper)) / sum(a.lengths)
        unlike += 0.1 * abs(len(tree.lineage[a.upper]) - len(tree.lineage[b.upper]))
        lead = tree.distance(tree.lineage[a.upper][len(tree.lineage[fork])], a.upper) / sum(a.lengths)
        width = tree.distance(a.upper, b.upper) / sum(a.lengths)
        oddness = 6 * unlike + 4 * max(lead - usual_lead, 0) + 8 * max(least_width - width, 0)
        pairs.append(Pair(a.score + b.score - oddness, (a, b), fork))
    return sorted(pairs, reverse=True)[:_MOST_PAIRS]
