"""Definitions whose home is the database, and the history of those that have one."""

from datetime import datetime
from typing import Any

from botyard.store.columns import Redacted, record, unique


@record("resources", unique("bot", "kind", "name"))
class Resource:
    id: int = 0
    bot: str
    """Empty for what belongs to the whole yard."""
    kind: str
    name: str
    at: tuple[str, ...]
    """The keys of a bot file under which it would be written."""
    value: Any
    """What would be written there."""
    edits: int = 0
    """Raised by each change, which is how other processes notice one."""


@record("resource_versions", unique("kind", "name", "number"))
class Version:
    """One state of a resource, wherever its home is."""

    id: int = 0
    kind: str
    name: str
    number: int
    fields: Redacted[dict[str, Any]]
    """Empty if it was deleted."""
    author: str
    """Empty for an edit made to a file by hand."""
    created_at: datetime
