"""Reduces clips so that no point of the model moves further than a tolerance, in the world.

A track that is off by `e` moves a point by at most `e` times its lever, and the errors of a chain of nodes add up.
So the tolerance is shared out along every chain, and each track is reduced within its share.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths import trs
from ..maths.arrays import Array, length
from ..maths.tolerances import FIGURE_HEIGHT, FLOAT_NOISE, REDUCTION_ERROR
from ..model.clip import Clip, Track
from ..model.scene import Scene
from .bundle import Bundle
from .error_bounds import ErrorBounds
from .quantize import quantize_rotations
from .simplify import distances, needed_keys

_ROUNDING = 0.03  # the share of the tolerance that is left for 32-bit floats
_FOR_SHORTS = 0.7  # the share that is left for 16-bit rotations
_FOR_SHAPES = 0.3


@dataclass
class _Tracks:
    """One path's tracks, from all clips."""

    bundle: Bundle
    clips: Array
    nodes: Array

    @property
    def cells(self) -> tuple[Array, Array]:
        return self.nodes, self.clips


def reduce_clips(
    scene: Scene, clips: list[Clip], tolerance: float | None, *, keep_tracks: bool = False, shorts: bool = False
) -> None:
    """`clips` are among the scene's. A tolerance of None follows the model's size, and 0 keeps every key."""
    if not clips:
        return
    if tolerance != 0:
        bounds = ErrorBounds(scene)
        if tolerance is None:
            tolerance = REDUCTION_ERROR * bounds.size / FIGURE_HEIGHT
        tolerance *= 1 - _ROUNDING
        exact = [{(t, p): track for t, p, track in clip.transform_tracks()} for clip in clips] if shorts else []
        budgets = tolerance - np.array([_reduce_weights(clip, bounds, tolerance * _FOR_SHAPES) for clip in clips])
        _reduce_transforms(scene, clips, bounds, budgets * (1 - _FOR_SHORTS * shorts))
        for clip, tracks, budget in zip(clips, exact, budgets, strict=False):
            quantize_rotations(scene, clip, tracks, bounds, budget)
    if not keep_tracks:
        drop_idle_tracks(scene, clips)
        _drop_idle_weights(scene, clips)
    for clip in clips:
        hold_to_end(clip)


def _reduce_transforms(scene: Scene, clips: list[Clip], bounds: ErrorBounds, budgets: Array) -> None:
    groups, parents, saved = _group(scene, clips), scene.parents(), scene.saved_pose()
    offsets, scales = (np.repeat(extreme, len(clips), axis=1) for extreme in bounds.saved_extremes())
    for path, extremes in (("translation", offsets), ("scale", scales)):
        if group := groups.get(path):
            values = group.bundle.values
            sizes = group.bundle.largest(length(values) if path == "translation" else np.abs(values).max(axis=1))
            extremes[group.cells] = np.maximum(extremes[group.cells], sizes)
    lever_of = bounds.of_transforms(offsets, scales)

    # Tracks that barely move take what holding still costs them. The others share the rest.
    negligible = budgets / (6 * _heaviest_chain(np.ones((len(parents), 1)), parents).max())
    spent, sharers, strays = np.zeros(offsets.shape), np.zeros(offsets.shape), {}
    for path, group in groups.items():
        bundle, owners = group.bundle, group.bundle.owners()
        own, first = saved[group.nodes, trs.PATHS[path]], bundle.values[bundle.starts[:-1]]
        from_first = bundle.largest(distances(bundle.values, first.take(owners, axis=0)))
        strays[path] = from_first + distances(first, own), from_first
        costs = np.array(strays[path]) * lever_of[path][group.cells]
        is_still = costs <= negligible[group.clips]
        spent[group.cells] += np.where(is_still[0], costs[0], costs[1] * is_still[1])
        sharers[group.cells] += ~is_still[1]
    shares = (budgets - _heaviest_chain(spent, parents)) / np.maximum(_heaviest_chain(sharers, parents), 1)

    for path, group in groups.items():
        lever, (from_own, from_first) = np.maximum(lever_of[path][group.cells], 1e-12), strays[path]
        is_still = from_first * lever <= negligible[group.clips]
        tolerances = np.where(is_still, negligible[group.clips], shares[group.cells]) / lever
        tracks = _simplified(group.bundle, tolerances, from_first, group.clips)
        for i, (clip, node, track) in enumerate(zip(group.clips.tolist(), group.nodes.tolist(), tracks, strict=True)):
            at_rest = from_own[i] <= tolerances[i]
            clips[clip].set_track(
                scene.nodes[node].name, path, Track.constant(saved[node, trs.PATHS[path]]) if at_rest else track
            )


def _group(scene: Scene, clips: list[Clip]) -> dict[str, _Tracks]:
    index = scene.index()
    found: dict[str, list[tuple[Track, int, int]]] = {}
    for i, clip in enumerate(clips):
        for target, path, track in clip.transform_tracks():
            found.setdefault(path, []).append((track, i, index[target]))
    return {
        path: _Tracks(Bundle.of([row[0] for row in rows]), *np.array([row[1:] for row in rows]).T)
        for path, rows in found.items()
    }


def _heaviest_chain(amounts: Array, parents: Array) -> Array:
    """For each node, the largest sum over a path from a root, through it, to a leaf."""
    above, below = amounts.copy(), np.zeros(amounts.shape)
    links = [(node, parent) for node, parent in enumerate(parents.tolist()) if parent >= 0]
    for node, parent in links:
        above[node] += above[parent]
    for node, parent in reversed(links):
        below[parent] = np.maximum(below[parent], below[node] + amounts[node])
    return above + below


def _simplified(bundle: Bundle, tolerances: Array, strays: Array, clips: Array) -> list[Track]:
    """`strays` is how far each track gets from its first key."""
    kept = (strays > tolerances)[bundle.owners()]
    kept[bundle.starts[:-1]] = True
    bundle = bundle.keeping(kept)
    kept = needed_keys(bundle, tolerances)
    # Baked tracks share one list of times. One that would save fewer bytes than its own list costs stays whole.
    counts, width = np.diff(bundle.starts), bundle.values.shape[1]
    needed = np.add.reduceat(kept.astype(int), bundle.starts[:-1])
    crowded = needed * (width + 1) > counts * width
    _, kind, alike = np.unique(
        (clips * (counts.max() + 1) + counts + 1) * crowded, return_inverse=True, return_counts=True
    )
    kept |= (crowded & (alike[kind] > 4))[bundle.owners()]
    return bundle.keeping(kept).tracks()


def _reduce_weights(clip: Clip, bounds: ErrorBounds, budget: float) -> float:
    """Gives how much of the budget it took."""
    if not clip.weights:
        return 0
    bundle = Bundle.of([channel.track for channel in clip.weights])
    strays = bundle.largest(np.abs(bundle.values - bundle.values[bundle.starts[bundle.owners()]])[:, 0])
    _, meshes = np.unique([channel.target for channel in clip.weights], return_inverse=True)
    sharers = np.maximum(np.bincount(meshes, strays > 0)[meshes], 1)
    reach = np.array([bounds.of_shape(channel.target, channel.shape) for channel in clip.weights])
    tolerances = np.minimum(budget / sharers / np.maximum(reach, 1e-12), 0.01)
    for channel, track in zip(
        clip.weights, _simplified(bundle, tolerances, strays, np.arange(len(strays))), strict=True
    ):
        channel.track = track
    return budget if strays.any() else 0


def drop_idle_tracks(scene: Scene, clips: list[Clip]) -> set[tuple[str, str]]:
    """Only those that no clip moves, since a player leaves an unkeyed node wherever the last clip put it.

    Gives the target and path of each.
    """
    saved, moved, dropped = scene.saved_pose(), set(), set[tuple[str, str]]()
    for path, group in _group(scene, scene.clips).items():
        own = saved[group.nodes, trs.PATHS[path]].take(group.bundle.owners(), axis=0)
        moves = group.bundle.largest(distances(group.bundle.values, own) > FLOAT_NOISE * np.maximum(length(own), 0.2))
        moved |= {(scene.nodes[node].name, path) for node in group.nodes[moves].tolist()}
    for clip in clips:
        tracks, clip.transforms = list(clip.transform_tracks()), {}
        needed = [row for row in tracks if row[:2] in moved]
        for row in needed or tracks[:1]:  # neither glTF nor Blender has a use for an empty clip
            clip.set_track(*row)
        dropped |= {row[:2] for row in tracks} - moved
    return dropped


def _drop_idle_weights(scene: Scene, clips: list[Clip]) -> None:
    weights = {(node.name, shape.name): shape.weight for node in scene.nodes if node.mesh for shape in node.mesh.shapes}
    morphed = {
        channel.target
        for clip in scene.clips
        for channel in clip.weights
        if np.abs(channel.track.values - weights.get((channel.target, channel.shape), 0)).max() > FLOAT_NOISE
    }
    for clip in clips:
        needed = [channel for channel in clip.weights if channel.target in morphed]
        clip.weights = needed if needed or clip.transforms else clip.weights


def hold_to_end(clip: Clip) -> None:
    """Formats take a clip's duration from its last key, so one track must have a key there."""
    tracks = clip.tracks()
    if tracks and max(track.times[-1] for track in tracks) < clip.duration - 1e-6:
        track = min(tracks, key=lambda track: len(track.times))
        track.times, track.values = np.append(track.times, clip.duration), np.vstack([track.values, track.values[-1]])
