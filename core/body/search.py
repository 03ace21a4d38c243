"""Finds a skeleton's body plan. Names are only evidence, and what a user has stated wins."""

from __future__ import annotations

import numpy as np

from ..maths.arrays import Array, Y, cross, unit
from ..model.body import HEAD, TAIL, Label
from ..model.roles import ARMS, LEGS, SPINE, TOES, Role, Side
from ..model.scene import Scene
from ..model.skeletons import main_skeleton
from .axis import TAIL_NAME, find_forward, find_head, find_tail, is_upper_body, is_upright
from .kinds import LONG_LIMB, SHORTEST_LIMB, has_wingspan, sort_limbs
from .legs import (
    ARM_NAME,
    FIN_NAME,
    WING_NAME,
    Pair,
    find_legs,
    mark_floating,
    own_paths,
    with_feet,
)
from .loose import loose_leaders
from .making import Paths, legless_build, make_plan
from .outline import Outline, frames_of, rest_of
from .plan import BodyPlan, Build
from .stated import corrected, stated_forward
from .symmetry import find_mirror, twin_branches, twin_paths

_MOST_JOINTS = 1500  # more are no one body, and would take long to pair


def find_body(scene: Scene) -> BodyPlan | None:
    """Gives the plan of a skeleton that is no humanoid, or None if there is no skeleton."""
    if not (joints := main_skeleton(scene)):
        return None
    nodes, rest = {node.name: node for node in scene.nodes}, rest_of(scene)
    if len(joints) > _MOST_JOINTS:
        return BodyPlan(Build.OTHER, joints[0], rest, np.array([0.0, 0, 1]), joints[:1])
    stated = {label: [nodes[name] for name in names] for label, names in scene.stated_chains.items()}
    outline = Outline(scene, joints, rest, frozenset(node for each in stated.values() for node in each))
    forward, paths, floating = _search(outline, _heights(scene, outline))
    if stated:
        paths = corrected(outline, paths, stated)
        forward = stated_forward(outline, paths, forward)
    plan = make_plan(outline, rest, forward, paths, floating, stated)
    plan.leaders |= loose_leaders(scene, rest, [plan.hips, *plan.leaders])
    return plan


def humanoid_body(scene: Scene, t_pose: Array) -> BodyPlan:
    """Gives a humanoid's roles as a plan."""
    roles = scene.mapping or {}
    outline = Outline(scene, main_skeleton(scene), t_pose, frozenset(roles.values()))
    at = {role: outline.number[node] for role, node in roles.items() if node in outline.number}
    chest = at[next(role for role in reversed(SPINE) if role in at)]
    paths: Paths = {HEAD: (outline.path(chest, at[Role.HEAD])[1:] or [at[Role.HEAD]], None)}
    for side in Side:
        (thigh, shin, foot), arm = (at[role] for role in LEGS[side]), ARMS[side]
        is_joined = outline.is_below[foot, shin]
        last = at.get(TOES[side], foot) if is_joined else shin
        paths[Label("leg", 1, side)] = (
            outline.path(thigh, last) or outline.path(thigh, foot),
            None if is_joined else foot,
        )
        paths[Label("arm", 1, side)] = outline.path(at[arm.upper], at[arm.end]), None
    plan = make_plan(outline, t_pose, np.array([0.0, 0, 1]), paths)
    plan.build = Build.HUMANOID
    return plan


def _heights(scene: Scene, outline: Outline) -> Array:
    """Gives the height of each joint in some frames of the clips."""
    frames = frames_of(scene)[:, ::2].reshape(-1, len(scene.nodes), 10)
    return scene.worlds(frames)[:, outline.rows, 1, 3] if len(frames) else np.zeros((0, len(outline.rows)))


def _search(outline: Outline, heights: Array) -> tuple[Array, Paths, set[Label]]:
    """Gives the way that a body faces, its chains, and which of those float."""
    branches = twin_branches(outline, mirror := find_mirror(outline))
    central = ~outline.under([joint for pair in branches for joint in pair])
    found = [Pair(paths, branches=each) for each in branches for paths in twin_paths(outline, mirror, each)]
    pairs = with_feet(outline, found)
    mark_floating(outline, pairs)
    legs = find_legs(outline, mirror, pairs, heights)
    is_bust = is_upper_body(outline, mirror, central, pairs)
    legs = [] if is_bust else legs
    stands_up = is_bust or (is_upright(outline, central, legs) and not has_wingspan(outline, pairs))
    forward = find_forward(outline, mirror, central, pairs, legs, stands_up)
    long = legs or [pair for pair in pairs if pair.length(outline) > LONG_LIMB * outline.size]
    long = [pair for pair in pairs if pair in long or pair.is_named(outline, f"{ARM_NAME}|{WING_NAME}|{FIN_NAME}")]
    head = find_head(outline, central, Y if stands_up else unit(forward + 0.4 * Y), long)
    limbs = sort_limbs(outline, pairs, legs, central, [] if is_bust else head, forward, stands_up)
    paths, floating, sides = Paths(), set(), list(Side)[:: 1 if cross(Y, forward) @ mirror.normal > 0 else -1]
    for number, pair in enumerate(limbs):
        order = sum(other.kind == pair.kind for other in limbs[: number + 1])
        feet = pair.feet if pair.feet and pair.kind in ("leg", "arm") else (None, None)
        for side, path, foot in zip(sides, own_paths(outline, mirror, pair, stands_up), feet, strict=True):
            label = Label(pair.kind or "", order, side)
            paths[label] = path, foot
            floating |= {label} if pair.floats else set()
    over_arms = outline.over([pair.paths[0][0] for pair in limbs if pair.kind == "arm" and stands_up])
    back = np.flatnonzero(over_arms & ~outline.over([*head[-1:], *(pair.paths[0][0] for pair in legs)])).tolist()
    tail = find_tail(outline, central & ~outline.under(back), forward, head, legs)
    if tail and (limbs or outline.is_named(tail, TAIL_NAME) or legless_build(outline, tail, False) is not Build.OTHER):
        paths[TAIL] = tail, None
    carriers = outline.over([path[0] for path, _ in paths.values()])
    neck = [joint for joint in head if not carriers[joint] and (outline.mass[joint] or outline.parents[joint] >= 0)]
    if not (neck or is_bust):  # in an upper body, the joint that carries the arms is the trunk
        neck = head[-1:]
    if neck:
        ahead = Y if stands_up else forward
        chest = max((pair.root(outline) @ ahead for pair in limbs if pair.kind != "fin"), default=-np.inf)
        levels, slack = outline.at[neck] @ ahead - chest, SHORTEST_LIMB / 2 * outline.size
        in_the_chest = np.count_nonzero((levels[1:] < slack) | (stands_up & (levels[:-1] < -2 * slack)))
        paths[HEAD] = neck[in_the_chest:], None
    return forward, paths, floating
