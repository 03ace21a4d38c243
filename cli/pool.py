"""Runs jobs in worker processes, so that a file that crashes, hangs or runs out of memory fails alone."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from ..core.errors import TruePoseError
from ..core.files import remove_parts
from ..core.formats.table import needs_blender
from ..core.report import Report
from .jobs import Job
from .worker import MARK, WITH_BLENDER, WORKER_FLAG

_BATCH_SCRIPT = Path(__file__).parents[1] / "batch.py"
_START_UP = 300  # seconds


def _launcher() -> list[str]:
    """Python, or Blender if that is what is running. TRUEPOSE_BLENDER names another Blender."""
    program, bpy = os.environ.get("TRUEPOSE_BLENDER"), sys.modules.get("bpy")
    if not program and bpy and bpy.app.binary_path:
        # A Blender that is started through a loader has the loader for its binary path.
        is_blender = "blender" in Path(bpy.app.binary_path).name.lower()
        program = bpy.app.binary_path if is_blender else shutil.which(sys.argv[0]) or bpy.app.binary_path
    start = [program, "--background", "--factory-startup", "--python"] if program else [sys.executable, "-P"]
    return [*start, str(_BATCH_SCRIPT), "--"]


class _Worker:
    def __init__(
        self, command: list[str], environment: dict[str, str], answers: SimpleQueue[tuple[_Worker, Any]]
    ) -> None:
        try:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment,
                text=True, errors="replace", start_new_session=True,  # Ctrl-C is for the parent to handle
            )  # fmt: skip
        except OSError as error:
            raise TruePoseError(f"a worker cannot be started as {command[0]}: {error.strerror}") from error
        self.job: Job | None = None
        self.since = time.monotonic()
        threading.Thread(target=self._listen, args=(answers,), daemon=True).start()

    def _listen(self, answers: SimpleQueue[tuple[_Worker, Any]]) -> None:
        assert self.process.stdout is not None
        with self.process.stdout as lines:
            for line in lines:
                if line.startswith(MARK) and line.endswith("\n"):
                    answers.put((self, json.loads(line[len(MARK) :])))
        answers.put((self, None))

    def begin(self, job: Job) -> None:
        assert self.process.stdin is not None
        self.job, self.since = job, time.monotonic()
        with suppress(OSError):  # a dead worker is noticed by its listener
            self.process.stdin.write(job.recipe.to_json() + "\n")
            self.process.stdin.flush()

    def stop(self) -> None:
        assert self.process.stdin is not None
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()
        if self.job:
            remove_parts(self.job.output.parent, self.process.pid)

    def cause_of_death(self) -> str:
        code = self.process.wait()
        if code >= 0:
            return f"the worker crashed, with exit status {code}"
        if -code == signal.SIGKILL:
            return "the worker was killed, perhaps for running out of memory"
        return f"the worker crashed ({signal.strsignal(-code)}), perhaps for running out of memory"


def run_in_workers(
    jobs: Sequence[Job], count: int, timeout: float | None, most_gb: float | None, on_done: Callable[[Job], None]
) -> None:
    """Jobs that an interruption leaves undone stay cancelled."""
    waiting, workers = deque(jobs), list[_Worker]()
    answers: SimpleQueue[tuple[_Worker, Any]] = SimpleQueue()
    loads = WITH_BLENDER if any(needs_blender(job.recipe.source or job.source) for job in jobs) else "alone"
    command = [*_launcher(), WORKER_FLAG, loads, str(most_gb or 0)]

    def retire(worker: _Worker, cause: str) -> None:
        workers.remove(worker)
        worker.stop()
        if job := worker.job or (waiting.popleft() if waiting else None):
            job.fail(f"{job.source}: {cause}" + ("" if worker.job else ", before it could start"))
            job.seconds = time.monotonic() - worker.since
            on_done(job)

    with tempfile.TemporaryDirectory(prefix="truepose-", ignore_cleanup_errors=True) as scratch:
        environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ} | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), scratch)
        try:
            while waiting or any(worker.job for worker in workers):
                while len(workers) < count and len(waiting) > sum(not worker.job for worker in workers):
                    workers.append(_Worker(command, environment, answers))
                with suppress(Empty):
                    worker, answer = answers.get(timeout=0.1)
                    if worker in workers and answer is None:
                        retire(worker, worker.cause_of_death())
                    elif worker in workers:
                        _take_answer(worker, answer, on_done)
                        if waiting:
                            worker.begin(waiting.popleft())
                        else:
                            workers.remove(worker)
                            worker.stop()
                for worker in list(workers):
                    limit = timeout if worker.job else _START_UP
                    if limit and time.monotonic() - worker.since > limit:
                        retire(worker, f"it timed out after {limit:g} seconds")
        finally:
            for worker in workers:
                worker.stop()


def _take_answer(worker: _Worker, answer: dict[str, Any], on_done: Callable[[Job], None]) -> None:
    job, worker.job = worker.job, None
    if job:
        planned, job.report = job.report, Report(**answer["report"])
        job.report.adopt_warnings(planned)
        job.status, job.seconds, job.traceback = answer["status"], answer["seconds"], answer["traceback"]
        on_done(job)
