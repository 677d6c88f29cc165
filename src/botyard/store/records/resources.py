"""Definitions whose home is the database."""

from datetime import datetime

from botyard.store.columns import record, unique


@record("resources", unique("kind", "name", "version"))
class Resource:
    """One version of a saved definition."""

    id: int = 0
    kind: str
    name: str
    version: int
    created_at: datetime
