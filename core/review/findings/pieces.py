"""Finds a prop or a piece of the body that touches the rest in the stand, and is apart from it in a pose or a clip."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from ...maths.arrays import Array, connected_components, length, longest_side, nearest, starts_of
from ...model.roles import BodyPart
from ...report import Measure, Report, listing
from ..character import Character, in_metres
from .gauge import Gauge, Played
from .moments import Moments

# Lengths are shares of the character's size.
_TOUCHING, _BEHIND = 0.06, 0.2
_JOINED, _APART = 0.025, 0.08  # between surfaces. Of 140 real characters, no right one parts so far
_FLAT = 0.01  # a rigid thing that is this near the floor stands on it
_MOST_SUSPECTS, _MOST_POINTS = 3, 400  # that are measured on the whole surface
_MOST_ISLANDS = 400  # each is measured to every other, so more would take long
_MOST_PAIRS = 1_000_000  # of probes, in one frame: eight frames of them take about 100 MB


class PieceExaminer:
    """Finds pieces that come apart. An island is a set of nodes whose surfaces are joined to each other by polygons."""

    def __init__(self, character: Character, gauge: Gauge | None = None) -> None:
        self._character, self._given_gauge = character, gauge

    @cached_property
    def _gauge(self) -> Gauge:
        return self._given_gauge or Gauge(self._character)

    @cached_property
    def _is_scenery(self) -> Array:
        """Which parts are a floor, a plinth or a chair. A box that stands between the feet is not."""
        character, size = self._character, self._character.size
        clouds = {part: character.standing_points[part] for part in character.parts}
        skin = np.concatenate([np.zeros((0, 3)), *(at for part, at in clouds.items() if part.mesh.skin)])

        def is_scenery(at: Array) -> bool:
            low, high = at.min(axis=0), at.max(axis=0)
            if (is_large := longest_side(at) > size) or low[1] >= _FLAT * size:
                return is_large
            feet = skin[skin[:, 1] < high[1] - _FLAT * size, ::2]
            return not (len(feet) and ((feet.min(axis=0) < low[::2]) & (feet.max(axis=0) > high[::2])).any())

        return np.array([not part.mesh.skin and is_scenery(at) for part, at in clouds.items()])

    def examine_loose(self, played: Played, is_carried: Array, report: Report) -> bool:
        """Finds what stays where it is while the body moves off. `is_carried` says which probes go with the body."""
        gauge, size = self._gauge, self._character.size
        if is_carried.all() or not (is_carried.any() and self._character.parts):
            return False
        loose, carried = np.flatnonzero(~is_carried & ~self._is_scenery[gauge.parts]), np.flatnonzero(is_carried)
        anchors = carried[nearest(gauge.standing[loose], gauge.standing[carried])]
        is_near = length(gauge.standing[loose] - gauge.standing[anchors]) < 2 * _TOUCHING * size
        own, others = (length(played.points[:, each] - gauge.standing[each]) for each in (loose, anchors))
        behind = np.where(is_near & (own.max(axis=0) < _TOUCHING * size), others - own, 0)
        if behind.max(initial=0) <= _BEHIND * size:
            return False
        moments = Moments(played.clip.name, played.times, played.worlds, np.zeros(len(self._character.stand), bool))
        furthest = behind.max(axis=0)
        order = np.argsort(-furthest, kind="stable")[: np.count_nonzero(furthest > _BEHIND * size)]
        worst, *rest = order[np.sort(np.unique(gauge.parts[loose[order]], return_index=True)[1])]
        names = [self._character.parts[part].name for part in gauge.parts[loose[rest]]]
        self._warn(moments, int(behind[:, worst].argmax()), loose[worst], ~is_carried, furthest[worst], report, names)
        return True

    def examine(self, moments: Moments, report: Report) -> None:
        """Finds the piece that has the widest gap to cross to the body, by way of any other pieces."""
        if moments.times is None and not self._has_strays(moments.worlds[0]):
            return
        character, islands, size = self._character, self._islands, self._character.size
        if not 1 < len(numbers := np.flatnonzero(np.bincount(islands[islands >= 0]))) <= _MOST_ISLANDS:
            return
        gaps = self._gaps(self._gauge.at(moments.worlds))
        growth = np.where(gaps > _APART * size, gaps - self._standing_gaps, 0)
        growth[:, np.isin(numbers, islands[moments.is_thrown])] = 0
        for suspect in np.argsort(-growth.max(axis=0))[:_MOST_SUSPECTS]:
            if growth[frame := int(growth[:, suspect].argmax()), suspect] < _APART / 2 * size:
                return
            is_far = np.isin(islands, numbers[gaps[frame] == gaps[frame, suspect]])
            is_near = np.isin(islands, numbers[gaps[frame] < gaps[frame, suspect]])
            gap = self._true_gap(moments.worlds[frame], is_far, is_near)
            if gap > _APART * size and self._true_gap(character.stand, is_far, is_near) < _JOINED * size:
                probe = int(np.argmax(islands[self._gauge.carriers] == numbers[suspect]))
                self._warn(moments, frame, probe, is_far[self._gauge.carriers], gap, report)
                return

    def _has_strays(self, worlds: Array) -> bool:
        """Tells whether a humanoid's pose takes any node away from the body's joints, which is quick to rule out."""
        character = self._character
        body = [row for role, row in character.rows.items() if role.body_part is not BodyPart.FINGERS]
        at = np.array([character.stand[:, :3, 3], worlds[:, :3, 3]])
        before, after = length(at[:, character.on_skeleton, None] - at[:, None, body]).min(axis=2)
        return bool((after - before > _APART / 2 * character.size).any())

    @cached_property
    def _islands(self) -> Array:
        """The number of each node's island.

        It is -1 for a node that carries no surface, or that the skeleton does not move.
        """
        character = self._character
        islands = connected_components(len(character.stand), *character.seams.pairs.T)
        return np.where(character.is_carrier & character.on_skeleton, islands, -1)

    @cached_property
    def _standing_gaps(self) -> Array:
        return self._gaps(self._gauge.standing[None])

    @cached_property
    def _island_probes(self) -> tuple[Array, Array, int]:
        """The probes in the order of their islands, how many each island has, and which is the largest.

        Very many are thinned out, which can only widen a gap.
        """
        islands = self._islands[self._gauge.carriers]
        order = np.argsort(islands, kind="stable")[np.count_nonzero(islands < 0) :]
        counts = np.unique(islands[order], return_counts=True)[1]
        step = int(np.sqrt((len(order) - counts.max()) * len(order) / _MOST_PAIRS)) + 1
        ranks = np.arange(len(order)) - np.repeat(starts_of(counts)[:-1], counts)
        return order[ranks % step == 0], -(-counts // step), int(counts.argmax())

    def _gaps(self, points: Array) -> Array:
        """Gives the widest gap between probes on each island's way to the largest one, shaped (frame, island)."""
        order, counts, largest = self._island_probes
        firsts, is_other = starts_of(counts)[:-1], np.arange(len(counts)) != largest
        points = points[:, order] - points[:, order[firsts[largest]], None]
        squares, own = (points**2).sum(axis=2), np.repeat(is_other, counts)
        apart = squares[:, own, None] + squares[:, None] - 2 * points[:, own] @ points.swapaxes(1, 2)
        apart = np.minimum.reduceat(apart, starts_of(counts[is_other])[:-1], axis=1)
        apart = np.minimum.reduceat(apart, firsts, axis=2)
        gaps = np.tile(np.where(is_other, np.inf, 0), (len(points), 1))
        while ((narrower := np.maximum(apart, gaps[:, None]).min(axis=2)) < gaps[:, is_other]).any():
            gaps[:, is_other] = narrower
        return np.sqrt(gaps)

    def _true_gap(self, worlds: Array, is_far: Array, is_near: Array) -> float:
        """Measures between the surfaces that two sets of nodes carry. Probes lie far apart on a box or a spear."""
        far, near = (
            {part: each[part.carriers()] for part in self._character.parts if each[part.rows].any()}
            for each in (is_far, is_near)
        )
        points = np.concatenate([part.surface(worlds, own) for part, own in far.items()])
        points = points[:: len(points) // _MOST_POINTS + 1]

        def gap_to(clouds: Iterable[Array]) -> float:
            others = np.concatenate([*clouds])
            return float(length(points - others[nearest(points, others)]).min())

        gap = gap_to(part.at(worlds)[own] for part, own in near.items())
        is_joined = gap < _JOINED * self._character.size  # as it mostly is, and then the body's edges are not needed
        return gap if is_joined else gap_to(part.surface(worlds, own) for part, own in near.items())

    def _warn(
        self,
        moments: Moments,
        frame: int,
        probe: int,
        is_apart: Array,
        gap: float,
        report: Report,
        others: Sequence[str] = (),
    ) -> None:
        """Reports the part that a probe is on. `others` names more that are left behind."""
        gauge, character = self._gauge, self._character
        part, bone = character.parts[gauge.parts[probe]], character.label(gauge.carriers[probe])
        what = f"the part of '{part.name}' on '{bone}'"
        if is_apart[gauge.parts == gauge.parts[probe]].all():
            what = f"'{part.name}', on '{bone}'," if part.mesh.skin else f"'{part.name}'"
        if others:
            what = f"{what.removesuffix(',')}, along with {listing(others)},"
        place = gauge.at(moments.worlds[frame, None])[0, gauge.carriers == gauge.carriers[probe]].mean(axis=0)
        measure = Measure(float(gap), node=bone, place=tuple(place.tolist()))
        moments.warn(
            report, "part-left-behind", frame, measure, [part.name, *others], part=what, distance=in_metres(gap)
        )
