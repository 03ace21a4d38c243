"""The command line with nothing installed: blender --background --python batch.py -- convert hero.fbx -o out"""

from __future__ import annotations

import importlib
import importlib.util
import sys
import traceback
from pathlib import Path


def _run() -> None:
    root = Path(__file__).resolve().parent
    spec = importlib.util.spec_from_file_location("truepose", root / "__init__.py")
    assert spec and spec.loader
    sys.modules["truepose"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["truepose"])
    own = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else [] if "bpy" in sys.modules else sys.argv[1:]
    importlib.import_module("truepose.cli.main").run(own)


if __name__ == "__main__":
    try:
        _run()
    except Exception:
        traceback.print_exc()
        sys.exit(1)  # Blender would exit with 0
