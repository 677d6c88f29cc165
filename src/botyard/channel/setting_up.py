"""What an adapter tells an operator who is setting it up."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class MenuItem:
    """A command, for the platform's own menu."""

    name: str
    summary: str
    arguments: str = ""
    """How they are written, such as `ID [always]`. Empty if it takes none."""


@dataclass(frozen=True)
class Diagnosis:
    about: str
    """What is so, such as "the token belongs to @desk_bot"."""
    fix: str = ""
    """What to do about it. Empty if all is well."""
    fatal: bool = False
    """The channel cannot work at all."""


@dataclass(frozen=True)
class Instruction:
    text: str
    asks_for: str = ""
    """The variable in .env that the step yields a value for."""


Guide: TypeAlias = Callable[[str, Sequence[MenuItem], Mapping[str, str]], Iterator[Instruction]]
"""Takes the bot's id, its commands, and the variables. Those grow as the person answers."""
