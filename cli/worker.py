"""A worker process: runs the recipes that its parent hands it, one line at a time, and stays warm between them."""

from __future__ import annotations

import gc
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict

from ..core.errors import TruePoseError
from ..core.recipe import Recipe
from .attempts import convert
from .jobs import Job

WORKER_FLAG, WITH_BLENDER = "--as-worker", "with-blender"
MARK = "@truepose "  # Blender prints to the same pipe while it starts


def serve(argv: Sequence[str]) -> int:
    """`argv` says whether to load Blender, and how many GB the worker may use, or 0 for any amount."""
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    gc.disable()  # nothing that an import makes is garbage
    from ..bridge import on_demand

    if argv[0] == WITH_BLENDER:
        with suppress(TruePoseError):  # each file that needs it will say so
            on_demand.blender()
    gc.freeze()
    gc.enable()
    if float(argv[1]) and sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (int(float(argv[1]) * 2**30),) * 2)
    answers.write(f"\n{MARK}{{}}\n")
    for line in sys.stdin:
        convert(job := Job(Recipe.from_json(line)))
        answer = {
            "status": job.status,
            "seconds": job.seconds,
            "traceback": job.traceback,
            "report": asdict(job.report),
        }
        answers.write(MARK + json.dumps(answer) + "\n")
    return 0
