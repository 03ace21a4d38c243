"""Maps a skeleton to the humanoid roles, or finds that it is a creature."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import product

import numpy as np

from ...maths.arrays import Array, Y, Z, across, cross, degrees_between, length, unit
from ...model.roles import ROLES, Role
from ...model.scene import Node, Scene
from ...rig.skeletons import skeletons
from ..role_names import ARM, LEG, SIDES
from .extremities import find_face, find_fingers, find_head, find_toes, foot_tip
from .limbs import Limb, Pair, find_pairs
from .tree import Tree

_FEWEST_JOINTS = 15
_CLOSE_CALL, _BEST_POSTURE = 0.5, 1.5  # in score
_TWISTED = 0.35  # the cosine of the most that shoulders ever turn against hips


@dataclass
class Match:
    roles: dict[Role, Node] = field(default_factory=dict)  # empty for a creature
    doubtful: set[str] = field(default_factory=set)
    score: float = -np.inf


@dataclass
class _Body:
    score: float
    arms: Pair
    legs: Pair
    hips: int
    head: int
    torso: Array  # from between the thighs to between the shoulders
    is_named: bool  # whether the names agree with all four limbs, and so can be trusted for the rest


def find_humanoid(scene: Scene) -> Match:
    """Of several skeletons, one that carries a mesh wins over its control rig."""
    groups = [[joint for joint in joints if not joint.is_helper] for joints in skeletons(scene).values()]
    trees = [Tree(scene, joints) for joints in groups if len(joints) >= _FEWEST_JOINTS]
    trees = [tree for tree in trees if tree.has_skin] or trees
    matches = [_match(tree, scene.has_bind) for tree in trees if tree.size > 0]
    return max(matches, key=lambda match: match.score, default=Match())


def _match(tree: Tree, has_bind: bool) -> Match:
    bodies: list[_Body] = []
    for arms, legs in sorted(product(*find_pairs(tree)), key=lambda pairs: -pairs[0].score - pairs[1].score):
        if bodies and arms.score + legs.score + _BEST_POSTURE < max(body.score for body in bodies) - _CLOSE_CALL:
            break
        if body := _body(tree, arms, legs):
            bodies.append(body)
    if not bodies:
        return Match()
    best, *rivals = sorted(bodies, key=lambda body: -body.score)
    if not _stands_like_a_person(tree, best) and (has_bind or not best.is_named):
        return Match()
    roles, is_sure_of_sides = _roles(tree, best)
    score = best.score + np.log1p(tree.mass.sum()) + 0.02 * len(roles)
    nodes = {role: tree.joints[roles[role]] for role in ROLES if role in roles}
    return Match(nodes, _doubts(tree, best, rivals, roles, is_sure_of_sides), score)


def _middle(tree: Tree, pair: Pair, part: str) -> Array:
    first, second = (tree.at[getattr(limb, part)] for limb in pair.limbs)
    return (first + second) / 2


def _sideways(tree: Tree, pair: Pair) -> Array:
    return unit(tree.at[pair.limbs[0].upper] - tree.at[pair.limbs[1].upper])


def _body(tree: Tree, arms: Pair, legs: Pair) -> _Body | None:
    """Both pairs must hang from one trunk, the arms from further along it."""
    hips, is_named = tree.fork(arms.fork, legs.fork), all(limb.is_named for limb in (*arms.limbs, *legs.limbs))
    if (
        is_named
        and hips == arms.fork
        and tree.distance(hips, legs.fork) < 0.3 * tree.distance(hips, arms.limbs[0].upper)
    ):
        hips = tree.parents[hips]  # a trunk of one bone is the spine, and its parent stands in for the hips
    if hips in (-1, arms.fork) or any(tree.is_above(leg.upper, arms.fork) for leg in legs.limbs):
        return None
    if not is_named and abs(_sideways(tree, arms) @ _sideways(tree, legs)) < _TWISTED:
        return None
    arm, leg = sum(arms.limbs[0].lengths), sum(legs.limbs[0].lengths)
    torso = _middle(tree, arms, "upper") - _middle(tree, legs, "upper")
    if not (0.25 < arm / leg < 4 and 0.15 < length(torso) / leg < 5):
        return None
    straightness = unit(torso) @ unit(_middle(tree, legs, "upper") - _middle(tree, legs, "end"))
    strays = sum(length(tree.at[pair.fork] - _middle(tree, pair, "upper")) for pair in (arms, legs)) / length(torso)
    head = find_head(tree, arms.fork, (arms.limbs[0].upper, arms.limbs[1].upper), torso, is_named)
    if head is None or not tree.between(hips, head):
        return None
    score = arms.score + legs.score + straightness + 0.5 * unit(torso) @ Y - strays
    return _Body(score, arms, legs, hips, head, torso, is_named)


def _stands_like_a_person(tree: Tree, body: _Body) -> bool:
    """Upright, or lying straight. A level back over limbs that reach down, or are short, is an animal's."""
    if degrees_between(body.torso, Y) < 45:
        return True
    arms, legs = (_middle(tree, pair, "upper") - _middle(tree, pair, "end") for pair in (body.arms, body.legs))
    is_on_all_fours = min(arms[1] / sum(body.arms.limbs[0].lengths), legs[1] / sum(body.legs.limbs[0].lengths)) > 0.2
    has_long_legs = body.is_named or sum(body.legs.limbs[0].lengths) > 0.9 * length(body.torso)
    return bool(degrees_between(body.torso, legs) < 40 and has_long_legs and not is_on_all_fours)


def _roles(tree: Tree, body: _Body) -> tuple[dict[str, int], bool]:
    up, legs = unit(body.torso), body.legs.limbs
    left = unit(across(tree.at[legs[0].upper] - tree.at[legs[1].upper], up))
    facing = _facing(tree, body, cross(left, up))
    if facing < 0:
        left, legs = -left, (legs[1], legs[0])
    arms = sorted(body.arms.limbs, key=lambda limb: -tree.at[limb.upper] @ left)
    roles = _trunk(tree, body) | (find_face(tree, body.head, left) if body.is_named else {})
    for side, arm, leg in zip(SIDES, arms, legs, strict=True):
        roles |= {side + part: joint for part, joint in zip(ARM + LEG, (*arm[1:4], *leg[1:4]), strict=True)}
        roles |= find_fingers(tree, arm.end, side, cross(left, up), body.is_named)
        if (toes := find_toes(tree, leg.end)) is not None:
            roles[side + "Toes"] = toes
        if (shoulder := _shoulder(tree, body.arms.fork, arm)) is not None:
            roles[side + "Shoulder"] = shoulder
    return roles, abs(facing) > 1


def _facing(tree: Tree, body: _Body, forward: Array) -> float:
    """Positive if the figure faces `forward`, so that its first leg is its left. Toes outvote names."""
    votes = 0.1 * float(forward @ Z)
    for leg, sign in zip(body.legs.limbs, (1, -1), strict=True):
        hip, knee, ankle = tree.at[[leg.upper, leg.lower, leg.end]]
        shin, span = unit(ankle - knee), sum(leg.lengths)
        ahead = cross(shin, cross(forward, unit(-body.torso)))  # forward as the shin sees it, however the knee bends
        tip = foot_tip(tree, leg.end)
        toes = tree.at[tip] if tip is not None else tree.centres[leg.end] if tree.mass[leg.end] else ankle
        votes += 2 * np.clip((toes - ankle) @ ahead / (0.06 * span), -1, 1)
        votes += np.clip(across(knee - hip, unit(ankle - hip)) @ forward / (0.08 * span), -1, 1)
        votes += 0.7 * sign * (("left" in tree.words[leg.upper]) - ("right" in tree.words[leg.upper]))
    for arm in body.arms.limbs:
        shoulder, elbow, wrist = tree.at[[arm.upper, arm.lower, arm.end]]
        votes -= 0.3 * np.clip(
            across(elbow - shoulder, unit(wrist - shoulder)) @ forward / (0.05 * sum(arm.lengths)), -1, 1
        )
    return votes


def _trunk(tree: Tree, body: _Body) -> dict[str, int]:
    thighs, height = _middle(tree, body.legs, "upper"), float(length(body.torso))

    def rise(joint: int) -> float:
        return float((tree.at[joint] - thighs) @ body.torso) / height**2

    hips, head, parent = body.hips, body.head, tree.parents[body.hips]
    if parent >= 0 and rise(hips) > 0.08 and length(tree.at[parent] - thighs) < 0.4 * length(tree.at[hips] - thighs):
        hips = parent  # Biped hangs the legs from its first spine joint
    column, fork = tree.between(body.hips, head), tree.fork(body.arms.fork, head)
    back = [joint for joint in column if tree.is_above(joint, fork)] or column[:1]
    necks = column[len(back) :]
    if len(back) > 1 and not necks and rise(back[-1]) > 0.98:
        necks.insert(0, back.pop())  # and the arms from its neck
    back = [joint for joint in back if rise(joint) > 0] or back[-1:]
    picked = back if len(back) <= 3 else [back[0], back[len(back) // 2], back[-1]]
    roles = {"hips": hips, "head": head} | dict(zip(("spine", "chest", "upperChest"), picked, strict=False))
    return roles | ({"neck": necks[0]} if necks else {})


def _shoulder(tree: Tree, fork: int, arm: Limb) -> int | None:
    def reach(joint: int) -> tuple[bool, float]:
        return bool(tree.mass[joint]), round(tree.distance(joint, arm.upper) / arm.lengths[0], 2)

    return max((j for j in reversed(tree.between(fork, arm.upper)) if reach(j)[1] > 0.05), key=reach, default=None)


def _doubts(tree: Tree, body: _Body, rivals: list[_Body], roles: dict[str, int], is_sure_of_sides: bool) -> set[str]:
    """Roles that a nearly as good reading gives to another joint, and fingers that are too few to tell apart."""
    doubtful = set() if is_sure_of_sides else {role for role in roles if role.endswith(ARM + LEG)}
    for rival in (rival for rival in rivals if rival.score > body.score - _CLOSE_CALL):
        used = {joint for limb in (*rival.arms.limbs, *rival.legs.limbs) for joint in limb[1:4]}
        doubtful |= {role for role, joint in roles.items() if role.endswith(ARM + LEG) and joint not in used}
    if tree.is_above(body.arms.fork, body.legs.fork):
        doubtful |= {"hips", "spine"}
    for side in SIDES:
        if not body.is_named and side + "LittleProximal" not in roles:
            doubtful |= {role for role in roles if role.startswith(side) and role.endswith(("al", "Intermediate"))}
    return doubtful
