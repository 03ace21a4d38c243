"""What ten times the frames, bones or vertices costs, and a take of ten million frames: python benchmarks/scaling.py"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import IS_TRIAL, ROOT, answer, convert, in_fresh_process, memory, row, seconds, use_one_core
from support.fbx import USER, Fbx
from support.maths import move

BASE = {"frames": 600, "bones": 60, "vertices": 20_000} | ({"frames": 20, "vertices": 2000} if IS_TRIAL else {})


def creature(frames: int, bones: int, vertices: int, duration: float | None = None) -> Fbx:
    """Tentacles of ten bones each, all waving, under one strip of quads."""
    fbx, random, times = Fbx(), np.random.default_rng(0), np.linspace(0, duration or frames / 30, frames)
    layer, root, clusters = fbx.take("wave", 0, times[-1]), fbx.model("root", kind="LimbNode"), []
    for bone, own in enumerate(np.array_split(np.arange(vertices), bones)):
        parent = clusters[-1][0] if bone % 10 else root
        joint = fbx.model(f"bone{bone}", parent, "LimbNode", T=(0, 0.1, 0))
        waves = 20 * np.sin(np.outer(random.uniform(0.02, 0.2, 3), np.arange(frames)) + bone)
        fbx.animate(layer, joint, "R", times, USER, **dict(zip("XYZ", waves, strict=True)))
        shared = np.union1d(own, np.minimum(own + len(own), vertices - 1))
        clusters.append((joint, move(0, 0.1 * (bone % 10 + 1), 0), shared, random.uniform(0.1, 1, len(shared))))
    index = np.arange(vertices)
    strip = np.column_stack([index % 2 * 0.1, index // 2 / vertices * 2, np.zeros(vertices)])
    quads = (index[:-2:2, None] + [0, 1, 3, 2]).tolist()
    fbx.skin(fbx.mesh(fbx.model("skin", kind="Mesh"), strip, quads, np.tile([0, 0, 1], (4 * len(quads), 1))), clusters)
    return fbx


def measure(source: Path) -> None:
    convert(ROOT / "examples" / "robot.fbx", source.with_name("warm-up.glb"))
    before = memory("VmRSS")
    answer(seconds=seconds(lambda: convert(source, source.with_suffix(".glb"))), peak=memory(), added=memory() - before)


def main() -> None:
    use_one_core()
    inputs = {f"{BASE['frames']} frames, {BASE['bones']} bones, {BASE['vertices']:,} vertices": BASE}
    inputs |= {f"Ten times the {name}": BASE | {name: 10 * count} for name, count in BASE.items()}
    inputs["Ten keys over ten million frames"] = BASE | {"frames": 10, "duration": 1e7 / 30}
    print("| Input | Seconds | Times the first | Added MB | Times the first | Peak MB |\n" + "|---" * 6 + "|")
    first = None
    for title, sizes in inputs.items():
        with tempfile.TemporaryDirectory() as folder:
            cost = in_fresh_process(__file__, creature(**sizes).write(Path(folder, "creature.fbx")))
        first = first or cost
        slower, larger = (cost[key] / max(first[key], 1e-3) for key in ("seconds", "added"))
        row(
            title,
            f"{cost['seconds']:.1f}",
            f"{slower:.1f}",
            f"{cost['added']:.0f}",
            f"{larger:.1f}",
            f"{cost['peak']:.0f}",
        )


if __name__ == "__main__":
    if len(sys.argv) == 2:
        measure(Path(sys.argv[1]))
    main()
