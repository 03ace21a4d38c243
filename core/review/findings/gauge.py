"""Plays clips on the few vertices that stand in for a character, so that every frame can be measured."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...animation.motion import sample_nodes
from ...clips.sources import measured_times
from ...maths import kinematics, trs
from ...maths.arrays import Array, length
from ...model.clip import Clip
from ...model.roles import LEGS, TRUNK, BodyPart, Role
from ...report import Measure
from ...rig.parts import Probes
from ..character import Character

_SAME_PLACE = 0.0005  # of the character's size, which allows for rounding


class Played(NamedTuple):
    clip: Clip
    times: Array
    worlds: Array  # shaped (time, node, 4, 4)
    points: Array  # shaped (time, probe, 3)


class Gauge(Probes):
    """Plays a character's clips on its probes."""

    def __init__(self, character: Character) -> None:
        clouds = [character.standing_points[part] for part in character.parts]
        super().__init__(character.scene, character.parts, clouds, character.size)
        self.character, self.standing = character, self.at(character.stand[None])[0]

    def play(self, clip: Clip) -> Played:
        scene = self.character.scene
        times = measured_times(clip)
        local = trs.to_matrix(sample_nodes(scene.nodes, clip, times))
        worlds = kinematics.to_world(local, scene.parents()).swapaxes(0, 1)
        return Played(clip, times, worlds, self.at(worlds))

    def below(self, rows: list[int]) -> Array:
        """Tells which probes these nodes carry, with all that hangs from them."""
        return self.character.below(rows)[self.carriers]

    def measure(self, played: Played, amount: float, frame: int, probe: int) -> Measure:
        """Places a finding at a probe."""
        node, place = self.character.label(self.carriers[probe]), tuple(played.points[frame, probe].tolist())
        return Measure(float(amount), played.clip.name, float(played.times[frame]), node, place)

    @cached_property
    def on_body(self) -> Array:
        """Which lie on a humanoid's trunk, head and limbs, and not on hair, a cape, a tail or a prop."""
        character, parents = self.character, self.character.scene.parents()
        if not character.parts:
            return np.ones(len(self.carriers), bool)
        body = set(character.body)
        is_own: Array = np.array([part in body for part in character.parts])[self.parts]
        if not character.is_humanoid:
            return is_own
        is_body = np.zeros(len(parents) + 1, bool)
        for role, row in character.rows.items():
            while role.body_part is not BodyPart.FINGERS and row >= 0 and character.roles[row] and not is_body[row]:
                is_body[row], row = True, parents[row]
        # Some exporters nest a copy of a joint for each mesh that it carries.
        at = character.stand[:, :3, 3]
        for row in np.flatnonzero(length(at - at[parents]) < _SAME_PLACE * character.size).tolist():
            is_body[row] |= character.scene.nodes[row].is_joint and is_body[parents[row]]
        is_drawn = np.array([node.mesh is not None for node in character.scene.nodes])
        for row, node in enumerate(character.scene.nodes):  # a socket on the head holds a hat, or the head itself
            is_body[row] |= character.roles[row] is Role.HEAD and not node.is_joint and is_body[parents[row]]
        is_body[:-1] |= is_drawn & is_body[parents]
        held = [character.held[part][own] for part, own in zip(character.parts, self.vertices, strict=True)]
        found: Array = is_body[self.carriers] & is_own & ~np.concatenate(held)
        # What the trunk carries below the middle of the thighs is a skirt, a coat or a cape.
        is_trunk = np.array([role in TRUNK for role in character.roles])[self.carriers]
        thighs = [character.rows[role] for leg in LEGS.values() for role in leg[:2]]
        found &= ~is_trunk | (self.at(character.upright[None])[0, :, 1] > character.upright[thighs, 1, 3].mean())
        return found if found.any() else ~found
