"""Where every way of starting the command line arrives."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from ..core.errors import TruePoseError, bug_message
from .console import complain, show_traceback
from .jobs import INTERRUPTED
from .worker import WORKER_FLAG, serve


def main(argv: Sequence[str]) -> int:
    """Gives the exit status: 0 done, 1 some input failed, 2 wrong usage, 130 interrupted."""
    try:
        return serve(argv[1:]) if argv and argv[0] == WORKER_FLAG else _run_command(argv)
    except SystemExit as stop:  # argparse
        return int(stop.code or 0)
    except BrokenPipeError:
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        complain(error if isinstance(error, TruePoseError) else bug_message(error, "--verbose"))
        if "--verbose" in argv:
            show_traceback(traceback.format_exc())
        return 1


def _run_command(argv: Sequence[str]) -> int:
    """Each imports only what it needs. The parent of a batch, for one, needs no NumPy."""
    from .arguments import parse

    arguments = parse(argv)
    if arguments.command == "convert":
        from .convert_command import run_convert

        return run_convert(arguments)
    if arguments.command == "build":
        from .build_command import run_build

        return run_build(arguments)
    from . import commands

    status: int = getattr(commands, arguments.command)(arguments)
    return status


def run(argv: Sequence[str] | None = None) -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and its threads are slow to start
    status = main(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    bpy = sys.modules.get("bpy")
    if bpy and not bpy.app.binary_path:
        os._exit(status)  # Blender as a module can hang or crash on the way out, which would change the status
    sys.exit(status)
