"""Decides which file becomes which, before anything is converted."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ..core.formats.table import FORMATS, WRITABLE, format_of, names_of, readable_files, suffixes_of
from ..core.recipe import Recipe
from ..core.report import Report

CONVERTED, FAILED, SKIPPED, CANCELLED = "converted", "failed", "skipped", "cancelled"
INTERRUPTED = 130  # an exit status


@dataclass
class Job:
    recipe: Recipe
    status: str = CANCELLED  # until it has been seen to
    report: Report = field(default_factory=Report)
    seconds: float = 0
    traceback: str = ""

    @property
    def source(self) -> Path:
        """The file that the user named."""
        source = self.recipe.file or self.recipe.source
        assert source is not None
        return source

    @property
    def output(self) -> Path:
        return self.recipe.output

    def fail(self, message: str) -> None:
        self.status = FAILED
        self.report.errors.append(message)

    def is_done_already(self) -> bool:
        has_many = (row := format_of(self.output)) and row.holds == "clip" and not self.output.exists()
        is_split = self.recipe.options.split_clips or has_many
        pattern = f"{glob.escape(self.output.stem)}@*{self.output.suffix}"
        return any(self.output.parent.glob(pattern)) if is_split else self.output.is_file()

    def summary(self) -> dict[str, Any]:
        facts = {"source": str(self.source), "output": str(self.output), "status": self.status}
        return facts | {"seconds": round(self.seconds, 3)} | asdict(self.report)


def names_one_file(output: Path) -> bool:
    return output.suffix.lower() in suffixes_of(WRITABLE) and not output.is_dir()


def identity(path: Path) -> str:
    """Alike for two paths that some file system takes for one file."""
    return os.path.realpath(path).casefold()


def plan(inputs: Sequence[Path], output: Path, recipe_of: Callable[[Path, Path], Recipe], report: Report) -> list[Job]:
    """No two jobs share an output, and none has a source for its output."""
    jobs: dict[str, Job] = {}
    for given in inputs:
        sources = readable_files(given, report)
        if given.is_dir() and given.resolve() in output.resolve().parents:  # the results of an earlier run
            sources = [
                source for source in sources if output.resolve() not in (source.resolve(), *source.resolve().parents)
            ]
        for source in sources or [given]:
            relative = source.relative_to(given) if source != given else Path(source.name or "unnamed")
            job = Job(recipe_of(source, output if names_one_file(output) else output / relative.with_suffix(".glb")))
            if not sources:
                job.fail(f"{given}: the folder holds no {names_of(FORMATS)} file")
            jobs.setdefault(os.path.realpath(source), job)
    sources_taken, wanted = {identity(job.source) for job in jobs.values()}, {identity(j.output) for j in jobs.values()}
    taken: set[str] = set()
    for job in jobs.values():
        if identity(job.output) in sources_taken:
            job.fail(f"{job.source}: its output, {job.output}, is a source file, and is never overwritten")
        elif identity(job.output) in taken:
            _rename(job, taken | wanted | sources_taken)
        taken.add(identity(job.output))
    return list(jobs.values())


def _rename(job: Job, taken: set[str]) -> None:
    first, stem, number = job.output, f"{job.output.stem}_{job.source.suffix[1:].lower()}", 1
    while identity(job.output) in taken:
        job.recipe = replace(job.recipe, output=first.with_stem(stem if number == 1 else f"{stem}_{number}"))
        number += 1
    job.report.warn(f"Another input becomes {first.name}, so this one becomes {job.output.name}", code="output-renamed")
