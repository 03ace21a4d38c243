"""Finds which way a humanoid faces, and turns it to +Z. Facings are counted in quarter turns about +Y, from 0 to 3."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ..animation.motion import played_worlds, pose_of, with_ancestors, worlds_of
from ..maths.arrays import Array, cross, unit
from ..model.clip import Clip
from ..model.roles import ARMS, LEGS, TOES, Role
from ..model.scene import Node, Scene
from ..report import Report, listing
from ..rig.axes import quarter_turn, turn_around, turn_clips, turn_motion, turn_scene
from .poses.labels import POSE_TYPES, label_faults, role_positions
from .poses.reference import is_humanoid, measured

DIRECTIONS = ("+Z", "+X", "-Z", "-X")
_TORSO = tuple(limb.upper for limbs in (LEGS, ARMS) for limb in limbs.values())  # each pair with its left first
_UPRIGHT = 0.5  # the cosine of the torso's lean: one that leans further faces no way
_CLEAR = np.radians(30)  # a fighter's stance is up to 45 degrees off the way that it means to face
_CLEAR_TOES = 0.4  # a cosine
_FIRST_SECONDS = 0.5  # a clip faces as it begins, wherever it then turns
_MAJORITY = 2 / 3
_CLIPS_TO_OUTVOTE = 3  # fewer may well all be side-on stances


def facing_of(places: Array) -> int | None:
    """Gives the facing of thighs and shoulders shaped (4, ..., 3), or None if that is not clear or not upright."""
    left_thigh, right_thigh, left_arm, right_arm = places.reshape(4, -1, 3)
    is_upright = unit(left_arm + right_arm - left_thigh - right_thigh)[:, 1] > _UPRIGHT
    x, _, z = (unit(left_thigh - right_thigh) + unit(left_arm - right_arm))[is_upright].sum(axis=0)
    quarters = round((radians := np.arctan2(-z, x)) / (np.pi / 2))
    return quarters % 4 if is_upright.any() and abs(radians - quarters * np.pi / 2) < _CLEAR else None


def degrees_apart(facing: int, other: int) -> int:
    return 90 * min((facing - other) % 4, (other - facing) % 4)


def is_mirrored(scene: Scene) -> bool:
    """Tells whether a humanoid's toes point away from where its sides say that it faces, as after a negative scale."""
    at = role_positions(scene, scene.bind_pose())
    if not at.keys() >= {*TOES.values()}:
        return False
    left_thigh, right_thigh, left_arm, right_arm = (at[role] for role in _TORSO)
    forward = unit(cross(left_thigh - right_thigh, left_arm + right_arm - left_thigh - right_thigh))
    return all(unit(at[TOES[side]] - at[leg.end]) @ forward < -_CLEAR_TOES for side, leg in LEGS.items())


def pose_facing(scene: Scene, mapping: Mapping[Role, Node], pose: Array) -> int | None:
    if not mapping.keys() >= set(_TORSO):
        return None
    nodes, index = with_ancestors(mapping[role] for role in _TORSO), scene.index()
    worlds = worlds_of(nodes, pose[[index[node.name] for node in nodes]])
    return facing_of(np.array([worlds[mapping[role]][:3, 3] for role in _TORSO]))


def rest_quarters(scene: Scene, mapping: Mapping[Role, Node]) -> int:
    """Gives the facing of the saved pose, or of the bind pose if that is not clear."""
    facings = (pose_facing(scene, mapping, pose) for pose in (scene.saved_pose(), scene.bind_pose()))
    return next((facing for facing in facings if facing is not None), 0)


def clip_facing(scene: Scene, clip: Clip) -> int | None:
    assert scene.mapping
    joints, times = [scene.mapping[role] for role in _TORSO], np.linspace(0, min(clip.duration, _FIRST_SECONDS), 4)
    worlds = played_worlds(with_ancestors(joints), clip, times)
    return facing_of(np.array([worlds[joint][:, :3, 3] for joint in joints]))


def common_facing(facings: Sequence[int | None]) -> int | None:
    """Gives the one that most of the clear ones share."""
    counts = Counter(facing for facing in facings if facing is not None)
    return next((facing for facing, count in counts.items() if count >= _MAJORITY * counts.total()), None)


def own_facing(facings: Sequence[int | None], stand: int) -> int:
    """Gives the way that a character's own clips mean to face: that of its stand, unless they clearly say otherwise."""
    common = common_facing(facings)
    is_clear = common in (0, (stand + 2) % 4) or facings.count(common) >= _CLIPS_TO_OUTVOTE
    return common if common is not None and is_clear else stand


def face_forward(scene: Scene, report: Report, warns: bool) -> None:
    """Turns a character to face +Z with all that it has. `warns` of one whose facing cannot be told."""
    if is_humanoid(scene) and not is_mirrored(scene):
        _turn_humanoid(scene, report)
        return
    from ..body import plan, search, standing

    kept = standing.forward_clips(scene, body) if (body := search.find_body(scene)) else []
    if body and (kept or body.build is not plan.Build.OTHER):
        stand = standing.stand_quarters(scene, body)
        keeps_bind = bool(kept) and not (scene.deformer or standing.stand_quarters(scene, body, scene.bind_pose()))
        poses = [pose for pose in scene.poses if keeps_bind and pose.pose_type == "RestPose"]
        turn_clips(scene, [*kept, *poses], stand)
        _turn_whole(scene, stand, report, keeps_bind)
        for clip in scene.clips:
            clip.source = clip.source and clip.source.transformed(quarter_turn(-clip.source.quarters))
    elif warns:
        report.warn("facing-unknown")


def turn_old_avatar(scene: Scene) -> None:
    """Turns a VRM 0.x avatar from -Z to +Z, or back. Poses whose labels say that they face +Z go on doing so."""
    kept = [pose for pose in scene.poses if _is_rightly_labelled(scene, pose)]
    turn_around(scene)
    turn_clips(scene, kept, 2)


def _turn_whole(scene: Scene, stand: int, report: Report, keeps_bind: bool = False) -> None:
    if stand:
        (turn_motion if keeps_bind else turn_scene)(scene, -stand)
        report.correct(f"Turned the character from facing {DIRECTIONS[stand]} to +Z")


def _turn_humanoid(scene: Scene, report: Report) -> None:
    """Leaves as they are the clips and poses that face +Z already."""
    assert scene.mapping
    stand, files = rest_quarters(scene, scene.mapping), dict[tuple[str, int] | None, dict[Clip, int | None]]()
    for clip in (clip for clip in scene.clips if clip.motion() and not clip.is_layer):
        files.setdefault(clip.source and (clip.source.file, clip.source.quarters), {})[clip] = clip_facing(scene, clip)
    turns = {pose: 0 for pose in scene.poses if stand and _is_rightly_labelled(scene, pose)}
    if keeps_bind := bool(stand) and _keeps_bind(scene, scene.mapping):
        turns |= {pose: 0 for pose in scene.poses if pose_facing(scene, scene.mapping, pose_of(scene, pose)) == 0}
    for source, clips in files.items():
        facings = list(clips.values())
        if source is None:
            meant = own_facing(facings, stand)
        else:  # a capture starts any way round, so only a facing that a rig was built in counts
            common = common_facing(facings)
            meant = source[1] if common is None else common if common in (stand, source[1]) else 0
        turns |= {clip: 0 if facing == 0 else meant for clip, facing in clips.items()}
    for facing in range(4):
        turn_clips(scene, [clip for clip, own in turns.items() if own == facing], stand - facing)
    for clip, facing in turns.items():
        clip.source = clip.source and clip.source.transformed(quarter_turn(-facing))
    _turn_whole(scene, stand, report, keeps_bind)
    for facing in sorted(set(turns.values()) - {0, stand}):
        names = listing(clip.name for clip, own in turns.items() if own == facing)
        report.correct(f"Turned {names} from facing {DIRECTIONS[facing]} to +Z")


def _keeps_bind(scene: Scene, mapping: Mapping[Role, Node]) -> bool:
    """Tells whether the bind pose faces +Z already, and the stand can turn without it."""
    if scene.deformer or scene.keeps_axes or pose_facing(scene, mapping, scene.bind_pose()) != 0:
        return False
    return scene.weighted_joints().isdisjoint(mapping[Role.HIPS].ancestors())


def _is_rightly_labelled(scene: Scene, pose: Clip) -> bool:
    kind = pose.pose_type or ""
    return kind in POSE_TYPES.values() and not label_faults(kind, measured(scene, pose_of(scene, pose)))
