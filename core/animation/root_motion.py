"""Moves a clip's ground travel and turning onto a root bone, or takes it out."""

from __future__ import annotations

import numpy as np

from ..maths import quaternion, trs
from ..maths.arrays import Array, Y, across, length
from ..model.clip import Clip
from ..model.roles import Role
from ..model.scene import Node, Scene
from ..names import NamePool
from ..report import Report
from .motion import frame_times, key_in_world, sample_poses

_SWAY = 0.5  # seconds: turning quicker than this is the hips' own, and stays with them
_SMOOTHING_SAMPLES = 31  # across the window, which is about one for each frame
_ON_THE_SPOT = 5e-4  # of the hips' height: less travel than this is none
_NO_TURN = 0.01  # radians: less turning than this is none
_ON_THE_GROUND = 0.15  # of the height of the hips, or of a creature: a lower joint is a root and not the body
_CLEAR_HEADING = 0.4  # the cosine of half the tilt beyond which a body is too near upside down to have a heading


def apply_root_motion(scene: Scene, skeleton: list[Node], mode: str, report: Report) -> None:
    """`mode` is "keep", "extract" or "remove"."""
    if mode == "keep":
        return
    if not skeleton:
        if scene.clips:
            report.warn(
                "Root motion was left as it is, because there is no skeleton", code="root-motion-without-skeleton"
            )
        return
    heights = dict(zip(scene.nodes, scene.worlds(scene.bind_pose())[:, 1, 3], strict=True))
    body = (scene.mapping or {}).get(Role.HIPS) or _creature_body(skeleton, heights)
    tops = [joint for joint in skeleton if not (joint.parent and joint.parent.is_joint)]
    root = _existing_root(body, tops, heights)
    if root is None and mode == "extract":
        label = NamePool(node.label for node in scene.nodes).take("root")
        root = scene.add(label, tops[0].parent, is_joint=True, bind=trs.IDENTITY.copy())
        for top in tops:
            top.parent = root
        scene.sort()
        report.correct(f"Added the joint '{label}' to carry root motion")
    for clip in scene.clips:
        _separate_root_motion(scene, clip, body, root, tops, keeps_travel=mode == "extract")


def _creature_body(skeleton: list[Node], heights: dict[Node, float]) -> Node:
    """A creature's counterpart of the hips: of the joints off the ground, the one with the most joints below it."""
    subtree_sizes = dict.fromkeys(skeleton, 1)
    for joint in reversed(skeleton):
        if joint.parent in subtree_sizes:
            subtree_sizes[joint.parent] += subtree_sizes[joint]
    raised = [joint for joint in skeleton if heights[joint] > _ON_THE_GROUND * max(heights[j] for j in skeleton)]
    return max(raised or skeleton, key=subtree_sizes.__getitem__)


def _existing_root(body: Node, tops: list[Node], heights: dict[Node, float]) -> Node | None:
    """The skeleton's only top joint, if it is on the ground and is not the body itself."""
    is_root = len(tops) == 1 and tops[0] is not body and abs(heights[tops[0]]) <= _ON_THE_GROUND * abs(heights[body])
    return tops[0] if is_root else None


def _separate_root_motion(
    scene: Scene, clip: Clip, body: Node, root: Node | None, tops: list[Node], keeps_travel: bool
) -> None:
    carried = scene.children()[root] if root else tops
    carried = [node for node in carried if not (node.mesh and node.mesh.skin)]
    names = {n.name for node in (body, *carried) for n in (node, *node.ancestors())}
    times, index = frame_times(clip, scene.fps, names), scene.index()
    worlds, rests = scene.worlds(sample_poses(scene, clip, times)), scene.worlds(scene.bind_pose())
    moves, rest = worlds[:, index[body.name]], rests[index[body.name]] if scene.has_bind else None
    root_to_rest = rests[index[root.name]] @ trs.invert(worlds[:, index[root.name]]) if root else np.eye(4)
    remaining = [root_to_rest @ moves] if keeps_travel else [root_to_rest @ moves, moves]
    if all(_is_on_the_spot(own, rest, times) for own in remaining):
        return
    ground = _ground_motion(moves, rest, times)
    parent = (root or tops[0]).parent
    parent_worlds = worlds[:, index[parent.name]] if parent else np.eye(4)
    for node in carried:
        without_travel = trs.invert(ground) @ worlds[:, index[node.name]]
        key_in_world(clip, node, times, without_travel, rests[index[root.name]] if root else parent_worlds)
    if root:
        travel = ground if keeps_travel else np.tile(np.eye(4), (len(times), 1, 1))
        key_in_world(clip, root, times, travel @ rests[index[root.name]], parent_worlds)


def _heading(body: Array, rest: Array | None, times: Array) -> Array:
    """How far the body has turned since the first frame."""
    turns = quaternion.from_matrix(trs.axes_of(body) @ trs.axes_of(body[0] if rest is None else rest).T)
    # Upside down, a body has no heading, so it keeps the one that it had on either side.
    is_clear = np.hypot(turns[:, 1], turns[:, 3]) > _CLEAR_HEADING
    if not is_clear.any():
        return np.zeros(len(times))
    heading = np.interp(times, times[is_clear], np.unwrap(quaternion.twist_angle(turns[is_clear], Y)))
    return _smoothed(times, heading) - heading[0]


def _ground_motion(body: Array, rest: Array | None, times: Array) -> Array:
    """At each frame, the transform that follows the body along the ground and turns with its heading."""
    rotations = quaternion.to_matrix(quaternion.from_axis_angle(Y, _heading(body, rest, times)))
    stance = np.zeros(3) if rest is None else across(rest[:3, 3], Y)
    return trs.affine(rotations, across(body[:, :3, 3], Y) - rotations @ stance)


def _is_on_the_spot(body: Array, rest: Array | None, times: Array) -> bool:
    """Whether the root motion is out already. Taking it out again would remove some of the hips' own sway."""
    stance = np.zeros(3) if rest is None else rest[:3, 3]
    travel = length(across(body[:, :3, 3] - stance, Y)).max()
    return bool(
        travel <= _ON_THE_SPOT * np.abs(body[:, 1, 3]).max() and abs(_heading(body, rest, times)[-1]) < _NO_TURN
    )


def _smoothed(times: Array, values: Array) -> Array:
    """A moving mean whose window closes towards both ends, so that those stay exact."""
    reach = np.minimum(_SWAY, np.minimum(times - times[0], times[-1] - times))
    return np.mean(
        [np.interp(times + share * reach, times, values) for share in np.linspace(-1, 1, _SMOOTHING_SAMPLES)], axis=0
    )
