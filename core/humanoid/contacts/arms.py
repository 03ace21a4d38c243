"""Finds the least and smoothest correction of the arms that meets the demands, for all frames together."""

from __future__ import annotations

import numpy as np

from ...maths.arrays import Array, dot, length
from ...maths.tridiagonal import solve_block_tridiagonal
from .arm_pose import ANGLES, BEND, COLLAR, SWING, ArmPose, Arms
from .body import Body
from .demands import Demands, Misses
from .motion import Motion
from .timeline import RATE, resample
from .touches import Touches

_DAMPINGS = (4, 2, 2, 2, 3, 4, 6, 10, 20, 40)  # one for each Gauss-Newton step; the last ones only settle
_LONGEST_STEP = 0.35  # in radians
_EASING_SECONDS = 0.08  # a correction that nothing asks for any more fades to a third in this time
_FASTEST = 2.5  # radians a second: a correction that changes faster is held back ever harder
_COLLAR_COST = 2.5  # beside 1 for each of the upper arm and the forearm
_STRAIGHTEST, _MOST_BENT = np.radians([4, 150])  # an elbow is not taken beyond these, unless the source's is
_ELBOW_STOP = 300  # the stiffness of those limits
_MOST_STEADINESS = 0.8  # a hand that touches something keeps most of its turn, and the wrist takes up the rest
_FRAMES_AT_ONCE = 256  # their arrays fit in a processor's cache
_LEAST_CORRECTION = 1e-4  # in radians: an arm that needs less keeps its keys


def correct_arms(target: Motion, body: Body, touches: Touches) -> Misses:
    """Gives what is left undone, at each of the timeline's sparse frames."""
    timeline, frames = target.timeline, target.timeline.sparse_frames
    touching = np.maximum.reduce([np.tile(touches.pairing, (2, 1)).T, touches.resting.sum(axis=2), touches.grounded])
    arms = Arms.of(target, _MOST_STEADINESS * timeline.smoothed(touching, 4 * _EASING_SECONDS))
    runs = [slice(first, first + _FRAMES_AT_ONCE) for first in range(0, len(frames), _FRAMES_AT_ONCE)]
    demands = [(run, Demands(body, target, arms, touches, frames[run])) for run in runs]
    costs, bends = _turning_costs(arms, frames), arms.bend[frames]
    limits = np.minimum(_STRAIGHTEST - bends, 0), np.maximum(_MOST_BENT - bends, 0)
    angles, bend_columns = np.zeros((len(frames), 2, ANGLES)), [BEND, ANGLES + BEND]
    gaps = np.maximum(np.diff(timeline.times[frames]), 1 / (2 * RATE))
    ties = 2 * _EASING_SECONDS**2 * RATE / gaps
    for damping in _DAMPINGS:
        matrices, forces = map(np.concatenate, zip(*(own.equations(angles[run]) for run, own in demands), strict=True))
        beyond = angles[..., BEND] - np.clip(angles[..., BEND], *limits)
        is_at_stop = (angles[..., BEND] <= limits[0]) | (angles[..., BEND] >= limits[1])
        speeds = length(np.diff(angles.reshape(len(frames), -1), axis=0)) / gaps
        matrices += damping * np.eye(2 * ANGLES)
        forces += (matrices @ angles.reshape(len(frames), -1, 1))[..., 0]
        stops = _ELBOW_STOP * is_at_stop * (beyond != 0)
        matrices[:, bend_columns, bend_columns] += stops
        forces[:, bend_columns] += stops * (angles[..., BEND] - beyond)
        step = _smoothest(matrices + costs, forces, ties * (1 + (speeds / _FASTEST) ** 2), timeline.is_loop).reshape(
            angles.shape
        )
        step -= angles
        angles += step * _LONGEST_STEP / np.maximum(length(step), _LONGEST_STEP)[..., None]
        if np.abs(step).max() < _LEAST_CORRECTION:
            break
    angles[..., BEND] = np.clip(angles[..., BEND], *limits)
    if np.abs(angles).max() > _LEAST_CORRECTION:
        target.turn(ArmPose(arms, resample(angles, timeline.times[frames], timeline.times)).turns(target.figure))
    return Misses(*map(np.concatenate, zip(*(own.misses(angles[run]) for run, own in demands), strict=True)))


def _turning_costs(arms: Arms, frames: Array) -> Array:
    """The matrix that gives the summed squares of how far the angles turn each bone."""
    forearm = np.zeros((len(frames), 2, 3, ANGLES))
    forearm[..., SWING] = np.eye(3)
    forearm[..., BEND] = dot(arms.chest[frames].swapaxes(2, 3), arms.hinge[frames, :, None])
    others = np.zeros(ANGLES)
    others[SWING], others[COLLAR] = 1, _COLLAR_COST
    own, costs = forearm.swapaxes(2, 3) @ forearm + np.diag(others), np.zeros((len(frames), 2 * ANGLES, 2 * ANGLES))
    costs[:, :ANGLES, :ANGLES], costs[:, ANGLES:, ANGLES:] = own[:, 0], own[:, 1]
    return costs


def _smoothest(matrices: Array, forces: Array, ties: Array, is_loop: bool) -> Array:
    """Solves each frame's equations, with a spring between neighbouring frames. A loop is solved with its own ends
    laid before and after it.
    """
    last = len(forces) - 1
    margin = RATE if is_loop else 0
    order = np.arange(-margin, last + margin + 1) % last if is_loop else np.arange(last + 1)
    ties, identity = ties[order[:-1]], np.eye(forces.shape[1])
    diagonal = matrices[order] + (np.append(ties, 0) + np.append(0, ties))[:, None, None] * identity
    solution = solve_block_tridiagonal(diagonal, -ties[:, None, None] * identity, forces[order])[margin:][: last + 1]
    if is_loop:
        solution[-1] = solution[0]
    return solution
