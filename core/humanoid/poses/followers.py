"""Bones that hang outside a body and must go with it, such as Unreal's `ik_foot_l` or a control that has weights."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...body.loose import loose_leaders
from ...maths import trs
from ...maths.arrays import Array, length
from ...model.roles import LIMBS, TOES, TRUNK
from ..chains import with_ancestors
from .figure import Figure
from .held import find_held

_ON_THE_JOINT = 0.01  # of the leg's length


class Follower(NamedTuple):
    row: int
    leader: int
    offset: Array  # its matrix in its leader's axes


def find_followers(figure: Figure) -> list[Follower]:
    """Finds the bones that rest on a limb's joint, are held or carry some skin, but hang elsewhere, parents first.

    They are looked for in the pose that the T-pose was made from, and skin that lies aside there in the saved pose.
    """
    worlds, nodes = figure.scene.worlds(figure.base), figure.scene.nodes
    in_limbs = figure.rows_in_limbs()
    taken = in_limbs.union(with_ancestors(figure.rows.values(), figure.parents.tolist()))
    free = [row for row, node in enumerate(nodes) if node.is_joint and not node.is_helper and row not in taken]
    roles = [*(role for limb in LIMBS for role in (limb.end, limb.lower)), *TOES.values()]
    leaders = [figure.rows[role] for role in roles if role in figure.rows]
    distances = length(worlds[free, None, :3, 3] - worlds[leaders, :3, 3])
    pairs = {
        free[i]: leaders[distances[i].argmin()]
        for i in np.flatnonzero(distances.min(axis=1) < _ON_THE_JOINT * figure.leg_length)
    }
    pairs |= _beside_bare_bones(figure, worlds)
    held = {row: grip for row, grip in find_held(figure).items() if pairs.keys().isdisjoint(figure.subtree(row))}
    index, tops = figure.scene.index(), [nodes[row] for row in (*figure.subtree(figure.hips), *pairs, *held)]
    grips = held | {row: (leader, trs.invert(worlds[leader]) @ worlds[row]) for row, leader in pairs.items()}
    for pose in (figure.base, figure.scene.saved_pose()):
        if not (loose := loose_leaders(figure.scene, pose, tops)):
            continue
        at = figure.scene.worlds(pose)
        for joint, above in loose.items():
            row, leader = index[joint.name], index[above.name]
            for own, twin in ({row: leader} | _twins(figure, row, at)).items():
                grips.setdefault(own, (twin, trs.invert(at[twin]) @ at[own]))
    return [Follower(row, *grip) for row, grip in grips.items()]


def _beside_bare_bones(figure: Figure, worlds: Array) -> dict[int, int]:
    """Pairs a forearm or a shin that has no skin with the skinned bones that start beside it, such as a radius."""
    scene, found = figure.scene, dict[int, int]()
    for lower in (figure.rows[limb.lower] for limb in LIMBS):
        is_here = length(worlds[:, :3, 3] - worlds[lower, :3, 3]) < _ON_THE_JOINT * figure.leg_length
        rows = np.flatnonzero(is_here & (figure.parents == figure.parents[lower])).tolist()
        if len(rows) > 1 and scene.nodes[lower] not in (weighted := scene.weighted_joints()):
            found |= {row: lower for row in rows if scene.nodes[row] in weighted}
    return found


def _twins(figure: Figure, top: int, worlds: Array) -> dict[int, int]:
    """Pairs the joints of a loose chain with the body's that start at their places, as Rigify's two spines do.

    Of several at one place, a joint with a role is preferred, and then the one whose axes are most alike.
    """
    nodes, mapped, found = figure.scene.nodes, set(figure.rows.values()), {}
    body = np.array([row for row in figure.subtree(figure.hips) if nodes[row].is_joint])
    for row in (row for row in figure.subtree(top) if nodes[row].is_joint and not nodes[row].is_helper):
        here = body[length(worlds[body, :3, 3] - worlds[row, :3, 3]) < _ON_THE_JOINT * figure.leg_length].tolist()
        if here:
            found[row] = min(here, key=lambda each: (each not in mapped, np.abs(worlds[each] - worlds[row]).sum()))
    return found if len(found) > 1 else {}


def find_second_spine(figure: Figure) -> dict[int, int]:
    """Gives the twin of each joint of a spine that hangs beside the mapped one, if that one has no skin.

    It needs no skin to be found, so a file of clips is treated as its character is.
    """
    scene, index, found = figure.scene, figure.scene.index(), dict[int, int]()
    weighted = {index[joint.name] for joint in scene.weighted_joints()}
    bare = {figure.rows[role] for role in TRUNK if role in figure.rows} - weighted
    line = with_ancestors(figure.rows.values(), figure.parents.tolist())
    above = [row for row in line if row not in figure.subtree(figure.hips)]
    for top in np.flatnonzero(np.isin(figure.parents, [-1, *above])).tolist() if len(bare) > 1 else ():
        twins = {} if top in line else _twins(figure, top, figure.worlds)
        if len(bare.intersection(twins.values())) > 1 and (not weighted or weighted.intersection(twins)):
            found |= twins
    in_limbs = figure.rows_in_limbs()
    return {row: twin for row, twin in found.items() if twin not in in_limbs}


def bring_followers(figure: Figure) -> None:
    """Moves the followers back onto their joints, after the figure's limbs have been turned."""
    for row, leader, offset in find_followers(figure):
        figure.move(figure.subtree(row), figure.worlds[leader] @ offset @ trs.invert(figure.worlds[row]))
