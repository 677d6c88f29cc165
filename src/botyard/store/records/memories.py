"""What a bot remembers."""

from datetime import datetime

from botyard.store.columns import Redacted, index, record, unique


@record("memories", index("bot", "audience"), index("bot", "principal"))
class Memory:
    """A note that is put before the model."""

    id: int = 0
    bot: str
    audience: str
    principal: str
    """In whose turn it was written."""
    text: Redacted[str]
    created_at: datetime


@record("omissions", index("bot"))
class Omission:
    """A text that was forgotten. Transcripts stay, but the turns that held it by then are not recalled."""

    id: int = 0
    bot: str
    principal: str
    """It covers this one's turns."""
    audience: str
    """It also covers everybody's turns within this, unless it is empty."""
    text: Redacted[str]
    created_at: datetime


@record("skills", unique("bot", "audience", "name"))
class Skill:
    """One that an agent wrote."""

    id: int = 0
    bot: str
    audience: str
    principal: str
    name: str
    description: Redacted[str]
    body: Redacted[str]
