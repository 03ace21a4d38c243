"""Which joint of the source moves which joint of the target, where the two do not have the same roles."""

from __future__ import annotations

import numpy as np

from ...model.roles import ARMS, FINGERS, LONG_FINGERS, SPINE, Role, Side
from ..poses.figure import Figure

HIPS_LEVEL, CHEST_LEVEL, HEAD_LEVEL = 0, 1, 2  # the scale on which joints of two different spines are compared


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
