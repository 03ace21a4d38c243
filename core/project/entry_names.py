"""Turns the names of an archive's entries into paths that stay inside it and suit any system."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress

from .. import limits

DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)  # on Windows
_RESERVED = re.compile(r'[<>:"|?*\x00-\x1f]')
_UNUSUAL = re.compile(r'[<>:"|?*\\\x00-\x1f]|[/. ]/|/(?i:con|prn|aux|nul|com|lpt)')  # most names need no change
_LEAVING = re.compile(r"^/|^[a-zA-Z]:|(^|/)\.\.(/|$)")
_MOST_ACCENTED = 0.4  # of a Western word's letters. Japanese that is read as Western has a half or more
_WORD = re.compile(r"[a-zA-Z]*[^\x00-\x7f](?:[a-zA-Z]|[^\x00-\x7f])*")  # a range up to \uffff is slow to compile


def objection_to(name: str) -> str | None:
    """Says why an entry of this name cannot be used, if it cannot."""
    name = name.replace("\\", "/")
    if _LEAVING.search(name):
        return "lead out of the archive"
    return f"lie more than {limits.NESTING} folders deep" if name.count("/") > limits.NESTING else None


def plain_name(name: str) -> str:
    """Spells a path inside an archive in one way, whichever system wrote it."""
    if name.isascii() and not _UNUSUAL.search(f"/{name}/"):
        return name
    parts = _RESERVED.sub("_", unicodedata.normalize("NFC", name)).replace("\\", "/").split("/")
    kept = (part.rstrip(". ") or "_" for part in parts if part not in ("", "."))
    return "/".join(f"_{part}" if DEVICE.match(part) else part for part in kept)


def is_litter(name: str) -> bool:
    """Tells whether a plain name is that of a resource fork, which macOS adds for each file."""
    return "/__MACOSX/" in f"/{name}/" or "/._" in f"/{name}"


def name_decoder(names: Iterable[bytes]) -> Callable[[bytes], str]:
    """Gives the way to read names that state no encoding: as UTF-8, or else in the code page that fits them all."""
    legacy = _code_page(b"/".join(name for name in names if _utf8(name) is None))
    return lambda name: _utf8(name) or name.decode(legacy)


def _utf8(name: bytes) -> str | None:
    with suppress(UnicodeDecodeError):
        return name.decode()
    return None


def _code_page(names: bytes) -> str:
    """Guesses the code page of a zip's names. Windows writes them in that of its own language, and does not say so."""
    letters = "".join(_WORD.findall(names.decode("cp850")))
    accented = [letter for letter in letters if not letter.isascii()]
    if all(map(str.isalpha, accented)) and len(accented) <= _MOST_ACCENTED * len(letters):
        return "cp850"
    for page, unlikely in (
        ("cp932", "[\x80\ue000-\uf8ff\uff61-\uff9f]"),  # other languages come out as half-width kana
        ("euc_kr", "[^\x00-\x7f\uac00-\ud7a3]"),
        ("gb2312", "[\u0400-\u04ff]"),
        ("cp866", "[^\x00-\x7fЁ-ё№]|[a-zA-Z][Ё-ё]"),
    ):
        with suppress(UnicodeDecodeError):
            if not re.search(unlikely, names.decode(page)):
                return page
    return "cp850"
