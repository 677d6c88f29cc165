"""What has happened."""

from dataclasses import field
from datetime import datetime
from typing import Any, Literal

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
    purpose: Literal["reply", "summary", "stopped"] = "reply"
    after_entry: int | None = None
    """The newest entry that the model was sent. Its reply is the first one after that."""
    took_ms: int | None = None
    offered: str | None = None
    """The tools' names, with spaces between, unless they were those of the conversation's last request."""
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
