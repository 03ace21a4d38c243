"""The steps that targets are made of. Each changes a `Conversion` in place.

A step that most jobs skip imports what it needs itself, since start-up is much of a small file's time.
"""

from __future__ import annotations

from ..animation.motion import hold_what_others_move
from ..animation.reduce import reduce_clips
from ..clips.cuts import make_cuts
from ..clips.edits import follow_own_edits
from ..clips.libraries import clip_libraries, keep_only_motion
from ..clips.root_motion import RootMode, apply_root_motion
from ..errors import TruePoseError, at_key, naming
from ..godot.imported import take_project_materials
from ..humanoid.facing import face_forward, turn_old_avatar
from ..humanoid.poses.reference import (
    add_reference_poses,
    choose_bind_pose,
    choose_standing_pose,
    is_humanoid,
    map_humanoid,
    use_humanoid_names,
)
from ..loading.reading import is_unity_model
from ..maths.tolerances import FLOAT_NOISE
from ..model.clip import EXPRESSION
from ..model.scene import Node, Scene
from ..model.skeletons import is_prop, main_skeleton, skeletons
from ..recipes.recipe import Assembly, ClipEdit, ClipRequest
from ..report import listing
from ..review.character import Character, in_metres
from ..review.findings.stand import examine_stand, is_odd_size, untextured_shares
from ..review.floor_gap import bind_shares_gap, clips_share_gap, floor_gap
from ..rig.axes import scale_scene
from ..rig.content import drop_hidden_meshes, drop_spare_lods
from ..rig.copies import join_skeleton_copies
from ..rig.influences import limit_influences
from ..rig.lifting import lift_scene
from ..rig.misbound import mend_binds
from ..rig.normalize import is_normalized, normalize_rig
from .conversion import Conversion

_PLAIN_SIZES = 1, 3  # metres: no build is odd at these, so its height need not be measured


def free_old_avatar(job: Conversion) -> None:
    """Makes a plain character of a VRM 0.x avatar that is asked to face +Z, or to stand in a pose that does."""
    scene = job.scene
    if scene.faces_backward and not scene.nodes_must_stay and (job.options.face_forward or job.options.stand == "T"):
        scene.is_avatar = False
        turn_old_avatar(scene)
        job.report.correct("Turned the character from facing -Z to +Z")


def read_pieces(job: Conversion) -> None:
    """Reads the parts and props, and finds the meshes to drop among all files."""
    if job.recipe.assembly != Assembly():
        from ..assembly import assemble, dropping

        job.pieces = assemble.read_pieces(job.recipe.assembly, job.project, job.read)
        scenes = [job.scene, *(piece.scene for piece in job.pieces)]
        job.dropped = dropping.meshes_to_drop(scenes, job.recipe.assembly)


def take_godot_materials(job: Conversion) -> None:
    for scene, report in ((job.scene, job.report), *((piece.scene, piece.report) for piece in job.pieces)):
        take_project_materials(scene, job.project, report)


def decide_materials(job: Conversion) -> None:
    overrides, scenes = job.recipe.assembly.materials, [job.scene, *(piece.scene for piece in job.pieces)]
    if not (overrides or job.scene.linked_images or any(node.mesh for scene in scenes for node in scene.nodes)):
        return
    from ..materials import decide
    from ..materials.overrides import require_images, require_materials

    require_images(overrides, job.project)
    names = _material_names(scenes)
    decide.decide_materials(job.scene, job.project, job.report, overrides, job.dropped)
    for key, path, scene, report in job.pieces:
        with at_key(key), naming(path):
            unwanted = job.dropped | {node for node in scene.nodes if node.is_spare_lod}
            decide.decide_materials(scene, job.project, report, overrides, unwanted)
    require_materials(overrides, names | _material_names(scenes))


def _material_names(scenes: list[Scene]) -> dict[str, None]:
    return dict.fromkeys(each.name for scene in scenes for node in scene.nodes for each in node.materials if each)


def join_pieces(job: Conversion) -> None:
    if job.pieces or job.dropped:
        from ..assembly.assemble import assemble

        assemble(job.scene, job.recipe.assembly, job.pieces, job.dropped, lambda: _find_roles(job), job.report)


def drop_unseen_meshes(job: Conversion) -> None:
    drop_spare_lods(job.scene)
    if job.options.drop_hidden:
        drop_hidden_meshes(job.scene, job.report)


def normalize(job: Conversion) -> None:
    """Takes scale and turn off the root."""
    if not job.scene.keeps_axes:
        if job.scene.origin:
            mend_binds(job.scene, job.report)
        normalize_rig(job.scene, job.report, edit_meshes=False)
    elif job.scene.nodes_must_stay and not is_normalized(job.scene):
        warn_of_fixed_nodes(job, "The scale and turn of the root were not removed")


def warn_of_fixed_nodes(job: Conversion, what: str) -> None:
    job.report.warn("nodes-must-stay", what=what, reason=job.scene.nodes_must_stay)


def _find_roles(job: Conversion) -> None:
    """Maps the bones. No bone gets another parent unasked, or clips that were converted apart would no longer fit."""
    scene, may_reparent = job.scene, _needs_humanoid(job)
    if scene.mapping is None and not scene.keeps_axes and may_reparent:
        from ..humanoid.loose_limbs import join_loose_limbs

        if names := [joint.label for joint in join_loose_limbs(scene)]:
            job.report.correct(f"Joined to the body the bones that hung beside it: {listing(names)}")
    map_humanoid(scene, job.mapping_file, job.report, may_add=True, may_reparent=may_reparent)


def map_bones(job: Conversion) -> None:
    scene = job.scene
    _find_roles(job)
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


def put_on_floor(job: Conversion) -> None:
    """Moves the character onto the floor if that is asked for, or if borrowed clips would otherwise be off it too."""
    scene, is_asked = job.scene, job.options.on_floor
    if not (job.recipe.borrows_clips if is_asked is None else is_asked):
        return
    if scene.nodes_must_stay or scene.deformer:
        if is_asked:
            reason = scene.nodes_must_stay or "its meshes are deformed by more than a skin"
            job.report.warn("nodes-must-stay", what="The character was not moved onto the floor", reason=reason)
    elif (gap := floor_gap(character := Character(scene))) and character.plan:
        moves_clips, moves_bind = clips_share_gap(character, gap), bind_shares_gap(character, gap)
        lift_scene(scene, character.plan.hips, -gap, moves_clips=moves_clips, moves_bind=moves_bind)
        job.report.correct(
            f"Moved the character {'down' if gap > 0 else 'up'} by {in_metres(abs(gap))}, onto the floor"
        )


def make_clips(job: Conversion) -> None:
    """Leaves the scene with the clips that were requested, and no others."""
    follow_own_edits(job.scene, job.report)
    if job.recipe.clips is not None and job.recipe.clips != (ClipRequest(is_optional=True),):
        from ..clips.cache import ClipCache
        from ..clips.making import ClipMaker

        maker = ClipMaker(job.scene, job.options, job.project, job.read)
        cache = ClipCache(job.recipe, job.project) if job.recipe.file else None
        own = list(job.scene.clips)
        job.scene.clips = maker.make(job.recipe.clips, job.report, cache)
        if cache:
            cache.remove_unused()
        if any(clip.source for clip in job.scene.clips) and not job.scene.keeps_axes:
            from ..rig.holding import hold_props
            from ..rig.wearing import fasten_loose_parts

            hold_props(job.scene, lambda: _hands(job.scene), own, job.report)
            fasten_loose_parts(job.scene, job.report)
    else:
        make_cuts(job.scene, job.report)


def _hands(scene: Scene) -> list[Node]:
    plan = Character(scene).plan
    return [arm.joints[-1] for arm in plan.limbs("arm").values()] if plan else []


def turn_forward(job: Conversion) -> None:
    """Makes the character face +Z if that is asked for, or if borrowed clips would otherwise face another way."""
    scene, is_asked = job.scene, job.options.face_forward
    if not (any(clip.source for clip in scene.clips) if is_asked is None else is_asked):
        return
    if not scene.keeps_axes:
        face_forward(scene, job.report, warns=bool(is_asked))
    elif is_asked:
        reason = scene.nodes_must_stay or f"an avatar must rest facing {'-Z' if scene.faces_backward else '+Z'}"
        job.report.warn("nodes-must-stay", what="The character was not turned", reason=reason)


def set_height(job: Conversion) -> None:
    if (wanted := job.options.height) is None:
        _take_shown_size(job)
    elif job.scene.nodes_must_stay:
        warn_of_fixed_nodes(job, "The height was not changed")
    elif (height := Character(job.scene).height) > FLOAT_NOISE:
        scale_scene(job.scene, wanted / height)
        job.report.correct(f"Scaled the character from {in_metres(height)} to {in_metres(wanted)}")
    else:
        raise TruePoseError("it is flat or empty, so it cannot be given a height")


def _take_shown_size(job: Conversion) -> None:
    """Gives a Unity model of an odd size the one that its project shows it at, if that is a usual one."""
    scene, options = job.scene, job.project.options
    if not (scene.file and scene.joints()) or options.ignore_unity or options.source_unit:
        return
    if not is_unity_model(scene.file, job.project):
        return
    if _PLAIN_SIZES[0] < scene.size() < _PLAIN_SIZES[1] or not is_odd_size(character := Character(scene)):
        return
    from ..loading.prefab_scales import shown_scales

    if usual := sorted(use for use in shown_scales(scene.file, job.project) if not is_odd_size(character, use[0])):
        scale, file = usual[len(usual) // 2]
        scale_scene(scene, scale)
        job.report.correct(f"Scaled by {scale:.3g}, as '{file.name}' shows it")


def examine_made_clips(job: Conversion) -> None:
    """Measures the clips that were borrowed or looped here, while they still travel as their sources do."""
    if made := [clip for clip in job.scene.clips if clip.source or (clip.loops and not clip.keeps_keys)]:
        from ..review.findings.motion import examine_clips

        examine_clips(Character.of(job.scene), made, job.report)


def examine_character(job: Conversion) -> None:
    character = Character.of(job.scene)
    blank = untextured_shares(character) if character.scene.joints() else {}
    examine_stand(character, job.report, job.options.height is not None, blank)
    has_chosen_color = any(each and each.is_color_chosen for node in job.scene.nodes for each in node.materials)
    if (blank or has_chosen_color) and not job.writes_only_clips:
        job.untextured = blank


def move_root_motion(job: Conversion, needs_root: bool = False) -> None:
    """Extracts or removes root motion as asked.

    It may add a root bone, so it comes before the poses, which must cover that bone.
    """
    modes = {clip: RootMode.of(job.options, clip.edit) for clip in job.scene.clips if not clip.is_layer}
    every_mode = {RootMode.of(job.options, ClipEdit()), *modes.values()}
    if not job.scene.nodes_must_stay:
        needs_root = needs_root or any("extract" in mode for mode in every_mode)
        apply_root_motion(job.scene, main_skeleton(job.scene), modes, needs_root, job.report)
    elif every_mode != {RootMode()}:
        warn_of_fixed_nodes(job, "Root motion was left as it is")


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
        warn_of_fixed_nodes(job, "The standing pose was not changed")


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


def drop_unplayable_tracks(job: Conversion) -> None:
    if names := [target.key for clip in job.scene.clips for target in clip.on(EXPRESSION)]:
        job.report.warn("unmatched-expressions", names, file=(job.scene.file or job.recipe.output).stem)
        for clip in job.scene.clips:
            clip.remove([EXPRESSION])
    if job.writes_only_clips:
        keep_only_motion(job.scene, job.report)


def reduce_keys(job: Conversion) -> None:
    """Reduces the keys of the clips. A glTF's own are reduced only if a tolerance or shorter rotations are asked for.

    It follows every step that changes motion. It measures its error on the meshes, so a library loses those later.
    """
    scene, options = job.scene, job.options
    fresh = [clip for clip in scene.clips if not clip.keeps_keys]
    hold_what_others_move(scene, fresh)
    is_asked, is_packed = options.tolerance or options.short_rotations, options.mesh_compression == "meshopt"
    reduce_clips(
        scene,
        [clip for clip in scene.clips if not clip.is_layer or clip in fresh] if is_asked else fresh,
        options.tolerance,
        keep_tracks=options.keep_tracks,
        quantize=options.short_rotations and not is_packed,
        shares_times=is_packed,
    )


def list_clips(job: Conversion) -> None:
    joints = {joint.name for joint in job.scene.joints()}
    job.report.clips += [clip.summary(joints) for clip in job.scene.clips]
    job.report.poses += [{"name": pose.name, "type": pose.pose_type or ""} for pose in job.scene.poses]


def limit_skin_weights(job: Conversion) -> None:
    if not job.writes_only_clips:
        limit_influences(job.scene, job.options.max_influences, job.report)


def split_off_libraries(job: Conversion) -> None:
    if job.writes_only_clips:
        job.libraries = clip_libraries(job.scene, job.recipe.output, job.options.split_clips)
