"""Corrects the chains that were found with those that a user has stated."""

from __future__ import annotations

import numpy as np

from ..errors import TruePoseError
from ..maths.arrays import Array, Y, cross
from ..model.body import HEAD, TAIL, Label
from ..model.scene import Node
from .making import Paths
from .outline import Outline


def corrected(outline: Outline, paths: Paths, stated: dict[Label, list[Node]]) -> Paths:
    """Puts stated chains in place of those with their labels, and drops any other chain that shares their joints."""
    own = Paths()
    for label, nodes in stated.items():
        if strays := [node.label for node in nodes if node not in outline.number]:
            raise TruePoseError(f"the body's {label} cannot be used: '{strays[0]}' is not in the character's skeleton")
        if nodes:
            first, last, *foot = (outline.number[node] for node in (nodes * 2 if len(nodes) == 1 else nodes))
            if not (path := outline.path(first, last)):
                raise TruePoseError(
                    f"the body's {label} cannot be used: '{nodes[1].label}' is not below '{nodes[0].label}'"
                )
            own[label] = path, next(iter(foot), None)
    taken = {joint for path, _ in own.values() for joint in path}
    return {label: each for label, each in paths.items() if label not in stated and taken.isdisjoint(each[0])} | own


def stated_forward(outline: Outline, paths: Paths, forward: Array) -> Array:
    """Turns the facing round if the sides, or else the head and the tail, now say so."""
    lefts = [
        outline.ends[path[-1]] * label.side.outward
        for label, (path, _) in paths.items()
        if label.side and label.mirror in paths
    ]
    if lefts:
        return forward if cross(np.sum(lefts, axis=0), Y) @ forward >= 0 else -forward
    ends = [outline.ends[paths[label][0][-1]] if label in paths else outline.at.mean(axis=0) for label in (HEAD, TAIL)]
    return forward if (ends[0] - ends[1]) @ forward >= 0 else -forward
