"""Runs gltfpack on a document."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ....errors import TruePoseError
from ....files import write_whole
from ....report import Report
from ..document import Document
from ..files import encode, load


def find_gltfpack() -> str | None:
    return shutil.which("gltfpack")


def run_gltfpack(program: str, document: Document, flags: Sequence[str]) -> Document:
    """The document is used up."""
    with tempfile.TemporaryDirectory(prefix="truepose-") as folder:
        source, packed = Path(folder, "source.glb"), Path(folder, "packed.glb")
        write_whole(encode(document, source))
        command = [str(Path(program).absolute()), "-i", source.name, "-o", packed.name, *flags]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode or not packed.exists():
            said = done.stderr.strip().splitlines()[-1:] or [f"its exit status was {done.returncode}"]
            raise TruePoseError(f"{program} could not compress the meshes: {said[0]}")
        return load(packed, Report())
