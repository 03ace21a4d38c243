"""The steps of every conversion, in their order: from a scene and a recipe to files on disk."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from .animation.motion import hold_what_others_move
from .animation.reduce import reduce_clips
from .animation.root_motion import RootMode, apply_root_motion
from .assembly.pieces import PieceReader, read_piece_file
from .clip_edits import follow_own_edits
from .clip_files import ClipReader, add_clip_files, read_clip_file
from .clip_requests import ClipCache, make_clips
from .errors import TruePoseError
from .files import Content, is_same_file, write_whole
from .formats.table import load_function, output_format
from .humanoid.poses.bind_pose import choose_bind_pose
from .humanoid.poses.reference import add_reference_poses, choose_standing_pose, map_humanoid, use_humanoid_names
from .libraries import clip_libraries, keep_only_motion
from .model.clip import Clip
from .model.scene import Scene
from .options import ExportOptions
from .preview.png import require_no_other_image
from .recipe import Assembly, ClipEdit, Recipe
from .report import Report
from .rig.content import drop_hidden_meshes, drop_spare_lods
from .rig.influences import limit_influences
from .rig.normalize import is_normalized, normalize_rig
from .rig.skeletons import main_skeleton, skeletons
from .targets.defaults import with_target_defaults


def run_pipeline(
    scene: Scene,
    recipe: Recipe,
    report: Report,
    read_clips: ClipReader = read_clip_file,
    read_piece: PieceReader = read_piece_file,
    cache: ClipCache | None = None,
) -> list[Path]:
    """Changes the scene. All files are written, or none. Gives them, images and other side files too."""
    options, kind = with_target_defaults(recipe.options, report), output_format(recipe.output)
    is_for_godot = options.target == "godot"
    if is_for_godot and kind.holds != "scene":
        raise TruePoseError(f"{recipe.output}: the output for Godot must be a .glb or .gltf file")
    becomes_avatar = kind.holds == "avatar" and not scene.is_avatar
    if (options.vrm_name or options.vrm_author) and kind.holds != "avatar":
        report.warn("The avatar's name and author were not used, since the output is no .vrm", code="not-an-avatar")
    if options.preview:
        require_no_other_image(options.preview)
    with np.errstate(all="ignore"):
        if recipe.assembly != Assembly():
            from .assembly.assemble import assemble

            assemble(scene, recipe, report, read_piece)
        options = _normalize_and_map(scene, options, report)
        follow_own_edits(scene, report)
        if recipe.clips is None:
            unmatched, edits = add_clip_files(scene, options, report, read_clips), dict[Clip, ClipEdit]()
        else:
            unmatched, edits = make_clips(scene, recipe.clips, options, read_clips, cache, report)
        # Root motion and VRM's nesting change the hierarchy, which the poses must then cover.
        _apply_root_modes(scene, options, edits, report)
        if is_for_godot:
            from .targets.godot.steps import prepare_for_godot

            options = prepare_for_godot(scene, options, report)
        if becomes_avatar:
            _make_avatar(scene, report)
        _make_poses(scene, replace(options, stand="saved") if becomes_avatar else options, report)
        files = _preview(scene, recipe)
        outputs = _outputs(scene, replace(recipe, options=options), unmatched, report)
        for path, content in outputs.items():
            files |= _files_of(content, path, options, report)
    _require_no_source_among(files, scene, options)
    write_whole(files)
    report.outputs += map(str, outputs)
    return list(files)


def _apply_root_modes(scene: Scene, options: ExportOptions, edits: dict[Clip, ClipEdit], report: Report) -> None:
    if options.target == "godot":  # first, so that a root bone is added at the origin
        from .targets.godot.profile import clear_offsets_above_skeleton

        clear_offsets_above_skeleton(scene)
    asked = {clip: edit for clip, edit in edits.items() if edit.root_motion or edit.root_turning}
    modes = {clip: RootMode.of(options, asked.get(clip, clip.edit)) for clip in scene.clips}
    every_mode = {RootMode.of(options, ClipEdit()), *modes.values()}
    if not scene.clips_must_stay:
        needs_root = options.target == "godot" or any("extract" in mode for mode in every_mode)
        apply_root_motion(scene, main_skeleton(scene), modes, needs_root, report)
    elif every_mode != {RootMode()}:
        report.warn(f"Root motion was left as it is, because {scene.nodes_must_stay}", code="nodes-must-stay")


def _files_of(scene: Scene, path: Path, options: ExportOptions, report: Report) -> dict[Path, Content]:
    if options.target == "godot":
        from .targets.godot.writer import write_for_godot

        return write_for_godot(scene, path, options, report)
    writer = output_format(path).writer
    assert writer is not None
    files: dict[Path, Content] = load_function(writer)(scene, path, options, report)
    return files


def _make_avatar(scene: Scene, report: Report) -> None:
    from .humanoid.avatar import add_missing_links, nest_roles, stand_as_avatar

    if scene.nodes_must_stay:
        raise TruePoseError(f"it cannot be made to stand as a VRM avatar, because {scene.nodes_must_stay}")
    nest_roles(scene, report)
    add_missing_links(scene, report)
    stand_as_avatar(scene, report)


def _preview(scene: Scene, recipe: Recipe) -> dict[Path, Content]:
    if not recipe.options.preview:
        return {}
    from .preview.poses import draw_poses

    return {recipe.options.preview: draw_poses(scene, recipe.output.stem)}


def _outputs(scene: Scene, recipe: Recipe, unmatched: dict[Clip, int], report: Report) -> dict[Path, Scene]:
    """Reduction follows all that changes motion. It measures its error on the meshes, so a library loses them last."""
    options = recipe.options
    if output_format(recipe.output).holds == "clip":
        from .humanoid.normalized import on_normalized_skeleton

        scene = on_normalized_skeleton(scene, (recipe.source or recipe.output).stem, report)
        # A player leaves a bone that a VRM animation does not key as the last one put it.
        _reduce_and_list_clips(scene, replace(options, keep_tracks=True, short_rotations=False), {}, report)
        return clip_libraries(scene, recipe.output, options.split_clips or len(scene.clips) > 1)
    if names := [name for clip in scene.clips for name in clip.expressions]:
        report.warn("These expressions were left out, since there is no face", names, code="unmatched-expressions")
    if options.animations_only or options.split_clips:
        keep_only_motion(scene, report)
        _reduce_and_list_clips(scene, options, unmatched, report)
        return clip_libraries(scene, recipe.output, options.split_clips)
    _reduce_and_list_clips(scene, options, unmatched, report)
    limit_influences(scene, options.max_influences, report)
    return {recipe.output: scene}


def _normalize_and_map(scene: Scene, options: ExportOptions, report: Report) -> ExportOptions:
    """Gives the options that can still be followed."""
    drop_spare_lods(scene)
    if options.drop_hidden:
        drop_hidden_meshes(scene, report)
    if scene.nodes_must_stay:
        options = _without_node_changes(options, scene, report)
    else:
        normalize_rig(scene, report, edit_meshes=False)
    map_humanoid(scene, options.mapping_file, report)
    _warn_of_other_characters(scene, report)
    return options


def _without_node_changes(options: ExportOptions, scene: Scene, report: Report) -> ExportOptions:
    for is_wanted, step in (
        (not is_normalized(scene), "The scale and turn of the root were not removed"),
        (options.stand != "saved", "The standing pose was not changed"),
    ):
        if is_wanted:
            report.warn(f"{step}, because {scene.nodes_must_stay}", code="nodes-must-stay")
    return replace(options, stand="saved")


def _warn_of_other_characters(scene: Scene, report: Report) -> None:
    if len(found := skeletons(scene)) > 1:
        main = set(main_skeleton(scene))
        skinned = {joint for node in scene.nodes if node.mesh and node.mesh.skin for joint in node.mesh.skin.joints}
        if others := [js[0].label for js in found.values() if js[0] not in main and skinned.intersection(js)]:
            message = "A glTF can tag only one character. A second character plays, but is not mapped"
            report.warn(message, others, code="second-character")


def _make_poses(scene: Scene, options: ExportOptions, report: Report) -> None:
    """Poses are removed last, since the standing pose may be made from one."""
    choose_bind_pose(scene, options.bind, report)
    if options.write_poses:
        add_reference_poses(scene, options.poses, report)
    choose_standing_pose(scene, options.stand, report)
    if not options.write_poses:
        scene.poses = []
    if options.bone_names == "humanoid":
        use_humanoid_names(scene)


def _reduce_and_list_clips(scene: Scene, options: ExportOptions, unmatched: dict[Clip, int], report: Report) -> None:
    fresh = [clip for clip in scene.clips if not clip.keeps_keys]
    if len(fresh) < len(scene.clips) and (options.tolerance or options.short_rotations):
        report.warn("A glTF's own clips are kept as they are: only added clips are reduced", code="clips-not-reduced")
    hold_what_others_move(scene, fresh)
    reduce_clips(scene, fresh, options.tolerance, keep_tracks=options.keep_tracks, quantize=options.short_rotations)
    joints = {joint.name for joint in scene.joints()}
    for clip in scene.clips:
        report.clips.append(
            clip.summary(unmatched[clip] if clip in unmatched else clip.count_unmatched_channels(joints))
        )
    report.poses += [{"name": pose.name, "type": pose.pose_type or ""} for pose in scene.poses]


def _require_no_source_among(files: dict[Path, Content], scene: Scene, options: ExportOptions) -> None:
    sources = [*scene.source_files, *options.named_files()]
    for path in (path for path in files if path.exists()):
        if any(is_same_file(path, source) for source in sources):
            is_among_clips = any(folder.resolve() in path.resolve().parents for folder in options.clip_files)
            hint = "; write outside the folders of clips" if is_among_clips else ""
            raise TruePoseError(f"{path}: this is a source file, and is never overwritten{hint}")
