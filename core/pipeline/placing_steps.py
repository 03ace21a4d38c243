"""The steps that give a character its facing, its height and its place on the floor."""

from __future__ import annotations

from ..errors import TruePoseError
from ..humanoid.facing import face_forward, turn_old_avatar
from ..loading.reading import is_unity_model
from ..maths.tolerances import FLOAT_NOISE
from ..review.character import Character, in_metres
from ..review.findings.stand import is_odd_size
from ..review.floor_gap import bind_shares_gap, clips_share_gap, floor_gap
from ..rig.axes import scale_scene
from ..rig.lifting import lift_scene
from .conversion import Conversion

_PLAIN_SIZES = 1, 3  # metres: no build is odd at these, so its height need not be measured


def free_old_avatar(job: Conversion) -> None:
    """Makes a plain character of a VRM 0.x avatar that is asked to face +Z, or to stand in a pose that does."""
    scene = job.scene
    if scene.faces_backward and not scene.nodes_must_stay and (job.options.face_forward or job.options.stand == "T"):
        scene.is_avatar = False
        turn_old_avatar(scene)
        job.report.correct("Turned the character from facing -Z to +Z")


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
        job.warn_of_fixed_nodes("The height was not changed")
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
