"""Puts in a character's hand what only its own clips keep there, as a constraint did before they were baked."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..animation.motion import frame_times, key_in_world, sample_poses
from ..maths import trs
from ..maths.arrays import Array, length, longest_side, nearest
from ..model.clip import Clip
from ..model.scene import Node, Scene
from ..model.skeletons import is_prop, main_skeleton, skeletons
from ..report import Report
from .parts import Part, shown_parts
from .rebind import rebind

# Lengths are shares of the body's size.
_TOUCHING = 0.05  # a shaft has few vertices, so it is measured along its edges too
_BROADEST = 0.45  # across the middle one of its three axes: a shield is narrower, and a cart or a door is not
_MOMENTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # shares of a clip at which the hand must be on the thing
_MOST_CLIPS = 8  # that are asked


class _Grip(NamedTuple):
    gap: float
    hand: Node
    offset: Array  # the thing's matrix in the hand's axes


def hold_props(scene: Scene, find_hands: Callable[[], list[Node]], own_clips: Sequence[Clip], report: Report) -> None:
    """Hangs from a hand each thing outside the body that is in that hand throughout one of `own_clips`.

    The clips that were not borrowed are keyed again, so that they show what they did.
    """
    parts, body = shown_parts(scene), scene.with_descendants(main_skeleton(scene))
    borrowed = {name for clip in scene.clips if clip.source for name in clip.animated_nodes()}
    own_clips = [clip for clip in own_clips if clip.motion() and not clip.is_layer]
    things = _things(scene, parts, body, {name for clip in own_clips for name in clip.moved_nodes()})
    things = {top: own for top, own in things.items() if top.name not in borrowed}
    if not (things and (skin := [part for part in parts if scene.nodes[part.rows[0]] in body])):
        return
    asked = [sample_poses(scene, clip, clip.duration * np.array(_MOMENTS)) for clip in own_clips[:_MOST_CLIPS]]
    moments, grips = [scene.worlds(poses) for poses in asked or [scene.saved_pose()[None]]], {}
    size = longest_side(np.concatenate([part.at(moments[0][0]) for part in skin]))
    hands = find_hands()
    for top, own in things.items():
        if found := [grip for hand in hands for grip in _grips(scene, top, own, hand, moments, size)]:
            grips[top] = min(found, key=lambda grip: grip.gap)
    for top, grip in grips.items():
        _hang(scene, top, grip)
        report.correct(f"Hung '{top.label}' from '{grip.hand.label}', which holds it")


def _things(scene: Scene, parts: list[Part], body: set[Node], keyed: set[str]) -> dict[Node, list[Part]]:
    """Gives the parts outside the body by the node that moves all of each, which is keyed or a prop's joint."""
    above_body = {above for joint in main_skeleton(scene) for above in joint.ancestors()}
    props = {joint for joints in skeletons(scene).values() if is_prop(scene, joints) for joint in joints} - body
    found: dict[Node, list[Part]] = {}
    for part in (part for part in parts if part.node.instances is None):
        movers = [scene.nodes[row] for row in part.movers()]
        lines = [[node, *node.ancestors()] for node in movers]
        if not lines or body.intersection(movers) or any(n.is_joint and n not in props for n in lines[0]):
            continue
        shared = [node for node in lines[0] if node not in above_body and all(node in line for line in lines)]
        if top := next((node for node in shared if node.name in keyed or node in props), None):
            found.setdefault(top, []).append(part)
    for top in [top for top in found if found.keys() & set(top.ancestors())]:
        found[[above for above in top.ancestors() if above in found][-1]] += found.pop(top)
    return found


def _grips(
    scene: Scene, top: Node, thing: list[Part], hand: Node, moments: list[Array], size: float
) -> Iterator[_Grip]:
    """Yields a grip for each clip in which the hand is on the thing. `moments` has the world matrices of each clip."""
    index = scene.index()
    rows = [row for row, node in enumerate(scene.nodes) if node is hand or (node.is_joint and hand in node.ancestors())]
    for worlds in moments:
        clouds, gaps = [np.concatenate([part.surface(each) for part in thing]) for each in worlds], []
        for cloud, joints in zip(clouds, worlds[..., :3, 3][:, rows], strict=True):
            gaps.append(float(length(joints - cloud[nearest(joints, cloud)]).min()))
        if max(gaps) < _TOUCHING * size and _breadth(clouds[0]) < _BROADEST * size:
            middle = worlds[len(worlds) // 2]
            yield _Grip(max(gaps), hand, trs.invert(middle[index[hand.name]]) @ middle[index[top.name]])


def _breadth(points: Array) -> float:
    """Gives the width of an even slab with the same spread, to which a ribbon or a crossguard adds little."""
    return float(np.sqrt(12 * abs(np.linalg.eigvalsh(np.cov(points.T))[1])))


def _hang(scene: Scene, top: Node, grip: _Grip) -> None:
    index = scene.index()
    row, hand = index[top.name], index[grip.hand.name]
    for clip in (clip for clip in scene.clips if clip.motion() and not (clip.source or clip.is_layer)):
        times = frame_times(clip, scene.fps)
        worlds = scene.worlds(sample_poses(scene, clip, times))
        key_in_world(clip, top, times, worlds[:, row], worlds[:, hand])
    for clip in (*scene.poses, *(clip for clip in scene.clips if clip.source)):
        clip.remove(trs.PATHS, [top.name])
    bound = scene.worlds(scene.bind_pose())
    top.bind = trs.from_matrix(trs.invert(bound[hand]) @ bound[row]) if top.is_joint else None
    top.parent, top.saved = grip.hand, trs.from_matrix(grip.offset)
    scene.sort()
    if top.is_joint:  # reference poses are made from the bind pose, so it must be in the hand there too
        pose = scene.bind_pose()
        pose[scene.index()[top.name]] = trs.from_matrix(trs.rigid(grip.offset))
        rebind(scene, pose)
