"""Maps what lies beyond the limbs: the head, the face, toes and fingers."""

from __future__ import annotations

import numpy as np

from ...maths.arrays import Array, across, degrees_between, length, unit
from ..role_names import FINGERS, finger_roles
from .tree import Tree


def find_head(tree: Tree, chest: int, arms: tuple[int, int], torso: Array, trusts_names: bool) -> int | None:
    """Among the joints that go on from the arms' fork, the one that carries most and ends the neck."""
    height, up, shoulders = float(length(torso)), unit(torso), tree.at[list(arms)].mean(axis=0)

    def could_be(joint: int) -> bool:
        offset = tree.at[joint] - shoulders
        is_on_arm = any(tree.is_above(arm, joint) or tree.is_above(joint, arm) for arm in arms)
        return not is_on_arm and offset @ up > max(-0.1 * height, 0.5 * length(across(offset, up)) - 0.15 * height)

    candidates: list[int] = []
    for start in tree.lineage[chest][:-3:-1]:  # a few rigs hang the neck from below the arms' fork
        candidates = candidates or [j for j in tree.below(start) if len(tree.between(start, j)) < 6 and could_be(j)]
    if not candidates:
        return None
    heaviest, most_below = max(tree.mass[candidates].max(), 1e-9), max(len(tree.below(joint)) for joint in candidates)

    def score(joint: int) -> float:
        children, parent = tree.children[joint], tree.parents[joint]
        rise = float((tree.at[joint] - shoulders) @ up)
        neck = min(tree.distance(parent, joint), max(rise, 0.05 * height))
        crown = max((float((tree.at[child] - tree.at[joint]) @ up) for child in children), default=0)
        is_on_face = parent in candidates and len(tree.children[parent]) > 1
        is_hub = len(children) > 1 and 2 * len(tree.below(joint)) >= most_below
        is_neck = parent == chest and rise > 0 and 0 < crown < 0.55 * height and (tree.at[chest] - shoulders) @ up < 0
        is_cap = not children and parent in candidates and tree.parents[parent] in candidates
        is_cap = is_cap and tree.distance(parent, joint) < 0.65 * tree.distance(tree.parents[parent], parent)
        return (
            2 * tree.mass[joint] / heaviest
            + 1.5 * is_hub
            + 1.2 * (crown > max(1.4 * neck, 0.25 * height))
            + 0.3 * min(rise / height, 0.6)
            - 1.2 * is_on_face
            - 1.3 * (is_neck and len(children) == 1)
            - 2.0 * is_cap
            - 1.0 * tree.is_marker(joint)
            + 3 * (trusts_names and tree.words[joint] & {"head", "end", "helper"} == {"head"})
        )

    return max(candidates, key=score)


def find_face(tree: Tree, head: int, left: Array) -> dict[str, int]:
    """By name alone: nothing else tells an eye from a cheek."""
    face = [joint for joint in tree.below(head) if not tree.words[joint] & {"end", "helper"}]
    found = dict(zip(["jaw"], (joint for joint in face if "jaw" in tree.words[joint]), strict=False))
    for joint in reversed(face):
        if "Eye" in tree.words[joint] and tree.words[joint] & {"left", "right"}:
            found["leftEye" if (tree.at[joint] - tree.at[head]) @ left > 0 else "rightEye"] = joint
    return found


def foot_tip(tree: Tree, foot: int) -> int | None:
    return max(tree.below(foot), key=lambda joint: tree.distance(foot, joint), default=None)


def find_toes(tree: Tree, foot: int) -> int | None:
    """The first joint that is well on the way to the foot's tip."""
    tip = foot_tip(tree, foot)
    if tip is None:
        return None
    toes = next(j for j in (*tree.between(foot, tip), tip) if tree.distance(foot, j) >= 0.45 * tree.distance(foot, tip))
    return None if tree.is_marker(toes) else toes


def find_fingers(tree: Tree, hand: int, side: str, forward: Array, trusts_names: bool) -> dict[str, int]:
    chains = _finger_chains(tree, hand)
    if not chains:
        return {}
    words = [tree.words[_without_metacarpal(tree, hand, chain)[0]] if trusts_names else set() for chain in chains]
    named = {name: chain for chain, own in zip(chains, words, strict=True) for name in FINGERS if name in own}
    are_distinct = len({chain[0] for chain in named.values()}) == len(named)
    if not (are_distinct and len(named) >= min(len(chains), 5) and named.keys() >= {"Thumb", "Index"}):
        named = _fingers_by_place(tree, hand, chains, forward)
    found: dict[str, int] = {}
    for name, chain in named.items():
        chain = chain if name == "Thumb" else _without_metacarpal(tree, hand, chain)
        joints = [joint for joint in chain if joint == chain[0] or not tree.is_marker(joint) or len(chain) > 3][:3]
        roles = finger_roles(side, name)
        found |= zip(roles[1:] if name == "Thumb" and len(joints) < 3 else roles, joints, strict=False)
    return found


def _finger_chains(tree: Tree, hand: int) -> list[list[int]]:
    """The unbranched runs that end below a hand. A lone joint is a socket, and a lone short run is the hand itself."""
    chains = []
    for tip in (joint for joint in tree.below(hand) if not tree.children[joint]):
        chain = [tip]
        while (parent := tree.parents[chain[0]]) != hand:
            if any(
                tree.depth_below[other] >= min(len(chain), 2) - 1
                for other in tree.children[parent]
                if other != chain[0]
            ):
                break
            chain.insert(0, parent)
        is_bare = len(chain) < 3 and tree.mass_below[hand] > tree.mass[hand] and not tree.mass_below[chain[0]]
        if len(chain) > 1 and not is_bare:
            chains.append(chain)
    return chains if len(chains) > 1 else [chain for chain in chains if len(chain) > 2]


def _without_metacarpal(tree: Tree, hand: int, chain: list[int]) -> list[int]:
    if len(chain) - tree.is_marker(chain[-1]) <= 3:
        return chain
    start, first = tree.distance(hand, chain[0]), tree.distance(chain[0], chain[1])
    is_in_palm = first > 0.9 * start and first > min(1.25 * tree.distance(chain[1], chain[2]), start)
    return chain[1:] if is_in_palm or "palm" in tree.words[chain[0]] else chain


def _fingers_by_place(tree: Tree, hand: int, chains: list[list[int]], forward: Array) -> dict[str, list[int]]:
    """The thumb starts nearest the wrist and off to one side. The others follow in order from it."""
    knuckles = np.array([tree.at[_without_metacarpal(tree, hand, chain)[0]] for chain in chains]) - tree.at[hand]
    seconds = np.array([tree.at[chain[1]] for chain in chains]) - tree.at[hand]
    others, found, toward_thumb = list(range(len(chains))), {}, forward
    if len(chains) > 1:

        def oddness(i: int) -> float:
            rest = np.delete(knuckles, i, axis=0).mean(axis=0)
            return degrees_between(seconds[i], rest) / 40 + 1 - float(length(knuckles[i]) / max(length(rest), 1e-12))

        thumb = max(others, key=oddness)
        if len(chains) >= 5 or oddness(thumb) > 0.7:
            others.remove(thumb)
            found["Thumb"], toward_thumb = chains[thumb], across(seconds[thumb], unit(knuckles[others].mean(axis=0)))
    if len(others) > 2:  # knuckles stand in a row, which is a better guide than the thumb's own direction
        row = np.linalg.svd(knuckles[others] - knuckles[others].mean(axis=0))[2][0]
        toward_thumb = row * np.sign(row @ toward_thumb)
    others.sort(key=lambda i: -knuckles[i] @ toward_thumb)
    return found | {name: chains[i] for name, i in zip(list(FINGERS)[1:], others, strict=False)}
