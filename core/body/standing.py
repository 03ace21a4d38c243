"""Stands a creature on the floor, and tells which way it faces."""

from __future__ import annotations

import numpy as np

from ..animation.motion import sample_poses
from ..maths import quaternion, trs
from ..maths.arrays import Array, Y, across, length, median
from ..maths.tolerances import OFF_THE_FLOOR
from ..model.body import LimbKind
from ..model.clip import Clip
from ..model.scene import Scene
from ..model.skeletons import main_skeleton
from ..rig.parts import shown_parts
from .outline import frames_of, mean_pose
from .plan import BodyPlan

_FLAT = 0.2  # of a leg's length: a lizard's, which sprawl, still drop by more
_FLIERS_WING = 4  # times the leg; an eagle's is about three
_ALOFT = 0.5  # of the leg's length, from the floor to the feet
_FEWEST_CLIPS, _MOST_CLIPS = 3, 2 / 3  # a number and a share: fewer may only be turns
_ON_ITS_FEET = r"idle|stand|walk|run"


def is_on_the_floor(scene: Scene) -> bool:
    """Tells whether the skin, if there is one, reaches down just to the floor in the bind pose."""
    heights = _skin_heights(scene, scene.bind_pose())
    return not len(heights) or bool(abs(heights.min()) < OFF_THE_FLOOR * np.ptp(heights))


def _skin_heights(scene: Scene, pose: Array) -> Array:
    worlds = scene.worlds(pose)
    return np.concatenate([np.zeros(0), *(part.at(worlds)[:, 1] for part in shown_parts(scene) if part.mesh.skin)])


def standing_pose(scene: Scene, plan: BodyPlan) -> tuple[Array, float]:
    """Gives a body's rest pose and the height of its soles, which is that of the floor if it has legs.

    A rest that was modelled off the floor is moved onto it, unless its stand and its clips are off it too.
    """
    legs, worlds, index = plan.limbs("leg").values(), scene.worlds(plan.rest), scene.index()
    if not (legs and len(heights := _skin_heights(scene, plan.rest))):
        return plan.rest, min((float(leg.tip[1]) for leg in legs), default=0.0)
    soles = max(float(heights.min()), min(float(leg.tip[1]) for leg in legs) - 2 * OFF_THE_FLOOR * np.ptp(heights))
    if abs(soles) < OFF_THE_FLOOR * np.ptp(heights):
        return plan.rest, soles
    saved_soles = _skin_heights(scene, scene.saved_pose()).min()
    stands_on_it = abs(saved_soles) < min(abs(soles) / 2, OFF_THE_FLOOR * np.ptp(heights))
    if not (stands_on_it or is_flier(scene, plan)) and len(frames := frames_of(scene)):
        feet = [index[leg.joints[-1].name] for leg in legs]
        lows = [(scene.worlds(poses)[:, feet, 1, 3] - worlds[feet, 1, 3]).min() for poses in frames]
        if abs(drop := float(median(np.array(lows)))) < abs(soles + drop):
            return plan.rest, soles
    return _shifted(scene, plan.rest, -soles * Y), 0.0


def _shifted(scene: Scene, pose: Array, shift: Array) -> Array:
    pose, worlds, index = pose.copy(), scene.worlds(pose), scene.index()
    for joint in (joint for joint in main_skeleton(scene) if not any(each.is_joint for each in joint.ancestors())):
        above = worlds[index[joint.parent.name], :3, :3] if joint.parent else np.eye(3)
        pose[index[joint.name], trs.T] += np.linalg.pinv(above) @ shift
    return pose


def stance(scene: Scene, plan: BodyPlan) -> tuple[Array, float]:
    """Gives what `standing_pose` does, but legs that were modelled flat out stand as in the body's own clips."""
    legs = _lines(scene, plan, "leg")
    is_flat = len(legs) > 2 and all(np.ptp(line[:, 1]) < _FLAT * _way(line) for line in legs)
    if not (is_flat and scene.has_bind and len(frames := frames_of(scene, _ON_ITS_FEET))):
        return standing_pose(scene, plan)
    pose, row = mean_pose(frames), scene.index()[plan.hips.name]
    travel = across((scene.worlds(pose) - scene.worlds(plan.rest))[row, :3, 3], Y)
    heights = _skin_heights(scene, pose)
    return _shifted(scene, pose, -travel - Y * (heights.min() if len(heights) else 0)), 0.0


def is_flier(scene: Scene, plan: BodyPlan) -> bool:
    """Tells whether it has wings and next to no legs, as a bat has, or wings and was modelled aloft, as a wasp is."""
    wing, leg = (max(map(_way, _lines(scene, plan, kind)), default=0) for kind in ("wing", "leg"))
    lowest = min((line[:, 1].min() for line in _lines(scene, plan, "leg")), default=0)
    return bool(wing > _FLIERS_WING * leg or (wing and lowest > _ALOFT * leg))


def _lines(scene: Scene, plan: BodyPlan, kind: LimbKind) -> list[Array]:
    """Gives the joints and the tip of each limb at rest."""
    places, index = scene.worlds(plan.rest)[:, :3, 3], scene.index()
    return [np.vstack([places[[index[j.name] for j in each.joints]], each.tip]) for each in plan.limbs(kind).values()]


def _way(line: Array) -> float:
    return float(length(np.diff(line, axis=0)).sum())


def heading(forward: Array) -> float:
    """Gives the turn about +Y, in radians, from +Z to a direction."""
    return float(np.arctan2(forward[0], forward[2]))


def stand_quarters(scene: Scene, plan: BodyPlan, pose: Array | None = None) -> int:
    """Gives the way that a body faces in the saved pose or another, in quarter turns from +Z."""
    row = scene.index()[plan.hips.name]
    turn = trs.from_matrix(scene.worlds(pose)[row] @ trs.invert(scene.worlds(plan.rest)[row]))[trs.R]
    return round((heading(plan.forward) + float(quaternion.twist_angle(turn, Y))) / (np.pi / 2)) % 4


def forward_clips(scene: Scene, plan: BodyPlan) -> list[Clip]:
    """Lists a body's own clips that begin facing +Z, if most do and yet it was saved facing another way."""
    clips = [clip for clip in scene.clips if clip.motion() and not (clip.source or clip.is_layer)]
    if len(clips) < _FEWEST_CLIPS or not stand_quarters(scene, plan):
        return []
    found = [clip for clip in clips if not stand_quarters(scene, plan, sample_poses(scene, clip, np.zeros(1))[0])]
    return found if len(found) >= _MOST_CLIPS * len(clips) else []
