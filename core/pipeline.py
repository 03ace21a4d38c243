"""The last steps of every conversion: from a document and its scene to files on disk."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from .animation.motion import hold_what_others_move
from .animation.reduce import reduce_clips
from .animation.root_motion import apply_root_motion
from .errors import TruePoseError, parsing
from .files import files_in, is_same_file, safe_stem, write_whole
from .formats.gltf import drafts
from .formats.gltf.document import Document
from .formats.gltf.files import encode
from .formats.gltf.patch.library import clip_libraries
from .formats.gltf.patch.meshes import drop_morph_normals, limit_influences
from .formats.gltf.patch.scene import remove_poses, write_scene
from .formats.gltf.safety import why_nodes_must_stay
from .formats.table import read_gltf, read_source
from .humanoid.poses.reference import add_reference_poses, choose_standing_pose, settle_mapping, use_humanoid_names
from .humanoid.retarget.transfer import Transfer
from .model.clip import Clip, Track
from .model.scene import Scene
from .names import NamePool
from .options import ExportOptions, ReadOptions
from .preview.png import require_no_other_image
from .preview.poses import draw_poses
from .report import Report, listing
from .rig.normalize import is_normalized, normalize_rig
from .rig.skeletons import main_skeleton, skeletons

ClipReader = Callable[[Path], Scene]


def read_clip_file(path: Path) -> Scene:
    """What is wrong with a clip file's meshes and textures is of no interest."""
    return read_source(path, ReadOptions(), Report())


def convert_gltf(
    source: Path,
    output: Path,
    read_options: ReadOptions,
    options: ExportOptions,
    report: Report,
    read_clips: ClipReader = read_clip_file,
) -> None:
    """Edits the document directly, and keeps everything that it has no reason to change."""
    document, scene = read_gltf(source, read_options, report)
    if read_options.source_up or read_options.source_unit is not None:
        report.warn("glTF is always Y up and in metres, so --source-up and --source-unit were not used")
    if scene.clips and (options.tolerance or options.short_rotations):
        report.warn("A glTF's own clips are kept as they are: only added clips are reduced")
    with parsing(source):
        if not options.morph_normals:
            drop_morph_normals(document)
        finish(document, scene, output, options, report, sources=[source], read_clips=read_clips)


def finish(
    document: Document,
    scene: Scene,
    output: Path,
    options: ExportOptions,
    report: Report,
    *,
    sources: Sequence[Path] = (),
    read_clips: ClipReader = read_clip_file,
) -> None:
    """`scene` was read from `document`. None of `sources` is ever overwritten."""
    if options.preview:
        require_no_other_image(options.preview)
    stored = [track for clip in (*scene.clips, *scene.poses) for track in clip.tracks()]
    if obstacle := why_nodes_must_stay(document):
        options = _without_node_changes(options, scene, obstacle, report)
    else:
        normalize_rig(scene, report, edit_meshes=False)
    settle_mapping(scene, options.mapping_file, report)
    _warn_of_other_characters(scene, report)
    clip_files = _clip_files(options, sources)
    if options.clip_files and not clip_files:
        report.errors.append(f"{listing(map(str, options.clip_files))}: no clip files were found")
    pose_source = read_clips(options.clip_pose) if options.clip_pose and clip_files else None
    transfer = Transfer(scene, report, plant_feet=options.plant_feet, pose_source=pose_source)
    transfer.add_files(clip_files, read_clips)
    apply_root_motion(scene, main_skeleton(scene), options.root_motion, report)
    if options.write_poses:
        add_reference_poses(scene, options.poses, report)
    choose_standing_pose(scene, options.stand, report)
    if not options.write_poses:
        remove_poses(document, scene)
    if options.bone_names == "humanoid":
        use_humanoid_names(scene)
    fresh = [clip for clip in scene.clips if clip.gltf_index is None]
    hold_what_others_move(scene, fresh)
    _describe(scene, transfer.unmatched, report)
    reduce_clips(scene, fresh, options.tolerance, keep_tracks=options.keep_tracks, quantize=options.short_rotations)
    files = {options.preview: draw_poses(scene, output.stem)} if options.preview else {}
    outputs = _documents(document, scene, stored, output, options, report)
    for path, finished in outputs.items():
        files |= encode(finished, path)
    protected = [*sources, *document.files, *clip_files, *filter(None, [options.clip_pose, options.mapping_file])]
    for path in files:
        if path.exists() and any(is_same_file(path, source) for source in protected):
            hint = "; write outside the folders of clips" if any(is_same_file(path, f) for f in clip_files) else ""
            raise TruePoseError(f"{path}: this is a source file, and is never overwritten{hint}")
    write_whole(files)
    report.outputs += map(str, outputs)


def _clip_files(options: ExportOptions, sources: Sequence[Path]) -> list[Path]:
    """A folder of clips may hold the character itself."""
    found = ((path, file) for path in options.clip_files for file in files_in(path))
    return [file for path, file in found if file == path or not any(is_same_file(file, s) for s in sources)]


def _without_node_changes(options: ExportOptions, scene: Scene, obstacle: str, report: Report) -> ExportOptions:
    for is_wanted, step in (
        (not is_normalized(scene), "The scale and turn of the root were not removed"),
        (options.stand != "saved", "The standing pose was not changed"),
        (options.root_motion != "keep", "Root motion was left as it is"),
    ):
        if is_wanted:
            report.warn(f"{step}, because {obstacle}")
    return replace(options, stand="saved", root_motion="keep")


def _warn_of_other_characters(scene: Scene, report: Report) -> None:
    found = skeletons(scene)
    if len(found) > 1:
        main = set(main_skeleton(scene))
        skinned = {joint for node in scene.nodes if node.mesh and node.mesh.skin for joint in node.mesh.skin.joints}
        others = [
            joints[0].label for joints in found.values() if joints[0] not in main and skinned.intersection(joints)
        ]
        if others:
            report.warn(
                f"A glTF can tag only one character. A second character plays, but is not mapped: {listing(others)}"
            )


def _describe(scene: Scene, unmatched: dict[Clip, int], report: Report) -> None:
    joints = {joint.name for joint in scene.joints()}
    for clip in scene.clips:
        count = unmatched[clip] if clip in unmatched else clip.count_unmatched_channels(joints)
        report.clips.append(clip.summary(count))
    report.poses += [{"name": pose.name, "type": pose.pose_type or ""} for pose in scene.poses]


def _documents(
    document: Document, scene: Scene, stored: list[Track], output: Path, options: ExportOptions, report: Report
) -> dict[Path, Document]:
    draft = options.draft or drafts.draft_of(document.json)
    if not (options.animations_only or options.split_clips):
        limit_influences(document, scene, options.max_influences, report)
        write_scene(document, scene, draft, stored)
        return {output: document}
    if morphing := [clip.name for clip in scene.clips if clip.weights]:
        report.warn(f"Blend-shape weights need their mesh, so they were left out of {listing(morphing)}")
    clips = [clip for clip in scene.clips if clip.transforms]
    if not clips:
        raise TruePoseError("there are no clips to write")
    groups, names = {output: clips}, NamePool()
    if options.split_clips:
        groups = {}
        for clip in clips:
            stem = safe_stem(clip.name)
            stem += names.take(stem.casefold())[len(stem.casefold()) :]  # some file systems ignore case
            groups[output.with_name(f"{output.stem}@{stem}{output.suffix}")] = [clip]
    return dict(zip(groups, clip_libraries(document, scene, list(groups.values()), draft), strict=True))
