"""A worker process: converts the files that its parent names, one line at a time, and stays warm between them."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ..core.errors import TruePoseError
from ..core.report import Report
from .arguments import parse
from .converter import blender, convert
from .jobs import Job

WORKER_FLAG, WITH_BLENDER = "--as-worker", "with-blender"
MARK = "@truepose "  # Blender prints to the same pipe while it starts


def serve(argv: Sequence[str]) -> int:
    """`argv` says whether to load Blender, and is then the parent's own command line."""
    arguments, answers = parse(argv[1:]), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    if argv[0] == WITH_BLENDER:
        with suppress(TruePoseError):  # each file that needs it will say so
            blender()
    if arguments.max_memory and sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (int(arguments.max_memory * 2**30),) * 2)
    answers.write(f"\n{MARK}{{}}\n")
    for line in sys.stdin:
        asked = json.loads(line)
        job = Job(Path(asked["source"]), Path(asked["output"]), asked["preview"] and Path(asked["preview"]))
        job.report = Report(warnings=asked["warnings"])
        convert(job, arguments)
        answers.write(
            MARK + json.dumps({"status": job.status, "seconds": job.seconds, "report": asdict(job.report)}) + "\n"
        )
    return 0
