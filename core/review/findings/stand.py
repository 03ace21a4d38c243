"""Finds what is wrong with a character before anything plays: its size, facing and footing, and then its looks."""

from __future__ import annotations

from ...body.plan import Build
from ...body.standing import forward_clips, is_flier, stand_quarters
from ...humanoid.facing import DIRECTIONS, degrees_apart, is_mirrored, pose_facing
from ...humanoid.poses.labels import body_axis
from ...maths.arrays import Y, degrees_between
from ...maths.tolerances import OFF_THE_FLOOR
from ...model.body import HEAD, TAIL
from ...report import Measure, Report
from ..character import Character, in_metres
from ..floor_gap import is_half_buried, sole_height
from .color import untextured_shares, warn_if_untextured
from .meshes import examine_meshes, warn_if_collapsed
from .t_pose import examine_t_pose

_HUMAN_HEIGHTS = 0.3, 3.5  # metres
_CREATURE_SIZES = 0.01, 100  # a unit that is a hundred times off takes a mouse or a dragon past these
_LYING = 60  # degrees from the vertical


def examine_stand(
    character: Character, report: Report, is_size_chosen: bool = False, blank: dict[str, float] | None = None
) -> None:
    """Warns of each fault. A model with no skeleton is not examined, and nor is the rest of a collapsed one.

    `blank` is what `untextured_shares` gives, if that is known already.
    """
    if not character.scene.joints() or warn_if_collapsed(character, report):
        return
    if not is_size_chosen and is_odd_size(character):
        report.warn("odd-size", measure=Measure(_judged_size(character)[1]), size=character.size_in_words())
    if character.is_humanoid and _facing(character, report) and character.body:
        _footing(character, report)
    elif not character.is_humanoid and character.parts:
        _creature_facing(character, report)
        plan = character.plan
        if (plan and plan.limbs("leg") and not is_flier(character.scene, plan)) or is_half_buried(character):
            _footing(character, report)
    if character.is_humanoid and character.parts:
        examine_t_pose(character, report)
    warn_if_untextured(untextured_shares(character) if blank is None else blank, report)
    examine_meshes(character, report)


def is_odd_size(character: Character, scale: float = 1) -> bool:
    (least, most), size = _judged_size(character)
    return not least <= size * scale <= most and bool(character.is_humanoid or character.parts)


def _judged_size(character: Character) -> tuple[tuple[float, float], float]:
    """Gives the usual range for its build, and its own measure."""
    is_person = character.is_humanoid or (character.plan and character.plan.build is Build.BIPED)
    return (_HUMAN_HEIGHTS, character.height) if is_person else (_CREATURE_SIZES, character.size)


def _facing(character: Character, report: Report) -> bool:
    """Tells whether it stands upright."""
    scene = character.scene
    lean = degrees_between(body_axis({role: character.stand[row, :3, 3] for role, row in character.rows.items()}), Y)
    facing, forward = pose_facing(scene, scene.mapping or {}, scene.saved_pose()), 2 * scene.faces_backward
    if lean > _LYING:
        fault = f"is not upright: it lies {lean:.0f} degrees from +Y"
        report.warn("odd-facing", measure=Measure(lean), what="The character", fault=fault)
    elif facing is not None and facing != forward and not is_mirrored(scene):
        fault, degrees = f"faces {DIRECTIONS[facing]}, and not {DIRECTIONS[forward]}", degrees_apart(facing, forward)
        report.warn("odd-facing", measure=Measure(degrees), what="The character", fault=fault)
    return lean <= _LYING


def _creature_facing(character: Character, report: Report) -> None:
    """Warns only where limbs and a head or a tail make the facing sure, or its own clips do, or a biped's sides."""
    if not ((plan := character.plan) and (facing := stand_quarters(character.scene, plan))):
        return
    has_front = len(plan.chains) > 3 and not plan.chains.keys().isdisjoint((HEAD, TAIL))
    is_sideways = plan.build is Build.BIPED and facing % 2  # whichever its front is, that is not +Z
    if (has_front and plan.build is not Build.OTHER) or is_sideways or forward_clips(character.scene, plan):
        fault = f"faces {DIRECTIONS[facing]}, and not +Z"
        report.warn("odd-facing", measure=Measure(degrees_apart(facing, 0)), what="The character", fault=fault)


def _footing(character: Character, report: Report) -> None:
    stand, t_pose = (
        points[points[:, 1].argmin()] for points in (character.points(character.stand), character.upright_points)
    )
    poses = [("The stand", None, stand), ("The T-pose", "TPose", t_pose)]
    if abs(stand[1] - t_pose[1]) < OFF_THE_FLOOR / 2 * character.height:
        poses = [("The character", None, stand)]
    for what, pose, lowest in poses:
        if abs(y := float(lowest[1])) > (slack := OFF_THE_FLOOR * character.height):
            if not pose and y < -2 * slack and abs(sole_height(character, character.stand)) < slack:
                what = "In the stand, a part that hangs below the feet"
            measure, fault = Measure(y, pose, place=tuple(lowest.tolist())), "floats above" if y > 0 else "is sunk into"
            report.warn("off-the-floor", measure=measure, what=what, fault=fault, distance=in_metres(abs(y)), when="")
