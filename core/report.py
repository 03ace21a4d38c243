"""What a conversion has to tell the user."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Report:
    corrections: list[str] = field(default_factory=list)  # changed on purpose, with no loss
    warnings: list[str] = field(default_factory=list)  # lost, or in need of attention
    errors: list[str] = field(default_factory=list)  # parts that failed while the rest was written
    clips: list[dict[str, Any]] = field(default_factory=list)
    poses: list[dict[str, str]] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)

    def correct(self, message: str) -> None:
        if message not in self.corrections:
            self.corrections.append(message)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listing(names: Iterable[str], most: int = 6) -> str:
    quoted = [f"'{name}'" for name in dict.fromkeys(names)]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more
