"""Decides which file becomes which, before anything is converted."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ..core.files import RECORD_FOLDER, files_in, is_same_file
from ..core.formats.earlier_outputs import earlier_outputs, names_us_as_its_generator
from ..core.formats.table import FORMATS, USD, WRITABLE, format_of, names_of, needs_openusd, readable_files, suffixes_of
from ..core.recipe import Recipe
from ..core.report import Report

CONVERTED, FAILED, SKIPPED, CANCELLED = "converted", "failed", "skipped", "cancelled"


@dataclass(eq=False)
class Job:
    recipe: Recipe
    status: str = CANCELLED  # until it has been seen to
    report: Report = field(default_factory=Report)
    seconds: float = 0
    traceback: str = ""
    command: Sequence[str] = ()  # a command line for a worker to run, in place of the recipe
    printed: tuple[int, str, str] | None = None  # that command's exit status, standard output and standard error

    @property
    def source(self) -> Path:
        """The file that the user named."""
        source = self.recipe.file or self.recipe.source
        assert source is not None
        return source

    @property
    def output(self) -> Path:
        return self.recipe.output

    @property
    def folders(self) -> list[Path]:
        """Its files are written in these, or one level below."""
        file, preview = self.recipe.file, self.recipe.options.preview
        return list(
            filter(None, [self.output.parent, preview and preview.parent, file and file.parent / RECORD_FOLDER])
        )

    def reads_usd(self) -> bool:
        recipe, pieces = self.recipe, self.recipe.assembly
        named = [recipe.source, recipe.options.clip_pose, *recipe.options.clip_files, *pieces.parts]
        named += [*(prop.file for prop in pieces.attach), *(clip.file for clip in recipe.clips or ())]
        return any(needs_openusd(file) for path in named if path for file in files_in(path, USD.suffixes))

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
        sources, (top, below) = readable_files(given, report), map(_real, (given, output))
        if given.is_dir() and top in below.parents:  # the results of an earlier run
            sources = [source for source in sources if not _real(source).is_relative_to(below)]
        for source in sources or [given]:
            relative = source.relative_to(given) if source != given else Path(source.name or "unnamed")
            job = Job(recipe_of(source, output if names_one_file(output) else output / relative.with_suffix(".glb")))
            if not sources:
                job.fail(f"{given}: the folder holds no {names_of(FORMATS)} file")
            jobs.setdefault(os.path.realpath(source), job)
    in_place = [job.source for job in jobs.values() if is_same_file(job.source.parent, job.output.parent)]
    ours = earlier_outputs(in_place, in_place) if len(jobs) > 1 and not names_one_file(output) else set()
    if len(ours) < len(jobs):
        jobs = {key: job for key, job in jobs.items() if job.source not in ours}
    sources_taken, wanted = {identity(job.source) for job in jobs.values()}, {identity(j.output) for j in jobs.values()}
    taken: set[str] = set()
    for job in jobs.values():
        if identity(job.output) in sources_taken:
            job.fail(
                f"{job.source}: its output, {job.output}, is a source file, and is never overwritten; give another -o"
            )
        elif identity(job.output) in taken:
            _rename(job, taken | wanted | sources_taken)
        taken.add(identity(job.output))
        _spare_own_output(job)
    return list(jobs.values())


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` fails on a link that leads to itself


def _spare_own_output(job: Job) -> None:
    """A folder of clips may hold the character, and so what the last run made of it."""
    options, output = job.recipe.options, job.output
    if options.clip_files and output.stem == job.source.stem and names_us_as_its_generator(output):
        files: list[Path] = []
        for given in options.clip_files:
            found = files_in(given, suffixes_of(FORMATS))
            others = [file for file in found if not is_same_file(file, output)]
            is_among = given.is_dir() and len(others) < len(found)
            files += ([file for file in others if not is_same_file(file, job.source)] if is_among else []) or [given]
        job.recipe = replace(job.recipe, options=replace(options, clip_files=tuple(files)))


def _rename(job: Job, taken: set[str]) -> None:
    first, stem, number = job.output, f"{job.output.stem}_{job.source.suffix[1:].lower()}", 1
    while identity(job.output) in taken:
        job.recipe = replace(job.recipe, output=first.with_stem(stem if number == 1 else f"{stem}_{number}"))
        number += 1
    job.report.warn(f"Another input becomes {first.name}, so this one becomes {job.output.name}", code="output-renamed")
