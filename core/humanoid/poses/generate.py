"""Builds T-, A- and I-poses by turning joints. No bone changes its length.

A neutral pose is one that someone made to model or bind in, unlike a frame of a clip.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from ...animation.motion import pose_of
from ...maths import quaternion, trs
from ...maths.arrays import Array, X, Y, Z, across, cross, degrees_between, length, unit
from ...model.roles import ARMS, LEGS, SHOULDERS, TOES, TRUNK, BodyPart, Limb, Role, Side
from ...model.scene import Scene
from ...rig.bind import with_skin_on_joints
from ...rig.bones import nearest_exchange
from ..posture import can_rest_in
from ..skin_mass import carried_points
from .figure import Figure, angle_about
from .hands import pose_hand
from .rest_estimate import RestEstimate, estimate_rest, plainest_frame

# Angles are in degrees.
_ARM_DROOP = {"TPose": 0, "APose": 45, "IPose": 90}
_CLEARLY_BENT = 25  # a limb that is bent this much shows its hinge
_SLIGHTLY_BENT, _MOST_SLIGHT_TWIST = 8, 50  # an arm that is bent this much does too, if that needs no more twist
_MOST_KNEE_SKEW = 60  # between the hinges of a knee and its ankle; a shin twists by half as much at most
_MOST_BONE_ASYMMETRY = 2
_MOST_HUNCH = 25  # a figure within this of a world axis was modelled along that axis
_SLIGHT_LEAN, _MOST_BEND_FOR_SLIGHT_LEAN = 15, 6  # such a lean is left alone if the spine would have to bend more
_NEARLY_SQUARE = 1 + 2 * np.cos(np.radians(28))  # the trace of the largest turn that makes a joint square
_UPRIGHT = 0.999  # the cosine of the angle to +Y
_SHORTEST_BACK = 0.3  # of the torso: a spine that starts nearer the shoulders cannot put them over the hips
_BACK_PASSES = 3  # the spine pivots above the thighs, so each turn falls a little short

# Lengths are shares of the leg's length.
_MOST_ASYMMETRY = 0.02  # between mirrored joints of a neutral pose
_LOWEST_ANKLE, _USUAL_ANKLE, _HIGHEST_ANKLE = 0.03, 0.1, 0.45  # above the ground
_PLAIN_ANKLE = 0.2  # a usual one, and as much as soles may be off the ground
_ON_THE_GROUND = 0.1  # soles that are modelled this near to it stand on it
_SHORTEST_FOOT = 0.03  # a shorter one does not show which way it points

_USUAL_FOOT = np.array([0, -0.42, 0.91])  # from the ankle to the toes, for a foot that is never seen standing
_MIRROR_X = np.array([-1, 1, 1])


def reference_base(scene: Scene) -> tuple[Array, bool]:
    """Gives the pose to build reference poses from, and whether it is neutral."""
    for kind in _ARM_DROOP:
        for pose in scene.poses:
            if pose.pose_type == kind:
                return pose_of(scene, pose), True
    return scene.bind_pose(), scene.has_bind


def posed_figure(scene: Scene, pose_type: str, base: Array, is_neutral: bool, *, is_placed: bool = True) -> Figure:
    """Builds the figure in a T-, A- or I-pose, on the ground, facing +Z.

    What a T-pose does not define is kept from a neutral `base`. For any other base it is estimated from the clips. So
    is the way that the feet stand, if `base` is not where the clips stand, or is known not to be (`is_placed`).
    """
    figure = Figure(scene, with_skin_on_joints(scene, base))
    if not can_rest_in(figure.places()) and (frame := plainest_frame(figure)) is not None:
        figure, is_neutral = Figure(scene, frame), False
    else:
        is_neutral = is_neutral or _looks_neutral(figure)
    was_upright = _face_forward(figure, is_neutral)
    ground = _ground(figure) if is_neutral and is_placed else None
    is_on_ground = was_upright and ground == 0
    figure.is_estimated = not (is_neutral and is_placed and (is_on_ground or not scene.clips))
    estimate = estimate_rest(figure, is_neutral) if figure.is_estimated else RestEstimate()
    keeps_feet = ground is not None and estimate.ankle_height is None
    if keeps_feet:
        ankle_height, figure.ground = _lower_ankle(figure), ground or 0
    else:
        ankle_height = _USUAL_ANKLE * figure.leg_length if estimate.ankle_height is None else estimate.ankle_height
        figure.ground = min(0, ankle_height - _LOWEST_ANKLE * figure.leg_length)
    if not is_neutral:
        _neutralise_trunk(figure)
    _straighten_back(figure)
    for side in Side:
        _pose_leg(figure, side, estimate, is_neutral, keeps_feet)
        _straighten_limb(figure, ARMS[side], side.outward * X, -side.outward * Y, estimate)
        pose_hand(figure, side, is_neutral)
        if droop := _ARM_DROOP[pose_type]:
            figure.twist(ARMS[side].upper, -side.outward * Z, np.radians(droop))
    shift = Y * (ankle_height - _lower_ankle(figure))
    if not is_neutral:
        shift -= across(figure.middle(Role.LEFT_UPPER_LEG), Y)
    if keeps_feet and not was_upright:
        shift, figure.ground = shift - Y * figure.ground, 0
    figure.move(figure.subtree(figure.rows[Role.HIPS]), trs.affine(np.eye(3), shift))
    if gap := _gap_below(figure):
        figure.move(figure.subtree(figure.rows[Role.HIPS]), trs.affine(np.eye(3), -gap * Y))
    return figure


def _gap_below(figure: Figure) -> float:
    """Measures how far a figure with high ankles hangs over its ground, as one does whose clips all float."""
    if (ankle := _lower_ankle(figure) - figure.ground) <= _PLAIN_ANKLE * figure.leg_length:
        return 0
    lowest = [points[:, 1].min() for mesh, points in figure.scene.surfaces(figure.worlds) if mesh.skin]
    gap = float(min(lowest, default=figure.ground)) - figure.ground
    return gap if _ON_THE_GROUND * figure.leg_length < gap < ankle else 0


def _lower_ankle(figure: Figure) -> float:
    return float(min(figure.at(leg.end)[1] for leg in LEGS.values()))


def _thigh_line(figure: Figure) -> Array:
    """Gives the vector from the right thigh to the left."""
    return figure.span(Role.RIGHT_UPPER_LEG, Role.LEFT_UPPER_LEG)


def _looks_neutral(figure: Figure) -> bool:
    """Tells whether a figure has mirrored limbs and straight legs.

    Those show a rig's rest pose, in which a clip file is often saved.
    """
    left, centre = unit(_thigh_line(figure)), figure.middle(Role.LEFT_UPPER_LEG)
    limbs = ARMS[Side.LEFT], LEGS[Side.LEFT]

    def mirrored(vector: Array) -> Array:
        return vector - 2 * left * (vector @ left)

    joints = ((figure.at(role) - centre, figure.at(role.mirror) - centre) for limb in limbs for role in limb)
    bones = ((figure.span(a, b), figure.span(a.mirror, b.mirror)) for limb in limbs for a, b in pairwise(limb))
    # A skeleton that was fitted to an actor has bones of unequal lengths, which still point in mirrored directions.
    if not (
        all(length(mirrored(own) - other) <= _MOST_ASYMMETRY * figure.leg_length for own, other in joints)
        or all(degrees_between(mirrored(own), other) < _MOST_BONE_ASYMMETRY for own, other in bones)
    ):
        return False
    hip, knee, ankle = LEGS[Side.LEFT]
    return degrees_between(figure.span(hip, knee), figure.span(knee, ankle)) < _CLEARLY_BENT


def _face_forward(figure: Figure, is_neutral: bool) -> bool:
    """Turns the figure upright and towards +Z. Returns whether it was upright already."""
    up = unit(figure.torso())
    if is_neutral:
        whole = unit(figure.middle(Role.LEFT_UPPER_ARM) - figure.middle(Role.LEFT_FOOT))
        axis = np.where(np.abs(whole) == np.abs(whole).max(), np.sign(whole), 0)
        up = axis if degrees_between(axis, whole) < _MOST_HUNCH else whole
    left = unit(across(_thigh_line(figure), up))
    turn, top = np.array([left, up, cross(left, up)]), figure.rows[Role.HIPS]
    while is_neutral and (parent := figure.parents[top]) >= 0 and figure.scene.nodes[parent].is_joint:
        top = parent
    # Controls beside the hips turn with them, about the origin that they were built round.
    tops = [top, *np.flatnonzero((figure.parents == figure.parents[top]) & is_neutral).tolist()]
    rows = {member for row in tops if figure.scene.nodes[row].is_joint for member in figure.subtree(row)}
    figure.move(sorted(rows), trs.affine(turn))
    return bool(up[1] > _UPRIGHT)


def _ground(figure: Figure) -> float:
    """Gives the height of the ground: zero if the figure stands near it, or else that of its soles.

    Only the skin can tell the high ankles of a figure in big boots from a figure that hangs in the air.
    """
    scene, ankle_height, leg = figure.scene, _lower_ankle(figure), figure.leg_length
    if 0 <= ankle_height <= _HIGHEST_ANKLE * leg:
        return 0
    feet = {scene.nodes[row] for limb in LEGS.values() for row in figure.subtree(figure.rows[limb.end])}
    if len(points := carried_points(scene, figure.worlds, feet)):
        soles = float(points[:, 1].min())
        return 0 if abs(soles) < _ON_THE_GROUND * (leg + ankle_height) else soles
    lowest = [points[:, 1].min() for mesh, points in scene.surfaces(figure.worlds) if mesh.skin]
    return float(max(min(lowest, default=ankle_height - _USUAL_ANKLE * leg), ankle_height - _HIGHEST_ANKLE * leg))


def _neutralise_trunk(figure: Figure) -> None:
    """Turns the joints of the trunk square to the world, and makes the collar bones mirror each other.

    Most rigs rest that way. A joint is made square from how it was posed, or else from where its parent's change has
    put it. One that is far from square in both has axes that say nothing, and stays as it was posed.
    """
    for role, posed in {role: figure.axes(role) for role in TRUNK if role in figure.rows}.items():
        axes = figure.axes(role)
        squares = ((own, nearest_exchange(own)) for own in (posed, axes))
        wanted = next((square for own, square in squares if np.trace(square @ own.T) > _NEARLY_SQUARE), posed)
        figure.turn(role, wanted @ axes.T)
    figure.aim(Role.HIPS, _thigh_line(figure), X)
    if all(role in figure.rows for role in SHOULDERS.values()):
        left, right = (figure.span(SHOULDERS[side], ARMS[side].upper) for side in Side)
        mean = left + right * _MIRROR_X
        figure.aim(Role.LEFT_SHOULDER, left, mean)
        figure.aim(Role.RIGHT_SHOULDER, right, mean * _MIRROR_X)


def _straighten_back(figure: Figure) -> None:
    """Puts the shoulders over the hips. The head and the arms go on pointing where they did."""

    def back_and_goal() -> tuple[Array, Array]:
        back = figure.middle(Role.LEFT_UPPER_ARM) - figure.at(Role.SPINE)
        return back, back - across(figure.torso(), Y)

    is_slight = degrees_between(figure.torso(), Y) < _SLIGHT_LEAN
    carries_legs = figure.rows[Role.LEFT_UPPER_LEG] in figure.subtree(figure.rows[Role.SPINE])
    if carries_legs or (is_slight and degrees_between(*back_and_goal()) > _MOST_BEND_FOR_SLIGHT_LEAN):
        return
    kept = {role: figure.axes(role) for role in (Role.HEAD, Role.LEFT_UPPER_ARM, Role.RIGHT_UPPER_ARM)}
    for _ in range(_BACK_PASSES):
        back, goal = back_and_goal()
        if back[1] > _SHORTEST_BACK * figure.torso()[1]:
            figure.aim(Role.SPINE, back, goal)
    figure.twist(Role.SPINE, Y, angle_about(Y, figure.span(Role.RIGHT_UPPER_ARM, Role.LEFT_UPPER_ARM), X))
    for role, axes in kept.items():
        figure.turn(role, axes @ figure.axes(role).T)


def _straighten_limb(figure: Figure, limb: Limb, along: Array, hinge: Array, estimate: RestEstimate) -> bool:
    """Lays a limb along a direction, so that it would bend about `hinge`. Returns whether its own hinge was known."""
    upper, lower, end = limb
    figure.aim(upper, figure.span(upper, lower), along)
    lower_bone = figure.span(lower, end)
    own_hinge = figure.axes(upper) @ estimate.hinges[upper] if upper in estimate.hinges else cross(along, lower_bone)
    twist, bend = angle_about(along, own_hinge, hinge), degrees_between(along, lower_bone)
    is_known = upper in estimate.hinges or bend > _CLEARLY_BENT
    # A slight bend may be sideways, as in a carrying angle or bow legs, so it only counts if it roughly agrees.
    is_likely = (
        upper.body_part is BodyPart.ARM and bend > _SLIGHTLY_BENT and abs(twist) < np.radians(_MOST_SLIGHT_TWIST)
    )
    if is_known or is_likely:
        figure.twist(upper, along, twist)
    figure.aim(lower, figure.span(lower, end), along)
    return is_known


def _pose_leg(figure: Figure, side: Side, estimate: RestEstimate, is_neutral: bool, is_level: bool) -> None:
    """Points the leg straight down, with its sole level and its toes forward."""
    thigh, _, foot = LEGS[side]
    sole_normal = figure.axes(foot)[1] if is_level else estimate.sole_normals.get(side)
    if is_neutral and _has_false_knee(figure, side):
        knows_hinge = False
        for bone, end in pairwise(LEGS[side]):
            figure.aim(bone, figure.span(bone, end), -Y)
    else:
        knows_hinge = _straighten_limb(figure, LEGS[side], -Y, X, estimate)
    if sole_normal is not None:
        figure.aim(foot, figure.axes(foot) @ sole_normal, Y)
    elif not is_neutral and TOES[side] in figure.rows:
        figure.aim(foot, figure.span(foot, TOES[side]), _USUAL_FOOT)
    if (ahead := _toward_toes(figure, side)) is not None:
        figure.twist(foot if knows_hinge else thigh, Y, angle_about(Y, ahead, Z))
    elif not is_neutral:
        axes = figure.axes(foot)
        figure.twist(foot, Y, float(quaternion.twist_angle(quaternion.from_matrix(nearest_exchange(axes) @ axes.T), Y)))


def _has_false_knee(figure: Figure, side: Side) -> bool:
    """Tells whether a knee is bent backward or sideways, both for the body and for its own foot.

    Such a bend comes from where the joints were put, as by an automatic rigger, and does not show the leg's front.
    """
    thigh, knee, foot = LEGS[side]
    toes = figure.span(foot, TOES[side]) if TOES[side] in figure.rows else _toward_toes(figure, side)
    if toes is None:
        return False
    upper, lower = figure.span(thigh, knee), figure.span(knee, foot)
    if degrees_between(upper, lower) <= _CLEARLY_BENT or degrees_between(lower, toes) < _SLIGHTLY_BENT:
        return False
    return all(degrees_between(cross(upper, lower), hinge) > _MOST_KNEE_SKEW for hinge in (X, cross(toes, lower)))


def _toward_toes(figure: Figure, side: Side) -> Array | None:
    foot = figure.rows[LEGS[side].end]
    rows = [figure.rows[TOES[side]]] if TOES[side] in figure.rows else figure.followers[foot]
    offsets = [across(figure.at_row(row) - figure.at_row(foot), Y) for row in rows if figure.scene.nodes[row].is_joint]
    ahead = max(offsets, key=lambda offset: float(length(offset)), default=np.zeros(3))
    is_clear = length(ahead) > _SHORTEST_FOOT * figure.leg_length
    return ahead if is_clear and not (ahead[2] < 0 and _is_heel(figure, foot)) else None


def _is_heel(figure: Figure, foot: int) -> bool:
    """Tells whether the skin of a foot whose bones point backward lies ahead of its ankle."""
    ahead = figure.skin_below(foot)[:, 2] - figure.at_row(foot)[2]
    return bool(len(ahead) and ahead.max() + ahead.min() > _SHORTEST_FOOT * figure.leg_length)
