"""Adds hands, feet or hips, with no skin, to a skeleton that lacks only those to be a humanoid."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..maths import trs
from ..maths.arrays import Array, degrees_between, length, unit
from ..maths.tolerances import SCALE_NOISE
from ..model.roles import LEGS, LIMBS, Role
from ..model.scene import Node, Scene
from ..model.skeletons import main_skeleton
from ..names.spelling import NamePool
from ..rig.reparent import insert_joint
from .mapping.bone_names import ANY_FINGER, Hint
from .mapping.search import Match, match_joints, own_joints
from .mapping.tree import Tree
from .poses.labels import role_positions
from .skin_mass import carried_points

_ENDS = {limb.end for limb in LIMBS}
_NO_LOWER_HALF = ANY_FINGER | {Hint.HAND, Hint.FOOT, Hint.TOES, Hint.HEAD, Hint.TAIL, Hint.END, Hint.HELPER}
_MOST_BEND = 50  # degrees from the bone above: an elbow or a knee is modelled straighter, and an ankle is not
_ALONG_AXIS = 0.995  # the cosine within which a bone runs along one of its own axes
_SAME_BONE = 0.05  # of its length: a clip's file may be saved in a pose that stretches it a little
_LOWEST_HIPS = 0.75  # of the leg, below the thighs. In real rigs, hips lie less than 0.4 down, and roots about 1
_END_TO_CENTRE = 1.5  # a first guess at a bone's length, from the way to the centre of its skin
_END_TO_REACH = 0.8  # a person's ankle lies this far from the knee to the sole, and the palm from the elbow to the tips


def add_lacking_joints(scene: Scene, own: Match, may_reparent: bool) -> tuple[Match, list[Node]]:
    """Tries the search again with new joints, and adds those that get roles. Gives the match, and the added joints.

    If that match is no better than `own`, nothing is added. `may_reparent` allows joints that others hang from.
    """
    joints = own_joints(main_skeleton(scene))
    if not joints or not (tree := Tree(scene, joints, scene.bind_pose())).has_skin:
        return own, []
    worlds = dict(zip(scene.nodes, scene.worlds(scene.bind_pose()), strict=True))
    tops = [joints[i] for i in np.argsort(-tree.subtree_mass, kind="stable") if tree.parents[i] < 0]
    hips = _new_joint("", tops[0].parent, tops[0].rest[trs.T])
    below = {hips: tops}  # each joint on trial, with those that would hang from it
    for i, node in enumerate(joints):
        if (bone := _last_bone(tree, i, worlds)) is not None:
            end = _new_joint(f"{node.label}_end", node, trs.apply(trs.invert(worlds[node]), tree.positions[i] + bone))
            below[end] = [joints[child] for child in tree.children[i] if joints[child].parent is node]
    parents = {child: node for node, children in below.items() for child in children}
    match = match_joints(replace(scene, nodes=[*scene.nodes, *below]), [*joints, *below], parents)
    new = {role: node for role, node in match.roles.items() if node in below}
    if not new or new.keys() - {Role.HIPS, *_ENDS} or (own.roles and not match.is_named):
        return own, []
    if not may_reparent and any(below[node] for node in new.values()):
        return own, []
    body = [match.roles[role] for role in (Role.HEAD, *(limb.upper for limb in LIMBS))]
    below[hips] = [top for top in tops if any(top in node.ancestors() or top is node for node in body)]
    hips.label = Role.HIPS.value  # only now, or it would pass for a copy of a top joint with that name
    for role, node in new.items():
        match.roles[role] = _add(
            scene, node, below[node], node.rest[trs.T] if below[node] else _within_skin(scene, node)
        )
    return match, [match.roles[role] for role in new]


def has_root_for_hips(scene: Scene, roles: dict[Role, Node]) -> bool:
    """Tells whether the joint that the legs and the spine hang from lies down by the feet."""
    if not roles:
        return False
    at = role_positions(replace(scene, mapping=roles), scene.bind_pose())
    thighs, knees, ankles = np.mean([[at[role] for role in leg] for leg in LEGS.values()], axis=0)
    leg = length(knees - thighs) + length(ankles - knees)
    return bool((at[Role.HIPS] - thighs) @ unit(ankles - thighs) > _LOWEST_HIPS * leg)


def add_hips_below_root(scene: Scene, roles: dict[Role, Node]) -> list[Node]:
    """Moves the role of the hips from a root to a new joint between the thighs, and gives the joints that it added.

    It adds none if the root itself carries skin or a mesh, which would be left behind.
    """
    root, worlds = roles[Role.HIPS], dict(zip(scene.nodes, scene.worlds(scene.bind_pose()), strict=True))
    below = [child for child in scene.children()[root] if child.is_joint and not child.is_helper]
    for node in (*scene.weighted_joints(), *(node for node in scene.nodes if node.has_rigid_content)):
        if root in (line := {node, *node.ancestors()}) and line.isdisjoint(below):
            return []
    thighs = np.mean([worlds[roles[leg.upper]][:3, 3] for leg in LEGS.values()], axis=0)
    roles[Role.HIPS] = insert_joint(scene, Role.HIPS.value, below, trs.apply(trs.invert(worlds[root]), thighs))
    return [roles[Role.HIPS]]


def add_joints_like(scene: Scene, like: Scene) -> None:
    """Gives a file of clips the joints that were added to its character, so that the two are still one rig."""
    own, mapping = {joint.label: joint for joint in scene.joints()}, like.mapping or {}
    lacking = {role: node for role, node in mapping.items() if node.label not in own}
    if not lacking or lacking.keys() - {Role.HIPS, *_ENDS}:
        return
    lowers = [mapping[limb.lower] for limb in LIMBS]
    offsets = np.array([(node.rest[trs.T], own[node.label].rest[trs.T]) for node in lowers])
    if (length(offsets[:, 0] - offsets[:, 1]) > _SAME_BONE * length(offsets[:, 0])).any():
        return  # another rig with the same names
    children = like.children()
    for node in lacking.values():
        shared = [child for child in children[node] if child.label in own]
        below = [own[child.label] for child in shared]
        parent = own.get(node.parent.label) if node.parent else None
        if len({child.parent for child in below}) == 1 or (parent and not below):
            # Its children tell its place in this file, where the character's has since been lifted onto the floor.
            places = np.array([own[child.label].rest[trs.T] - child.rest[trs.T] for child in shared])
            agree = len(below) and np.ptp(places, axis=0).max() < SCALE_NOISE * length(offsets[0, 0])
            _add(scene, replace(node, parent=parent), below, places[0] if agree else node.rest[trs.T])


def _new_joint(label: str, parent: Node | None, offset: Array) -> Node:
    """Makes a joint for a trial. Its name is one that no node of a scene has."""
    return Node(f"\0{label}\0{parent and parent.name}", parent, trs.make(offset), label=label, is_joint=True)


def _add(scene: Scene, joint: Node, below: list[Node], offset: Array) -> Node:
    """Adds a joint like this one, above these siblings if there are any."""
    if below:
        return insert_joint(scene, joint.label, below, offset)
    label = NamePool(node.label for node in scene.nodes).take(joint.label)
    added = scene.add(label, joint.parent, saved=trs.make(offset), bind=trs.make(offset), is_joint=True)
    scene.sort()
    return added


def _last_bone(tree: Tree, joint: int, worlds: dict[Node, Array]) -> Array | None:
    """Estimates the bone of a joint that could be an elbow with no hand or a knee with no foot, in the world.

    It points at its fingers, if it has any. Otherwise it runs along the same local axis as its parent's bone, or
    failing that to the centre of its skin, which a foot pulls aside.
    """
    parent, children, at = tree.parents[joint], tree.children[joint], tree.positions
    if parent < 0 or not tree.mass[joint] or tree.hints[joint] & _NO_LOWER_HALF:
        return None
    if children:
        are_fingers = len(children) > 1 and all(tree.hints[child] & ANY_FINGER for child in children)
        return _END_TO_REACH * (at[children].mean(axis=0) - at[joint]) if are_fingers else None
    if Hint.LOWER_LEG in tree.hints[joint] and any(
        tree.is_named(foot, Hint.FOOT) and tree.mass[foot] for foot in tree.possible_feet
    ):
        return None  # its foot hangs elsewhere
    above, to_centre = at[joint] - at[parent], tree.mass_centres[joint] - at[joint]
    if not above.any() or not to_centre.any() or degrees_between(above, to_centre) > _MOST_BEND:
        return None
    axis = trs.axes_of(worlds[tree.joints[parent]]).T @ unit(above)
    own = trs.axes_of(worlds[tree.joints[joint]]) @ np.round(axis)
    follows_axis = np.abs(axis).max() > _ALONG_AXIS and degrees_between(own, to_centre) < _MOST_BEND
    return _END_TO_CENTRE * (own * (own @ to_centre) if follows_axis else to_centre)


def _within_skin(scene: Scene, end: Node) -> Array:
    """Moves an end along its bone to where a wrist or an ankle lies in the skin of that bone. Gives its offset."""
    assert end.parent
    worlds, offset = scene.worlds(scene.bind_pose()), end.rest[trs.T]
    points = trs.apply(trs.invert(worlds[scene.index()[end.parent.name]]), carried_points(scene, worlds, {end.parent}))
    reach = float((points @ unit(offset)).max(initial=0))
    return offset * _END_TO_REACH * reach / length(offset) if reach else offset
