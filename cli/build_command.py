"""`truepose build`: a job for each recipe that is not up to date."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ..core.errors import TruePoseError, naming
from ..core.recipe import Recipe
from ..core.recipes.file import load_recipe
from ..core.recipes.record import BuildRecord
from ..core.report import Report
from .batch_run import run_jobs, sum_up
from .jobs import SKIPPED, Job, identity
from .scratch import scratch_folder


def run_build(arguments: Namespace) -> int:
    if arguments.report and arguments.report.suffix.lower() != ".json":
        arguments.usage_error(f"{arguments.report} is not a .json file")
    jobs = [_job(path, arguments.force) for path in {identity(path): path for path in arguments.recipes}.values()]
    makers: dict[str, Job] = {}
    for job in (job for job in jobs if job.recipe.source):
        if arguments.report and identity(arguments.report) in map(identity, job.recipe.options.named_files()):
            arguments.usage_error(f"{arguments.report} is also an input of {job.source}")
        if (first := makers.setdefault(identity(job.output), job)) is not job:
            job.fail(f"{job.source}: output: {first.source} makes {job.output} too")
    with scratch_folder() as scratch:
        is_finished = run_jobs(jobs, arguments, scratch)
    return sum_up(jobs, arguments, Report(), None if is_finished else "build again to resume")


def _job(path: Path, is_forced: bool) -> Job:
    job = Job(Recipe(None, Path(), file=path))
    try:
        job.recipe = replace(load_recipe(path, Report()), is_forced=is_forced)
        with naming(path):
            if last := BuildRecord(job.recipe).last_report():
                job.status, job.report = SKIPPED, last
    except TruePoseError as error:
        job.fail(str(error))
    return job
