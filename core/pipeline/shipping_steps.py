"""The steps that fit a character to a game's budget, and give its clips events."""

from __future__ import annotations

from dataclasses import replace

from ..maths.tolerances import WEB_ERROR
from ..review.character import Character
from .conversion import Conversion


def add_footsteps(job: Conversion) -> None:
    if clips := [clip for clip in job.scene.clips if clip.edit.footsteps]:
        from ..review import footsteps

        footsteps.add_footsteps(Character(job.scene), clips, job.report)


def merge_meshes(job: Conversion) -> None:
    if not job.options.merge_meshes or job.writes_only_clips:
        return
    if job.scene.nodes_must_stay:
        job.warn_of_fixed_nodes("The meshes were not merged")
    else:
        from ..merging import merge

        merge.merge_meshes(job.scene, job.report)


def choose_web_tolerance(job: Conversion) -> None:
    if job.options.tolerance is None and job.scene.nodes:
        job.options = replace(job.options, tolerance=WEB_ERROR * Character(job.scene).height or None)
