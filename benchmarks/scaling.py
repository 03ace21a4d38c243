"""What larger input costs in time and memory, each conversion in a fresh process: python benchmarks/scaling.py"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from measuring import IS_TRIAL, ROOT, answer, convert, in_fresh_process, memory, row, seconds, use_one_core
from support.large_fbx import creature, face, long_take, town

BASE = {"frames": 600, "bones": 60, "vertices": 20_000} | ({"frames": 20, "vertices": 2000} if IS_TRIAL else {})
SHRINK = 100 if IS_TRIAL else 1
Inputs = dict[str, Callable[[], Any]]  # a title, and what makes its FBX


def measure(source: Path) -> None:
    convert(ROOT / "examples" / "robot.fbx", source.with_name("warm-up.glb"))
    before = memory("VmRSS")
    answer(seconds=seconds(lambda: convert(source, source.with_suffix(".glb"))), peak=memory(), added=memory() - before)


def cost_of(make: Callable[[], Any]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        source = make().write(Path(folder, "input.fbx"))
        return {"file": source.stat().st_size / 2**20, **in_fresh_process(__file__, source)}


def compare(inputs: Inputs) -> None:
    print("| Input | Seconds | Times the first | Added MB | Times the first | Peak MB |\n" + "|---" * 6 + "|")
    first = None
    for title, make in inputs.items():
        cost = cost_of(make)
        first = first or cost
        slower, larger = (f"{cost[key] / max(first[key], 1e-3):.1f}" for key in ("seconds", "added"))
        row(title, f"{cost['seconds']:.1f}", slower, f"{cost['added']:.0f}", larger, f"{cost['peak']:.0f}")
    print()


def largest() -> None:
    duration, shapes, vertices = 600 / SHRINK, 600 // SHRINK, 1_000_000 // SHRINK
    take, head = f"{duration:g} s of 110 bones baked at 120 fps", f"{shapes} shapes on 30,000 vertices and 800 bones"
    inputs: Inputs = {
        f"{take}, rotations and root moving": partial(long_take, duration, 110, "R"),
        f"{take}, all nine channels moving": partial(long_take, duration, 110, "TRS"),
        f"{head}, each moving 5%": partial(face, shapes, 30_000, 800, 0.05),
        f"{head}, each moving all": partial(face, shapes, 30_000, 800, 1),
        f"A skin of {vertices:,} vertices, four influences each": partial(creature, 30, 60, vertices, influences=4),
    }
    print("| Input | File MB | Seconds | Peak MB |\n" + "|---" * 4 + "|")
    for title, make in inputs.items():
        cost = cost_of(make)
        row(title, f"{cost['file']:.0f}", f"{cost['seconds']:.1f}", f"{cost['peak']:.0f}")


def main() -> None:
    use_one_core()
    creatures = {f"{BASE['frames']} frames, {BASE['bones']} bones, {BASE['vertices']:,} vertices": BASE}
    creatures |= {f"Ten times the {name}": BASE | {name: 10 * count} for name, count in BASE.items()}
    creatures["Ten keys over ten million frames"] = BASE | {"frames": 10, "duration": 1e7 / 30}
    compare({title: partial(creature, **sizes) for title, sizes in creatures.items()})
    compare({f"{count:,} static meshes": partial(town, count) for count in (2000 // SHRINK, 20_000 // SHRINK)})
    largest()


if __name__ == "__main__":
    if len(sys.argv) == 2:
        measure(Path(sys.argv[1]))
    main()
