"""A body plan is a trunk with labelled chains. A humanoid is the plan that also has roles."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from ..maths.arrays import Array
from ..model.body import HEAD, TAIL, Label, LimbKind
from ..model.scene import Node


class Build(StrEnum):
    """The kind of a body. `BodyPlan.takes_clips_of` says between which kinds clips go."""

    HUMANOID = "humanoid"
    BIPED = "biped"  # upright, but with too few joints for the humanoid's roles
    BIRD = "bird"  # or anything else with wings alone, or with two legs under a level back
    QUADRUPED = "quadruped"
    MANY_LEGGED = "many-legged creature"
    SWIMMER = "swimmer"
    SNAKE = "snake"
    OTHER = "thing of no known build"


PERSONS = (Build.HUMANOID, Build.BIPED)


class Chain(NamedTuple):
    joints: tuple[Node, ...]  # from the trunk outward, each below the last
    tip: Array  # where the last bone ends, in the world, at rest
    foot: Node | None = None  # a leg's foot, if that hangs elsewhere, as in an IK rig
    socket: Array | None = None  # for a hand or a shoe that floats: where its limb would join the trunk
    hinge: Node | None = None  # for a stiff leg whose joint is at its sole: the joint that carries its socket


@dataclass
class BodyPlan:
    build: Build
    hips: Node  # the joint that carries the body
    rest: Array  # the pose that it was found in
    forward: Array  # the way that it faces in that pose
    trunk: list[Node] = field(default_factory=list)  # the joints that chains hang from, from the hips down
    chains: dict[Label, Chain] = field(default_factory=dict)  # the head's begins with the neck
    leaders: dict[Node, Node] = field(default_factory=dict)  # what a joint moves with, where that is not its parent

    def limbs(self, kind: LimbKind) -> dict[Label, Chain]:
        return {label: chain for label, chain in self.chains.items() if label.kind == kind}

    def takes_clips_of(self, source: BodyPlan) -> bool:
        """Tells whether a source's motion means anything on this body.

        Little tells a penguin from a biped, or a snake from a swimmer with no fins, so each takes the other's. Any
        trunk can move one that has no limbs.
        """
        if self.build in (Build.BIPED, Build.BIRD):
            return source.build in (*PERSONS, Build.BIRD)
        if self.build is Build.HUMANOID:
            return source.build in PERSONS
        if {self.build, source.build} == {Build.SNAKE, Build.SWIMMER}:
            return not (self.limbs("fin") or source.limbs("fin"))
        return self.build in (source.build, Build.OTHER)

    def description(self) -> str:
        """Says what it was taken for, such as "a quadruped with 4 legs and a tail"."""
        counts = Counter(label.kind for label in self.chains if label.side)
        parts = [f"{count} {kind}{'s' * (count > 1)}" for kind, count in counts.items()] + ["a tail"] * (
            TAIL in self.chains
        )
        if self.build is Build.HUMANOID or not parts:
            return f"a {self.build}"
        whole = "an upper body" if self.build is Build.BIPED and not counts["leg"] else f"a {self.build}"
        return f"{whole} with {', '.join(parts[:-1])}{' and ' * (len(parts) > 1)}{parts[-1]}"

    def labels(self) -> dict[Node, str]:
        """Names the part that each joint belongs to."""
        found = dict.fromkeys(self.trunk, "trunk")
        for label, chain in self.chains.items():
            found |= dict.fromkeys(filter(None, (*chain.joints, chain.foot)), str(label))
        return found

    def facts(self) -> dict[str, Any]:
        """Spells it as `inspect` shows it. Its chains are as a mapping file states them."""
        chains = {
            str(label): [joint.label for joint in (chain.joints[0], chain.joints[-1], chain.foot) if joint]
            for label, chain in sorted(self.chains.items(), key=lambda pair: (pair[0] != HEAD, pair[0] == TAIL))
        }
        return {"build": self.build.value, "trunk": [joint.label for joint in self.trunk], "chains": chains}
