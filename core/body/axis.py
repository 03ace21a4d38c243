"""Finds which way a body faces, and its head and tail, among the joints on its middle line."""

from __future__ import annotations

import numpy as np

from ..maths.arrays import Array, Y, Z, cross, length, unit
from ..names.sides import sides_in
from .legs import ARM_NAME, FIN_NAME, LEG_NAME, NO_LIMB_NAME, WING_NAME, Pair
from .outline import Outline
from .symmetry import Mirror

HEAD_NAME, _FRONT_NAME = r"head|skull|頭", r"head|skull|neck|jaw|mouth|nose|beak|tongue|snout"
TAIL_NAME = r"(?<!pony )\btail|abdomen"
_CREST_NAME = r"\b(hair|crest|hat)\b"
_MARKER_NAME = r"\b(end|nub|tip|top|leaf|site)\b"
_END = 0.2  # of the body's length
_LONGEST_HEAD = 0.4  # of the body's size: a fork that is further from the snout is in the trunk
_BALL = 1.1  # its length as a share of its height: a bird, with beak and tail, is longer
_SHORTEST_SPINE, _LOWEST_HAND, _WIDEST_SPAN = 0.25, 0.15, 1.5  # of the height of a body with no legs
_SHORTEST_TAIL = 0.04  # of the body's size
_PLUMB = 0.05  # of the body's size: joints that spread less far sideways stand one above another


def find_forward(
    outline: Outline, mirror: Mirror, central: Array, pairs: list[Pair], legs: list[Pair], stands_up: bool
) -> Array:
    """Weighs the evidence for each end being the front. Each kind gives from -1 to 1, times how well it is trusted."""
    along = cross(mirror.normal, Y)
    if not pairs and np.ptp(outline.at[:, ::2], axis=0).max() < _PLUMB * outline.size:
        return Z  # a stack of bones, as in a slime, faces no way of its own
    surface = outline.points
    if len(legs) > 2 and central[outline.owners].any():  # so many legs reach past both ends of the body
        surface = surface[~outline.under([path[0] for pair in legs for path in pair.paths])[outline.owners]]
    joints, points = outline.at @ along, surface @ along
    middle, half = (points.min() + points.max()) / 2, np.ptp(points) / 2 or 1
    toes = [
        (pair.tips(outline) - outline.at[[path[-1] for path in pair.paths]]) @ along for pair in legs if not pair.feet
    ]
    toes += [(outline.ends[list(pair.feet)] - outline.at[list(pair.feet)]) @ along for pair in legs if pair.feet]
    sides = [("left" in (own := sides_in(outline.joints[pair.paths[0][0]].label))) - ("right" in own) for pair in pairs]
    score = 0.7 * along[2] + _vote(np.mean(toes or [0]) / (0.02 * outline.size)) + 1.2 * np.sign(sum(sides))
    front, rear = points > middle + half * (1 - 2 * _END), points < middle - half * (1 - 2 * _END)
    detail = _vote(np.log(front.sum() / rear.sum())) if front.any() and rear.any() else 0  # a face has more
    if stands_up:
        score += 0.5 * detail * (not legs)  # hair has detail too, so this does not outweigh facing +Z
        tails = outline.named(TAIL_NAME)
        return (
            along
            if score - 3 * _vote((joints[tails].mean() - joints.mean()) / half * 4 if tails else 0) >= 0
            else -along
        )
    for pattern, trust in ((_FRONT_NAME, 4), (TAIL_NAME, -4)):
        if named := outline.named(pattern):
            score += trust * _vote(4 * ((outline.ends @ along)[named].mean() - middle) / half)
    if front.any() and rear.any():
        score += 1.2 * detail
        score += _vote(8 * (surface[front, 1].mean() - surface[rear, 1].mean()) / outline.size)
    if limbs := legs or sorted(pairs, key=lambda pair: -pair.length(outline))[:1]:
        score += (
            1.5
            * _vote(4 * (np.mean([pair.root(outline) @ along for pair in limbs]) - middle) / half)
            * (len(legs) != 2)
        )
    elif np.ptp(joints) > half:  # a fish's or a snake's bones run from its head
        score += 1.5 * _vote(2 * (joints[(outline.mass > 0).argmax()] - middle) / half)
    # Ears, eyes and a jaw fork from the head, and a tail is one line.
    holds_limbs = outline.over([path[0] for pair in limbs for path in pair.paths])
    forks = [j for j in np.flatnonzero(central & ~holds_limbs).tolist() if len(outline.children[j]) > 1]
    ends = [np.sign(joints[j] - middle) for j in forks if outline.reach[j] < _LONGEST_HEAD * outline.size]
    return along if score + 1.5 * _vote(sum(ends)) >= 0 else -along


def _vote(evidence: float) -> float:
    return float(np.clip(evidence, -1, 1))


def is_upright(outline: Outline, central: Array, legs: list[Pair]) -> bool:
    """Tells whether a body with two legs rises over them, as a person's does, and does not lean out as a bird's."""
    if len(legs) != 1 or not central.any():
        return False
    joints = outline.at[central] - legs[0].root(outline)
    if joints[:, 1].max() < 0.05 * outline.size and len(own := outline.points[central[outline.owners]]):
        # A trunk of one bone. The legs of a ball may start at its very middle, so their ends are the better guide.
        tips = legs[0].tips(outline)
        is_ball = np.ptp(outline.points @ unit(cross(tips[0] - tips[1], Y))) < _BALL * np.ptp(outline.points[:, 1])
        base = tips.mean(axis=0) if is_ball else legs[0].root(outline)
        joints = own.mean(axis=0, keepdims=True) - base
    top = joints[joints[:, 1].argmax()]
    return bool(top[1] > 0.9 * length(top))


def is_upper_body(outline: Outline, mirror: Mirror, central: Array, pairs: list[Pair]) -> bool:
    """Tells whether an upright trunk has arms and no other limbs, as a ghost or an avatar for VR has."""
    limbs = [pair for pair in pairs if not pair.is_named(outline, NO_LIMB_NAME)]
    if len(limbs) != 1 or not (limbs[0].is_named(outline, ARM_NAME) or _hangs_from_spine(outline, central, limbs[0])):
        return False
    trunk = outline.points[central[outline.owners]]
    is_tall = len(trunk) and np.ptp(trunk[:, 1]) > np.ptp(trunk @ cross(mirror.normal, Y))
    return bool(is_tall) and not limbs[0].is_named(outline, f"{LEG_NAME}|{WING_NAME}|{FIN_NAME}")


def _hangs_from_spine(outline: Outline, central: Array, pair: Pair) -> bool:
    """Tells whether a pair hangs from a vertical spine and ends well above the floor, as only arms do."""
    if not (outline.has_skin and central.any()):
        return False
    (wide, tall, deep), heights = np.ptp(outline.at[central], axis=0), outline.points[:, 1]
    tips, (floor, top) = pair.tips(outline), (heights.min(), heights.max())
    is_plumb = tall > _SHORTEST_SPINE * (top - floor) and max(wide, deep) < _PLUMB * outline.size
    is_hanging = floor + _LOWEST_HAND * (top - floor) < tips[:, 1].mean() < pair.root(outline)[1]
    return bool(is_plumb and is_hanging and length(tips[0] - tips[1]) < _WIDEST_SPAN * (top - floor))


def find_head(outline: Outline, central: Array, ahead: Array, limbs: list[Pair]) -> list[int]:
    """Gives the path from the top of the skeleton to the head. `ahead` is the way from the hips to the snout."""
    if not central.any():
        return []
    named = [j for j in outline.named(HEAD_NAME) if central[j] and not outline.is_named(j, _MARKER_NAME)]
    tops = [j for j in named if outline.is_below[j, named].sum() == 1]
    if tops:
        return outline.path(-1, max(tops, key=lambda joint: outline.mass[outline.is_below[:, joint]].sum()))
    is_crest = outline.under(outline.named(_CREST_NAME))
    leaves = [j for j in np.flatnonzero(central & ~is_crest).tolist() if not outline.is_named(j, TAIL_NAME)] or [
        int(central.argmax())
    ]
    own_ends = {j: outline.points[outline.owners == j] for j in leaves}
    snout = max(leaves, key=lambda j: np.vstack([own_ends[j], outline.at[j]]).dot(ahead).max() + 1e-9 * j)
    path, roots = outline.path(-1, snout), [pair.paths[0][0] for pair in limbs]
    beyond = [joint for joint in path if not outline.is_below[roots, joint].any()]
    for joint in beyond:
        if len(outline.children[joint]) > 1 and outline.reach[joint] < _LONGEST_HEAD * outline.size:
            return outline.path(-1, joint)
    is_marker = not outline.has_skin and len(beyond) > 1
    return path[:-1] if is_marker else path


def find_tail(outline: Outline, central: Array, forward: Array, head: list[int], legs: list[Pair]) -> list[int]:
    """Gives the longest line of joints that runs back from the last legs, or from the head where there are none."""
    carriers = outline.over([*head[-1:], *(pair.paths[0][0] for pair in legs)])
    roots = [float(pair.root(outline) @ forward) for pair in legs] or [
        outline.at[head[-1]] @ forward if head else np.inf
    ]
    behind = central & ~carriers & (outline.ends @ forward < min(roots) - _SHORTEST_TAIL * outline.size / 2)
    named = [joint for joint in outline.named(TAIL_NAME) if central[joint] and not carriers[joint]]
    lasts = set(np.flatnonzero(central & outline.under(named) if named else behind).tolist())
    ways = (outline.path(-1, last) for last in sorted(lasts) if lasts.isdisjoint(outline.children[last]))
    paths = [[joint for joint in way if not carriers[joint]] for way in ways]
    if legs and len(head) > 1 and not outline.is_below[legs[0].paths[0][0], head[-1]]:
        paths = [path for path in paths if not outline.is_below[path[0], head[-1]]]

    def way(path: list[int]) -> float:
        return float(length(np.diff([*outline.at[path], outline.ends[path[-1]]], axis=0)).sum())

    path = max(paths, key=way, default=[])
    while legs and len(path) > 1 and (path[0] not in named if named else outline.at[path[1]] @ forward > min(roots)):
        path = path[1:]
    return path if path and (named or way(path) > _SHORTEST_TAIL * outline.size) else []


def is_on_face(outline: Outline, pair: Pair, head: list[int]) -> bool:
    """Tells ears, horns and fangs from limbs. A body that is all head has its limbs there."""
    is_below_head = len(head) > 1 and outline.is_below[pair.paths[0][0], head[-1]]
    return pair.is_named(outline, NO_LIMB_NAME) or bool(
        is_below_head and outline.mass[outline.is_below[:, head[-1]]].sum() < 0.9
    )
