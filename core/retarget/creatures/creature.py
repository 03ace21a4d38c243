"""A body at rest on the floor, with its chains as rows and points, as retargeting needs either side."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...body.plan import BodyPlan, Build, Chain
from ...body.posed import Posed
from ...body.standing import heading, stance
from ...maths import quaternion, trs
from ...maths.arrays import Array, Y, Z, length, longest_side, unit
from ...maths.tolerances import FLOAT_NOISE
from ...model.body import HEAD, TAIL, Label
from ...model.scene import Node, Scene
from ...model.skeletons import main_skeleton
from ...rig.parts import Probes, shown_parts

LEGLESS = (Build.SWIMMER, Build.SNAKE)
_NO_LENGTH = 0.02  # of a chain: a last bone that is shorter only marks its end
_REARED = 0.6  # of the length of its tail: a snake that is taller was modelled with its neck up
_ANKLE = 0.18  # of a leg's length: the foot begins at the first joint that is this near the sole


class Limb(NamedTuple):
    """A chain of bones. Its points are their joints, and then its tip."""

    rows: list[int]
    carriers: list[int]  # the row that each point is fixed to
    offsets: Array  # each point in its carrier's space
    rest: Array  # the points at rest
    foot: int | None  # that hangs elsewhere
    floats: bool
    is_stilt: bool = False  # it moves as one that floats, but its top stays in its socket

    def points(self, worlds: Array) -> Array:
        """Gives them shaped (frame, point, 3), for worlds shaped (frame, node, 4, 4)."""
        return (worlds[:, self.carriers, :3] @ self.offsets[..., None])[..., 0]

    @property
    def length(self) -> float:
        return float(length(np.diff(self.rest, axis=0)).sum()) or FLOAT_NOISE

    @property
    def is_stiff(self) -> bool:
        """Whether it is one bone that stays on the body, and so cannot shorten."""
        return len(self.rest) == 2 and (self.is_stilt or not self.floats)

    def shares(self, count: int | None = None) -> Array:
        """Gives how far along the first `count` bones each of their points lies, from 0 to 1."""
        ways = np.append(0, np.cumsum(length(np.diff(self.rest, axis=0))[:count]))
        return ways / (ways[-1] or 1)

    @property
    def ankle(self) -> int:
        """How many bones a leg has above its foot."""
        is_low = self.rest[2:-1, 1] - self.rest[-1, 1] < _ANKLE * self.length
        return 2 + int(is_low.argmax()) if is_low.any() else len(self.rows)


class Creature(Posed):
    def __init__(self, scene: Scene, plan: BodyPlan, quarters: int) -> None:
        """Stands it facing so many quarter turns from +Z."""
        pose, self.floor = stance(scene, plan)
        index, self.plan = scene.index(), plan
        super().__init__(scene, pose, index[plan.hips.name])
        at_rest, self.trunk = scene.worlds(plan.rest), [index[joint.name] for joint in plan.trunk]
        leaders = {index[node.name]: index[leader.name] for node, leader in plan.leaders.items()}
        if outsiders := _skinned_outsiders(scene, plan):
            leaders |= {index[joint.name]: self.hips for joint in outsiders} | {self.hips: -1}
        self.lead(leaders)
        self.facing = quaternion.from_axis_angle(Y, quarters * np.pi / 2)
        self.forward = quaternion.rotate(self.facing, Z).round()
        turn = quaternion.to_matrix(quaternion.from_axis_angle(Y, quarters * np.pi / 2 - heading(plan.forward)))
        self.move(self.subtree(self.hips), trs.affine(turn))
        self.limbs = {label: self._limb(chain, index, at_rest) for label, chain in plan.chains.items()}
        # A snake that was modelled with its neck up would fold over if it reared again, so only its tail follows.
        rise = np.ptp(np.vstack([self.at_row(self.hips), *(each.rest for each in self.limbs.values())])[:, 1])
        self.is_reared = plan.build is Build.SNAKE and scene.has_bind and rise > _REARED * self.limbs[TAIL].length
        if self.is_reared:
            self.limbs.pop(HEAD, None)
        if plan.build is Build.SNAKE:
            self._straighten()
        self.legs = {label: limb for label, limb in self.limbs.items() if label.kind == "leg"}
        spans = [
            limb.length for limb in self.legs.values() or (each for label, each in self.limbs.items() if label.side)
        ]
        if plan.build in LEGLESS:
            spans = [sum(limb.length for label, limb in self.limbs.items() if not label.side)]
        self.size = float(np.mean(spans if spans and plan.build is not Build.OTHER else [scene.size()])) or 1.0

    def _limb(self, chain: Chain, index: dict[str, int], at_rest: Array) -> Limb:
        rows = [index[joint.name] for joint in chain.joints]
        carriers, points = [*rows, rows[-1]], np.vstack([at_rest[rows, :3, 3], chain.tip])
        bones = length(np.diff(points, axis=0))
        if chain.socket is not None:
            holder = self.trunk[-1] if self.trunk and chain.socket[1] > at_rest[self.hips, 1, 3] else self.hips
            carriers = [index[chain.hinge.name] if chain.hinge else holder, rows[0]]
            points = np.array([chain.socket, chain.tip])
        elif len(rows) > 1 and bones[-1] < _NO_LENGTH * bones.sum():
            rows, carriers, points = rows[:-1], carriers[:-1], points[:-1]
        offsets = (trs.invert(at_rest[carriers]) @ np.insert(points, 3, 1, axis=1)[..., None])[..., 0]
        limb = Limb(
            rows, carriers, offsets, points, index[chain.foot.name] if chain.foot else None, chain.socket is not None
        )
        return limb._replace(rest=limb.points(self.worlds[None])[0], is_stilt=chain.hinge is not None)

    def _straighten(self) -> None:
        """Lays a snake along its length, since it may have been modelled in a coil."""
        for label, way in ((HEAD, self.forward), (TAIL, -self.forward)):
            limb = self.limbs.get(label)
            for bone, row in enumerate(limb.rows[: -1 if label == HEAD else None] if limb else ()):
                start, end = self.limbs[label].points(self.worlds[None])[0, bone : bone + 2]
                turn = quaternion.to_matrix(quaternion.between(end - start, way))
                self.move(self.subtree(row), trs.affine(turn, start - turn @ start))
        self.limbs = {
            label: limb._replace(rest=limb.points(self.worlds[None])[0]) for label, limb in self.limbs.items()
        }

    def girdles(self, worlds: Array) -> tuple[Array, Array]:
        """Gives the middle of where the hindmost limbs start, and of the foremost, for each frame."""
        pairs: dict[tuple[str, int], list[Array]] = {}
        for label, limb in self.limbs.items():
            if label.side and label.kind != "fin" and (label.kind == "leg" or len(self.legs) <= 2):
                pairs.setdefault((label.kind, label.order), []).append(limb.points(worlds)[:, 0])
        order = sorted(pairs, key=lambda key: (key[0] == "leg", key[1]))
        ends = [np.mean(pairs[key], axis=0) for key in order] or [worlds[:, self.hips, :3, 3]]
        return ends[-1], ends[0]

    def centre(self, worlds: Array) -> Array:
        """Gives the point whose way over the floor is the body's: between the tops of the legs, or else the hips."""
        tops = [limb.points(worlds)[:, 0] for limb in self.legs.values()]
        return np.mean(tops or [worlds[:, self.hips, :3, 3]], axis=0)

    @cached_property
    def levels(self) -> dict[int, float]:
        """How far along the trunk each of its bones lies, from the rear. A legless one is all trunk."""
        if self.plan.build is Build.OTHER:
            return {row: (number + 0.5) / len(self.trunk) for number, row in enumerate(self.trunk)}
        middles = {}
        carried = {row for limb in self.limbs.values() for row in limb.rows[:1]}.union(self.trunk)
        for row in self.trunk:
            ends = [self.at_row(each) for each in self.followers[row] if each in carried] or [self.at_row(row)]
            middles[row] = (self.at_row(row) + np.mean(ends, axis=0)) / 2
        rear, front = (each[0] for each in self.girdles(self.worlds[None]))
        if self.plan.build in LEGLESS:
            chains = [self.limbs[label] for label in (HEAD, TAIL) if label in self.limbs]
            for limb in chains:
                middles |= dict(zip(limb.rows, (limb.rest[1:] + limb.rest[:-1]) / 2, strict=True))
            along = np.vstack([self.at_row(self.hips), *(limb.rest for limb in chains)]) @ self.forward
            rear, front = along.min() * self.forward, (along.max() + self.is_reared * np.ptp(along)) * self.forward
        line = front - rear if length(front - rear) > _NO_LENGTH * self.size else self.forward * self.size
        found = {row: float((at - rear) @ unit(line) / length(line)) for row, at in middles.items()}
        return dict(sorted(found.items(), key=lambda pair: pair[1]))

    @cached_property
    def probes(self) -> Probes | None:
        parts = [part for part in shown_parts(self.scene) if part.mesh.skin or part.rows[0] in self.subtree(self.hips)]
        return Probes(self.scene, parts, [part.at(self.worlds) for part in parts], self.size) if parts else None

    @cached_property
    def extent(self) -> float:
        """The longest side of the box round its skin, or else round its joints."""
        joints = self.worlds[self.subtree(self.hips), :3, 3]
        return longest_side(self.probes.at(self.worlds[None])[0] if self.probes else joints) or self.size

    def probes_of(self, label: Label | None) -> Array:
        """Tells which probes a chain carries. None gives those that bear on the floor, which arms and wings do not."""
        assert self.probes
        if label:
            limb, twin = self.limbs[label], self.legs.get(label.mirror)
            # Two legs that start at one place each carry half of the belly.
            is_flank = twin and len(limb.rows) > 1 and length(limb.rest[0] - twin.rest[0]) < _NO_LENGTH * limb.length
            return np.isin(self.probes.carriers, self.subtree(limb.rows[bool(is_flank)]))
        free = [self.probes_of(each) for each in self.limbs if each.kind in ("arm", "wing")]
        solid: Array = np.isin(self.probes.carriers, self.subtree(self.hips)) & ~np.any(free, axis=0)
        return solid


def _skinned_outsiders(scene: Scene, plan: BodyPlan) -> list[Node]:
    """Lists the joints outside a body that hold some of its skin, and would stretch it as the body travels.

    A root may have stray weights, and a helper holds the vertices that have none. Other joints may be a prop's.
    """
    above, outside = (
        set(plan.hips.ancestors()),
        scene.weighted_joints() - scene.with_descendants([plan.hips, *plan.leaders]),
    )
    return [
        joint
        for joint in (main_skeleton(scene) if outside else ())
        if joint in outside and (joint in above or joint.is_helper or plan.build is Build.OTHER)
    ]
