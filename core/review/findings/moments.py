"""A few poses that True Pose made for a character: its T-pose, or some frames of a borrowed clip."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...maths import trs
from ...maths.arrays import Array, length
from ...report import Measure, Report
from ..character import Character
from .gauge import Played

_FRAMES = 8  # of a clip: a wrong bone shows for most of it
_APART = 0.1  # of its size: a source whose bones change their lengths by more comes apart
_FOLLOWING = 0.01  # of the character's size: a node that drifts less from some joint follows that joint


class Moments(NamedTuple):
    name: str  # the clip's, or the pose's type
    times: Array | None  # None for a pose
    worlds: Array  # shaped (frame, node, 4, 4)
    is_thrown: Array  # for each node, whether the clip itself moves it away from the body, as with a thrown weapon

    def warn(self, report: Report, code: str, frame: int, measure: Measure, about: list[str], **facts: Any) -> None:
        """Reports a finding at one of the frames."""
        seconds = None if self.times is None else float(self.times[frame])
        where, when = ("the T-pose", "") if seconds is None else (f"'{self.name}'", f" at {seconds:.2f} s")
        measure = measure._replace(clip=self.name, seconds=seconds)
        report.warn(code, about=[self.name, *about], measure=measure, where=where, when=when, **facts)


def t_pose_of(character: Character) -> Moments:
    return Moments("TPose", None, character.upright[None], np.zeros(len(character.stand), bool))


def moments_of(character: Character, played: Played) -> Moments | None:
    """Picks frames of a borrowed clip, unless its source comes apart too, as a skeleton does that falls in a heap."""
    if not (source := played.clip.source):
        return None
    frames = np.unique(np.linspace(0, len(played.times) - 1, _FRAMES).astype(int))
    places, parents = source.at(played.times[frames]), np.array(source.parents)
    bones = length(places - places[:, parents])[:, parents >= 0]
    if np.ptp(bones, axis=0).max(initial=0) > _APART * np.ptp(places, axis=1).max():
        return None
    worlds = played.worlds[frames]
    return Moments(played.clip.name, played.times[frames], worlds, character.below(_thrown(character, played, worlds)))


def _thrown(character: Character, played: Played, worlds: Array) -> list[int]:
    """Lists the rows outside the body that the clip slides, and not just so that they follow one of its joints."""
    keyed = [
        row
        for row in np.flatnonzero(~character.leads_to_body).tolist()
        if (track := played.clip.track(character.scene.nodes[row].name, "translation"))
        and (track.values != track.values[0]).any()
    ]
    if not (keyed and character.labels):
        return keyed
    joints = worlds[:, character.leads_to_body]
    seen = trs.invert(joints)[..., :3, :] @ worlds[:, keyed][..., 3].swapaxes(1, 2)[:, None]
    drift = length(np.ptp(joints[0, :, :3, :3] @ seen, axis=0).swapaxes(1, 2)).min(axis=0)
    return [row for row, own in zip(keyed, drift, strict=True) if own > _FOLLOWING * character.size]
