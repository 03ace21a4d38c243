"""Finds the head, and the jaw and eyes in it."""

from __future__ import annotations

from ...maths.arrays import Array, across, length, unit
from ...model.roles import Role
from ...names.spelling import words_of
from .bone_names import LIMB_PARTS, Hint
from .tree import TINY, Tree

# Lengths are shares of the torso's height. The head lies in a cone that opens upwards from the shoulders.
_CONE_DEPTH, _CONE_SLOPE = 0.15, 0.5  # how far below the shoulders its tip lies, and how steeply its sides rise
_LOWEST_HEAD = 0.1  # below the shoulders
_MOST_NECK_JOINTS = 8  # a skeleton may have every vertebra
_MOST_BELOW_CHEST = 2  # a few rigs hang the neck from a joint that is this many before the arms' fork
_SHORTEST_NECK, _LONGEST_NECK = 0.05, 0.55
_SHORTEST_SKULL = 0.25
_SKULL_TO_NECK = 1.4  # a skull is at least this many times as long as the bone below it
_TIP_TO_SKULL = 0.65  # a last joint that is this close, for the length of the bone before, only marks a tip
_HIGHEST_RISE = 0.6  # lying higher than this above the shoulders earns no more

# What speaks for a joint being the head, in points.
_NAME_BONUS = 3
_MASS_BONUS = 2  # for the heaviest candidate, and less in proportion
_FACE_BONUS = 1.5  # for branching into at least half as many joints as any candidate has below it
_SKULL_BONUS = 1.2  # for a child that lies a skull's length above it
_RISE_BONUS = 0.3  # for each torso's height above the shoulders
# What speaks against a joint being the head, in points.
_TIP_COST = 2
_NECK_COST = 1.3
_FACE_JOINT_COST = 1.2
_END_MARKER_COST = 1

_OTHER_PARTS = LIMB_PARTS | {Hint.LEFT, Hint.RIGHT, Hint.FINGER, Hint.TOES, Hint.TAIL, Hint.JAW, Hint.EYE}


def find_head(tree: Tree, chest: int, arms: tuple[int, int], torso: Array, trusts_names: bool) -> int | None:
    """Finds the joint above the shoulders that best ends the neck and carries skin. `chest` is where the arms fork."""
    at = tree.positions
    height, up, shoulders = float(length(torso)), unit(torso), at[list(arms)].mean(axis=0)
    rises = ((at - shoulders) @ up).tolist()
    cone = (_CONE_SLOPE * length(across(at - shoulders, up)) - _CONE_DEPTH * height).tolist()

    collars = [tree.paths[arm][len(tree.paths[chest])] for arm in arms]  # what hangs from one is part of a shoulder

    def follows_neck(joint: int) -> bool:
        return "neck" in words_of(tree.joints[tree.parents[joint]].label)  # then the hierarchy agrees with its name

    def could_be_head(joint: int) -> bool:
        is_hunched = tree.is_named(joint, Hint.HEAD) and follows_neck(joint)
        judged = (joint, tree.parents[joint]) if is_hunched else (joint,)
        is_high = any(rises[each] > max(-_LOWEST_HEAD * height, cone[each]) for each in judged)
        is_collar = Hint.COLLAR in tree.hints[joint] and not (tree.children[joint] or tree.mass[joint])  # a control
        return (
            is_high
            and not is_collar
            and not any(tree.is_above(top, joint) or tree.is_above(joint, top) for top in collars)
        )

    candidates: list[int] = []
    for start in reversed(tree.paths[chest][-_MOST_BELOW_CHEST - 1 :]):
        found = [
            joint
            for joint in tree.descendants(start)
            if len(tree.between(start, joint)) <= _MOST_NECK_JOINTS and could_be_head(joint)
        ]
        if fitting := [joint for joint in found if not (trusts_names and is_other_part(tree, joint, chest))]:
            candidates = fitting
            break
        candidates = candidates or found  # for want of any better
    if not candidates:
        return None
    heaviest = max(tree.mass[candidates].max(), TINY)
    counts_below = {joint: len(tree.descendants(joint)) for joint in candidates}
    most_below = max(counts_below.values())

    def score(joint: int) -> float:
        children, parent, rise = tree.children[joint], tree.parents[joint], rises[joint]
        neck = min(tree.distance(parent, joint), max(rise, _SHORTEST_NECK * height))
        skull = max((float((at[child] - at[joint]) @ up) for child in children), default=0)
        has_face = len(children) > 1 and 2 * counts_below[joint] >= most_below
        is_face_joint = parent in candidates and len(tree.children[parent]) > 1
        is_neck = parent == chest and rises[chest] < 0 < rise and 0 < skull < _LONGEST_NECK * height
        is_tip = not children and parent in candidates and tree.parents[parent] in candidates
        is_tip = is_tip and tree.distance(parent, joint) < _TIP_TO_SKULL * tree.distance(tree.parents[parent], parent)
        is_crown = not children and tree.is_named(parent, Hint.HEAD) and rise - rises[parent] > _SHORTEST_SKULL * height
        return (
            _MASS_BONUS * tree.mass[joint] / heaviest
            + _FACE_BONUS * has_face
            + _SKULL_BONUS * (skull > max(_SKULL_TO_NECK * neck, _SHORTEST_SKULL * height))
            + _RISE_BONUS * min(rise / height, _HIGHEST_RISE)
            - _FACE_JOINT_COST * is_face_joint
            - _NECK_COST * (is_neck and len(children) == 1)
            - _TIP_COST * is_tip
            - _END_MARKER_COST * tree.is_end_marker(joint)
            + _NAME_BONUS * ((trusts_names or follows_neck(joint)) and tree.is_named(joint, Hint.HEAD) and not is_crown)
        )

    return max(candidates, key=score)


def is_other_part(tree: Tree, joint: int, trunk: int) -> bool:
    """Tells whether a name rules out a head, by a side or a part that the name of a joint of the trunk lacks."""
    return Hint.HEAD not in tree.hints[joint] and bool(tree.hints[joint] & _OTHER_PARTS - tree.hints[trunk])


def find_face(tree: Tree, head: int, left: Array) -> dict[Role, int]:
    """Finds the eyes and the jaw by name, because nothing else tells an eye from a cheek.

    The joint nearest the head wins, and then the one of the plainest name.
    """
    found: dict[Role, int] = {}
    for joint in sorted(tree.descendants(head), key=lambda j: (len(tree.paths[j]), len(tree.joints[j].label))):
        has_side = tree.hints[joint] & {Hint.LEFT, Hint.RIGHT}
        if tree.is_named(joint, Hint.JAW) and not has_side:  # a face rig also has joints along each side of the jaw
            found.setdefault(Role.JAW, joint)
        if tree.is_named(joint, Hint.EYE) and has_side:
            is_left = (tree.positions[joint] - tree.positions[head]) @ left > 0
            found.setdefault(Role.LEFT_EYE if is_left else Role.RIGHT_EYE, joint)
    return found
