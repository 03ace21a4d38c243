"""Finds what could be a pair of arms or legs, from lengths alone, so that any pose will do."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..arrays import degrees_between
from .roles import ARM, LEG
from .tree import Tree

_MOST_BETWEEN = 4  # twist and helper joints within one segment
_MOST_LIMBS, _MOST_PAIRS = 40, 24
_COLLAR = 0.45  # of an arm's length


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
                if 0.4 < first / second < 2.5:
                    total = cost + more + 3 * max(beyond[end] / (first + second) - 0.55, 0)
                    arms.append(_limb(tree, ARM, (upper, lower, end), (first, second), total - tree.is_palm[end]))
                    legs.append(_limb(tree, LEG, (upper, lower, end), (first, second), total))
            for end, more in _loose_feet(tree, upper, lower, first):
                legs.append(_limb(tree, LEG, (upper, lower, end), (first, tree.distance(lower, end)), cost + more))
    return _pairs(tree, arms, _COLLAR), _pairs(tree, legs, 0)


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
        elif (
            not tips
            and (bend := degrees_between(tree.at[lower] - tree.at[upper], tree.at[foot] - tree.at[lower])) < 120
        ):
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
    is_named = all(
        part in tree.words[joint] and not tree.words[joint] & {"helper", "end"}
        for part, joint in zip(parts, joints, strict=True)
    )
    return Limb(score + 1.5 * is_named, *joints, lengths, is_named)


def _pairs(tree: Tree, limbs: list[Limb], usual_lead: float) -> list[Pair]:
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
        pairs.append(Pair(a.score + b.score - 6 * unlike - 4 * max(lead - usual_lead, 0), (a, b), fork))
    return sorted(pairs, reverse=True)[:_MOST_PAIRS]
