"""Finds the few skin weights that move each vertex most nearly as all of its weights do."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from ..animation.skin_error import SkinPoses
from ..maths.arrays import Array, batches, starts_of
from ..model.mesh import Skin

_MOST_FITTED = 12  # of a vertex's heaviest influences; the others are too light to matter
_SPARE = 3  # influences beyond the limit that may take a heavier one's place. For four, that makes 35 choices
_KEEPING = 1e-4  # how much a weight resists change, beside the fit. From 1e-5 to 1e-3 gives much the same
_NO_SPREAD, _NO_WEIGHT = 1e-8, 1e-6  # square metres and weights that are only rounding


def fitted_weights(skin: Skin, positions: Array, poses: SkinPoses, most: int) -> Array:
    """Gives each influence a new weight, of which at most `most` are not zero for any vertex.

    Where the poses do not tell joints apart, the heaviest stay, in their own proportions.
    """
    ranks, counts = skin.ranks(), np.bincount(skin.vertices)
    order, firsts = np.lexsort((ranks, skin.vertices)), starts_of(counts)
    # A skin may list many joints that this mesh does not use.
    used = np.unique(skin.slots[counts[skin.vertices] > most])
    weights, products = skin.weights * (ranks < most), _products(poses.skinning(skin, used))
    widths = np.minimum(counts, _MOST_FITTED)
    for width in range(most + 1, _MOST_FITTED + 1):
        crowded = np.flatnonzero(widths == width)
        for vertices in (crowded[batch] for batch in batches(np.full(len(crowded), width**2))):
            rows = order[firsts[vertices, None] + np.arange(width)]
            slots = np.searchsorted(used, skin.slots[rows])
            points = np.column_stack([positions[vertices], np.ones(len(vertices))])
            squares = (points[:, :, None] * points[:, None]).reshape(-1, 16)
            gram = np.einsum("vjks,vs->vjk", products[slots[:, :, None], slots[:, None]], squares)
            own = skin.weights[rows]
            weights[rows] = _best_subset(own / own.sum(axis=1, keepdims=True), gram, most)
    return weights


def _products(skinning: Array) -> Array:
    """Sums over the poses the product of each two slots' matrices, shaped (slot, slot, 16)."""
    count = skinning.shape[1]
    columns = (skinning - skinning.mean(axis=1, keepdims=True))[:, :, :3].swapaxes(1, 2).reshape(-1, 4 * count)
    return (columns.T @ columns).reshape(count, 4, count, 4).swapaxes(1, 2).reshape(count, count, 16)


def _best_subset(weights: Array, gram: Array, most: int) -> Array:
    """Tries each choice of `most` among the first columns, solves for its weights by least squares, and gives the best.

    `gram` has the dot products of the places that a vertex's joints take it to.
    """
    identity, best, least = np.eye(weights.shape[1]), np.zeros(weights.shape), np.full(len(weights), np.inf)
    centring = identity - weights[:, None]
    gram = centring @ gram @ centring.swapaxes(1, 2)
    spread = np.maximum(np.einsum("vjj,vj->v", gram, weights), _NO_SPREAD)
    costs = gram / spread[:, None, None] + identity * _KEEPING / (weights[:, None] + _NO_WEIGHT)
    for subset in map(np.array, combinations(range(min(most + _SPARE, len(identity))), most)):
        own = costs[:, subset[:, None], subset]
        tried = np.linalg.solve(own, np.ones((len(own), most, 1)))[..., 0].clip(0)
        tried /= tried.sum(axis=1, keepdims=True)
        cost = np.einsum("vj,vjk,vk->v", tried, own, tried)
        better = np.flatnonzero(cost < least)
        best[better], least[better] = 0, cost[better]
        best[better[:, None], subset] = tried[better]
    return best
