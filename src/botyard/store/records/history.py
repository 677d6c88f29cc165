"""What has happened."""

from dataclasses import field
from datetime import datetime
from typing import Any

from botyard.store.columns import Redacted, index, record


@record("spending", index("bot", "created_at"), index("root_id"))
class Spend:
    """One model request."""

    id: int = 0
    bot: str
    conversation_id: str
    root_id: str
    principal: str
    model: str
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    usd: float | None
    created_at: datetime


@record("events", index("created_at"))
class Event:
    """A hint that something changed. It carries no message's text."""

    id: int = 0
    kind: str
    node: str
    """The process that made the change."""
    bot: str = ""
    conversation_id: str | None = None
    audience: str = ""
    """Empty where only owners may see it."""
    details: Redacted[dict[str, Any]] = field(default_factory=dict)
    created_at: datetime
