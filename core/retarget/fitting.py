"""The steps that fit a clip to the character's body, once its joints turn as the source's do."""

from __future__ import annotations

from enum import IntEnum
from functools import cached_property

import numpy as np

from ..humanoid.poses.figure import Figure
from ..humanoid.poses.followers import find_followers
from ..report import Report
from .contacts.arms import correct_arms
from .contacts.body import BodyShape, measure_body
from .contacts.feet import plant_feet, steady_pelvis, straighten_stiff_legs
from .contacts.floor import Floor
from .contacts.misses import warn_of_miss
from .contacts.motion import Motion
from .contacts.support import Support
from .contacts.surface import Surface
from .contacts.touches import find_touches
from .contacts.trailing import Trailer, clear_trailers, find_trailers, find_wielded
from .extra_joints import find_twist_joints, follow, share_twist


class Fit(IntEnum):
    """How closely a clip is fitted to the body. Each level includes those before it."""

    FLOOR = 0
    PLANTED_FEET = 1
    CONTACTS = 2
    STATED_CONTACTS = 3  # on a clip of the character's own build too


class Fitter:
    """A fitter of clips to one character. It measures the mesh once, and only as far as the clips need."""

    def __init__(self, figure: Figure, report: Report) -> None:
        """Finds the twist joints and followers of a figure, which must stand in its T-pose."""
        self.figure, self._report = figure, report
        self._twist_joints, self.followers = find_twist_joints(figure), find_followers(figure)
        rows = [joint.row for joint in self._twist_joints] + [follower.row for follower in self.followers]
        self.driven = {figure.scene.nodes[row] for row in rows}

    @cached_property
    def _surface(self) -> Surface:
        return Surface(self.figure, self.followers)

    @cached_property
    def _floor(self) -> Floor:
        return Floor(self._surface)

    @cached_property
    def _body(self) -> BodyShape | None:
        return measure_body(self._surface)

    @cached_property
    def _trailers(self) -> list[Trailer]:
        return find_trailers(self._surface, self._floor.height)

    @cached_property
    def _wielded(self) -> list[Trailer]:
        return find_wielded(self._surface)

    def fit_retargeted(self, target: Motion, source: Motion, fit: Fit) -> None:
        """Fits a retargeted clip, and moves the joints that no role drives."""
        keyed, support = target.clip.animated_nodes(), Support(source)
        self.fit(target, source, fit, support=support)
        floor = self._floor.height + self.figure.leg_length * support.level
        if fit >= Fit.CONTACTS:
            clear_trailers(target, self._wielded, floor, keyed)
        share_twist(target, self._twist_joints)
        follow(target, self.followers)
        clear_trailers(target, self._trailers, floor, keyed)

    def fit(
        self, target: Motion, source: Motion, fit: Fit, is_same_skeleton: bool = False, support: Support | None = None
    ) -> None:
        """Fits a clip to the floor, and to planted feet and contacts as far as `fit` asks.

        On the same skeleton, feet roll and hands rest as they were meant to, which a guess could only spoil.
        """
        if not self._floor.has_soles and fit is Fit.FLOOR:
            self._floor.copy_clearance(target, source)
            return
        support = support or Support(source)
        if not is_same_skeleton:
            self._floor.level_long_feet(target, source, support)
        if fit >= Fit.PLANTED_FEET:
            steady_pelvis(target, source)
            straighten_stiff_legs(target, self._floor)
        self._floor.ground(target, support)
        if fit >= Fit.PLANTED_FEET:
            plant_feet(target, source, support, self._floor)
        if fit < Fit.CONTACTS:
            return
        if self._body is None:
            self._report.warn("no-body-to-measure")
            return
        touches = find_touches(source, target, support, self._floor.height)
        if is_same_skeleton:
            touches = touches._replace(resting=np.zeros_like(touches.resting))
        times, misses = correct_arms(target, self._body, touches)
        for kind, distances in misses._asdict().items():
            warn_of_miss(self._report, kind, target.clip.name, times, distances, self._body.height)
