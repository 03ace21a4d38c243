"""Finds where a clip of anything with legs sinks, floats or slides. A borrowed clip is held to what its source did."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...body.standing import is_flier
from ...maths.arrays import Array, length, median
from ...maths.tolerances import OFF_THE_FLOOR
from ...model.body import Label
from ...model.clip import Source
from ...model.roles import ROLES, BodyPart, Role
from ...names.spelling import words_of
from ...report import Measure, Report
from ..character import in_metres
from .gauge import Gauge, Played

# Lengths are shares of the character's height, unless they say otherwise.
_SUNK = 0.05
_LASTING = 0.2  # seconds for which a fault must last to be seen
_LONG = 0.5  # and for a prop or a hem, which may dip for a moment
_ON_THE_FLOOR = 0.02
_SLIDE = 0.05  # in one step: 9 cm for a person
_SLIDING_SHARE = 0.25  # of the body's speed, for a foot of a clip that has no source
_DASH = 0.45  # seconds on the floor: a dodge or a lunge may skid for less
_TRAVEL = 0.25  # a clip that goes less far is on the spot
_SOLE = 0.08  # the probes of a leg that stand this near its lowest are its foot
# For a source, which has no mesh, in lengths of its leg.
_STILL = 0.15  # a second
_LOW, _NEAR_LOWEST = 0.2, 0.03  # an ankle stands at about 0.1
_UPRIGHT = 0.7  # of its greatest mean height
_SAME_TURN = np.radians(20)
# No measure can tell whether it is the clip or the stand that is meant to be off the floor.
_ALOFT = re.compile(
    r"\b(jump|leap|fall|(mid)?air|fl(y|ight|ap|oat)|swim|div(e|ing)|hover|glid|climb|hang|sit|seat|rid(e|ing)|driv"
    r"|l(ie|ying)\b|sleep|spawn|burrow|wall|l?edge)"
)


class _Legs:
    """The legs of a skeleton that plays a clip, given the role or the part of each joint."""

    def __init__(self, labels: Mapping[int, str], parents: Sequence[int] | Array, places: Array) -> None:
        self.joints: dict[Label, list[int]] = {}
        for joint, text in labels.items():
            is_role = text in ROLES and Role(text).body_part is BodyPart.LEG
            if (label := Label("leg", 1, Role(text).side) if is_role else Label.of(text)) and label.kind == "leg":
                self.joints.setdefault(label, []).append(joint)
        heights, self._places = places[..., 1].mean(axis=0), places
        self._tops = {
            label: max((j for j in own if parents[j] not in own), key=heights.__getitem__)
            for label, own in self.joints.items()
        }
        spans = [length(places[:, own] - places[:, [self._tops[label]]]).max() for label, own in self.joints.items()]
        self.length, self.feet = float(np.mean(spans or [1])) or 1, dict[Label, list[int]]()
        for label, own in self.joints.items():
            lower = sorted(set(own) - {self._tops[label]} or own, key=heights.__getitem__)
            self.feet[label] = [joint for joint in lower[:2] if heights[joint] - heights[lower[0]] < _LOW * self.length]

    def way(self) -> Array:
        """Gives the middle of the hips on the floor, as complex numbers."""
        return self._places[:, [*self._tops.values()], ::2].mean(axis=1) @ [1, 1j]

    def course(self) -> tuple[float, complex]:
        """Gives how far the hips get from where they began, in lengths of a leg, and their whole turn."""
        sides = [
            self._places[:, top, ::2] @ [1, 1j] * label.side.outward for label, top in self._tops.items() if label.side
        ]
        across = np.sum(sides, axis=0)
        return float(np.abs(self.way() - self.way()[0]).max() / self.length), across[-1] * np.conj(across[0]) or 1


class _Steps(NamedTuple):
    """What a source's feet do, at each time of the clip."""

    is_down: Array  # whether it stands on the floor
    is_above: Array  # whether no joint is under the floor
    slips: dict[Label, Array]  # how far each foot moves to the next frame, at our size; NaN unless it is planted
    is_comparable: bool  # False once the travel or the turning has been taken out of the clip


class Footing:
    def __init__(self, gauge: Gauge) -> None:
        self._gauge, self._character, self._height = gauge, gauge.character, gauge.character.height
        self._body, self._parents = np.flatnonzero(gauge.on_body), self._character.scene.parents()
        wings = [row for row, label in self._character.labels.items() if label.startswith("wing")]
        self._body = self._body[~gauge.below(wings)[self._body]]
        upright, self.feet = gauge.at(self._character.upright[None])[0, :, 1], dict[Label, Array]()
        for label, joints in self._legs(self._character.upright[None]).joints.items():
            if len(own := np.flatnonzero(gauge.below(joints))):
                self.feet[label] = own[upright[own] <= upright[own].min() + _SOLE * self._height]

    @cached_property
    def _flies(self) -> bool:
        character = self._character
        return bool(not character.is_humanoid and character.plan and is_flier(character.scene, character.plan))

    def _legs(self, worlds: Array) -> _Legs:
        return _Legs(self._character.labels, self._parents, worlds[..., :3, 3])

    def examine(self, played: Played, report: Report) -> None:
        if len(played.times) < 3:
            return
        legs, source = self._legs(played.worlds), played.clip.source
        steps = _steps(source, played.times, legs) if source and self.feet else None
        is_human = self._character.is_humanoid or bool(source and Role.HIPS in source.roles)
        is_aloft = not (steps and is_human) and _ALOFT.search(words_of(played.clip.name))
        if source and self._character.parts and not is_aloft and not self._flies:
            self._examine_buried(played, steps, report)
        if not self.feet:
            return
        if self._character.parts and not is_aloft and (steps or not (played.clip.source or self._flies)):
            self._examine_height(played, steps, report)
        way = legs.way()
        if steps.is_comparable if steps else abs(way[-1] - way[0]) > _TRAVEL * self._height:
            self._examine_slide(played, self._slips(played, steps, np.abs(np.diff(way))), report)

    def _examine_height(self, played: Played, steps: _Steps | None, report: Report) -> None:
        heights = played.points[:, self._body, 1]
        lowest = heights.min(axis=1)
        if steps:
            sunk = np.flatnonzero(steps.is_above & (lowest < -_SUNK * self._height))
            is_sunk, standing = len(sunk) * played.times[1] >= _LASTING, np.flatnonzero(steps.is_down)
        else:  # a body that lies down may go under the floor for a while
            sunk = np.flatnonzero(lowest < -_SUNK * self._height)
            is_sunk, standing = len(sunk) == len(lowest), np.arange(len(lowest))
        if is_sunk:
            frame, fault = sunk[lowest[sunk].argmin()], "sinks into"
        elif len(standing) and lowest[standing].min() > OFF_THE_FLOOR * self._height:
            frame, fault = standing[lowest[standing].argmin()], "floats above"
        else:
            return
        measure = self._gauge.measure(played, float(lowest[frame]), frame, self._body[heights[frame].argmin()])
        when = f" at {measure.seconds:.2f} s" + (", where its source does not" if steps else "")
        what, distance = f"In '{played.clip.name}', the character", in_metres(abs(measure.amount))
        about = [played.clip.name]
        report.warn("off-the-floor", about=about, measure=measure, what=what, fault=fault, distance=distance, when=when)

    def _examine_buried(self, played: Played, steps: _Steps | None, report: Report) -> None:
        """Names each mesh whose props, cloth, hair, tail or wings stay under the floor while the source is above it."""
        gauge, character = self._gauge, self._character
        others = np.setdiff1d(np.arange(len(gauge.parts)), self._body)
        for number in np.unique(gauge.parts[others]):
            if character.parts[number] not in character.carried:  # such as a plinth
                continue
            probes = others[gauge.parts[others] == number]
            is_worn = character.parts[number] in character.body  # a gown may be made too long
            depths = min(gauge.standing[probes, 1].min() * is_worn, 0) - played.points[:, probes, 1]
            depths = depths * steps.is_above[:, None] if steps else depths
            seconds = np.count_nonzero(depths.max(axis=1) > _SUNK * character.size) * played.times[1]
            if seconds > min(_LONG, played.clip.duration / 2):
                frame, probe = np.unravel_index(depths.argmax(), depths.shape)
                measure = gauge.measure(played, -played.points[frame, probes[probe], 1], int(frame), probes[probe])
                part, name = character.parts[number], played.clip.name
                mesh = part.name
                is_whole = number not in gauge.parts[self._body] or not part.mesh.skin
                report.warn(
                    "prop-in-the-floor",
                    about=[name, mesh],
                    measure=measure,
                    clip=name,
                    part=f"'{mesh}'" if is_whole else f"the part of '{mesh}' on '{measure.node}'",
                    distance=in_metres(measure.amount),
                    seconds=seconds,
                )

    def _slips(self, played: Played, steps: _Steps | None, pace: Array) -> dict[Label, Array]:
        """Gives how far each foot slides to the next frame, or NaN while it is not meant to be still."""
        floor, slips = min(played.points[:, probes, 1].min() for probes in self.feet.values()), {}
        for label, probes in self.feet.items():
            points = played.points[:, probes]
            moves = length(np.diff(points[..., ::2], axis=0)).min(axis=1)  # a foot that rolls has one still point
            is_down = np.maximum(points[1:, :, 1], points[:-1, :, 1]).min(axis=1) < floor + _ON_THE_FLOOR * self._height
            slips[label] = moves - steps.slips.get(label, np.nan) if steps else np.where(is_down, moves, np.nan)
        if steps:
            return slips
        slowest = np.fmin.reduce(list(slips.values()))
        down = np.flatnonzero(np.isfinite(slowest))
        is_sliding = len(down) * played.times[1] >= _DASH and median(slowest[down]) > _SLIDING_SHARE * median(
            pace[down]
        )
        return slips if is_sliding else {}

    def _examine_slide(self, played: Played, slips: dict[Label, Array], report: Report) -> None:
        worst, foot = Measure(_SLIDE * self._height), None
        for label, slip in slips.items():
            totals = np.bincount(step := np.cumsum(np.isnan(slip)), np.nan_to_num(slip))
            if totals.max() > worst.amount:
                frame = int(np.where(step == totals.argmax(), np.nan_to_num(slip), -1).argmax())
                probes = self.feet[label]
                worst = self._gauge.measure(
                    played, totals.max(), frame, probes[played.points[frame, probes, 1].argmin()]
                )
                foot = f"the {label.side} foot" if len(self.feet) <= 2 else f"the foot of {label}"
        if foot:
            name, distance = played.clip.name, in_metres(worst.amount)
            report.warn(
                "feet-slide",
                about=[name],
                measure=worst,
                clip=name,
                seconds=worst.seconds,
                foot=foot,
                distance=distance,
            )


def _steps(source: Source, times: Array, own: _Legs) -> _Steps | None:
    """Reads the steps of a source that has legs."""
    places = source.at(times)
    if not (legs := _Legs(dict(enumerate(source.roles)), source.parents, places)).feet:
        return None
    feet = {label: places[:, joints] / legs.length for label, joints in legs.feet.items()}
    lowest, slips = np.min([foot[..., 1].min(axis=1) for foot in feet.values()], axis=0), {}
    for label, foot in feet.items():
        moves = length(np.diff(foot, axis=0)).min(axis=1)
        is_low = foot[1:, :, 1].min(axis=1) < min(_LOW, lowest.min() + 2 * _NEAR_LOWEST)
        slips[label] = np.where(is_low & (moves < _STILL * times[1]), moves * own.length, np.nan)
    (own_way, own_turn), (way, turn) = own.course(), legs.course()
    is_comparable = abs(own_way - way) < max(way / 2, _LOW) and abs(np.angle(own_turn / turn)) < _SAME_TURN
    is_down = (lowest < lowest.min() + _NEAR_LOWEST) & (np.abs(lowest) < _LOW)
    is_above = places[..., 1].min(axis=1) > -_NEAR_LOWEST * legs.length
    if Role.HIPS not in source.roles:  # a creature's joints do not show how deep its flank lies
        is_above &= places[..., 1].mean(axis=1) > places[..., 1].mean(axis=1).max() * _UPRIGHT
    return _Steps(is_down, is_above, slips, is_comparable)
