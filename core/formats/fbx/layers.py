"""Evaluates one property of many objects through a take's layers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...maths import quaternion
from ...maths.arrays import Array
from .document import Object
from .takes import ADDITIVE, PASS_THROUGH, Layer, Take


class AnimatedProperty:
    """Row `i` is the property `targets[i]`, whose value with no take is `saved[i]`."""

    def __init__(
        self, take: Take | None, targets: Sequence[tuple[Object, bytes]], saved: Array, orders: Array | None = None
    ) -> None:
        self._take, self._saved, self._orders = take, saved, orders
        self._is_scale = bool(targets) and targets[0][1] == b"Lcl Scaling"
        self._layers: list[tuple[Layer, Array, Array, Array]] = []
        self.is_driven = np.zeros(len(targets), bool)
        for layer in take.layers if take else []:
            found = {row: layer.drivers[target] for row, target in enumerate(targets) if target in layer.drivers}
            if not found:
                continue
            rows, width = list(found), saved.shape[1]
            drives, curves, values = np.zeros(len(targets), bool), np.full(saved.shape, -1), saved.copy()
            drives[rows] = True
            curves[rows] = np.array([indices for indices, _ in found.values()])[:, :width]
            stated = np.array([values for _, values in found.values()], float)[:, :width]
            adds = take is not None and layer is not take.layers[0] and layer.mode == ADDITIVE
            neutral = float(self._is_scale and layer.composes_scale) if adds else saved[rows]
            values[rows] = np.where(np.isnan(stated), neutral, stated)
            self._layers.append((layer, drives, curves, values))
            self.is_driven[rows] |= ((curves[rows] >= 0) | (np.abs(values[rows] - neutral) > 1e-6)).any(axis=1)

    def curves(self, rows: Array) -> Array:
        """For each of `rows`, the curves that its value depends on, padded with -1."""
        columns = [np.zeros((len(rows), 0), int)]
        for layer, drives, curves, _ in self._layers:
            columns += [curves[rows], np.where(drives[rows], layer.weight_curve, -1)]
        return np.column_stack(columns)

    def at(self, rows: Array, times: Array) -> Array:
        result = self._saved[rows]
        for layer, drives, curves, stated in self._layers:
            assert self._take is not None
            values = self._take.curves.evaluate_rows(curves[rows], times, stated[rows])
            if layer is self._take.layers[0]:
                result = values
                continue
            i = np.flatnonzero(drives[rows])
            weights = np.full(len(i), layer.weight)
            if layer.weight_curve >= 0:
                weights = np.clip(self._take.curves.evaluate(np.full(len(i), layer.weight_curve), times[i]) / 100, 0, 1)
            result[i] = self._blend(layer, result[i], values[i], weights[:, None], rows[i])
        return result

    def _blend(self, layer: Layer, below: Array, own: Array, weights: Array, rows: Array) -> Array:
        if layer.mode not in (ADDITIVE, PASS_THROUGH):
            return own
        adds = layer.mode == ADDITIVE
        if self._orders is not None and layer.composes_rotation:
            a, b = (quaternion.from_euler(np.radians(angles), self._orders[rows]) for angles in (below, own))
            blended = quaternion.slerp(a, quaternion.multiply(a, b) if adds else b, weights[:, 0])
            return np.degrees(quaternion.to_euler(blended, self._orders[rows]))
        kept = np.ones_like(weights) if adds else 1 - weights
        if self._is_scale and layer.composes_scale:
            return _signed_power(below, kept) * _signed_power(own, weights)
        return below * kept + own * weights


def _signed_power(values: Array, exponents: Array) -> Array:
    return np.where(exponents > 0, np.sign(values) * np.abs(values) ** exponents, 1)
