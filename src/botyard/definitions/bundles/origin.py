"""What a value remembers of the harness that it was written in, once it has joined another bot's tree."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

OVERRIDES = "overrides."
"""How `${overrides.NAME}` begins."""

Text: TypeAlias = str | list[str]
"""An override, as a file would have it."""


@dataclass(frozen=True)
class Origin:
    file: str
    """As problems spell it."""
    folder: Path
    """The harness's."""
    prefix: str
    """The same folder, from the yard's."""
    overrides: Mapping[str, Text]
    chosen: frozenset[str]
    """The overrides that were set in this yard, and are not the author's defaults."""


class BundleLine(int):
    """A line's number, which every copy of a node and every problem with it carries along."""

    origin: Origin

    @classmethod
    def of(cls, number: int, origin: Origin) -> Self:
        line = cls(number)
        line.origin = origin
        return line


def origin_of(line: int | None) -> Origin | None:
    return line.origin if isinstance(line, BundleLine) else None
