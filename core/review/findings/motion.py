"""Finds what is wrong with clips: their footing, pops, open seams, and skin or parts that come apart."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...humanoid.facing import DIRECTIONS, clip_facing, degrees_apart, own_facing, rest_quarters
from ...maths.arrays import Array, length
from ...model.clip import Clip
from ...model.roles import Role
from ...report import Measure, Report, listing
from ..character import Character, in_metres
from .footing import Footing
from .gauge import Gauge, Played
from .moments import moments_of
from .pieces import PieceExaminer
from .skin import SkinExaminer
from .spikes import SpikeExaminer

# Lengths are shares of the character's size.
_POP = 0.1  # in one frame
_SUDDEN = 6  # times the steps around it. A punch or a flinch gathers speed over two frames or more
_OUTSTANDING = 3  # times the fastest steps of the whole body around it. A cartoon's run snaps by up to 2.7
_SOURCE_POP = 2  # times the fastest steps around it: joints show less of a jump than the skin does
_AROUND = 3  # frames on each side
_MOST_POPS = 2  # a second: more are a style, as in stop motion
_SEAM = 0.03  # beyond a frame's own step, which a loop that leaves out its last frame has too


def examine_clips(character: Character, clips: Sequence[Clip], report: Report) -> None:
    """Warns of the worst moment of each kind in each clip."""
    if character.scene.joints() and (clips := [clip for clip in clips if is_motion(clip)]):
        examiner = MotionExaminer(character)
        for clip in clips:
            examiner.examine(examiner.probes.play(clip), report)


def is_motion(clip: Clip) -> bool:
    """Tells whether it moves nodes over time, and plays alone."""
    return bool(clip.duration and clip.motion() and not clip.is_layer)


def examine_facings(character: Character, report: Report) -> None:
    """Warns if a humanoid's own clips face another way than it stands."""
    scene = character.scene
    if character.is_humanoid and scene.mapping:
        facings = {clip: clip_facing(scene, clip) for clip in scene.clips if clip.motion() and not clip.source}
        stand = rest_quarters(scene, scene.mapping)
        if (meant := own_facing(list(facings.values()), stand)) != stand:
            names = [clip.name for clip, facing in facings.items() if facing == meant]
            measure = Measure(degrees_apart(meant, stand), names[0], 0)
            fault = f"faces {DIRECTIONS[meant]}, but it stands facing {DIRECTIONS[stand]}"
            report.warn(
                "odd-facing", about=names, measure=measure, what=f"In {listing(names, 3)}, the character", fault=fault
            )


class MotionExaminer:
    def __init__(self, character: Character) -> None:
        self._character, self.probes = character, Gauge(character)
        self._footing = Footing(self.probes) if character.scene.joints() else None
        self._skin, self._pieces = SkinExaminer(character), PieceExaminer(character, self.probes)
        self._spikes = SpikeExaminer(character)

    @cached_property
    def hips(self) -> int | None:
        """The row of the joint that carries the body, if there is a skeleton."""
        character = self._character
        if character.is_humanoid:
            return character.rows[Role.HIPS]
        return character.index[character.plan.hips.name] if character.plan else None

    def examine(self, played: Played, report: Report) -> None:
        if self._footing:
            self._footing.examine(played, report)
        if len(played.times) > 2 * _AROUND:
            self._pop(played, report)
        if played.clip.loops and (seam := self.seam(played)):
            name, distance = played.clip.name, in_metres(seam.amount)
            report.warn(
                "loop-seam",
                about=[name],
                measure=seam,
                clip=name,
                node=seam.node,
                distance=distance,
                seconds=seam.seconds,
            )
        is_left_behind = self._pieces.examine_loose(played, self._moved, report)
        if self._character.parts and (moments := moments_of(self._character, played)):
            count = len(report.findings)
            self._skin.examine(moments, report)
            if len(report.findings) == count:  # a tear or a twist draws the skin out too
                self._spikes.examine(moments, report)
            if not is_left_behind:
                self._pieces.examine(moments, report)

    def seam(self, played: Played) -> Measure | None:
        """Measures the jump from a clip's last pose to its first, travel and turning aside, if it can be seen."""
        carried = self._carried
        if len(played.times) < 2 or not carried.any():
            return None
        points = played.points[[0, 1, -2, -1]][:, carried]
        first, last = (each[:, ::2] @ [1, 1j] - np.mean(each[:, ::2] @ [1, 1j]) for each in points[[0, -1]])
        turn = np.exp(1j * np.angle(np.vdot(last, first)))
        gaps = np.hypot(np.abs(last * turn - first), points[-1, :, 1] - points[0, :, 1] - self._climb(points))
        excess = gaps - 1.5 * np.maximum(length(points[1] - points[0]), length(points[3] - points[2]))
        worst = int(excess.argmax())
        is_seen = excess[worst] > _SEAM * self._character.size
        return self.probes.measure(played, gaps[worst], -1, np.flatnonzero(carried)[worst]) if is_seen else None

    @staticmethod
    def _climb(points: Array) -> float:
        """Gives how far the whole body has risen, as it does on stairs."""
        rises = points[-1, :, 1] - points[0, :, 1]
        return float(rises.min() if rises.min() > 0 else min(rises.max(), 0))

    @cached_property
    def _carried(self) -> Array:
        """Which probes hang from the hips."""
        return self.probes.below([] if self.hips is None else [self.hips])

    @cached_property
    def _moved(self) -> Array:
        """Which probes hang from the hips, or from a foot that hangs elsewhere and may be planted."""
        return self._carried | self.probes.below(list(self._character.labels))

    def _pop(self, played: Played, report: Report) -> None:
        """Finds one or two large steps among small ones. A prop may appear or be let go of, so only the body counts."""
        probes = np.flatnonzero(self.probes.on_body & self._carried)
        steps = length(np.diff(played.points[:, probes], axis=0))
        suspects = np.flatnonzero(steps.max(axis=0, initial=0) > _POP * self._character.size)
        if not len(suspects):
            return
        fastest, steps = steps.max(axis=1, keepdims=True), steps[:, suspects]
        least = np.maximum(_SUDDEN * _steps_around(steps), _OUTSTANDING * _steps_around(fastest))
        pops = np.where(steps > np.maximum(least, _POP * self._character.size), steps, 0)
        if 0 < np.count_nonzero(pops.any(axis=1)) <= max(_MOST_POPS * played.clip.duration, 2):
            frame, suspect = np.unravel_index(pops.argmax(), pops.shape)
            measure = self.probes.measure(played, pops.max(), int(frame) + 1, probes[suspects[suspect]])
            name = played.clip.name
            amount = in_metres(measure.amount)
            report.warn(
                "pop",
                about=[name],
                measure=measure,
                clip=name,
                node=measure.node,
                amount=amount,
                cause=", as its source does" if _source_pops(played, int(frame)) else "",
                seconds=measure.seconds,
            )


def _source_pops(played: Played, frame: int) -> bool:
    """Tells whether the joints of a borrowed clip's source jump too, at that frame or beside it."""
    if not (source := played.clip.source):
        return False
    steps = length(np.diff(source.at(played.times), axis=0)).max(axis=1, keepdims=True)
    return bool((steps > _SOURCE_POP * _steps_around(steps))[max(frame - 1, 0) : frame + 2].any())


def _steps_around(steps: Array) -> Array:
    """Gives for each frame the second largest step near it, since a bad frame makes two large ones."""
    windows = sliding_window_view(np.pad(steps, ((_AROUND, _AROUND), (0, 0))), 2 * _AROUND + 1, axis=0)
    return np.sort(np.delete(windows, _AROUND, axis=2))[..., -2]
