"""Makes a plan of the chains that were found: its hips, its trunk, its build, and what its other joints move with."""

from __future__ import annotations

from collections.abc import Collection
from itertools import pairwise

import numpy as np

from ..maths.arrays import Array, Y, across, cross, length, unit
from ..maths.tolerances import OFF_THE_FLOOR
from ..model.body import HEAD, TAIL, Label
from ..model.roles import Side
from ..model.scene import Node
from .kinds import SHORTEST_LIMB
from .legs import top_of_stilt
from .outline import Outline
from .plan import BodyPlan, Build, Chain

_LOOSE_TRUNK = 0.1  # of the vertices: a prop or a control has fewer
_SLENDER = 0.13  # a snake's height, as a share of its length
_SHOULDER_OUT, _SHOULDER_UP = 0.3, 0.7  # of the way to a floating hand, and to the head
_SAME_PLACE = 0.01  # of the bone above

Paths = dict[Label, tuple[list[int], int | None]]  # each chain's joints, and a foot that hangs elsewhere


def make_plan(
    outline: Outline,
    rest: Array,
    forward: Array,
    paths: Paths,
    floating: Collection[Label] = (),
    stated: Collection[Label] = (),
) -> BodyPlan:
    """Gives the plan that has these chains. `floating` hands and shoes have no limb, and a user gave the `stated`."""
    firsts = [path[0] for path, _ in paths.values()] or [int(outline.mass.argmax())]
    carried = outline.is_below[firsts].sum(axis=0)
    hips = _hips(outline, paths, carried)
    chains = {label: _chain(outline, label, *paths[label], label in floating, hips) for label in paths}
    build = _build(outline, chains)
    is_all_head = HEAD in paths and paths[HEAD][0][0] == hips and HEAD not in stated
    if is_all_head and (build is Build.OTHER or Label("leg", 1, Side.LEFT) in paths):  # it turns as a trunk
        chains[HEAD] = chains[HEAD]._replace(joints=chains[HEAD].joints[1:])
        chains = {label: chain for label, chain in chains.items() if chain.joints}
    in_chains = {outline.number[joint] for chain in chains.values() for joint in chain.joints}
    sides = [path[0] for label, (path, _) in paths.items() if label.side]
    is_collar = (
        (carried > 0) & (outline.is_below[sides].sum(axis=0) == carried) & (carried < 2) if sides else carried < 0
    )
    middle = np.abs((outline.at - outline.at[hips]) @ cross(Y, forward)) < 0.02 * outline.size
    is_trunk = (carried > 0) & ~is_collar & middle & ~outline.is_below[hips]
    trunk = [joint for joint in (hips, *np.flatnonzero(is_trunk).tolist()) if joint not in in_chains]
    leaders = outline.leaders | _loose_branch_leaders(outline, carried, hips, sides, trunk, build)
    if build is Build.BIPED and not outline.leaders:
        leaders |= _chest_leaders(outline, paths, trunk)
    leaders |= _twin_leaders(outline, paths)
    leaders |= {chain.foot: chain.joints[-1] for chain in chains.values() if chain.foot}
    return BodyPlan(build, outline.joints[hips], rest, forward, [outline.joints[j] for j in trunk], chains, leaders)


def _hips(outline: Outline, paths: Paths, carried: Array) -> int:
    """Gives the joint that carries most chains, not counting a root that only lies on the ground.

    `carried` counts them for each joint. If a raised joint above that one has skin, it is taken instead, or its skin
    would stay behind.
    """
    has_skin = (outline.mass > 0) & outline.has_skin
    is_raised = outline.at[:, 1] > outline.points[:, 1].min() + 0.05 * outline.size
    aloft = has_skin | is_raised
    hips = int(np.lexsort((np.arange(len(carried)), carried * (aloft | ~aloft[carried > 0].any())))[-1])
    if carried[hips] == 1 and (middle_firsts := [path[0] for label, (path, _) in paths.items() if not label.side]):
        # No two chains are joined, so the spine stands for them all. A tail that hangs apart has less skin.
        lines = (outline.path(-1, first) for first in middle_firsts)
        above = max(lines, key=lambda line: outline.mass[outline.under(line[:1])].sum())
        hips = next((joint for joint in above if aloft[joint] and carried[joint] == 1), hips)
        apart = outline.mass * has_skin * ~outline.under([path[0] for path, _ in paths.values()])
        is_bust = {label.kind for label in paths} == {"head", "arm"}
        if is_bust and paths[HEAD][0] == [hips] and apart.max() > _LOOSE_TRUNK:  # a trunk that carries nothing
            hips = int(apart.argmax())
    return next((joint for joint in outline.path(-1, hips) if has_skin[joint] and is_raised[joint]), hips)


def _loose_branch_leaders(
    outline: Outline, carried: Array, hips: int, limbs: list[int], trunk: list[int], build: Build
) -> dict[Node, Node]:
    """Ties each branch that hangs beside the hips to them, or a quadruped's limb to the nearest joint of its spine.

    `limbs` has the first joint of each limb.
    """
    spine, found = [joint for joint in trunk if outline.is_below[joint, hips]], {}
    for joint, parent in enumerate(outline.parents):
        is_in_line = outline.is_below[hips, joint] or outline.is_below[joint, hips]
        if carried[joint] and not is_in_line and (parent < 0 or outline.is_below[hips, parent]):
            is_on_spine = build is Build.QUADRUPED and spine and joint in limbs
            leader = spine[length(outline.at[spine] - outline.at[joint]).argmin()] if is_on_spine else hips
            found[outline.joints[joint]] = outline.joints[leader]
    return found


def _chest_leaders(outline: Outline, paths: Paths, trunk: list[int]) -> dict[Node, Node]:
    """Ties loose arms and a loose head to the top of the skinned trunk, as the rig's constraints did before export."""
    if (chest := max((j for j in trunk if outline.mass[j]), key=lambda j: outline.at[j, 1], default=None)) is None:
        return {}
    firsts = (path[0] for label, (path, _) in paths.items() if label.kind in ("arm", "head"))
    return {
        outline.joints[first]: outline.joints[chest]
        for first in firsts
        if outline.at[first, 1] > outline.at[chest, 1] and not outline.over([first])[chest]
        if not outline.is_below[chest, first] and not outline.mass[outline.path(-1, first)[:-1]].any()
    }


def _twin_leaders(outline: Outline, paths: Paths) -> dict[Node, Node]:
    """Ties a bone to the one of a limb that starts at the same place beside it, as a radius does beside an ulna."""
    taken = outline.over([path[-1] for path, _ in paths.values()])
    return {
        outline.joints[twin]: outline.joints[joint]
        for label, (path, _) in paths.items()
        for above, joint in pairwise(path if label.side else ())
        for twin in outline.children[above]
        if not taken[twin] and outline.span(twin, joint) < _SAME_PLACE * outline.span(above, joint)
    }


def _chain(outline: Outline, label: Label, path: list[int], foot: int | None, floats: bool, hips: int) -> Chain:
    last, joints = path[-1], tuple(outline.joints[joint] for joint in path)
    if floats:
        at, spine = outline.at[last], outline.at[outline.is_below[:, hips] & ~outline.under([last])]
        middle = spine[
            np.abs((spine - outline.at[hips]) @ unit(across(at - outline.at[hips], Y))) < 0.02 * outline.size
        ]
        # A hip lies over its shoe, and a shoulder near the top of the trunk, part of the way out to the hand.
        hip = np.array([at[0], outline.at[hips, 1], at[2]])
        shoulder = outline.at[hips] + _SHOULDER_OUT * across(at - outline.at[hips], Y)
        shoulder[1] += _SHOULDER_UP * (middle[:, 1].max() - outline.at[hips, 1])
        return Chain(joints, at, socket=hip if label.kind == "leg" else shoulder)
    if label.kind == "leg" and len(path) == 1 and foot is None and (top := top_of_stilt(outline, last)) is not None:
        is_body = outline.is_below[:, hips] & (outline.at[:, 1] > (top[1] + outline.at[last, 1]) / 2)  # no other leg
        nearest = np.where(is_body[outline.owners], length(outline.points - top), np.inf)
        hinge = outline.owners[nearest.argmin()] if np.isfinite(nearest.min()) else hips
        return Chain(joints, outline.at[last], socket=top, hinge=outline.joints[hinge])
    tip = (
        outline.at[foot]
        if foot is not None
        else outline.far_end(last, None if label.kind == "leg" else outline.at[path[0]])
    )
    if not outline.has_skin and foot is None:
        tip = outline.at[outline.main_path(last)[-1]]
    return Chain(joints, tip, None if foot is None else outline.joints[foot])


def _build(outline: Outline, chains: dict[Label, Chain]) -> Build:
    kinds = [label.kind for label in chains]
    if (legs := kinds.count("leg")) > 2:
        return Build.QUADRUPED if legs < 6 else Build.MANY_LEGGED
    if legs:
        starts = [
            (label.kind, outline.at[outline.number[each.joints[-(label == HEAD)]]]) for label, each in chains.items()
        ]
        middles = {kind: np.mean([at for own, at in starts if own == kind], axis=0) for kind in kinds}
        torso = middles.get("arm", middles.get("head", middles["leg"] + Y)) - middles["leg"]
        is_ball = "arm" in kinds and length(torso) < SHORTEST_LIMB * outline.size  # all limbs start at its middle
        is_person = (is_ball or torso[1] >= 0.8 * length(torso)) and ("arm" in kinds or "wing" not in kinds)
        return Build.BIPED if is_person else Build.BIRD
    if "wing" in kinds:
        return Build.BIRD
    if "arm" in kinds:
        return Build.BIPED
    tail = [outline.number[joint] for joint in chains[TAIL].joints] if TAIL in chains else []
    return legless_build(outline, tail, "fin" in kinds) if tail else Build.OTHER


def legless_build(outline: Outline, tail: list[int], has_fins: bool) -> Build:
    """Tells a swimmer and a snake from a slime or a turtle, whose tails are too short or too steep to move them."""
    line = np.vstack([outline.at[tail], outline.ends[tail[-1]]])
    bones, floor = length(np.diff(line, axis=0)), outline.points[:, 1].min()
    if np.abs(np.diff(line[:, 1])).sum() > 0.7 * bones.sum():
        return Build.OTHER  # a tree, a lamp or a rope
    if has_fins:
        return Build.SWIMMER
    girth = np.ptp(outline.points[:, 1]) if outline.has_skin else bones.mean()
    if girth < _SLENDER * max(bones.sum(), outline.size):
        return Build.SNAKE
    if outline.has_skin and abs(floor) < OFF_THE_FLOOR * outline.size:  # it was modelled on the ground
        is_reared = len(bones) > 2 and line[1:, 1].mean() - floor < _SLENDER * outline.size
        return Build.SNAKE if is_reared else Build.SWIMMER if len(bones) > 3 else Build.OTHER
    return Build.SWIMMER if len(bones) > 1 else Build.OTHER
