"""Makes a humanoid meet VRM's rules: its roles nested as VRM nests them, and a T-pose on the floor."""

from __future__ import annotations

from collections.abc import Container, Mapping

import numpy as np

from ..animation.motion import pose_of, stand_in
from ..errors import TruePoseError
from ..maths import trs
from ..maths.arrays import Array, Y
from ..maths.tolerances import CHAIN_NOISE
from ..model.roles import FINGERS, LEGS, SPINE, Role
from ..model.scene import Node, Scene
from ..model.skeletons import main_skeleton
from ..report import Report, listing
from ..rig.reparent import insert_joint, reparent
from .mapping.file import mapping_faults
from .poses.figure import Figure
from .poses.followers import find_second_spine
from .poses.generate import posed_figure, reference_base

_OFF_CENTRE = 0.25  # of the leg's length: a figure that stands further forward or back is brought to the origin
# Optional roles that required ones hang from, each with how far it sits along the way to the next joint.
_LINKS = {Role.CHEST: 0.33, Role.UPPER_CHEST: 0.5, Role.NECK: 0.8, Role.LEFT_SHOULDER: 0.8, Role.RIGHT_SHOULDER: 0.8}


def require_humanoid(scene: Scene, what: str) -> dict[Role, Node]:
    if not scene.joints():
        reason = "it has no skeleton"
    elif not scene.mapping:
        reason = "its skeleton is a creature's: no two arms and two legs were found on an upright trunk with a head"
    elif faults := mapping_faults(scene.mapping):
        reason = f"its mapping cannot be used: {'; '.join(faults)}"
    else:
        return scene.mapping
    raise TruePoseError(f"{what} must be a humanoid, but {reason}")


def mapped_parent(role: Role, mapping: Container[Role]) -> Role | None:
    """Finds the nearest role above this one that has a bone."""
    parent = role.parent
    while parent is not None and parent not in mapping:
        parent = parent.parent
    return parent


def without_gaps(mapping: Mapping[Role, Node]) -> dict[Role, Node]:
    """Gives a mapping with its gaps closed, by moving bones to earlier roles.

    VRM allows no upper chest without a chest, and no finger joint without the one before it.
    """
    kept = dict(mapping)
    if Role.UPPER_CHEST in kept and Role.CHEST not in kept:
        kept[Role.CHEST] = kept.pop(Role.UPPER_CHEST)
    for side_fingers in FINGERS.values():
        for roles in side_fingers.values():
            kept |= zip(roles, [kept.pop(role) for role in roles if role in kept], strict=False)
    return {role: kept[role] for role in Role if role in kept}


def nest_roles(scene: Scene, report: Report, asker: str = "VRM") -> None:
    """Reparents joints so that each role hangs below its parent role.

    Biped hangs thighs from the spine, and IK rigs hang feet from the root. VRM and Godot allow neither.
    """
    mapping = scene.mapping = without_gaps(require_humanoid(scene, "a VRM avatar"))
    hang_skin_from_roles(scene, report)
    mapped, moved = set(mapping.values()), []
    for role, node in mapping.items():
        above = mapped_parent(role, mapping)
        if above and next((each for each in node.ancestors() if each in mapped), None) is not mapping[above]:
            if node in mapping[above].ancestors():
                raise TruePoseError(f"{asker} needs the {role} below the {above}, but '{node.label}' is above that")
            reparent(scene, node, mapping[above])
            moved.append(node.label)
    if moved:
        report.correct(f"Gave joints the parents that {asker} asks for: {listing(moved)}")


def hang_skin_from_roles(scene: Scene, report: Report) -> None:
    """Hangs each joint of a second spine from its twin, since an engine's retargeting turns only the roles."""
    twins = find_second_spine(Figure(scene, reference_base(scene)[0]))
    pairs = [(scene.nodes[row], scene.nodes[twin]) for row, twin in twins.items()]
    for joint, twin in pairs:
        reparent(scene, joint, twin)
    if pairs:
        report.correct(f"Hung from the mapped spine the one beside it: {listing(joint.label for joint, _ in pairs)}")


def add_missing_links(scene: Scene, report: Report) -> None:
    """Adds joints with no skin for a missing chest, upper chest, neck or shoulder.

    Players drop the turn of a bone that an avatar lacks, which would leave its head and arms askew.
    """
    mapping, added = scene.mapping or {}, []
    for role in (role for role in _LINKS if role not in mapping):
        above, having = mapping[mapped_parent(role, mapping) or Role.HIPS], {*mapping, role}
        below = [node for each, node in mapping.items() if mapped_parent(each, having) is role]
        if role in SPINE:  # what hangs between the two roles goes along
            below = [next(each for each in (node, *node.ancestors()) if each.parent is above) for node in below]
        mapping[role] = insert_joint(scene, role.value, list(dict.fromkeys(below)), _LINKS[role] * below[0].rest[trs.T])
        added.append(mapping[role].label)
    scene.mapping = {role: mapping[role] for role in Role if role in mapping}
    if added:
        report.correct(f"Added joints with no skin, so that every VRM animation fits: {listing(added)}")


def stand_as_avatar(scene: Scene, report: Report) -> None:
    figure = posed_figure(scene, "TPose", *reference_base(scene))
    centre = figure.middle(Role.LEFT_UPPER_LEG)
    shift = -np.array([centre[0], _sole(figure), centre[2] * (abs(centre[2]) > _OFF_CENTRE * figure.leg_length)])
    if np.abs(shift).max() > CHAIN_NOISE:
        index, joints = scene.index(), set(main_skeleton(scene))
        below = [node for node in scene.nodes if node in joints or joints.intersection(node.ancestors())]
        figure.move([index[node.name] for node in below], trs.affine(np.eye(3), shift))
    stand_in(scene, figure.pose())
    _require_positive_scales(scene, report)


def return_to_stand(scene: Scene) -> None:
    """Stands an imported avatar in its T-pose: the tagged one, or else its bind pose, which VRM 0.x always rests in."""
    tagged = [pose for pose in scene.poses if pose.pose_type == "TPose" and not scene.faces_backward]
    stand_in(scene, pose_of(scene, tagged[0]) if tagged else scene.bind_pose())


def _sole(figure: Figure) -> float:
    """Finds the height of the lowest vertex that the shins and feet move."""
    legs = {figure.scene.nodes[row] for leg in LEGS.values() for row in figure.subtree(figure.rows[leg.lower])}
    owners = {node.mesh: node for node in figure.scene.nodes if node.mesh}
    heights: list[Array] = []
    for mesh, points in figure.scene.surfaces(figure.worlds):
        if mesh.skin:
            points = points[
                mesh.skin.vertices[np.array([joint in legs for joint in mesh.skin.joints])[mesh.skin.slots]]
            ]
        if mesh.skin or owners[mesh] in legs:
            heights.append(points @ Y)
    return min((float(each.min()) for each in heights if len(each)), default=figure.ground)


def _require_positive_scales(scene: Scene, report: Report) -> None:
    scales = scene.saved_pose()[:, trs.S]
    is_odd = ~trs.is_uniform(scales) | (scales.min(axis=1) <= 0)
    body = {each for node in (scene.mapping or {}).values() for each in (node, *node.ancestors())}
    if mirrored := [
        node.label for node, scale in zip(scene.nodes, scales, strict=True) if node in body and scale.min() <= 0
    ]:
        raise TruePoseError(f"a VRM avatar's bones must have positive scales, but these do not: {listing(mirrored)}")
    if odd := [node.label for node, flag in zip(scene.nodes, is_odd, strict=True) if flag]:
        report.warn("vrm-scale", odd)
