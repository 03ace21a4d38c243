"""Where every way of starting the command line arrives."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from ..core.errors import TruePoseError
from . import commands
from .arguments import parse
from .batch_run import INTERRUPTED, run_batch
from .console import complain
from .worker import WORKER_FLAG, serve

_COMMANDS = {
    "inspect": commands.inspect,
    "check": commands.check,
    "normalize": commands.normalize,
    "record": commands.record,
}


def main(argv: Sequence[str]) -> int:
    """Gives the exit status: 0 done, 1 some input failed, 2 wrong usage, 130 interrupted."""
    try:
        if argv and argv[0] == WORKER_FLAG:
            return serve(argv[1:])
        arguments = parse(argv)
        return run_batch(arguments, argv) if arguments.command == "convert" else _COMMANDS[arguments.command](arguments)
    except SystemExit as stop:  # argparse
        return int(stop.code or 0)
    except TruePoseError as error:
        complain(error)
        return 1
    except BrokenPipeError:
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED


def run(argv: Sequence[str] | None = None) -> NoReturn:
    status = main(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    bpy = sys.modules.get("bpy")
    if bpy and not bpy.app.binary_path:
        os._exit(status)  # Blender as a module can hang or crash on the way out, which would change the status
    sys.exit(status)
