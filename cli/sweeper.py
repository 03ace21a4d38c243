"""Clears up after a command that is killed outright. It runs as a script, and needs only the standard library.

Each line of its input says what there is to clear up. The input ends when the command does, however that happens.
"""

from __future__ import annotations

import sys


def sweep(processes: list[int], parts: list[tuple[str, str]], scratch: str | None = None) -> None:
    """`parts` are folders, each with a pattern for the half-written files in it or one level below."""
    import os  # not before they are needed, which is almost never
    import shutil
    import signal
    from contextlib import suppress
    from pathlib import Path

    for process in processes:
        with suppress(OSError):
            if sys.platform == "win32":
                os.kill(process, signal.SIGTERM)
            else:
                os.killpg(process, signal.SIGKILL)  # with any program that it has started
    for folder, pattern in parts:
        with suppress(OSError):
            for part in (*Path(folder).glob(pattern), *Path(folder).glob(f"*/{pattern}")):
                part.unlink(missing_ok=True)
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)


def _wait_and_sweep() -> None:
    last = ""
    for line in sys.stdin:
        last = line if line.endswith("\n") else last
    import json
    import time

    processes, parts, scratch = json.loads(last)
    sweep(processes, parts, scratch)
    time.sleep(0.5)  # a worker may have made one more file while it was dying
    sweep([], parts, scratch)


if __name__ == "__main__":
    _wait_and_sweep()
