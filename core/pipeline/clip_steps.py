"""The steps that make the clips, examine them, and prepare them for writing."""

from __future__ import annotations

from ..animation.motion import hold_what_others_move
from ..animation.reduce import reduce_clips
from ..clips.cuts import make_cuts
from ..clips.edits import follow_own_edits
from ..clips.libraries import clip_libraries, keep_only_motion
from ..clips.root_motion import RootMode, apply_root_motion
from ..model.clip import EXPRESSION
from ..model.scene import Node, Scene
from ..model.skeletons import main_skeleton
from ..recipes.recipe import ClipEdit, ClipRequest
from ..review.character import Character
from .conversion import Conversion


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


def examine_made_clips(job: Conversion) -> None:
    """Measures the clips that were borrowed or looped here, while they still travel as their sources do."""
    if made := [clip for clip in job.scene.clips if clip.source or (clip.loops and not clip.keeps_keys)]:
        from ..review.findings.motion import examine_clips

        examine_clips(Character.of(job.scene), made, job.report)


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
        job.warn_of_fixed_nodes("Root motion was left as it is")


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


def split_off_libraries(job: Conversion) -> None:
    if job.writes_only_clips:
        job.libraries = clip_libraries(job.scene, job.recipe.output, job.options.split_clips)
