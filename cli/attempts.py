"""Does one job in this process, and tells bad input from a bug."""

from __future__ import annotations

import gc
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import TruePoseError, bug_message, naming
from .jobs import CONVERTED, FAILED, Job


def convert(job: Job) -> None:
    with attempt(job):
        from ..bridge import on_demand

        if job.recipe.file:
            on_demand.build(job.recipe.file, job.recipe.is_forced, job.report)
        else:
            on_demand.convert(job.recipe, job.report)


@contextmanager
def attempt(job: Job) -> Iterator[None]:
    """Whatever goes wrong fails this job alone."""
    began = time.perf_counter()
    was_collecting = gc.isenabled()
    gc.disable()  # a file is a great many small objects that all live to its end
    try:
        with naming(job.source):
            yield
        job.status = FAILED if job.report.errors else CONVERTED
    except TruePoseError as error:
        job.fail(str(error))
        job.traceback = traceback.format_exc()
    except Exception as error:
        job.fail(f"{job.source}: {bug_message(error, '--verbose')}")
        job.traceback = traceback.format_exc()
    finally:
        if was_collecting:
            gc.enable()
    job.seconds = time.perf_counter() - began
