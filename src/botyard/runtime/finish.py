"""For a tool that has slow work to do before it changes the database."""

from collections.abc import Callable
from dataclasses import dataclass

from botyard.runtime.step import Outcome, Step


@dataclass(frozen=True)
class Finish:
    """The tool returns this. `change` runs in the transaction that stores its result, so exactly once."""

    change: Callable[[Step], str | Outcome]
