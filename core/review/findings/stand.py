"""Finds what is wrong with a character before anything plays: its size, facing, footing, colour and company."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ...body.plan import Build
from ...body.standing import is_flier, stand_quarters
from ...humanoid.facing import DIRECTIONS, degrees_apart, is_mirrored, pose_facing
from ...humanoid.poses.labels import body_axis
from ...materials.lookup import polygon_slots
from ...maths.arrays import Y, degrees_between, length, longest_side, nearest
from ...maths.polygons import polygon_normals
from ...maths.tolerances import OFF_THE_FLOOR
from ...model.body import HEAD, TAIL
from ...model.material import Material
from ...model.roles import ARMS, FINGERS, LEGS, Finger, Role
from ...model.scene import Node
from ...names.spelling import words_of
from ...report import Measure, Report
from ...rig.misbound import shrinkage
from ...rig.parts import Part
from ...rig.wearing import find_worn
from ..character import Character, in_metres
from .moments import t_pose_of
from .pieces import PieceExaminer
from .skin import SkinExaminer

_HUMAN_HEIGHTS = 0.3, 3.5  # metres
_CREATURE_SIZES = 0.01, 100  # a unit that is a hundred times off takes a mouse or a dragon past these
_LYING = 60  # degrees from the vertical
_MOSTLY = 2 / 3  # of the surface
_COLORFUL = 0.1  # of the surface: a character with this much plain colour was painted with plain materials
_GREY, _LIGHT = 0.06, 0.2  # a colour's spread as a share of its brightness, and the linear value of a middle grey
_GREY_WORDS = frozenset(
    {"white", "grey", "gray", "black"}
)  # beside a plain colour or a map, materials so named were painted so
_SAME_BOX = 0.6  # the share of two boxes that is in both
_MOST_LAYERS = 3  # skin, shirt and coat, or three sheets of hair, may fill one box
_LONG_PROP = 0.25  # of the character's size: longer than a scope, a magazine or a hilt
_MOST_PIECES = 4  # that are so long, in one weapon: a rifle has its barrel, stock, body and sling
_OUT_OF_HAND = 0.12  # of the character's size. Of 128 real results, no right prop is over 0.09 from the body
_LEAST_PART = 0.1  # of the character's size
_ON_EDGE = 2.5  # times as tall as broad. Real fists and sleeves reach 1.8
_COLLAPSED = 8  # times; a unit that was left out makes 39 or 100
_ROOM = 4  # times the size of the skeleton in it: a figure with a huge head reaches 2
_WHOLE_BODY = (Role.HEAD, *(limb.end for limb in (*ARMS.values(), *LEGS.values())))


def examine_stand(
    character: Character, report: Report, is_size_chosen: bool = False, blank: dict[str, float] | None = None
) -> None:
    """Warns of each fault. What has no skeleton is no character, and may be anything.

    `blank` is what `untextured_shares` gives, if that is known already.
    """
    if not character.scene.joints() or _is_collapsed(character, report):
        return
    if not is_size_chosen and is_odd_size(character):
        report.warn("odd-size", measure=Measure(_judged_size(character)[1]), size=character.size_in_words())
    if character.is_humanoid and _facing(character, report) and character.body:
        _footing(character, report)
    elif not character.is_humanoid and character.parts:
        _creature_facing(character, report)
        if character.plan and character.plan.limbs("leg") and not is_flier(character.scene, character.plan):
            _footing(character, report)
    if character.is_humanoid and character.parts:
        _t_pose(character, report)
    _color(untextured_shares(character) if blank is None else blank, report)
    _company(character, report)
    _armoury(character, report)
    _unbound(character, report)
    if worn := [each.node.label for each in find_worn(character.scene, character.parts)]:
        report.warn("part-not-fastened", worn, measure=Measure(len(worn), node=worn[0]))


def _is_collapsed(character: Character, report: Report) -> bool:
    """Finds a body that is far smaller than its skeleton. No other measure of it would mean anything."""
    part = max((part for part in character.parts if part.mesh.skin), key=lambda p: len(p.mesh.positions), default=None)
    if not part or (times := shrinkage(part.mesh)) < _COLLAPSED:
        return False
    name = part.node.label or part.node.name
    report.warn("skin-collapsed", about=[name], measure=Measure(times, node=name), mesh=name, times=times)
    return True


def _unbound(character: Character, report: Report) -> None:
    """Finds a body that has a skeleton inside it, and is not bound to that. A floor or a capture's markers are none."""
    scene = character.scene
    if any(character.on_skeleton[part.rows].any() for part in character.parts):
        return
    moved = {name for clip in scene.clips if not clip.source for name in clip.moved_nodes()}
    is_moved = character.below([character.index[name] for name in moved])
    if parts := [part for part in character.parts if not is_moved[part.rows].any()]:
        points = np.concatenate([character.standing_points[part] for part in parts])
        joints = character.stand[[character.index[joint.name] for joint in scene.joints()], :3, 3]
        is_inside = ((joints >= points.min(axis=0)) & (joints <= points.max(axis=0))).all(axis=1)
        if is_inside.mean() > _MOSTLY and longest_side(points) < _ROOM * longest_side(joints):
            names = [part.node.label or part.node.name for part in parts]
            report.warn("skeleton-unbound", names, measure=Measure(len(names), node=names[0]))


def is_odd_size(character: Character, scale: float = 1) -> bool:
    (least, most), size = _judged_size(character)
    return not least <= size * scale <= most and bool(character.is_humanoid or character.parts)


def _judged_size(character: Character) -> tuple[tuple[float, float], float]:
    """Gives the usual range for its build, and its own measure."""
    is_person = character.is_humanoid or (character.plan and character.plan.build is Build.BIPED)
    return (_HUMAN_HEIGHTS, character.height) if is_person else (_CREATURE_SIZES, character.size)


def _facing(character: Character, report: Report) -> bool:
    """Tells whether it stands upright."""
    scene = character.scene
    lean = degrees_between(body_axis({role: character.stand[row, :3, 3] for role, row in character.rows.items()}), Y)
    facing, forward = pose_facing(scene, scene.mapping or {}, scene.saved_pose()), 2 * scene.faces_backward
    if lean > _LYING:
        fault = f"is not upright: it lies {lean:.0f} degrees from +Y"
        report.warn("odd-facing", measure=Measure(lean), what="The character", fault=fault)
    elif facing is not None and facing != forward and not is_mirrored(scene):
        fault, degrees = f"faces {DIRECTIONS[facing]}, and not {DIRECTIONS[forward]}", degrees_apart(facing, forward)
        report.warn("odd-facing", measure=Measure(degrees), what="The character", fault=fault)
    return lean <= _LYING


def _creature_facing(character: Character, report: Report) -> None:
    """Warns only where limbs and a head or a tail make the facing sure."""
    if (
        (plan := character.plan)
        and plan.build is not Build.OTHER
        and not plan.chains.keys().isdisjoint((HEAD, TAIL))
        and len(plan.chains) > 3
        and (facing := stand_quarters(character.scene, plan))
    ):
        fault = f"faces {DIRECTIONS[facing]}, and not +Z"
        report.warn("odd-facing", measure=Measure(degrees_apart(facing, 0)), what="The character", fault=fault)


def _footing(character: Character, report: Report) -> None:
    stand, t_pose = (
        points[points[:, 1].argmin()] for points in (character.points(character.stand), character.upright_points)
    )
    poses = [("The stand", None, stand), ("The T-pose", "TPose", t_pose)]
    if abs(stand[1] - t_pose[1]) < OFF_THE_FLOOR / 2 * character.height:
        poses = [("The character", None, stand)]
    for what, pose, lowest in poses:
        if abs(y := float(lowest[1])) > OFF_THE_FLOOR * character.height:
            measure, fault = Measure(y, pose, place=tuple(lowest.tolist())), "floats above" if y > 0 else "is sunk into"
            report.warn("off-the-floor", measure=measure, what=what, fault=fault, distance=in_metres(abs(y)), when="")


def _t_pose(character: Character, report: Report) -> None:
    """Examines its skin, its pieces and its hands. A mirrored skeleton has no true T-pose to be held to."""
    pose, found = t_pose_of(character), Report()
    SkinExaminer(character).examine(pose, found)
    PieceExaminer(character).examine(pose, found)
    for side, arm in ARMS.items():
        mapped = {finger for finger, roles in FINGERS[side].items() if character.rows.keys() & roles}
        if len(mapped) < 2 and Finger.THUMB not in mapped and (measure := _hand_on_edge(character, arm.end)):
            pose.warn(found, "hand-on-edge", 0, measure, [measure.node or ""], bone=measure.node)
            break
    if found.findings and not is_mirrored(character.scene):
        report.adopt_warnings(found)


def _hand_on_edge(character: Character, hand: Role) -> Measure | None:
    """Measures a flat hand that stands upright in the T-pose, as it may if no thumb shows which way its palm faces."""
    on_hand = character.below([row := character.rows[hand]])
    parts = [part for part in character.body if on_hand[part.rows].any()]
    clouds = [part.at(character.upright)[on_hand[part.carriers()] & ~character.held[part]] for part in parts]
    if (
        len(points := np.concatenate([np.zeros((0, 3)), *clouds]))
        and (spread := points.std(axis=0))[1] > _ON_EDGE * spread[2]
    ):
        return Measure(90, node=character.label(row), place=tuple(points.mean(axis=0).tolist()))
    return None


def _color(blank: dict[str, float], report: Report) -> None:
    if share := sum(blank.values()):
        is_explained = any(detail["code"] == "texture-missing" for detail in report.warning_details)
        names = sorted(blank, key=lambda name: -blank[name])
        report.warn("untextured", names, is_note=is_explained, measure=Measure(share), share=share)


def untextured_shares(character: Character) -> dict[str, float]:
    """Gives each blank material's share of the surface, or nothing unless the character looks untextured."""
    if not any(_is_blank(part, material) for part in character.body for material in part.node.materials or [None]):
        return {}
    blank, colorful, whole = defaultdict[str, float](float), 0.0, 0.0
    for part in character.body:
        materials = part.node.materials or [None]
        areas = length(polygon_normals(character.standing_points[part][part.mesh.corners], part.mesh.polygon_sizes))
        by_slot = np.bincount(polygon_slots(part.mesh, len(materials)), areas, len(materials)).tolist()
        for material, area in zip(materials, by_slot, strict=True):
            whole += area
            if _is_blank(part, material):
                blank[material.name if material else "Material"] += area
            elif material and not material.textures and np.ptp(material.base_color) > _GREY * max(material.base_color):
                colorful += area
    has_maps = any(material and material.textures for part in character.body for material in part.node.materials)
    is_meant = (colorful > 0 or has_maps) and all(_GREY_WORDS.intersection(words_of(name).split()) for name in blank)
    is_untextured = sum(blank.values()) > _MOSTLY * whole and colorful < _COLORFUL * whole and not is_meant
    return {name: area / whole for name, area in blank.items()} if is_untextured else {}


def _is_blank(part: Part, material: Material | None) -> bool:
    """Tells whether a surface has UVs, and yet shows only a light grey, or the black that a lost map leaves."""
    mesh, material = part.mesh, material or Material("")
    if not mesh.uv_sets or material.textures.keys() & {"base_color", "emission"} or material.transmission:
        return False
    colors = mesh.color_sets.get(material.color_set or "", next(iter(mesh.color_sets.values()), None))
    is_painted = material.color_set is not None and colors is not None and np.ptp(colors[:, :3]) > _GREY
    color = np.add(material.base_color, material.emission)
    is_plain = not 0 < color.max() <= _LIGHT and np.ptp(color) <= _GREY * color.max()
    uvs = next(iter(mesh.uv_sets.values()))
    return bool(is_plain and not (is_painted or material.is_color_chosen) and (uvs[1:] != uvs[:-1]).any())


def _company(character: Character, report: Report) -> None:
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
            names = [part.node.label or part.node.name for part in (bodies if len(bodies) > 1 else rivals)]
            measure = Measure(len(names), node=names[0], place=tuple(((low[i] + high[i]) / 2).tolist()))
            kind = "whole characters" if len(bodies) > 1 else "meshes of one shape"
            report.warn("stacked-characters", names, measure=measure, count=len(names), kind=kind)
            return


def _armoury(character: Character, report: Report) -> None:
    """Finds a prop that is out of its hand, or a whole choice of weapons of which a script would show one."""
    body, held = set(character.body), defaultdict[Role | None, dict[Node, Part]](dict)
    for part in character.carried if character.is_humanoid else ():
        if part not in body and longest_side(character.standing_points[part]) > _LONG_PROP * character.size:
            held[character.roles[part.carriers()[0]]][part.node] = part
    for arm in ARMS.values():
        if parts := list(held[arm.end].values()):
            _out_of_hand(character, arm.end, parts, report)
        if len(parts) > _MOST_PIECES:
            names, place = (
                [part.node.label or part.node.name for part in parts],
                character.stand[character.rows[arm.end], :3, 3],
            )
            measure = Measure(len(names), node=names[0], place=tuple(place.tolist()))
            report.warn(
                "stacked-characters", names, measure=measure, count=len(names), kind=f"props of the {arm.end.side} hand"
            )


def _out_of_hand(character: Character, hand: Role, props: list[Part], report: Report) -> None:
    wrist, least = character.stand[character.rows[hand], :3, 3], _OUT_OF_HAND * character.size
    if min(length(character.standing_points[part] - wrist).min() for part in props) < least:
        return
    points = np.concatenate([part.surface(character.stand) for part in props])
    on_hand = character.below([character.rows[hand]])
    skin = (character.standing_points[part][on_hand[part.carriers()]] for part in character.parts if part not in props)
    palm = np.vstack([wrist, *skin])
    if (gap := float(length(palm - points[nearest(palm, points)]).min())) > least:
        name, bone = props[0].node.label or props[0].node.name, character.label(character.rows[hand])
        measure = Measure(gap, node=name, place=tuple(points.mean(axis=0).tolist()))
        report.warn("prop-out-of-hand", about=[name], measure=measure, prop=name, bone=bone, distance=in_metres(gap))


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
