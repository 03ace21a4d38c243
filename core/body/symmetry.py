"""Finds the plane that mirrors a skeleton, and the branches that come in pairs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.arrays import Array, Y, across, cross, length, unit
from ..names.sides import other_side, sides_in
from .outline import Outline

# Lengths are shares of the body's size, or of a branch's own reach.
_ANGLES = np.radians(np.arange(0, 180, 5))
_MISS = 0.06  # a joint whose mirror image is further from any other has no twin
_ASKEW_COST = 0.15  # of that: most bodies were modelled along an axis
_ALONG_THE_NAMES = 0.7  # the cosine of 45 degrees, which leaves room for limbs in mid-stride
_OFF_CENTRE = 0.008
_ROOT_MISS, _MIDDLE_MISS, _REACH_RATIO = 0.15, 0.6, 1.4  # a limb may be caught in mid-stride
_MOST_JOINTS = 300  # that the plane is fitted to
_EARLY_FORK, _SECOND_LIMB = 0.25, 0.5  # a branch that forks this early, into one this long, is two limbs


class Mirror(NamedTuple):
    normal: Array
    offset: float

    def aside(self, points: Array) -> Array:
        return points @ self.normal - self.offset

    def images(self, points: Array) -> Array:
        return points - 2 * self.aside(points)[..., None] * self.normal


def find_mirror(outline: Outline) -> Mirror:
    """Finds the upright plane that takes the most joints onto others, or leaves them where they are."""
    points = np.vstack([outline.at, outline.ends])
    points = points[:: len(points) // _MOST_JOINTS + 1]
    best, squares = (np.inf, Mirror(np.array([1.0, 0, 0]), 0)), (points**2).sum(axis=1)
    sideways = _named_sideways(outline)
    for radians in _ANGLES:
        normal = np.array([np.cos(radians), 0, -np.sin(radians)]).round(12)
        if sideways is not None and abs(normal @ sideways) < _ALONG_THE_NAMES:
            continue
        for offset in (float((points @ normal).mean()), float(np.sort(points @ normal)[len(points) // 2])):
            images = (mirror := Mirror(normal, offset)).images(points)
            misses = np.sqrt(((images**2).sum(axis=1)[:, None] + squares - 2 * images @ points.T).min(axis=1).clip(0))
            cost = np.minimum(misses / (_MISS * outline.size), 1).mean() + _ASKEW_COST * (np.count_nonzero(normal) > 1)
            best = min(best, (cost - 1e-6 * (radians == 0), mirror), key=lambda each: each[0])
    # A flat figure lies in a plane, which mirrors it best of all, and pairs nothing.
    if np.ptp(points[:, 1]) > outline.size / 2 and not twin_branches(outline, best[1]):
        normal = cross(Y, best[1].normal)
        if twin_branches(outline, other := Mirror(normal, float(outline.at[0] @ normal))):
            return other
    return best[1]


def _named_sideways(outline: Outline) -> Array | None:
    """Gives the level direction from the joints that are named as right to their twins, if those agree on one."""
    names = {joint.label: number for number, joint in enumerate(outline.joints)}
    twins = [
        (names[name], names[twin]) for name in names if "left" in sides_in(name) and (twin := other_side(name, names))
    ]
    ways = np.reshape([outline.at[left] - outline.at[right] for left, right in twins], (-1, 3))
    way = across(ways.sum(axis=0), Y)
    return unit(way) if length(way) > _ALONG_THE_NAMES * length(ways).sum() else None


def twin_branches(outline: Outline, mirror: Mirror) -> list[tuple[int, int]]:
    """Finds the topmost joints of each pair of branches. The first of a pair lies on the side of the normal."""
    below = outline.is_below.astype(float)
    middles = below.T @ (outline.at + outline.ends) / (2 * below.sum(axis=0))[:, None]
    aside, slack = mirror.aside(middles) / outline.size, 0.02 * outline.size
    own, others = np.flatnonzero(aside > _OFF_CENTRE), np.flatnonzero(aside < -_OFF_CENTRE)
    reach = outline.reach[own, None] + slack
    roots, centres = (
        length(mirror.images(each[own])[:, None] - each[others]) / reach for each in (outline.at, middles)
    )
    ratios = np.abs(np.log((outline.reach[others] + slack) / reach))
    costs = np.max([roots / _ROOT_MISS, centres / _MIDDLE_MISS, ratios / np.log(_REACH_RATIO)], axis=0)
    names = {outline.joints[joint].label: column for column, joint in enumerate(others)}
    for row, joint in enumerate(own):
        if twin := other_side(outline.joints[joint].label, names):
            column = names[twin]
            costs[row, column] /= 3
            if outline.parents[joint] == outline.parents[others[column]] and not outline.children[joint]:
                # Hands that float may be bound anywhere on their own sides, so only their sizes have to agree.
                costs[row, column] = min(costs[row, column], ratios[row, column] / np.log(_REACH_RATIO))
    pairs, is_taken = [], np.zeros(len(aside), bool)
    depths, (rows, columns) = below.sum(axis=1), np.nonzero(costs < 1)
    for i in np.lexsort((costs[rows, columns], depths[own[rows]] + depths[others[columns]])):
        a, b = int(own[rows[i]]), int(others[columns[i]])
        if not (is_taken[a] or is_taken[b] or outline.is_below[a, b] or outline.is_below[b, a]):
            pairs.append((a, b))
            is_taken |= outline.is_below[:, a] | outline.is_below[:, b]
    return pairs


def twin_paths(outline: Outline, mirror: Mirror, branches: tuple[int, int]) -> list[tuple[list[int], list[int]]]:
    """Splits a pair of branches into pairs of paths, one for each limb."""
    pairs, (own, others) = [], (_paths(outline, top) for top in branches)
    for path in own[: len(others)]:
        image = mirror.images(outline.at[[path[0], path[-1]]])
        misses = [length(outline.at[[other[0], other[-1]]] - image).sum() for other in others]
        pairs.append((path, others.pop(int(np.argmin(misses)))))
    return pairs


def _paths(outline: Outline, first: int) -> list[list[int]]:
    """Gives the way to the tip of each limb in a branch. Feathers, fingers and toes fork too late to be limbs."""
    path = outline.main_path(first)
    for joint in path:
        if outline.reach[joint] < (1 - _EARLY_FORK) * outline.reach[first]:
            break
        ways = {child: outline.reach[child] + outline.span(joint, child) for child in outline.children[joint]}
        limbs = [
            child
            for child, way in ways.items()
            if way > _SECOND_LIMB * outline.reach[joint] and outline.children[child]
        ]
        if len(limbs) > 1:
            return [each for child in limbs for each in _paths(outline, child)]
    leaves = [joint for joint in np.flatnonzero(outline.is_below[:, first]).tolist() if not outline.children[joint]]
    reaches = length(outline.at[leaves] - outline.at[first]) + length(outline.ends[leaves] - outline.at[first])
    return [outline.path(first, leaves[reaches.argmax()])]
