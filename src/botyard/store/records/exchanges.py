"""Messages that have come through the HTTP API."""

from datetime import datetime

from botyard.store.columns import index, record, unique


@record("exchanges", unique("bot", "principal", "key"), index("created_at"))
class Exchange:
    """A message, and whatever follows from it."""

    id: str
    """That of the budget which the replies carry."""
    bot: str
    principal: str
    conversation_id: str
    key: str
    """A digest of the sender's idempotency key."""
    digest: str
    """Of the message, to tell a retry from another use of the key."""
    created_at: datetime
