"""Mistakes in a yard's files, as they are shown to whoever wrote them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from botyard.common.errors import BotyardError
from botyard.common.secrets import redact

LONGEST_KEY = 32


@dataclass(frozen=True)
class Problem:
    file: str
    """Relative to the yard's folder."""
    line: int | None
    """None when the problem is with the whole file."""
    message: str
    warning: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", redact(self.message))

    @classmethod
    def at(cls, file: str, line: int | None, where: str, message: str, *, warning: bool = False) -> Self:
        return cls(file, line, f"{where}: {message}" if where else message, warning)

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {'warning: ' if self.warning else ''}{self.message}"


def in_order(problems: Iterable[Problem]) -> list[Problem]:
    """By file and line, each once."""
    return sorted(dict.fromkeys(problems), key=lambda problem: (problem.file, problem.line or 0))


class DefinitionError(BotyardError):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = in_order(problems)
        super().__init__("\n".join(map(str, self.problems)))


class Unreadable(Exception):
    """A mistake past which a file cannot be read."""

    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(message)
        self.line = line
        self.message = message


def shorten_key(key: str) -> str:
    """A key for a message, cut short where it may be a secret that has lost its `key: `."""
    shown = re.sub(r"(?s)([:=]|(?<=\S)\s).+", r"\1…", key)
    return shown if len(shown) <= LONGEST_KEY else f"{shown[:5]}…"
