"""All that the arms' solver needs to know of the character's mesh, measured once."""

from __future__ import annotations

from typing import NamedTuple

from ...model.roles import Side
from .hulls import Hull, measure_hulls
from .mannequin import arm_length
from .surface import Part, Probes, Surface

_FOREARM_POINTS, _HAND_POINTS = 20, 28
_GIVE = 0.006  # of the height: flesh and cloth give way by this much, and a hull is a little larger than its skin


class Body(NamedTuple):
    hulls: dict[int, Hull]  # by the number of their zone
    forearms: list[Probes]  # for each side
    hands: list[Probes]
    arm_length: float
    height: float

    @property
    def give(self) -> float:
        return _GIVE * self.height


def measure_body(surface: Surface) -> Body | None:
    """None if an arm has no mesh. A mitten that is all forearm, or a hand that floats, stands for both parts."""
    forearms, hands = [], []
    for side in Side:
        forearm, hand = (surface.vertices(part, side=side) for part in (Part.FOREARM, Part.HAND))
        if not len(forearm) + len(hand):
            return None
        forearms.append(surface.spread(forearm if len(forearm) else hand, _FOREARM_POINTS))
        hands.append(surface.spread(hand if len(hand) else forearm, _HAND_POINTS))
    return Body(measure_hulls(surface), forearms, hands, arm_length(surface.figure), surface.height)
