"""Where a few nodes are in the world while a clip plays, without working out all the others."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..maths import kinematics, trs
from ..maths.arrays import Array
from ..model.clip import Clip
from ..model.scene import Node
from .motion import sample_nodes


def with_ancestors(nodes: Iterable[Node]) -> list[Node]:
    """Parents first."""
    return list(dict.fromkeys(each for node in nodes for each in reversed([node, *node.ancestors()])))


def worlds_of(nodes: list[Node], local: Array) -> dict[Node, Array]:
    """For nodes as `with_ancestors` gives them, and their local transforms, shaped (node, ..., 10)."""
    rows: dict[Node | None, int] = {node: row for row, node in enumerate(nodes)}
    parents = np.array([rows.get(node.parent, -1) for node in nodes])
    return dict(zip(nodes, kinematics.to_world(trs.to_matrix(local), parents), strict=True))


def played_worlds(nodes: list[Node], clip: Clip, times: Array) -> dict[Node, Array]:
    return worlds_of(nodes, sample_nodes(nodes, clip, times))
