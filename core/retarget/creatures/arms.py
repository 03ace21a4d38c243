"""Keeps a biped's or a bird's arms out of its belly, and brings its hands together where the source's meet."""

from __future__ import annotations

import numpy as np

from ...maths import quaternion, trs
from ...maths.arrays import Array, Y, across, cross, length, unit
from ...maths.tolerances import FLOAT_NOISE
from ...model.body import Label
from ...model.roles import Side
from ..contacts.timeline import Timeline, ease
from .chains import reaching
from .creature import Creature, Limb
from .posing import Posing

_TOUCHING, _APART = 0.3, 0.6  # between the ends of the source's arms, which may be its wrists, in lengths of one
_MOST_INWARD = 0.7  # of an arm's length, or 45 degrees: one that went further across would lie in the chest
_BARREL = (2.5, 4, 2.5)  # the powers of its equation, where 2 would make a ball
_SWINGS = np.radians(np.arange(0, 91, 5))  # that are tried, to bring an arm out of the trunk
_EASE = 0.15  # seconds


def fit_arms(posing: Posing, arms: dict[Label, Limb], worlds: Array, timeline: Timeline) -> Array:
    """Turns the arms, and gives the gap that is left at each frame between hands that should touch.

    `arms` has the source's arm for each of ours, and `worlds` are the source's.
    """
    body, labels = posing.body, [label for side in Side for label in arms if label.side is side]
    if len(labels) != 2:
        return np.zeros(len(worlds))
    limbs, thickness = [body.limbs[label] for label in labels], _thickness(body, labels[0])
    theirs = np.subtract(*(arms[label].points(worlds)[:, -1] for label in labels)) / arms[labels[0]].length
    if length(theirs).min() < _APART:
        _join(posing, limbs, theirs, thickness, timeline)
    _clear_the_trunk(posing, [limb for limb in limbs if not limb.floats], thickness, timeline)
    if not (is_touching := length(theirs) < _TOUCHING).any():
        return np.zeros(len(worlds))
    after = posing.worlds()
    gaps = length(np.subtract(*(limb.points(after)[:, -1] for limb in limbs)))
    return np.where(is_touching, gaps - thickness - length(theirs) * limbs[0].length, 0)


def _join(posing: Posing, limbs: list[Limb], theirs: Array, thickness: float, timeline: Timeline) -> None:
    """Sets the hands as far apart as the source's, which are `theirs` apart in lengths of its arm."""
    worlds, reach = posing.worlds(), min(limb.length for limb in limbs)
    tops, tips = (np.array([limb.points(worlds)[:, end] for limb in limbs]) for end in (0, -1))
    shoulders, middle = tops[0] - tops[1], tips.mean(axis=0)
    apart = theirs * reach + unit(shoulders) * thickness
    if not limbs[0].floats:
        inward = (shoulders - apart) / 2
        inward *= np.minimum(_MOST_INWARD * reach / np.maximum(length(inward), FLOAT_NOISE), 1)[:, None]
        apart, ahead = shoulders - 2 * inward, across(middle - tops.mean(axis=0), unit(shoulders))
        spare = np.sqrt(reach**2 - length(inward) ** 2) - length(ahead)
        middle += unit(ahead) * (spare if limbs[0].is_stiff else np.minimum(spare, 0))[:, None]
    shares = timeline.envelope(ease(length(theirs), _APART, _TOUCHING), _EASE)[:, None]
    for limb, top, tip, sign in zip(limbs, tops, tips, (1, -1), strict=True):
        move = shares * (middle + sign * apart / 2 - tip)
        if limb.floats:
            posing.slides[limb.rows[0]] += move
        else:
            bones = np.diff(limb.points(worlds), axis=1)
            turns = reaching(bones, np.zeros_like(bones), tip + move - top)
            for bone, row in enumerate(limb.rows):
                posing.turn([row], turns[:, bone])


def _clear_the_trunk(posing: Posing, limbs: list[Limb], thickness: float, timeline: Timeline) -> None:
    """Swings each arm until its outer half is out of a barrel that fits the trunk, or as far out as at rest."""
    body = posing.body
    if not (body.probes and limbs):
        return
    is_trunk = body.probes_of(None) & ~np.any([body.probes_of(label) for label in body.limbs], axis=0)
    if np.count_nonzero(is_trunk) < 4:
        return
    skin, carriers = body.probes.at(body.worlds[None])[0, is_trunk], body.probes.carriers[is_trunk]
    centre, radii = (skin.min(axis=0) + skin.max(axis=0)) / 2, (np.ptp(skin, axis=0) + thickness) / 2 + FLOAT_NOISE
    worlds, carrier = posing.worlds(), int(np.bincount(carriers).argmax())
    to_rest = body.worlds[carrier] @ trs.invert(worlds[:, carrier])

    def clearance(points: Array) -> Array:
        """Gives under 1 for points inside the barrel, and over 1 for those outside. They are in the rest pose."""
        found: Array = (np.abs((points - centre) / radii) ** _BARREL).sum(axis=-1)
        return found

    for limb in limbs:
        mix = np.array([np.interp([0, 0.6, 1], limb.shares(), each) for each in np.eye(len(limb.rest))]).T
        points = mix @ limb.points(worlds) @ to_rest[:, :3, :3].swapaxes(1, 2) + to_rest[:, None, :3, 3]
        wanted = np.minimum(clearance(mix[1:] @ limb.rest), 1)
        if (clearance(points[:, 1:]) >= wanted).all():
            continue
        outward = unit(across(across(limb.rest[-1] - centre, Y), body.forward))
        axes = unit(cross(points[:, -1] - points[:, 0], outward))
        swings = quaternion.from_axis_angle(axes, _SWINGS[:, None] * np.ones(len(axes)))
        tried = points[:, :1] + quaternion.rotate(swings[:, :, None], points[:, 1:] - points[:, :1])
        needed = _SWINGS[np.minimum(clearance(tried) - wanted, 0).min(axis=2).argmax(axis=0)]
        angles = timeline.smoothed(timeline.envelope(needed, _EASE), _EASE)
        posing.turn(limb.rows, quaternion.from_axis_angle(quaternion.rotate(posing.turn_of(carrier), axes), angles))


def _thickness(body: Creature, label: Label) -> float:
    """Gives how thick an arm's last bone is, and so how far apart the middles of two hands that touch."""
    if not body.probes:
        return 0
    own = body.probes.at(body.worlds[None])[0, np.isin(body.probes.carriers, body.subtree(body.limbs[label].rows[-1]))]
    return float(np.ptp(own, axis=0).min()) if len(own) else 0
