"""A scenario that has been loaded, and how one fails."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from botyard.testing.scenarios.served import Cards
from botyard.testing.scenarios.spec import Crash, Fire, PutFile, Speech, Stubs, Wait

EXPECTATIONS = (
    "bot",
    "silence",
    "offered",
    "not_offered",
    "called",
    "not_called",
    "refused",
    "approval",
    "agent",
    "file",
)


class Failure(Exception):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Line:
    """One step."""

    number: int
    key: str
    value: Any

    @property
    def is_action(self) -> bool:
        if isinstance(self.value, Crash):
            return self.value.during is None
        return isinstance(self.value, Speech | Wait | PutFile | Fire)

    @property
    def is_mishap(self) -> bool:
        return self.key in ("crash", "rate_limit", "drop_connection") and not self.is_action

    @property
    def is_expectation(self) -> bool:
        return self.key in EXPECTATIONS and not self.is_action


@dataclass(frozen=True)
class Exchange:
    """An action, and the steps up to the next one, which say what follows from it."""

    action: Line | None
    """None for what comes before the first."""
    lines: list[Line] = field(default_factory=list)


@dataclass(frozen=True)
class Scenario:
    name: str
    file: Path
    file_name: str
    """As messages spell it."""
    line: int
    root: Path
    """The yard's folder."""
    bot: str
    channels: list[str]
    """Those in the bot's file."""
    people: dict[str, str]
    """Each one's role or principal, by name."""
    env: dict[str, str]
    start: datetime
    stubs: Stubs
    """By tool id, as every tool in `lines` is."""
    lines: list[Line]
    served: Cards

    @property
    def is_scripted(self) -> bool:
        return any(line.key == "model" for line in self.lines)

    def exchanges(self) -> list[Exchange]:
        exchanges = [Exchange(None)]
        for line in self.lines:
            if line.is_action:
                exchanges.append(Exchange(line, _take_trailing_stubs(exchanges[-1].lines)))
            else:
                exchanges[-1].lines.append(line)
        return exchanges


def _take_trailing_stubs(lines: list[Line]) -> list[Line]:
    """Stubs just above an action are for that action."""
    taken: list[Line] = []
    while lines and lines[-1].key == "stubs":
        taken.insert(0, lines.pop())
    return taken
