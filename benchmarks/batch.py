"""1,000 files on two workers, one of which is killed on the way: python benchmarks/batch.py"""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import IS_TRIAL, ROOT, memory

FILES, KILL_AT = (60, 50) if IS_TRIAL else (1000, 250)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "in")
        folder.mkdir()
        shutil.copy(ROOT / "examples" / "robot.png", folder)
        for number in range(FILES):
            shutil.copy(ROOT / "examples" / "robot.fbx", folder / f"robot{number:04}.fbx")
        command = [
            sys.executable,
            "-P",
            ROOT / "batch.py",
            "--",
            "convert",
            folder,
            "-o",
            Path(scratch, "out"),
            "--jobs",
            "2",
        ]
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as parent:
            for done, line in enumerate(parent.stdout or [], 1):
                if done % 100 == 50:
                    workers = [
                        int(pid) for pid in Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split()
                    ]
                    sizes = ", ".join(f"{memory('VmRSS', pid):.0f}" for pid in (parent.pid, *workers))
                    print(f"after {done} files, MB of the parent and the workers: {sizes}", flush=True)
                    if done == KILL_AT:
                        os.kill(workers[1], signal.SIGKILL)
                if "->" not in line:
                    print(f"{line.strip()}, in {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    main()
