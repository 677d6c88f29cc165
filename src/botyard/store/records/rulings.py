"""What approval policies have decided, and images."""

from datetime import datetime

from botyard.store.columns import index, record


@record("rulings", index("call_id"))
class Ruling:
    """What an approval policy made of a call."""

    id: int = 0
    bot: str
    conversation_id: str
    call_id: int
    created_at: datetime


@record("media", index("conversation_id"))
class Media:
    """An image in a transcript."""

    id: int = 0
    conversation_id: str
    media_type: str
    content: bytes
