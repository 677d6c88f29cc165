"""People's lists of things to do."""

from datetime import datetime
from typing import Literal, TypeAlias

from botyard.store.columns import Redacted, index, record

TaskStatus: TypeAlias = Literal["open", "in_progress", "done", "cancelled"]


@record("tasks", index("bot", "principal"))
class Task:
    id: int = 0
    bot: str
    principal: str
    audience: str
    """That of the conversation in which it was made."""
    title: Redacted[str]
    notes: Redacted[str] = ""
    status: TaskStatus = "open"
    created_at: datetime
    updated_at: datetime
