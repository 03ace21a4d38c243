"""Finds the plans of a character and of a source, and refuses those that are not alike."""

from __future__ import annotations

from collections.abc import Mapping

from ...body.doubts import stray_limbs
from ...body.plan import BodyPlan, Build
from ...body.search import find_body, humanoid_body
from ...body.standing import stand_quarters
from ...errors import TruePoseError
from ...humanoid.poses.figure import Figure
from ...model.scene import Node, Scene
from ...report import Report
from .creature import Creature
from .retargeter import CreatureRetargeter


class Matcher:
    """A matcher of sources' bodies to one character's.

    A `Figure` is a humanoid in its T-pose, and None stands for anything else.
    """

    def __init__(self, character: Scene, figure: Figure | None, report: Report) -> None:
        self._plan, self._report = _plan_of(character, figure), report
        self._is_found = not (figure or character.stated_chains)
        self._quarters = stand_quarters(character, self._plan) if self._plan and not figure else 0
        self._target = self._plan and Creature(character, self._plan, self._quarters)

    @property
    def has_known_build(self) -> bool:
        return self._plan is not None and self._plan.build is not Build.OTHER

    def retargeter(
        self, source: Scene, name: str, figure: Figure | None, pairs: Mapping[Node, Node]
    ) -> CreatureRetargeter:
        """Makes the retargeter for a source. `pairs` has its joint for each of the character's, if both are one rig."""
        if self._plan and pairs and not (figure or source.stated_chains):
            for label, chain in self._plan.chains.items():
                nodes = [node for node in (chain.joints[0], chain.joints[-1], chain.foot) if node]
                if pairs.keys() >= set(nodes) and chain.socket is None:
                    source.stated_chains[label] = tuple(pairs[node].name for node in nodes)
        plan = _plan_of(source, figure)
        if not (plan and self._plan and self._target and (pairs or self._plan.takes_clips_of(plan))):
            theirs, own = (each.description() if each else "a model with no skeleton" for each in (plan, self._plan))
            raise TruePoseError(
                f"it cannot be mapped: it was taken for {theirs}, and the character for {own}. "
                "If either is wrong, state its body with --clip-map or --map"
            )
        if self._plan.build is Build.OTHER and plan.build is not Build.OTHER and not pairs:
            self._report.warn("limbs-not-carried", [name])
        elif self._is_found and (strays := stray_limbs(self._target.scene, self._plan)):
            self._report.warn("doubtful-body", [joint.label for joint in strays], body=self._plan.description())
        turn = self._quarters - (0 if figure else stand_quarters(source, plan))
        return CreatureRetargeter(Creature(source, plan, self._quarters), self._target, turn, self._report)


def _plan_of(scene: Scene, figure: Figure | None) -> BodyPlan | None:
    return humanoid_body(scene, figure.pose()) if figure else find_body(scene)
