"""The bundles that a yard knows."""

from datetime import datetime

from botyard.store.columns import record


@record("harnesses")
class Harness:
    id: str
    bot: str
    created_at: datetime
