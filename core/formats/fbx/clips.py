"""Samples takes into clips."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...animation.bundle import Bundle
from ...animation.error_bounds import ErrorBounds
from ...animation.sampling import Evaluate, Knots, Spans, sample_tracks
from ...maths import trs
from ...maths.arrays import Array
from ...maths.tolerances import SAMPLING_ERROR
from ...model.clip import Clip, WeightChannel
from ...model.scene import Node, Scene
from .chain import Chain, Models
from .layers import AnimatedProperty
from .shapes import ShapeChannel
from .takes import Take


class Placement(NamedTuple):
    """A model's node, and the helper above it that holds its translation and undoes its parent's scale."""

    node: Node
    helper: Node | None


class TakeSampler:
    def __init__(self, take: Take, models: Models, fps: float) -> None:
        self._take, self._fps = take, fps
        self._chain, self._count = Chain(models, take), len(models.objects)
        self._knots = Knots(*take.curves.knots(take.begin, take.end))

    def uneven_undos(self) -> Array:
        """The models that, at some time in the take, must undo a scale that is not uniform."""
        rows, undos = self._sample("undo", np.flatnonzero(self._chain.undoes), np.full(self._count, 1e-3))
        return rows[undos.largest(~trs.is_uniform(undos.values))] if undos else rows

    def clip(
        self, scene: Scene, placed: list[Placement], channels: Sequence[ShapeChannel], bounds: ErrorBounds
    ) -> Clip:
        clip = Clip(self._take.name, self._take.end - self._take.begin)
        index, tolerances = scene.index(), bounds.sampling_tolerances()
        has_helper = np.array([place.helper is not None for place in placed], bool)
        own, outer = [place.node for place in placed], [place.helper or place.node for place in placed]
        for part, path, rows, nodes in (
            ("translation", "translation", np.arange(self._count), outer),
            ("rotation", "rotation", np.arange(self._count), own),
            ("folded_scale", "scale", np.flatnonzero(~has_helper), own),
            ("scale", "scale", np.flatnonzero(has_helper), own),
            ("undo", "scale", np.flatnonzero(has_helper), outer),
        ):
            rows, bundle = self._sample(part, rows, tolerances[path][[index[node.name] for node in nodes]])
            for row, track in zip(rows.tolist(), bundle.tracks() if bundle else [], strict=True):
                clip.set_track(nodes[row].name, path, track)
        self._add_weights(clip, channels, bounds)
        return clip

    def _sample(self, part: str, rows: Array, tolerances: Array) -> tuple[Array, Bundle | None]:
        """Those of `rows` whose `part` the take drives, and their tracks."""
        driven = np.zeros(len(rows), bool)
        for values, positions, sources in self._chain.inputs(part, rows):
            driven[positions[values.is_driven[sources]]] = True
        rows = rows[driven]
        if not len(rows):
            return rows, None
        method: Callable[[Array, Array], Array] = getattr(self._chain, part)
        inputs = self._chain.inputs(part, rows)
        return rows, self._tracks(lambda i, times: method(rows[i], times), inputs, tolerances[rows])

    def _tracks(
        self, evaluate: Evaluate, inputs: list[tuple[AnimatedProperty, Array, Array]], tolerances: Array
    ) -> Bundle:
        tables = []
        for values, positions, sources in inputs:
            curves = values.curves(sources)
            tables.append(np.full((len(tolerances), curves.shape[1]), -1))
            tables[-1][positions] = curves
        table, take = np.hstack(tables), self._take
        tolerances = np.where(take.curves.are_flat(table), np.inf, tolerances)
        return sample_tracks(evaluate, self._knots.of(table), Spans(take.begin, take.end, self._fps), tolerances)

    def _add_weights(self, clip: Clip, channels: Sequence[ShapeChannel], bounds: ErrorBounds) -> None:
        saved = np.array([channel.percent for channel in channels]).reshape(-1, 1)
        percents = AnimatedProperty(self._take, [channel.target for channel in channels], saved)
        shapes = [
            (row, slot)
            for row in np.flatnonzero(percents.is_driven).tolist()
            for slot in range(len(channels[row].shapes))
        ]
        if not shapes:
            return
        rows, slots = np.array(shapes).T

        def evaluate(tracks: Array, times: Array) -> Array:
            percent = percents.at(rows[tracks], times)[:, 0]
            weights = percent / 100
            for row in (row for row in set(rows.tolist()) if channels[row].full_weights != [100]):
                i = np.flatnonzero(rows[tracks] == row)
                weights[i] = channels[row].shape_weights(percent[i])[np.arange(len(i)), slots[tracks[i]]]
            return weights[:, None]

        names = [(channels[row].node.name, channels[row].shapes[slot]) for row, slot in shapes]
        tolerances = SAMPLING_ERROR * bounds.size / np.maximum([bounds.of_shape(*name) for name in names], 1e-9)
        bundle = self._tracks(evaluate, [(percents, np.arange(len(rows)), rows)], np.minimum(tolerances, 1e-3))
        clip.weights += [WeightChannel(*name, track) for name, track in zip(names, bundle.tracks(), strict=True)]
