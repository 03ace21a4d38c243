"""The steps for the skeleton, its poses and its skin, and those that look at the finished character.

Each step, here or in a file beside this one, changes a `Conversion` in place. One that most jobs skip imports what
it needs itself, since start-up is much of a small file's time.
"""

from __future__ import annotations

from ..humanoid.poses.reference import (
    add_reference_poses,
    choose_bind_pose,
    choose_standing_pose,
    is_humanoid,
    map_humanoid,
    use_humanoid_names,
)
from ..model.skeletons import is_prop, main_skeleton, skeletons
from ..report import listing
from ..review.character import Character
from ..review.findings.color import untextured_shares
from ..review.findings.stand import examine_stand
from ..rig.copies import join_skeleton_copies
from ..rig.influences import limit_influences
from ..rig.misbound import mend_binds
from ..rig.normalize import is_normalized, normalize_rig
from .conversion import Conversion


def normalize(job: Conversion) -> None:
    """Takes scale and turn off the root."""
    if not job.scene.keeps_axes:
        if job.scene.origin:
            mend_binds(job.scene, job.report)
        normalize_rig(job.scene, job.report, edit_meshes=False)
    elif job.scene.nodes_must_stay and not is_normalized(job.scene):
        job.warn_of_fixed_nodes("The scale and turn of the root were not removed")


def find_roles(job: Conversion) -> None:
    """Maps the bones, and adds those that a humanoid lacks.

    A bone gets another parent only if a humanoid is needed, since clips that were converted apart would no longer fit.
    """
    scene, may_reparent = job.scene, _needs_humanoid(job)
    if scene.mapping is None and not scene.keeps_axes and may_reparent:
        from ..humanoid.loose_limbs import join_loose_limbs

        if names := [joint.label for joint in join_loose_limbs(scene)]:
            job.report.correct(f"Joined to the body the bones that hung beside it: {listing(names)}")
    map_humanoid(scene, job.mapping_file, job.report, may_add=True, may_reparent=may_reparent)


def map_bones(job: Conversion) -> None:
    scene = job.scene
    find_roles(job)
    join_skeleton_copies(scene, job.report)
    if len(found := skeletons(scene)) > 1:
        main = set(main_skeleton(scene))
        skinned = {joint for node in scene.nodes if node.mesh and node.mesh.skin for joint in node.mesh.skin.joints}
        others = [joints for joints in found.values() if joints[0] not in main and skinned.intersection(joints)]
        if names := [joints[0].label for joints in others if not is_prop(scene, joints)]:
            job.report.warn("second-character", names)


def _needs_humanoid(job: Conversion) -> bool:
    """Tells whether anything is asked for that is worth a change to the hierarchy."""
    options, is_borrowing = job.options, job.recipe.borrows_clips
    is_posed = bool(options.poses or options.bind or options.stand == "T" or options.bone_names == "humanoid")
    is_fitted = options.target == "godot" or job.recipe.output.suffix.lower() in (".vrm", ".vrma")
    return (is_borrowing or is_posed or is_fitted) and not (job.mapping_file and job.mapping_file.body is not None)


def examine_character(job: Conversion) -> None:
    character = Character.of(job.scene)
    blank = untextured_shares(character) if character.scene.joints() else {}
    examine_stand(character, job.report, job.options.height is not None, blank)
    has_chosen_color = any(each and each.is_color_chosen for node in job.scene.nodes for each in node.materials)
    if (blank or has_chosen_color) and not job.writes_only_clips:
        job.untextured = blank


def rebind_skin(job: Conversion) -> None:
    choose_bind_pose(job.scene, job.options.bind, job.report)


def add_poses(job: Conversion) -> None:
    if job.options.write_poses:
        add_reference_poses(job.scene, job.options.poses, job.report)


def stand(job: Conversion) -> None:
    """Puts the nodes in the pose that was asked for."""
    if not job.scene.nodes_must_stay:
        choose_standing_pose(job.scene, job.options.stand, job.report)
    elif job.options.stand != "saved":
        job.warn_of_fixed_nodes("The standing pose was not changed")


def drop_unwanted_poses(job: Conversion) -> None:
    """Removes the poses if they are not to be written. It comes after `stand`, which may use one."""
    if not job.options.write_poses:
        job.scene.poses = []


def name_bones(job: Conversion) -> None:
    if job.options.bone_names == "humanoid":
        if is_humanoid(job.scene) and not job.scene.keeps_axes:
            from ..humanoid.avatar import hang_skin_from_roles

            hang_skin_from_roles(job.scene, job.report)
        use_humanoid_names(job.scene)


def draw_preview(job: Conversion) -> None:
    if job.options.preview:
        from ..review import preview

        job.pictures[job.options.preview] = preview.draw_preview(job.scene, job.recipe.output.stem)


def limit_skin_weights(job: Conversion) -> None:
    if not job.writes_only_clips:
        limit_influences(job.scene, job.options.max_influences, job.report)
