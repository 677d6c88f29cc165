"""What sessions know of the files that they watch."""

from dataclasses import field
from datetime import datetime

from botyard.store.columns import index, record


@record("watches", index("conversation_id"), index("wait_id"))
class Watch:
    """It outlasts its wait, so that the next one for the same globs misses nothing."""

    id: int = 0
    conversation_id: str
    globs: tuple[str, ...]
    known: dict[str, str]
    """The version of each file, by path, as the session was last told."""
    wait_id: str | None = None
    sighted: dict[str, str] = field(default_factory=dict)
    """The same at the last look, while changes are settling."""
    settling_since: datetime | None = None
    overdue: bool = False
    """Its time has run out, and the next look ends it."""
