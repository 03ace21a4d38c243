"""`truepose convert`: plans a job for each input."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from functools import partial

from ..core.clips.requests import with_clip_requests
from ..core.loading.table import FOREIGN_SUFFIXES, FORMATS, WRITABLE, either, suffixes_of, warn_of_unopened
from ..core.project.archives import ARCHIVE_SUFFIXES
from ..core.project.files import require_folder
from ..core.project.ledger import Ledger, require_only_previews
from ..core.project.project import Project
from ..core.project.tree import is_folder
from ..core.report import Report
from .arguments import recipe_of
from .batch_run import require_only_reports, run_jobs, sum_up
from .console import tell
from .jobs import FAILED, SKIPPED, Job, identity, names_one_file, plan
from .scratch import scratch_folder


def run_convert(arguments: Namespace) -> int:
    jobs = plan(arguments.inputs, arguments.output, partial(recipe_of, arguments), general := Report())
    _check_request(arguments, jobs)
    warn_of_unopened(arguments.clip_files or (), general)
    tell(general, None, with_corrections=False)
    with scratch_folder() as scratch:
        for i, job in enumerate(jobs):
            if arguments.preview and len(jobs) > 1:
                options = replace(job.recipe.options, preview=scratch.folder / f"{i}.png")
                job.recipe = replace(job.recipe, options=options, is_preview_kept=False)
            if len(jobs) > 1:
                job.recipe = replace(job.recipe, batch_folder=arguments.output)
            if arguments.skip_existing and job.status != FAILED:
                _skip_if_up_to_date(job)
        is_finished = run_jobs(jobs, arguments, scratch)
        try:
            if arguments.preview and len(jobs) > 1:
                from ..core.review.contact_sheet import write_contact_sheet

                previews = [job.recipe.options.preview for job in jobs]
                write_contact_sheet([each for each in previews if each and each.exists()], arguments.preview)
            if arguments.review and is_finished:
                from .review_command import review_outputs

                review_outputs(jobs, arguments)
        finally:  # the report is not lost with these
            status = sum_up(jobs, arguments, general, None if is_finished else "--skip-existing resumes")
    return status


def _skip_if_up_to_date(job: Job) -> None:
    recipe = with_clip_requests(job.recipe, said := Report())
    if not said.errors and (last := Ledger(recipe).last_report()):
        job.status, job.report = SKIPPED, last


def _check_request(arguments: Namespace, jobs: list[Job]) -> None:
    """Refuses what would be wrong for every file, so that it is said once, before any work."""
    if len(jobs) > 1 and names_one_file(arguments.output):
        arguments.usage_error(f"{len(jobs)} inputs cannot share {arguments.output}; give a folder for -o")
    if arguments.output.is_file() and not names_one_file(arguments.output):
        arguments.usage_error(f"{arguments.output} is neither a folder nor a {either(suffixes_of(WRITABLE))} file")
    if _looks_like_a_file(arguments) and not names_one_file(arguments.output):
        kinds = either(suffixes_of(WRITABLE))
        arguments.usage_error(
            f"{arguments.output} cannot be written: name a {kinds} file, or end a folder with a slash"
        )
    mappings = [path for path in (arguments.mapping_file, arguments.clip_mapping_file) if path]
    named = [path for job in jobs for path in (job.source, job.output)] + [*mappings, arguments.clip_pose]
    taken = {identity(path) for path in named if path}
    for extra in filter(None, (arguments.report, arguments.preview)):
        if identity(extra) in taken or extra.suffix.lower() in (*suffixes_of(FORMATS), ".bin"):
            arguments.usage_error(f"{extra} is also an input or an output, or is named like one")
        taken.add(identity(extra))
    require_only_reports(arguments.report)
    if arguments.review:
        from .review_command import require_page

        require_page(arguments, arguments.review)
    if arguments.preview:
        require_only_previews(arguments.preview)
    for folder in (*(arguments.texture_folders or ()), *(arguments.allowed_folders or ())):
        require_folder(folder)
    for mapping in mappings:
        from ..core.humanoid.mapping.file import load_mapping

        load_mapping(mapping, Project())


def _looks_like_a_file(arguments: Namespace) -> bool:
    """Tells whether the output was meant as a file.

    A folder may have a dot in its name. For one input file, though, any suffix of letters is taken as meant.
    """
    suffix = arguments.output.suffix.lower()
    is_single = len(arguments.inputs) == 1 and not is_folder(arguments.inputs[0])
    is_known = suffix in (*suffixes_of(FORMATS), *FOREIGN_SUFFIXES, *ARCHIVE_SUFFIXES)
    return not (arguments.output_is_folder or arguments.output.is_dir()) and (
        is_known or (is_single and suffix[1:].isalpha())
    )
