"""`truepose convert`: plans the jobs, runs them, and sums up."""

from __future__ import annotations

import json
import signal
import sys
import tempfile
import threading
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..core.errors import TruePoseError
from ..core.files import write_whole
from ..core.formats.table import FOREIGN_SUFFIXES, FORMATS, WRITABLE, either, suffixes_of
from ..core.report import Report
from .arguments import recipe_of
from .attempts import convert
from .console import Progress, complain, say
from .jobs import CANCELLED, CONVERTED, FAILED, INTERRUPTED, SKIPPED, Job, identity, names_one_file, plan
from .pool import run_in_workers

REPORT_VERSION = 1


def run_batch(arguments: Namespace) -> int:
    jobs = plan(arguments.inputs, arguments.output, partial(recipe_of, arguments), general := Report())
    _check_request(arguments, jobs)
    for warning in general.warnings:
        say(f"warning: {warning}", sys.stderr)
    progress, is_interrupted = Progress(len(jobs), arguments.verbose), False
    with tempfile.TemporaryDirectory(prefix="truepose-") as scratch:
        for i, job in enumerate(jobs):
            if arguments.preview and len(jobs) > 1:
                job.recipe = replace(job.recipe, options=replace(job.recipe.options, preview=Path(scratch, f"{i}.png")))
            if arguments.skip_existing and job.is_done_already():
                job.status, job.report.errors = SKIPPED, []
            if job.status != CANCELLED:
                progress(job)
        todo = [job for job in jobs if job.status == CANCELLED]
        try:
            with _interruptible():
                if len(todo) > 1 or arguments.timeout or arguments.max_memory:
                    run_in_workers(todo, arguments.jobs, arguments.timeout, arguments.max_memory, progress)
                elif todo:
                    convert(todo[0])
                    progress(todo[0])
        except KeyboardInterrupt:
            is_interrupted = True
        progress.clear()
        if arguments.preview and len(jobs) > 1:
            from ..core.preview.contact_sheet import write_contact_sheet

            previews = [job.recipe.options.preview for job in jobs]
            write_contact_sheet([preview for preview in previews if preview and preview.exists()], arguments.preview)
    counts = Counter(job.status for job in jobs)
    if arguments.report:
        totals = {status: counts[status] for status in (CONVERTED, FAILED, SKIPPED, CANCELLED)}
        content = {"version": REPORT_VERSION, "totals": totals, "files": [job.summary() for job in jobs]}
        content |= {"warnings": general.warnings, "warning_details": general.warning_details}
        write_whole({arguments.report: json.dumps(content, indent=1).encode() + b"\n"})
    if len(jobs) > 1:
        say(", ".join(f"{count} {status}" for status, count in counts.items()))
    if is_interrupted:
        complain("interrupted; --skip-existing resumes")
    return INTERRUPTED if is_interrupted else int(counts[FAILED] > 0)


def _check_request(arguments: Namespace, jobs: list[Job]) -> None:
    """What would be wrong for every file is said once, before any work."""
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
        if extra.exists():
            from ..core.preview.png import require_no_other_image

            require_no_other_image(extra)
    for folder in arguments.texture_folders or ():
        if not folder.is_dir():
            raise TruePoseError(f"{folder}: no such folder")
    for mapping in mappings:
        from ..core.humanoid.mapping.file import load_mapping

        load_mapping(mapping)


def _looks_like_a_file(arguments: Namespace) -> bool:
    """A folder may have a dot in its name. For one input file, though, any suffix of letters is taken as meant."""
    suffix, is_single = arguments.output.suffix.lower(), len(arguments.inputs) == 1 and not arguments.inputs[0].is_dir()
    is_known = suffix in (*suffixes_of(FORMATS), *FOREIGN_SUFFIXES)
    return not (arguments.output_is_folder or arguments.output.is_dir()) and (
        is_known or (is_single and suffix[1:].isalpha())
    )


@contextmanager
def _interruptible() -> Iterator[None]:
    """Blender keeps Ctrl-C for itself, and a render farm stops its jobs with SIGTERM."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)
