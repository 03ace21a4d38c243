"""One job. Flags, dialogs and the Python API each make a recipe, and a worker is handed one."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .options import ExportOptions, ReadOptions


@dataclass(frozen=True)
class Recipe:
    source: Path | None  # None for what Blender has open
    output: Path
    options: ExportOptions = field(default_factory=ExportOptions)
    read_options: ReadOptions = field(default_factory=ReadOptions)
    run_scripts: bool = False  # those inside a .blend

    def to_json(self) -> str:
        """On one line, for another process of this same version. It is no stored format."""
        return json.dumps(asdict(self), default=str)

    @classmethod
    def from_json(cls, text: str) -> Recipe:
        parts = json.loads(text)
        options = ExportOptions(**parts["options"]), ReadOptions(**parts["read_options"])
        return cls(parts["source"] and Path(parts["source"]), Path(parts["output"]), *options, parts["run_scripts"])
