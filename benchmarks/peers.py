"""True Pose, Blender's own path and FBX2glTF on the same files: python benchmarks/peers.py SHARED FBX2GLTF"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import IS_TRIAL, answer, convert, in_fresh_process, memory, row, seconds, use_one_core

ROUNDS = 1 if IS_TRIAL else 3


def sources(shared: Path) -> list[Path]:
    return [
        path
        for name in ("characters", "clips")
        for path in sorted((shared / "cases" / name).glob("kenney*.fbx" if IS_TRIAL else "*.fbx"))
    ]


def blenders_own(source: Path, output: Path) -> None:
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.wm.fbx_import(filepath=str(source), anim_offset=0)
    has_actions = bool(bpy.data.actions)
    bpy.ops.export_scene.gltf(
        filepath=str(output), export_all_influences=True, export_rest_position_armature=has_actions
    )


def time_one_converter(name: str, shared: Path, folder: Path, program: str) -> None:
    """In one warm process. FBX2glTF takes one file a run, so its start is part of its time."""
    peaks = [0.0]

    def fbx2gltf(source: Path, output: Path) -> None:
        fps = json.loads(source.with_suffix(".truth.json").read_text())["fps"]
        rate = f"bake{fps if fps in (24, 60) else 30:.0f}"
        command = [program, "-b", "--anim-framerate", rate, "-i", str(source), "-o", str(output.with_suffix(""))]
        peaks.append(os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)[2].ru_maxrss / 1024)

    run = {"True Pose": convert, "Blender": blenders_own, "FBX2glTF": fbx2gltf}[name]
    run(sources(shared)[0], folder / "warm-up.glb")
    spans = [seconds(lambda s=source: run(s, folder / f"{s.stem}.glb")) for source in sources(shared)]
    answer(seconds=spans, memory=max(peaks) or memory())


def main(shared: Path, program: str) -> None:
    sys.path.append(str(shared / "judge"))
    from fidelity import TOLERANCE, file_error
    from support.viewer import Viewer

    use_one_core()
    print(
        "| Converter | Seconds | Times ours | Peak MB | Animation bytes | Files within 0.1% | Worst error |\n"
        + "|---" * 7
        + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        folders = {name: Path(tempfile.mkdtemp(dir=scratch)) for name in ("True Pose", "Blender", "FBX2glTF")}
        # In turn, so that a machine whose speed drifts treats all alike.
        rounds = [
            {name: in_fresh_process(__file__, shared, program, name, f) for name, f in folders.items()}
            for _ in range(ROUNDS)
        ]
        totals = {name: sum(map(min, zip(*(one[name]["seconds"] for one in rounds), strict=True))) for name in folders}
        for name, folder in folders.items():
            outputs = {source: folder / f"{source.stem}.glb" for source in sources(shared)}
            size = sum(Viewer(output).animation_bytes() for output in outputs.values())
            errors = [
                file_error(o, json.loads(s.with_suffix(".truth.json").read_text()), True) for s, o in outputs.items()
            ]
            passed = f"{sum(error <= TOLERANCE for error in errors)} of {len(errors)}"
            times = f"{totals[name]:.1f}", f"{totals[name] / totals['True Pose']:.1f}"
            row(name, *times, f"{rounds[0][name]['memory']:.0f}", f"{size:,}", passed, f"{max(errors):.3%}")


if __name__ == "__main__":
    if len(sys.argv) == 5:
        time_one_converter(sys.argv[3], Path(sys.argv[1]), Path(sys.argv[4]), sys.argv[2])
    main(Path(sys.argv[1]), sys.argv[2])
