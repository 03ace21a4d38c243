"""Builds T-, A- and I-poses by turning joints. No length changes."""

from __future__ import annotations

import numpy as np

from ...animation.motion import pose_of
from ...maths import quaternion, trs
from ...maths.arrays import Array, X, Y, Z, across, cross, degrees_between, length, unit
from ...model.scene import Scene
from ...rig.bones import nearest_exchange
from ..role_names import ARM, LEG, SIDES, outward
from .figure import Figure, angle_about
from .hands import pose_hand
from .rest_estimate import Habits, study

_ARM_DROOP = {"TPose": 0, "APose": 45, "IPose": 90}
_TRUNK = ("hips", "spine", "chest", "upperChest", "neck", "head")
_CLEARLY_BENT, _SLIGHTLY_BENT = 25, 8  # degrees


def reference_base(scene: Scene) -> tuple[Array, bool]:
    """The pose to start from, and whether someone made it as a neutral pose."""
    for kind in _ARM_DROOP:
        for pose in scene.poses:
            if pose.pose_type == kind:
                return pose_of(scene, pose), True
    return scene.bind_pose(), scene.has_bind


def stand(scene: Scene, pose_type: str, base: Array, is_neutral: bool) -> Figure:
    """The figure in that pose, on the ground, facing +Z.

    What a T-pose does not define is kept from a neutral `base`. From any other it is estimated.
    """
    figure = Figure(scene, base)
    is_neutral = is_neutral or _is_symmetric(figure)
    figure.is_estimated = not is_neutral
    habits = Habits() if is_neutral else study(figure)
    was_upright = _face_forward(figure, is_neutral)
    ankles = min(figure.at(side + "Foot")[1] for side in SIDES)
    if is_neutral:
        figure.ground = _ground(figure, ankles)
    else:
        _neutralise_trunk(figure)
        ankles = 0.1 * figure.leg_length if habits.ankle_height is None else habits.ankle_height
        figure.ground = min(0, ankles - 0.03 * figure.leg_length)
    _straighten_back(figure)
    for side in SIDES:
        _pose_leg(figure, side, habits, is_neutral)
        _straighten(figure, [side + part for part in ARM], outward(side) * X, -outward(side) * Y, habits)
        pose_hand(figure, side, is_neutral)
        figure.twist(side + "UpperArm", -outward(side) * Z, np.radians(_ARM_DROOP[pose_type]))
    shift = Y * (ankles - min(figure.at(side + "Foot")[1] for side in SIDES))
    if not is_neutral:
        shift -= across(figure.middle("UpperLeg"), Y)
    if is_neutral and not was_upright:
        shift, figure.ground = shift - Y * figure.ground, 0
    figure.move(figure.family(figure.rows["hips"]), trs.affine(np.eye(3), shift))
    return figure


def _is_symmetric(figure: Figure) -> bool:
    """A clip is often saved in its rig's rest pose, which shows in mirrored, straight limbs."""
    left, centre = unit(figure.at("leftUpperLeg") - figure.at("rightUpperLeg")), figure.middle("UpperLeg")
    for part in ARM + LEG:
        mine, twin = figure.at("left" + part) - centre, figure.at("right" + part) - centre
        if length(mine - 2 * left * (mine @ left) - twin) > 0.02 * figure.leg_length:
            return False
    thigh, shin = np.diff([figure.at("left" + part) for part in LEG], axis=0)
    return degrees_between(thigh, shin) < _CLEARLY_BENT


def _face_forward(figure: Figure, is_neutral: bool) -> bool:
    """Gives whether the figure stood along +Y already."""
    up = unit(figure.torso())
    if is_neutral:  # a modeller's own vertical is a world axis, however hunched the figure
        whole = unit(figure.middle("UpperArm") - figure.middle("Foot"))
        axis = np.where(np.abs(whole) == np.abs(whole).max(), np.sign(whole), 0)
        up = axis if degrees_between(axis, whole) < 25 else whole
    left = unit(across(figure.at("leftUpperLeg") - figure.at("rightUpperLeg"), up))
    turn, top = np.array([left, up, cross(left, up)]), figure.rows["hips"]
    while is_neutral and (parent := figure.parents[top]) >= 0 and figure.scene.nodes[parent].is_joint:
        top = parent
    # Controls beside the hips turn with them, about the origin that they were built round.
    tops = [top, *np.flatnonzero((figure.parents == figure.parents[top]) & is_neutral).tolist()]
    rows = {member for row in tops if figure.scene.nodes[row].is_joint for member in figure.family(row)}
    figure.move(sorted(rows), trs.affine(turn))
    return bool(up[1] > 0.999)


def _ground(figure: Figure, ankles: float) -> float:
    """Zero if the figure stands near it, or else its lowest vertex."""
    if 0 <= ankles <= 0.45 * figure.leg_length:
        return 0
    lowest = [points[:, 1].min() for mesh, points in figure.scene.surfaces(figure.worlds) if mesh.skin]
    return float(max(min(lowest, default=ankles - 0.1 * figure.leg_length), ankles - 0.45 * figure.leg_length))


def _neutralise_trunk(figure: Figure) -> None:
    """A trunk's joints rest square to the world in most rigs, and collar bones mirror each other."""
    for role in (role for role in _TRUNK if role in figure.rows):
        figure.turn(role, nearest_exchange(figure.axes(role)) @ figure.axes(role).T)
    _level(figure, "hips", "UpperLeg")
    if all(side + "Shoulder" in figure.rows for side in SIDES):
        collars = {side: figure.at(side + "UpperArm") - figure.at(side + "Shoulder") for side in SIDES}
        mean = collars["left"] + collars["right"] * [-1, 1, 1]
        for side, collar in collars.items():
            figure.aim(side + "Shoulder", collar, mean * [outward(side), 1, 1])


def _level(figure: Figure, role: str, part: str) -> None:
    figure.aim(role, figure.at("left" + part) - figure.at("right" + part), X)


def _straighten_back(figure: Figure) -> None:
    """The shoulders go over the hips, and the head and arms go on pointing where they did."""
    kept = {role: figure.axes(role) for role in ("head", "leftUpperArm", "rightUpperArm")}
    back = figure.middle("UpperArm") - figure.at("spine")
    # Where the arms start little above the spine, a small lean would take a large bend to undo.
    is_costly = degrees_between(back, back - across(figure.torso(), Y)) > 6 and degrees_between(figure.torso(), Y) < 15
    if is_costly or figure.rows["leftUpperLeg"] in figure.family(figure.rows["spine"]):
        return
    for _ in range(3):  # the spine pivots above the thighs, so one turn falls short
        back = figure.middle("UpperArm") - figure.at("spine")
        if back[1] > 0.3 * figure.torso()[1]:
            figure.aim("spine", back, back - across(figure.torso(), Y))
    figure.twist("spine", Y, angle_about(Y, figure.at("leftUpperArm") - figure.at("rightUpperArm"), X))
    for role, axes in kept.items():
        figure.turn(role, axes @ figure.axes(role).T)


def _straighten(figure: Figure, limb: list[str], along: Array, hinge: Array, habits: Habits) -> bool:
    """Lays a limb along a direction, so that it would bend about `hinge`. Gives whether its own hinge was known."""
    upper, lower, end = limb
    figure.aim(upper, figure.at(lower) - figure.at(upper), along)
    forearm = figure.at(end) - figure.at(lower)
    own = figure.axes(upper) @ habits.hinges[upper] if upper in habits.hinges else cross(along, forearm)
    twist, bend = angle_about(along, own, hinge), degrees_between(along, forearm)
    # A slight bend may be sideways, as in a carrying angle or bow legs, so it only counts if it roughly agrees.
    is_known = upper in habits.hinges or bend > _CLEARLY_BENT
    if is_known or (upper.endswith("Arm") and bend > _SLIGHTLY_BENT and abs(twist) < np.radians(50)):
        figure.twist(upper, along, twist)
    figure.aim(lower, figure.at(end) - figure.at(lower), along)
    return is_known


def _pose_leg(figure: Figure, side: str, habits: Habits, is_neutral: bool) -> None:
    limb = [side + part for part in LEG]
    foot = limb[2]
    flat = figure.axes(foot)
    knows_hinge = _straighten(figure, limb, -Y, X, habits)
    if side in habits.sole_ups:
        figure.aim(foot, figure.axes(foot) @ habits.sole_ups[side], Y)
    elif is_neutral:
        figure.aim(foot, figure.axes(foot) @ flat[1], Y)
    if (ahead := _toward_toes(figure, side)) is not None:
        figure.twist(foot if knows_hinge else limb[0], Y, angle_about(Y, ahead, Z))
    elif not is_neutral:
        turn = quaternion.from_matrix(nearest_exchange(figure.axes(foot)) @ figure.axes(foot).T)
        figure.twist(foot, Y, float(quaternion.twist_angle(turn, Y)))


def _toward_toes(figure: Figure, side: str) -> Array | None:
    foot = figure.rows[side + "Foot"]
    rows = [figure.rows[side + "Toes"]] if side + "Toes" in figure.rows else figure.followers[foot]
    offsets = [
        across(figure.place(row) - figure.at(side + "Foot"), Y) for row in rows if figure.scene.nodes[row].is_joint
    ]
    ahead = max(offsets, key=lambda offset: float(length(offset)), default=np.zeros(3))
    return ahead if length(ahead) > 0.03 * figure.leg_length else None
