"""Makes the OpenUSD inside Blender importable."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import bpy

from ..core.formats.table import USD


def expose_openusd(paths: Iterable[Path]) -> None:
    """If any of these files needs it. Blender's own copy then wins over `usd-core`: two in one process crash it."""
    if any(path.suffix.lower() in USD.suffixes for path in paths) and hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
