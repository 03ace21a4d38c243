"""A recipe with 100 clips of 300 frames on a 65-bone rig: its first build, one clip changed, and nothing changed."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import IS_TRIAL, ROOT, row, seconds, use_one_core
from support import rigs
from support.characters import A_POSE, Character, walk

CLIPS, FRAMES = (3, 60) if IS_TRIAL else (100, 300)
RECIPE = 'version = 1\noutput = "hero.glb"\n[character]\nfile = "hero.fbx"\n[[clip]]\nfile = "clips"\n'


def main() -> None:
    use_one_core()
    with tempfile.TemporaryDirectory() as name:
        folder, walker = Path(name), Character(rigs.mixamo(), seed=2)
        Character(rigs.mixamo(legs=0.8), seed=1, rest=A_POSE).fbx().write(folder / "hero.fbx")
        first, second = (
            walker.fbx({"walk": (walk(turning)[:60] * 5)[:FRAMES]}, skinned=False).content(True) for turning in (0, 20)
        )
        (folder / "clips").mkdir()
        for number in range(CLIPS):
            (folder / "clips" / f"{number}.fbx").write_bytes(first)
        (folder / "hero.toml").write_text(RECIPE)

        def build() -> None:
            command = [sys.executable, "-P", ROOT / "batch.py", "--", "build", folder / "hero.toml"]
            subprocess.run(command, check=True, capture_output=True)

        whole = seconds(build)
        (folder / "clips" / "1.fbx").write_bytes(second)
        for title, spent in (
            ("First build", whole),
            ("One clip changed", seconds(build)),
            ("No change", seconds(build)),
        ):
            row(title, f"{spent:.2f} s", f"{spent / whole:.0%}")


if __name__ == "__main__":
    main()
