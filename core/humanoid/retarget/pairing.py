"""Which joint of one humanoid moves which of another, beyond the roles that they share."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...maths.arrays import Array, across, length, unit
from ...model.roles import LIMBS
from ..poses.figure import Figure
from ..role_names import FINGERS, SIDES, finger_roles

_SPINE = ("spine", "chest", "upperChest")


class Twister(NamedTuple):
    """An unmapped joint that lies along a forearm or shin."""

    row: int
    owner: int
    end: int
    share: float  # of the way from the owner to the end
    axis: Array


def paired_rows(source: Figure, target: Figure) -> dict[int, int]:
    """The source's row for each of the target's, but for the back. A mitten's one finger moves all four."""
    is_alike = all((role in source.rows) == (role in target.rows) for role in _SPINE)
    pairs = {
        row: source.rows[role]
        for role, row in target.rows.items()
        if role in source.rows and (is_alike or role not in _SPINE)
    }
    for side in SIDES:
        pairs |= dict.fromkeys(target.other_palms[side], source.rows[side + "Hand"])
        nearest: list[str] = []
        for finger in list(FINGERS)[1:]:
            roles = finger_roles(side, finger)
            nearest = roles if roles[0] in source.rows else nearest
            for role, other in zip(roles, nearest, strict=False):
                if role in target.rows and other in source.rows:
                    pairs[target.rows[role]] = source.rows[other]
    return pairs


def back(figure: Figure) -> dict[int, float]:
    """The joints from the hips to the head, each with its place: 0 at the hips, 1 at the chest's top, 2 at the head."""
    rows = [figure.rows["head"]]
    while rows[0] != figure.rows["hips"]:
        rows.insert(0, int(figure.parents[rows[0]]))
    chest = next(figure.rows[role] for role in reversed(_SPINE) if role in figure.rows)
    first, top = rows.index(figure.rows["spine"]), rows.index(chest) if chest in rows else len(rows) - 2
    places = np.interp(np.arange(len(rows)), [first - 1, top, len(rows) - 1], [0, 1, 2])
    return dict(zip(rows, places.tolist(), strict=True))


def twisters(figure: Figure, paired: set[int]) -> list[Twister]:
    found = []
    for _, lower, end in LIMBS:
        owner, along = figure.rows[lower], figure.at(end) - figure.at(lower)
        taken = paired.union(figure.family(figure.rows[end]))
        for row in figure.family(owner)[1:]:
            node, offset = figure.scene.nodes[row], figure.place(row) - figure.at(lower)
            share = float(offset @ along / (along @ along))
            is_on_line = 0.15 < share < 1.02 and length(across(offset, unit(along))) < 0.02 * length(along)
            if node.is_joint and not node.is_helper and row not in taken and is_on_line:
                found.append(Twister(row, owner, figure.rows[end], min(share, 1), unit(along)))
    return found
