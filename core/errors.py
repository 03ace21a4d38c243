"""The one error that users see."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

# What a reader trips over when a value in the file has the wrong type, size or range.
_SYMPTOMS_OF_DAMAGE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, struct.error, zlib.error)


class TruePoseError(Exception):
    """Bad input, or a request that cannot be met. The message is for users."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever goes wrong while reading `path` into one error that names the file."""
    try:
        with np.errstate(all="ignore"):
            yield
    except TruePoseError as error:
        if str(error).startswith(f"{path}: "):
            raise
        raise TruePoseError(f"{path}: {error}") from error
    except OSError as error:
        raise TruePoseError(f"{path}: {error.strerror or error}") from error
    except MemoryError as error:
        raise TruePoseError(f"{path}: ran out of memory") from error
    except RecursionError as error:
        raise TruePoseError(f"{path}: the file is nested too deeply") from error
    except _SYMPTOMS_OF_DAMAGE as error:
        raise TruePoseError(f"{path}: the file is damaged ({type(error).__name__}: {error})") from error
