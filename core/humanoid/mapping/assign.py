"""Gives roles to the joints of a chosen body: it decides left and right, then fills in the trunk and extremities."""

from __future__ import annotations

import math
from collections.abc import Collection
from functools import partial
from itertools import chain

from ...maths.arrays import Array, Z, across, cross, length, unit
from ...model.roles import ARMS, LEGS, SHOULDERS, SPINE, TOES, Role, Side
from .body import LimbMatch, pair_start
from .bone_names import Hint
from .fingers import find_fingers
from .head import find_face
from .limbs import LimbCandidate
from .tree import Tree

# Evidence of which way a figure faces: the most votes that each kind gives, and the offset that earns them all, as a
# share of the limb's length. The way that the toes point counts for more than "left" and "right" in names.
_TOE_VOTES, _TOE_OFFSET = 2, 0.06
_KNEE_VOTES, _KNEE_OFFSET = 1, 0.08
_ELBOW_VOTES, _ELBOW_OFFSET = 0.3, 0.05
_NAME_VOTES = 0.7
_FACING_Z_VOTES = 0.1  # only breaks a tie
_SURE_VOTES = 1

# Heights on the torso run from 0 at the thighs to 1 at the shoulders.
_HIGHEST_HIPS = 0.08  # legs that fork above this may hang from the spine
_NEARER_HIPS = (
    0.4  # the fork's parent is then the hips, if it is within this share of the fork's distance to the thighs
)
_LOWEST_NECK = 0.98
_LOWEST_LOOSE_NECK = 0.6  # a lower joint is in the trunk, and turning it as a neck would tear that from the arms

_SHORTEST_COLLAR = 0.05  # of the upper arm
_COLLAR_DIGITS = 2  # collar lengths that agree to this many places are equal, and the joint nearer the arm wins
_NEAREST_TOES = 0.45  # of the way from the ankle to the tip of the foot
_SAME_PLACE = 1e-4  # of the skeleton's size, which allows for rounding
_NUMBERING = "0123456789._"


def assign_roles(tree: Tree, body: LimbMatch) -> tuple[dict[Role, int], bool]:
    """Gives the joint for each role, and whether left and right are certain."""
    up, legs = unit(body.torso), body.legs.limbs
    left = unit(across(tree.positions[legs[0].upper] - tree.positions[legs[1].upper], up))
    votes = _facing_votes(tree, body, cross(left, up))
    if votes < 0:
        left, legs = -left, (legs[1], legs[0])
    arms = sorted(body.arms.limbs, key=lambda limb: -tree.positions[limb.upper] @ left)
    roles = _trunk_roles(tree, body) | (find_face(tree, body.head, left) if body.is_named else {})
    for side, arm, leg in zip(Side, arms, legs, strict=True):
        roles |= zip((*ARMS[side], *LEGS[side]), (*arm.joints, *leg.joints), strict=True)
        if (toes := _find_toes(tree, leg.end)) is not None:
            roles[TOES[side]] = toes
        if (shoulder := _find_shoulder(tree, body.arms.fork, arm)) is not None:
            roles[SHOULDERS[side]] = shoulder
    hands = {side: arm.end for side, arm in zip(Side, arms, strict=True)}
    roles |= find_fingers(tree, hands, cross(left, up), body.is_named)
    defies_names = any(Hint.RIGHT in tree.hints[limb.upper] for limb in (arms[0], legs[0]))
    roles = {role: _outermost_copy(tree, joint, roles.values()) for role, joint in roles.items()}
    return roles, abs(votes) > _SURE_VOTES and not defies_names


def _outermost_copy(tree: Tree, joint: int, taken: Collection[int]) -> int:
    """Gives the copy of a joint that carries the others, where an exporter has nested one for each mesh."""
    stem = tree.joints[joint].label.rstrip(_NUMBERING)
    for above in reversed(tree.paths[joint][:-1]):
        is_namesake = stem and tree.joints[above].label.rstrip(_NUMBERING) == stem
        if above in taken or not is_namesake or tree.distance(above, joint) > _SAME_PLACE * tree.size:
            break
        joint = above
    return joint


def _facing_votes(tree: Tree, body: LimbMatch, forward: Array) -> float:
    """Scores the evidence that a figure faces `forward`. If it is positive, the first leg is the left one."""

    def agreement(offset: Array, direction: Array, full_offset: float) -> float:
        return min(max(float(offset @ direction / full_offset), -1), 1)

    at, votes = tree.positions, _FACING_Z_VOTES * float(forward @ Z)
    for leg, sign in zip(body.legs.limbs, (1, -1), strict=True):
        hip, knee, ankle = at[list(leg.joints)]
        shin_front = cross(unit(ankle - knee), cross(forward, unit(-body.torso)))  # however the knee is bent
        toes = _foot(tree, leg.end)[1]
        votes += _TOE_VOTES * agreement(toes - ankle, shin_front, _TOE_OFFSET * leg.length)
        votes += _KNEE_VOTES * agreement(across(knee - hip, unit(ankle - hip)), forward, _KNEE_OFFSET * leg.length)
        votes += _NAME_VOTES * sign * ((Hint.LEFT in tree.hints[leg.upper]) - (Hint.RIGHT in tree.hints[leg.upper]))
    for arm in body.arms.limbs:
        shoulder, elbow, wrist = at[list(arm.joints)]
        bend = across(elbow - shoulder, unit(wrist - shoulder))
        votes += _ELBOW_VOTES * agreement(bend, -forward, _ELBOW_OFFSET * arm.length)
    return votes


def _trunk_roles(tree: Tree, body: LimbMatch) -> dict[Role, int]:
    offsets = tree.positions - pair_start(tree, body.legs)
    heights = offsets @ body.torso / length(body.torso) ** 2
    hips, parent = body.hips, tree.parents[body.hips]
    if parent >= 0 and heights[hips] > _HIGHEST_HIPS and length(offsets[parent]) < _NEARER_HIPS * length(offsets[hips]):
        hips = parent  # 3ds Max's Biped hangs the legs from its first spine joint
    column, fork = tree.between(body.hips, body.head), tree.common_ancestor(body.arms.fork, body.head)
    spine = [joint for joint in column if tree.is_above(joint, fork)] or column[:1]
    necks = column[len(spine) :]
    if len(spine) > 1 and not necks and heights[spine[-1]] > _LOWEST_NECK:
        necks.append(spine.pop())  # Biped also hangs the arms from its neck
    if hips != body.hips and not necks and heights[spine[0]] > _LOWEST_NECK:
        spine, necks = [body.hips], spine  # a Biped with one spine joint hangs the legs from that
    spine = [joint for joint in spine if heights[joint] > 0] or spine[-1:]
    if len(spine) > len(SPINE):
        spine = [spine[0], spine[len(spine) // 2], spine[-1]]
    roles = {Role.HIPS: hips, Role.HEAD: body.head} | dict(zip(SPINE, spine, strict=False))
    necks = [joint for joint in necks if heights[joint] > _LOWEST_LOOSE_NECK]
    return roles | ({Role.NECK: necks[0]} if necks else {})


def _find_shoulder(tree: Tree, fork: int, arm: LimbCandidate) -> int | None:
    """Finds the joint between chest and arm that is farthest from the arm, preferring one that carries skin."""
    lengths = {
        joint: round(tree.distance(joint, arm.upper) / arm.lengths[0], _COLLAR_DIGITS)
        for joint in reversed(tree.between(fork, arm.upper))
    }
    collars = (joint for joint in lengths if lengths[joint] > _SHORTEST_COLLAR)
    return max(collars, key=lambda joint: (bool(tree.mass[joint]), lengths[joint]), default=None)


def _foot(tree: Tree, ankle: int) -> tuple[list[int], Array]:
    """Gives the joints that lead from an ankle to the tip of its foot, and where that tip is.

    Skin shows the way better than joints with none, which may mark the heel or lie anywhere.
    """
    below, at = tree.descendants(ankle), tree.positions
    if skinned := [joint for joint in below if tree.mass[joint]]:
        most = max(skinned, key=lambda joint: tree.mass[joint] * tree.distance(ankle, joint))
        last = max((joint for joint in skinned if tree.is_above(most, joint)), key=partial(tree.distance, ankle))
        tip = max(at[last], tree.mass_centres[last], key=partial(math.dist, at[ankle]))
        return [*tree.between(ankle, last), last], tip
    last = max(below, key=partial(tree.distance, ankle), default=ankle)
    reach = math.dist(at[ankle], tree.mass_centres[ankle]) if tree.mass[ankle] else 0
    is_marked = last != ankle and (tree.is_named(last, Hint.TOES) or not tree.is_end_marker(last) or len(below) > 1)
    if not is_marked and reach > _NEAREST_TOES * tree.distance(ankle, last):
        return [], tree.mass_centres[ankle]
    return tree.paths[last][len(tree.paths[ankle]) :], at[last]


def _find_toes(tree: Tree, ankle: int) -> int | None:
    """Finds the first joint that is well on the way to the tip of the foot."""
    joints, tip = _foot(tree, ankle)
    nearest = _NEAREST_TOES * math.dist(tree.positions[ankle], tip)
    bones = [joint for joint in joints if not tree.is_end_marker(joint) or tree.is_named(joint, Hint.TOES)]
    named = (joint for joint in bones if tree.is_named(joint, Hint.TOES) and tree.mass[joint])
    return next(chain((joint for joint in bones if tree.distance(ankle, joint) >= nearest), named), None)
