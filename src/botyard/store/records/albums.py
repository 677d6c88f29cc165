"""Messages that a platform delivers in parts."""

from datetime import datetime

from botyard.common.enclosures import Attachment
from botyard.store.columns import Redacted, index, record, unique


@record("albums", unique("bot", "channel", "principal", "key"), index("created_at"))
class Album:
    id: int = 0
    bot: str
    channel: str
    principal: str
    key: str
    parts: tuple[str, ...] = ()
    """The keys of the events that have come."""
    text: Redacted[str] = ""
    files: Redacted[tuple[Attachment, ...]] = ()
    """What came before the part that addresses the bot, until that comes."""
    is_heard: bool = False
    input_id: int | None = None
    """The input that it became, unless it was refused."""
    created_at: datetime
