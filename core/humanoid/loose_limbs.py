"""Joins to its spine the limbs of a humanoid that hang beside it, as the deform bones of a Rigify rig may."""

from __future__ import annotations

import numpy as np

from ..body.loose import loose_leaders
from ..maths.arrays import Array, length
from ..model.scene import Node, Scene
from ..model.skeletons import main_skeleton
from ..names.bones import pair_by_name
from ..rig.reparent import reparent
from .mapping.bone_names import Hint
from .mapping.search import find_humanoid, match_joints
from .mapping.tree import TINY, Tree

_SIDES = frozenset((Hint.LEFT, Hint.RIGHT))
_MOST_STRETCH = 0.02  # a spine that is scaled more unevenly would skew an arm below it by over a centimetre


def join_loose_limbs(scene: Scene, like: Scene | None = None) -> list[Node]:
    """Gives them parents if that makes a humanoid, and lists them. Every pose and clip looks as it did.

    Other loose bones join the one whose skin they touch, or the one that they hang from in `like`.
    """
    joints = [joint for joint in main_skeleton(scene) if not joint.is_helper]
    if not joints or not (parents := _limb_parents(Tree(scene, joints, scene.bind_pose()))):
        return []
    if find_humanoid(scene).roles or not match_joints(scene, joints, parents).is_named:
        return []
    if _is_stretched(scene, set(parents.values())):
        return []
    for joint, parent in parents.items():
        reparent(scene, joint, parent)
    tops = [parent for parent in parents.values() if parent not in parents]
    others = loose_leaders(scene, scene.bind_pose(), tops)
    if like:
        twins, holders = pair_by_name(main_skeleton(like), joints), {top.parent for top in tops}
        for theirs, joint in twins.items():
            if joint.parent in holders and theirs.parent in twins:
                others[joint] = twins[theirs.parent]
    others = {joint: parent for joint, parent in others.items() if joint.parent is not parent}
    for joint, parent in others.items():
        if joint not in parent.ancestors() and not _is_stretched(scene, {parent}):
            reparent(scene, joint, parent)
    return [joint for joint, parent in (parents | others).items() if joint.parent is parent]


def _limb_parents(tree: Tree) -> dict[Node, Node]:
    """Finds a parent for each thigh, collar bone and upper arm that is a sibling of the spine."""
    sided = [j for j, hints in enumerate(tree.hints) if hints & _SIDES and not hints & {Hint.HELPER, Hint.END}]
    limbs = [j for j in sided if tree.hints[j] & {Hint.UPPER_ARM, Hint.UPPER_LEG} and tree.depth_below[j] > 1]
    if not limbs:
        return {}
    holder = tree.parents[min(limbs, key=lambda joint: len(tree.paths[joint]))]
    middle = [j for j, parent in enumerate(tree.parents) if parent == holder and not tree.hints[j] & _SIDES]
    if (
        not middle
        or not tree.depth_below[hips := max(middle, key=lambda j: (tree.subtree_mass[j], tree.depth_below[j]))]
    ):
        return {}
    spine = [j for j in tree.descendants(hips) if not any(tree.hints[each] & _SIDES for each in tree.paths[j])]
    limbs, found = [joint for joint in limbs if tree.parents[joint] == holder], {}
    collars = [j for j in sided if tree.parents[j] == holder and Hint.COLLAR in tree.hints[j] and j not in limbs]
    for joint in (*collars, *limbs) if spine and limbs else ():
        own = [each for each in collars if joint in limbs and tree.hints[each] & tree.hints[joint] & _SIDES]
        if Hint.UPPER_LEG in tree.hints[joint]:
            found[joint] = hips
        else:
            found[joint] = own[0] if own else _bone_nearest(tree, spine, tree.positions[joint])
    return {tree.joints[joint]: tree.joints[parent] for joint, parent in found.items()}


def _bone_nearest(tree: Tree, ends: list[int], point: Array) -> int:
    """Gives the first joint of the nearest among the bones that lead to `ends`."""
    firsts = [tree.parents[end] for end in ends]
    bones, ways = tree.positions[ends] - tree.positions[firsts], point - tree.positions[firsts]
    shares = ((ways * bones).sum(axis=1) / np.maximum(length(bones) ** 2, TINY)).clip(0, 1)
    return firsts[int(length(ways - shares[:, None] * bones).argmin())]


def _is_stretched(scene: Scene, joints: set[Node]) -> bool:
    """Tells whether a clip scales any of these joints unevenly, or one above them."""
    names = {each.name for joint in joints for each in (joint, *joint.ancestors()) if each.is_joint}
    scales = (np.abs(track.values) for clip in scene.clips for name in names if (track := clip.track(name, "scale")))
    return any((np.ptp(each, axis=1) > _MOST_STRETCH * each.max(axis=1)).any() for each in scales)
