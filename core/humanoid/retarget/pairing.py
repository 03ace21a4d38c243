"""Which joint of the source moves which joint of the target, where the two do not have the same roles."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...maths.arrays import Array, across, length, unit
from ...model.roles import ARMS, FINGERS, LIMBS, LONG_FINGERS, SPINE, Role, Side
from ..poses.figure import Figure

HIPS_LEVEL, CHEST_LEVEL, HEAD_LEVEL = 0, 1, 2  # the scale on which joints of two different spines are compared

# Where a twist joint lies, in shares of its bone's length: how far along it, and how far to one side.
_FIRST_TWIST, _LAST_TWIST, _MOST_TWIST_OFFSET = 0.15, 1.02, 0.02


class TwistJoint(NamedTuple):
    """An unmapped joint that lies along a forearm or a shin."""

    row: int
    bone: int  # the row of the forearm or shin
    end: int  # the row of the hand or foot
    share: float  # of the way from the bone's start to its end
    axis: Array


def paired_rows(source: Figure, target: Figure) -> dict[int, int]:
    """The source's row for each of the target's. Spines are left out unless both have the same roles.

    A finger that the source lacks follows the one before it, so a mitten's single finger moves all four.
    """
    spines_match = all((role in source.rows) == (role in target.rows) for role in SPINE)
    pairs = {
        row: source.rows[role]
        for role, row in target.rows.items()
        if role in source.rows and (spines_match or role not in SPINE)
    }
    for side in Side:
        pairs |= dict.fromkeys(target.palm_bones[side], source.rows[ARMS[side].end])
        source_roles: tuple[Role, ...] = ()
        for finger in LONG_FINGERS:
            roles = FINGERS[side][finger]
            source_roles = roles if roles[0] in source.rows else source_roles
            for role, source_role in zip(roles, source_roles, strict=False):
                if role in target.rows and source_role in source.rows:
                    pairs[target.rows[role]] = source.rows[source_role]
    return pairs


def spine_levels(figure: Figure) -> dict[int, float]:
    """The level of every joint from the hips to the head, mapped or not, by row."""
    rows = [figure.rows[Role.HEAD]]
    while rows[0] != figure.rows[Role.HIPS]:
        rows.insert(0, int(figure.parents[rows[0]]))
    chest = next(figure.rows[role] for role in reversed(SPINE) if role in figure.rows)
    first, top = rows.index(figure.rows[Role.SPINE]), rows.index(chest) if chest in rows else len(rows) - 2
    levels = np.interp(np.arange(len(rows)), [first - 1, top, len(rows) - 1], [HIPS_LEVEL, CHEST_LEVEL, HEAD_LEVEL])
    return dict(zip(rows, levels.tolist(), strict=True))


def find_twist_joints(figure: Figure, paired: set[int]) -> list[TwistJoint]:
    found = []
    for _, lower, end in LIMBS:
        bone, along = figure.rows[lower], figure.span(lower, end)
        taken = paired.union(figure.subtree(figure.rows[end]))
        for row in figure.subtree(bone)[1:]:
            node = figure.scene.nodes[row]
            if row in taken or not node.is_joint or node.is_helper:
                continue
            offset = figure.at_row(row) - figure.at(lower)
            share, aside = float(offset @ along / (along @ along)), length(across(offset, unit(along)))
            if _FIRST_TWIST < share < _LAST_TWIST and aside < _MOST_TWIST_OFFSET * length(along):
                found.append(TwistJoint(row, bone, figure.rows[end], min(share, 1), unit(along)))
    return found
