"""Maps a scene's humanoid, and gives it reference poses whose labels are true."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...animation.motion import pose_clip, pose_of, stand_in
from ...maths import quaternion, trs
from ...maths.arrays import Array, Y, across, length, unit
from ...maths.tolerances import CHAIN_NOISE
from ...model.clip import Clip
from ...model.roles import REQUIRED, Role
from ...model.scene import Scene
from ...model.skeletons import skeletons
from ...names.spelling import NamePool
from ...report import Report, listing
from ...rig.rebind import rebind
from ..lacking_joints import add_hips_below_root, add_lacking_joints, has_root_for_hips
from ..mapping.file import MappingFile, apply_mapping_file, lacking_bones, mapping_faults
from ..mapping.search import find_humanoid
from .figure import Figure
from .followers import bring_followers
from .generate import posed_figure, reference_base
from .labels import POSE_TYPES, REST_POSE, label_faults, role_positions, shape_of

_STANDING = 0.9  # the cosine between a torso and the vertical
_SAME_POSE = np.radians(0.5)  # two poses are one if no joint differs by more


def map_humanoid(
    scene: Scene, mapping_file: MappingFile | None, report: Report, *, may_add: bool = False, may_reparent: bool = False
) -> None:
    """Finds a mapping unless the scene came with one. The entries of a mapping file replace those of either.

    With `may_add`, a skeleton that only lacks hands or feet is given them, unless the file says what it is. A joint
    that others would hang from, as hips are, also needs `may_reparent`.
    """
    if scene.mapping and not mapping_file and (faults := mapping_faults(scene.mapping)):
        report.warn("unusable-mapping", faults="; ".join(faults))
    if scene.mapping is None:
        match = find_humanoid(scene)
        may_add = may_add and not (scene.keeps_axes or scene.deformer or _states_all(scene, mapping_file))
        match, added = add_lacking_joints(scene, match, may_reparent) if may_add and not match.is_named else (match, [])
        if has_root_for_hips(scene, match.roles):
            match.doubtful -= {Role.HIPS, Role.SPINE}
            if may_add and may_reparent and (hips := add_hips_below_root(scene, match.roles)):
                added += hips
            elif not (mapping_file and Role.HIPS in mapping_file.bones):
                report.warn("root-as-hips", bone=match.roles[Role.HIPS].label)
        if added:
            names = listing(joint.label for joint in added)
            report.correct(f"Added joints with no skin, for the hands, feet or hips that it lacks: {names}")
        scene.mapping = match.roles
        if match.doubtful and not mapping_file:
            report.warn("doubtful-mapping", sorted(role.value for role in match.doubtful))
    if mapping_file and scene.joints():
        apply_mapping_file(scene, mapping_file)


def _states_all(scene: Scene, file: MappingFile | None) -> bool:
    """Tells whether a file states a creature, or every required role with bones that the scene has."""
    if not file:
        return False
    return file.body is not None or (file.bones.keys() >= set(REQUIRED) and not lacking_bones(scene, file))


def is_humanoid(scene: Scene) -> bool:
    return bool(scene.mapping) and not mapping_faults(scene.mapping or {})


def measured(scene: Scene, pose: Array) -> dict[Role, Array]:
    """Gives the position of each mapped joint in a pose, or nothing unless the scene is a usable humanoid."""
    return role_positions(scene, pose) if is_humanoid(scene) else {}


def generated_pose(scene: Scene, pose_type: str) -> Array:
    """Generates the local transforms of a T-, A- or I-pose.

    A figure that stands away from the origin is turned to face +Z where it is, and not swung round the origin.
    """
    base, is_neutral = reference_base(scene)
    figure, before = posed_figure(scene, pose_type, base, is_neutral), Figure(scene, base)
    bring_followers(figure)
    swing = across(before.at(Role.HIPS) - figure.at(Role.HIPS), Y)
    if is_neutral and unit(before.torso()) @ Y > _STANDING and length(swing) > figure.leg_length:
        hips, index = scene.nodes[figure.rows[Role.HIPS]], scene.index()
        joints = next(joints for joints in skeletons(scene).values() if hips in joints)
        figure.move([index[joint.name] for joint in joints], trs.affine(np.eye(3), swing))
    return figure.pose()


def stated_or_generated(scene: Scene, pose_type: str) -> Array:
    """Gives a humanoid's pose of this type. One that the scene has wins, if its label is true."""
    stated = (pose_of(scene, clip) for clip in scene.poses if clip.pose_type == pose_type)
    pose = next((pose for pose in stated if not label_faults(pose_type, measured(scene, pose))), None)
    return generated_pose(scene, pose_type) if pose is None else pose


def creature_rest(scene: Scene) -> Array:
    """Gives the bind pose, on the floor if the creature has legs."""
    from ...body import search, standing

    if standing.is_on_the_floor(scene) or not (plan := search.find_body(scene)):
        return scene.bind_pose()
    return standing.standing_pose(scene, plan)[0]


def add_reference_poses(scene: Scene, wanted: Sequence[str] | None, report: Report) -> None:
    """Checks the labels of the scene's poses, and adds the wanted poses, and a rest pose if it has none.

    `wanted` holds letters of POSE_TYPES. None asks for a T-pose only if no pose is rightly labelled as one.
    """
    if not scene.joints():
        return
    names = NamePool(clip.name for clip in (*scene.clips, *scene.poses))
    rightly_labelled = []
    for pose in scene.poses:
        faults = label_faults(pose.pose_type or "", measured(scene, pose_of(scene, pose)))
        if faults:
            report.warn(
                "wrong-pose-label",
                about=[pose.name],
                pose=pose.name,
                label=pose.pose_type,
                faults=", and ".join(faults),
                remedy="",
            )
        else:
            rightly_labelled.append(pose)
    if not scene.poses:
        rest = scene.bind_pose() if scene.mapping else creature_rest(scene)
        scene.poses.append(pose_clip(scene, rest, names.take(REST_POSE), shape_of(measured(scene, rest))))
        rightly_labelled = list(scene.poses)
    if not is_humanoid(scene):
        if wanted:
            report.warn("no-pose-generated")
        return
    for kind in (POSE_TYPES[letter] for letter in dict.fromkeys(["T"] if wanted is None else wanted)):
        existing = [pose for pose in rightly_labelled if pose.pose_type == kind]
        if wanted is None and existing:
            continue
        generated = generated_pose(scene, kind)
        if not any(_is_same(scene, pose, generated) for pose in existing):
            scene.poses.append(pose_clip(scene, generated, names.take(kind), kind))


def _is_same(scene: Scene, pose: Clip, other: Array) -> bool:
    return bool(quaternion.angle_between(pose_of(scene, pose)[:, trs.R], other[:, trs.R]).max() < _SAME_POSE)


def choose_standing_pose(scene: Scene, choice: str, report: Report) -> None:
    """Makes the nodes stand in the "bind" pose or the "T" pose, in place of the "saved" one."""
    if choice == "saved" or not scene.joints():
        return
    if choice == "T" and not is_humanoid(scene):
        report.warn("no-t-pose-to-stand-in")
    pose = generated_pose(scene, "TPose") if choice == "T" and is_humanoid(scene) else scene.bind_pose()
    apart = np.abs(scene.worlds(pose) - scene.worlds())[:, :3] / [1, 1, 1, scene.size()]
    if apart.max() > CHAIN_NOISE:
        stand_in(scene, pose)


def use_humanoid_names(scene: Scene) -> None:
    """Names mapped joints as Godot does. Any other node with such a name is renamed, as engines find bones by name."""
    wanted = {node: role.godot_name for role, node in (scene.mapping or {}).items()}
    names = NamePool([*wanted.values(), *(node.label for node in scene.nodes)])
    for node in scene.nodes:
        if node in wanted:
            node.label = wanted[node]
        elif node.label in wanted.values():
            node.label = names.take(f"{node.label}_source")


def choose_bind_pose(scene: Scene, letter: str | None, report: Report) -> None:
    """Attaches the skin anew, in the reference pose of this letter."""
    if letter is None:
        return
    if not is_humanoid(scene):
        report.warn("bind-pose-kept")
        return
    if scene.nodes_must_stay or scene.faces_backward:
        reason = "a VRM 0.x avatar must rest facing -Z" if scene.faces_backward else scene.nodes_must_stay
        report.warn("nodes-must-stay", what="The bind pose was not changed", reason=reason)
        return
    rebind(scene, stated_or_generated(scene, POSE_TYPES[letter]))
