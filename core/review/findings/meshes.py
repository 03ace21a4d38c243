"""Finds meshes that are out of place in the stand: collapsed, stacked, out of their hand, or tied to no bone."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ...maths.arrays import length, longest_side, nearest
from ...maths.tolerances import OFF_THE_FLOOR
from ...model.body import HEAD
from ...model.roles import ARMS, LEGS, Role
from ...model.scene import Node
from ...report import Measure, Report
from ...rig.misbound import shrinkage
from ...rig.parts import Part
from ...rig.wearing import find_worn
from ..character import Character, in_metres

_COLLAPSED = 8  # times; a unit that was left out makes 39 or 100
_SAME_BOX = 0.6  # the share of two boxes that is in both
_MOST_LAYERS = 3  # skin, shirt and coat, or three sheets of hair, may fill one box
_LEAST_PART = 0.1  # of the character's size
_WHOLE_BODY = (Role.HEAD, *(limb.end for limb in (*ARMS.values(), *LEGS.values())))
_LONG_PROP = 0.25  # of the character's size: longer than a scope, a magazine or a hilt
_MOST_PIECES = 4  # that are so long, in one weapon: a rifle has its barrel, stock, body and sling
_OUT_OF_HAND = 0.12  # of the character's size. Of 128 real results, no right prop is over 0.09 from the body
_LEAST_INSIDE = 2 / 3  # of the joints; tips of fingers and toes may stick out
_ROOM = 4  # times the size of the skeleton in it: a figure with a huge head reaches 2


def warn_if_collapsed(character: Character, report: Report) -> bool:
    """Warns if the body is far smaller than its skeleton, and tells whether it is."""
    part = max((part for part in character.parts if part.mesh.skin), key=lambda p: len(p.mesh.positions), default=None)
    if not part or (times := shrinkage(part.mesh)) < _COLLAPSED:
        return False
    measure = Measure(times, node=part.name)
    report.warn("skin-collapsed", about=[part.name], measure=measure, mesh=part.name, times=times)
    return True


def examine_meshes(character: Character, report: Report) -> None:
    _find_stacked(character, report)
    _examine_props(character, report)
    _find_unbound(character, report)
    if worn := [each.node.label for each in find_worn(character.scene, character.parts)]:
        report.warn("part-not-fastened", worn, measure=Measure(len(worn), node=worn[0]))


def _find_stacked(character: Character, report: Report) -> None:
    """Finds whole bodies, or more parts than anyone wears, that fill the same space."""
    parts = [part for part in character.parts if part.mesh.skin]
    if len(parts) < 2:
        return
    clouds = [character.standing_points[part] for part in parts]
    low, high = np.array([each.min(axis=0) for each in clouds]), np.array([each.max(axis=0) for each in clouds])
    volumes = (high - low).prod(axis=1)
    for i in np.argsort(-volumes)[: np.count_nonzero((high - low).max(axis=1) > _LEAST_PART * character.size)]:
        shared = np.maximum(np.minimum(high, high[i]) - np.maximum(low, low[i]), 0).prod(axis=1)
        rivals = [parts[j] for j in np.flatnonzero(shared > _SAME_BOX * (volumes + volumes[i] - shared))]
        bodies = [part for part in rivals if len(rivals) > 1 and _is_whole_body(character, part)]
        soles = min((low[parts.index(part), 1] for part in bodies), default=0) + OFF_THE_FLOOR * character.size
        bodies = [part for part in bodies if low[parts.index(part), 1] < soles]  # a hooded robe ends at the ankles
        if len(bodies) > 1:  # those without a plume or a cloak have smaller boxes
            inside = (parts[j] for j in np.flatnonzero(shared > _SAME_BOX * volumes))
            bodies += [part for part in inside if part not in bodies and _is_whole_body(character, part)]
        if len(bodies) > 1 or len(rivals) > _MOST_LAYERS:
            names = [part.name for part in (bodies if len(bodies) > 1 else rivals)]
            measure = Measure(len(names), node=names[0], place=tuple(((low[i] + high[i]) / 2).tolist()))
            kind = "whole characters" if len(bodies) > 1 else "meshes of one shape"
            report.warn("stacked-characters", names, measure=measure, count=len(names), kind=kind)
            return


def _is_whole_body(character: Character, part: Part) -> bool:
    """Tells whether a mesh has a head, hands and feet of its own, or a whole other skeleton."""
    carriers = np.flatnonzero(np.bincount(part.carriers()))
    if not character.is_humanoid and (plan := character.plan) and HEAD in plan.chains and len(plan.chains) > 3:
        own = {each for row in carriers for node in [character.scene.nodes[row]] for each in (node, *node.ancestors())}
        return all(chain.joints[-1] in own for chain in plan.chains.values())
    roles = {character.roles[row] for row in carriers}
    if character.is_humanoid and roles == {None}:
        return len(carriers) > len(_WHOLE_BODY)
    return all(any(_is_at_or_below(role, end) for role in roles) for end in _WHOLE_BODY)


def _is_at_or_below(role: Role | None, other: Role) -> bool:
    return role is not None and (role is other or _is_at_or_below(role.parent, other))


def _examine_props(character: Character, report: Report) -> None:
    """Finds a prop that is out of its hand, or a whole choice of weapons of which a script would show one."""
    body, held = set(character.body), defaultdict[Role | None, dict[Node, Part]](dict)
    for part in character.carried if character.is_humanoid else ():
        if part not in body and longest_side(character.standing_points[part]) > _LONG_PROP * character.size:
            held[character.roles[part.carriers()[0]]][part.node] = part
    for arm in ARMS.values():
        if parts := list(held[arm.end].values()):
            _warn_if_out_of_hand(character, arm.end, parts, report)
        if len(parts) > _MOST_PIECES:
            names, place = [part.name for part in parts], character.stand[character.rows[arm.end], :3, 3]
            measure = Measure(len(names), node=names[0], place=tuple(place.tolist()))
            report.warn(
                "stacked-characters", names, measure=measure, count=len(names), kind=f"props of the {arm.end.side} hand"
            )


def _warn_if_out_of_hand(character: Character, hand: Role, props: list[Part], report: Report) -> None:
    wrist, least = character.stand[character.rows[hand], :3, 3], _OUT_OF_HAND * character.size
    if min(length(character.standing_points[part] - wrist).min() for part in props) < least:
        return
    points = np.concatenate([part.surface(character.stand) for part in props])
    on_hand = character.below([character.rows[hand]])
    skin = (character.standing_points[part][on_hand[part.carriers()]] for part in character.parts if part not in props)
    palm = np.vstack([wrist, *skin])
    if (gap := float(length(palm - points[nearest(palm, points)]).min())) > least:
        name, bone = props[0].name, character.label(character.rows[hand])
        measure = Measure(gap, node=name, place=tuple(points.mean(axis=0).tolist()))
        report.warn("prop-out-of-hand", about=[name], measure=measure, prop=name, bone=bone, distance=in_metres(gap))


def _find_unbound(character: Character, report: Report) -> None:
    """Finds meshes that surround a skeleton which moves none of them. A floor or a room does not count."""
    scene = character.scene
    if any(character.on_skeleton[part.rows].any() for part in character.parts):
        return
    moved = {name for clip in scene.clips if not clip.source for name in clip.moved_nodes()}
    is_moved = character.below([character.index[name] for name in moved])
    if parts := [part for part in character.parts if not is_moved[part.rows].any()]:
        points = np.concatenate([character.standing_points[part] for part in parts])
        joints = character.stand[[character.index[joint.name] for joint in scene.joints()], :3, 3]
        is_inside = ((joints >= points.min(axis=0)) & (joints <= points.max(axis=0))).all(axis=1)
        if is_inside.mean() > _LEAST_INSIDE and longest_side(points) < _ROOM * longest_side(joints):
            names = [part.name for part in parts]
            report.warn("skeleton-unbound", names, measure=Measure(len(names), node=names[0]))
