"""The steps that only the Godot target takes."""

from __future__ import annotations

from ..godot.names import rename_clips_for_godot, rename_nodes_for_godot, sounds_like_a_loop
from ..godot.profile import clear_offsets_above_skeleton, fit_to_profile, fold_into_roles
from ..humanoid.facing import turn_old_avatar
from ..humanoid.poses.labels import POSE_TYPES, shape_of
from ..humanoid.poses.reference import is_humanoid, measured
from . import clip_steps, steps
from .conversion import Conversion


def treat_avatar_as_character(job: Conversion) -> None:
    """Frees a VRM's rest pose, and turns one of version 0.x to face forward as other characters do."""
    job.scene.is_avatar = False
    if job.scene.faces_backward and not job.scene.nodes_must_stay:
        turn_old_avatar(job.scene)


def add_root_bone(job: Conversion) -> None:
    """Moves root motion as asked, and gives the skeleton a root bone at the origin in any case."""
    clear_offsets_above_skeleton(job.scene)
    clip_steps.move_root_motion(job, needs_root=True)


def fit_profile(job: Conversion) -> None:
    """Fits a humanoid to Godot's profile, so that it can share clips through the bone map."""
    scene = job.scene
    if not is_humanoid(scene):
        return
    if not scene.nodes_must_stay:
        fit_to_profile(scene, job.report)
    elif shape_of(measured(scene, scene.saved_pose())) != POSE_TYPES["T"]:
        job.report.warn("godot-rest", reason=scene.nodes_must_stay)
    if job.writes_only_clips or not any(node.mesh for node in scene.nodes):
        fold_into_roles(scene)


def rename(job: Conversion) -> None:
    rename_nodes_for_godot(job.scene, job.report)
    rename_clips_for_godot(job.scene, job.report)


def warn_of_what_godot_ignores(job: Conversion) -> None:
    scene, report = job.scene, job.report
    if job.recipe.options.mesh_compression == "meshopt":
        report.warn("godot-compression")
    if names := [clip.name for clip in scene.clips if sounds_like_a_loop(clip.name) and not clip.loops]:
        report.warn("godot-loop", names)


def add_poses_if_named(job: Conversion) -> None:
    """Adds reference poses only if some were asked for. Godot knows no tags, and would list each pose as a clip."""
    if job.options.poses:
        steps.add_poses(job)


def stand_unless_humanoid(job: Conversion) -> None:
    """Puts a creature in the pose that was asked for. A humanoid stands in its T-pose already."""
    if not is_humanoid(job.scene):
        steps.stand(job)
    elif job.options.stand == "bind":
        job.report.warn("godot-stand")


def drop_poses_unless_named(job: Conversion) -> None:
    if not (job.options.poses and job.options.write_poses):
        job.scene.poses = []
