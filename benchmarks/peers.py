"""True Pose, Blender's own path and FBX2glTF on the same files: python benchmarks/peers.py SHARED FBX2GLTF"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from measuring import IS_TRIAL, convert, memory, row, seconds, use_one_core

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


def serve(name: str, folder: Path, program: str) -> None:
    """Times each file that is asked for, and stays warm. FBX2glTF takes one file a run, so its start counts."""
    peaks = [0.0]

    def fbx2gltf(source: Path, output: Path) -> None:
        fps = json.loads(source.with_suffix(".truth.json").read_text())["fps"]
        rate = f"bake{fps if fps in (24, 60) else 30:.0f}"
        command = [program, "-b", "--anim-framerate", rate, "-i", str(source), "-o", str(output.with_suffix(""))]
        peaks.append(os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)[2].ru_maxrss / 1024)

    run = {"True Pose": convert, "Blender": blenders_own, "FBX2glTF": fbx2gltf}[name]
    for source in (Path(line.rstrip("\n")) for line in sys.stdin):
        spent = seconds(partial(run, source, folder / f"{source.stem}.glb"))
        print(f"\nANSWER {spent} {max(peaks) or memory()}", flush=True)
    os._exit(0)


def ask(server: subprocess.Popen[str], source: Path) -> tuple[float, float]:
    """Seconds, and the peak memory so far."""
    print(source, file=server.stdin, flush=True)
    _, spent, peak = next(line for line in server.stdout if line.startswith("ANSWER")).split()
    return float(spent), float(peak)


def race(files: list[Path], folders: dict[str, Path], program: str) -> dict[str, tuple[float, float]]:
    """The converters take turns on each file, so that a machine whose speed drifts treats all alike."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with ExitStack() as stack:
        servers = [
            stack.enter_context(subprocess.Popen([sys.executable, __file__, name, folder, program], **pipes))
            for name, folder in folders.items()
        ]
        for server in servers:
            ask(server, files[0])
        results = np.array([[[ask(server, file) for server in servers] for file in files] for _ in range(ROUNDS)])
    totals, peaks = results[..., 0].min(axis=0).sum(axis=0), results[..., 1].max(axis=(0, 1))
    return dict(zip(folders, zip(totals, peaks, strict=True), strict=True))


def main(shared: Path, program: str) -> None:
    sys.path.append(str(shared / "judge"))
    from fidelity import TOLERANCE, file_error
    from support.viewer import Viewer

    use_one_core()
    row("Converter", "Seconds", "Times ours", "Peak MB", "Animation bytes", "Files within 0.1%", "Worst error")
    row(*["---"] * 7)
    truths = {source: json.loads(source.with_suffix(".truth.json").read_text()) for source in sources(shared)}
    with tempfile.TemporaryDirectory() as scratch:
        folders = {name: Path(tempfile.mkdtemp(dir=scratch)) for name in ("True Pose", "Blender", "FBX2glTF")}
        results = race(list(truths), folders, program)
        for name, (spent, peak) in results.items():
            outputs = {folders[name] / f"{source.stem}.glb": truth for source, truth in truths.items()}
            size = sum(Viewer(output).animation_bytes() for output in outputs)
            errors = [file_error(output, truth, True) for output, truth in outputs.items()]
            passed = f"{sum(error <= TOLERANCE for error in errors)} of {len(errors)}"
            ratio = spent / results["True Pose"][0]
            row(name, f"{spent:.1f}", f"{ratio:.1f}", f"{peak:.0f}", f"{size:,}", passed, f"{max(errors):.3%}")


if __name__ == "__main__":
    if len(sys.argv) == 4:
        serve(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
    main(Path(sys.argv[1]), sys.argv[2])
