"""Keeps bones that hang apart from their limbs on them, all through a clip."""

from __future__ import annotations

import numpy as np

from ...maths import trs
from ..contacts.motion import Motion
from ..poses.followers import Follower


def follow(motion: Motion, followers: list[Follower]) -> None:
    for row, leader, offset in followers:
        motion.pin(row, motion.world(leader) @ offset)


def rejoin_limbs(motion: Motion) -> None:
    """Puts a foot that hangs from the root back on the end of its shin."""
    figure = motion.figure
    for row in np.flatnonzero(figure.leaders != figure.parents).tolist():
        leader = int(figure.leaders[row])
        offset = trs.invert(figure.worlds[leader]) @ figure.worlds[row, :, 3]
        motion.place({row: motion.world(leader)[:, :3] @ offset})
