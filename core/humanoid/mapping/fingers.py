"""Finds the fingers of both hands, by their names if those can be trusted, and otherwise by where they lie."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

import numpy as np

from ...maths.arrays import Array, across, degrees_between, length, unit
from ...model.roles import FINGERS, LONG_FINGERS, Finger, Role, Side
from .bone_names import ANY_FINGER, FINGER_HINTS, Hint
from .tree import TINY, Tree

Chain = list[int]  # unbranched joints, from the hand outwards

_FINGER_JOINTS = 3
# A metacarpal lies inside the palm, so it is long beside both the way to it from the wrist and the next bone.
_METACARPAL_TO_WRIST, _METACARPAL_TO_NEXT = 0.9, 1.25
_PLAIN_METACARPAL = 1.4  # times the way to it from the wrist; a finger's first bone is seldom longer than that way
_AT_THE_WRIST = 0.1  # of the way to the next joint
_BESIDE_HAND, _NAMED_BESIDE_HAND = 0.02, 0.25  # of the forearm: how near the hand a sibling starts, to be part of it
_FARTHEST_SKIN = 0.5  # of the forearm: the skin of a finger of one bone is centred nearer its joint, unlike a sword's
# A thumb's score adds how far it points away from the other fingers to how much nearer the wrist it starts.
_THUMB_DEGREES_PER_POINT = 40
_LEAST_THUMB_SCORE = 0.7  # on a hand with fewer than five fingers, which may have no thumb


def find_fingers(tree: Tree, hands: Mapping[Side, int], forward: Array, trusts_names: bool) -> dict[Role, int]:
    """Gives the joint for each role of the fingers.

    Long fingers with the same number of joints are built alike on both hands, so they vote on having metacarpals.
    """
    fingers = [
        (side, hand, finger, chain)
        for side, hand in hands.items()
        for finger, chain in _told_apart(tree, hand, _chains(tree, hand, trusts_names), forward, trusts_names).items()
    ]
    long = [(hand, chain) for _, hand, finger, chain in fingers if finger is not Finger.THUMB]
    votes = Counter((len(chain), _seems_metacarpal(tree, hand, chain)) for hand, chain in long)
    has_bare_tips = 2 * sum(_has_bare_tip(tree, hand, chain) for hand, chain in long) > len(long)
    found: dict[Role, int] = {}
    for side, hand, finger, chain in fingers:
        has_metacarpal = _is_metacarpal(tree, hand, chain) or votes[len(chain), True] > votes[len(chain), False]
        bones = chain[has_metacarpal and finger is not Finger.THUMB :]
        if len(bones) <= _FINGER_JOINTS:
            bones = [joint for joint in bones if _is_bone(tree, joint, has_bare_tips, trusts_names)]
        lacks_first = finger is Finger.THUMB and len(bones) < _FINGER_JOINTS  # a short thumb lacks its metacarpal
        found |= zip(FINGERS[side][finger][lacks_first:], bones, strict=False)
    return found


def _chains(tree: Tree, hand: int, trusts_names: bool) -> list[Chain]:
    """Finds the chains that may be fingers. They end below the hand, or below a palm bone that starts beside it."""
    parent = tree.parents[hand]
    forearm = tree.distance(parent, hand)

    def is_named(joint: int) -> bool:
        return trusts_names and not tree.hints[joint].isdisjoint(ANY_FINGER)

    def is_part(joint: int) -> bool:
        is_control = Hint.HELPER in tree.hints[joint] and tree.has_skin and not tree.subtree_mass[joint]
        return not (is_control or tree.is_detour[joint])

    def is_beside(joint: int) -> bool:
        reach = _NAMED_BESIDE_HAND if is_named(joint) else _BESIDE_HAND * bool(tree.children[joint])
        is_like_hand = bool(tree.subtree_mass[joint]) == bool(tree.subtree_mass[hand])
        return joint != hand and is_like_hand and tree.distance(joint, hand) < reach * forearm

    def below(chain: Chain) -> list[Chain]:
        """Follows a chain to its ends. A single joint beside a longer chain is only a socket or a corrective bone."""
        children = list(filter(is_part, tree.children[chain[-1]]))
        longer = [child for child in children if tree.children[child]]
        if len(children) == 1 or (len(longer) == 1 and Hint.PALM not in tree.hints[chain[-1]]):
            return below([*chain, (longer or children)[0]])
        forks = longer or (children and len(chain) == 1)
        return [each for child in children for each in below([child])] if forks else [chain]

    tops = filter(is_part, (*tree.children[hand], *filter(is_beside, tree.children[parent])))
    chains = [chain for top in tops for chain in below([top]) if _may_be_finger(tree, hand, chain)]
    named = [chain for chain in chains if is_named(chain[0]) or is_named(chain[_is_metacarpal(tree, hand, chain)])]
    long = [chain for chain in chains if len(chain) > 1]
    if not named and len(long) < 2:  # a mitten, or fingers of one bone, which only their skin tells from props
        long = [chain for chain in chains if len(chain) > 1 or _has_finger_skin(tree, hand, chain[0])]
    chains = [chain for chain in chains if chain in named or chain in long]
    return chains if named or len(chains) > 1 else [chain for chain in chains if len(chain) >= _FINGER_JOINTS]


def _may_be_finger(tree: Tree, hand: int, chain: Chain) -> bool:
    """Tells whether a chain has the skin that a finger of its length needs."""
    if len(chain) == 1:
        return bool(tree.mass[chain[0]]) and tree.hints[chain[0]].isdisjoint({Hint.HELPER, Hint.END})
    lacks_skin = tree.subtree_mass[hand] > tree.mass[hand] and not tree.subtree_mass[chain[0]]
    return len(chain) >= _FINGER_JOINTS or not lacks_skin


def _has_finger_skin(tree: Tree, hand: int, joint: int) -> bool:
    farthest = _FARTHEST_SKIN * tree.distance(tree.parents[hand], hand)
    is_near = length(tree.mass_centres[joint] - tree.positions[joint]) < farthest
    return bool(is_near and tree.mass[joint] < tree.subtree_mass[hand] / 2)


def _is_metacarpal(tree: Tree, hand: int, chain: Chain) -> bool:
    """Tells whether a chain's first joint starts at the wrist, or is the only one that is named for the palm."""
    return len(chain) > 1 and (
        tree.distance(hand, chain[0]) < _AT_THE_WRIST * tree.distance(hand, chain[1])
        or (Hint.PALM in tree.hints[chain[0]] - tree.hints[chain[1]] and not tree.is_end_marker(chain[1]))
    )


def _seems_metacarpal(tree: Tree, hand: int, chain: Chain) -> bool:
    """Tells whether a chain has a joint to spare, and its first bone is as long as those in a palm are."""
    if len(chain) - tree.is_end_marker(chain[-1]) <= _FINGER_JOINTS:
        return _has_bare_tip(tree, hand, chain)
    start, first, second = map(tree.distance, (hand, *chain[:2]), chain[:3])
    return first > _METACARPAL_TO_WRIST * start and first > min(_METACARPAL_TO_NEXT * second, start)


def _has_bare_tip(tree: Tree, hand: int, chain: Chain) -> bool:
    """Tells whether a chain is a metacarpal and three bones, of which the last has no weights, as on a coarse hand."""
    if len(chain) != _FINGER_JOINTS + 1 or not tree.is_end_marker(chain[-1]) or Hint.END in tree.hints[chain[-1]]:
        return False
    start, first, second = map(tree.distance, (hand, *chain[:2]), chain[:3])
    return Hint.THUMB not in tree.hints[chain[1]] and first > max(_PLAIN_METACARPAL * start, second)


def _is_bone(tree: Tree, joint: int, has_bare_tips: bool, trusts_names: bool) -> bool:
    """Tells a finger's last bone, which may have no weights, from a marker of its end."""
    is_named = trusts_names and any(tree.is_named(joint, hint) for hint in FINGER_HINTS.values())
    return not tree.is_end_marker(joint) or (Hint.END not in tree.hints[joint] and (has_bare_tips or is_named))


def _told_apart(tree: Tree, hand: int, chains: list[Chain], forward: Array, trusts_names: bool) -> dict[Finger, Chain]:
    """Tells fingers apart. Each name that only one chain has is believed, and the other chains go by their places.

    The thumb starts nearest the wrist and off to one side. The others follow in order from it.
    """
    if not chains:
        return {}
    firsts = [chain[_is_metacarpal(tree, hand, chain) or _seems_metacarpal(tree, hand, chain)] for chain in chains]
    found: dict[Finger, int] = {}
    for finger, hint in FINGER_HINTS.items() if trusts_names else ():
        if len(named := [i for i, joint in enumerate(firsts) if hint in tree.hints[joint]]) == 1:
            found = {other: i for other, i in found.items() if i != named[0]} | {finger: named[0]}
    others = [i for i in range(len(chains)) if i not in found.values()]
    knuckles = tree.positions[firsts] - tree.positions[hand]
    second_joints = tree.positions[[chain[:2][-1] for chain in chains]] - tree.positions[hand]

    def thumb_score(i: int) -> float:
        middle = np.delete(knuckles, i, axis=0).mean(axis=0)
        nearness = 1 - float(length(knuckles[i]) / max(length(middle), TINY))
        return degrees_between(second_joints[i], middle) / _THUMB_DEGREES_PER_POINT + nearness

    if others and len(chains) > 1 and Finger.THUMB not in found:
        thumb = max(others, key=thumb_score)
        if len(chains) >= len(Finger) or thumb_score(thumb) > _LEAST_THUMB_SCORE:
            found[Finger.THUMB] = others.pop(others.index(thumb))
    if len(others) > 1:
        toward_thumb = forward
        if Finger.THUMB in found:
            toward_thumb = across(second_joints[found[Finger.THUMB]], unit(knuckles[others].mean(axis=0)))
        if len(others) > 2:  # knuckles stand in a row, which is a better guide than the thumb's own direction
            row = np.linalg.svd(knuckles[others] - knuckles[others].mean(axis=0))[2][0]
            toward_thumb = row * np.sign(row @ toward_thumb)
        others.sort(key=lambda i: -knuckles[i] @ toward_thumb)
    found |= zip([finger for finger in LONG_FINGERS if finger not in found], others, strict=False)
    return {finger: chains[i] for finger, i in found.items()}
