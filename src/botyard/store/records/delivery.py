"""What has come from the platforms, and what goes to them."""

from dataclasses import field
from datetime import datetime
from typing import Literal

from botyard.common.words import Address, Button
from botyard.store.columns import Redacted, index, record, unique
from botyard.store.records.ids import new_id


@record("posts", index("state", "channel", "room"), index("budget_id"), index("wait_id"))
class Post:
    """A row of the outbox."""

    id: int = 0
    key: str = field(default_factory=new_id)
    bot: str
    channel: str
    room: str
    """A room's id, or `@` and a person's id for their direct chat."""
    thread: str
    text: Redacted[str]
    buttons: Redacted[tuple[Button, ...]] = ()
    budget_id: str | None = None
    wait_id: str | None = None
    """The wait that a reply to this post answers."""
    mention: str = ""
    principal: str = ""
    """Whose message it is, where the bot only relays it."""
    has_parcel: bool = False
    preview: str = ""
    """The handle of the preview that is to become its first part."""
    state: Literal["pending", "sent", "failed", "dismissed"] = "pending"
    sent_ids: tuple[str, ...] = ()
    """The platform's id for each part that has been sent."""
    opens_thread: str = ""
    """Once it is sent, the thread that would hang under it, where the platform has such threads."""
    in_doubt: bool = False
    """The next part may have been posted already."""
    not_before: datetime | None = None
    error: Redacted[str] = ""
    created_at: datetime

    @property
    def address(self) -> Address:
        return Address(self.bot, self.channel, self.room, self.thread)


@record(
    "receipts", unique("bot", "channel", "key"), index("created_at"), index("bot", "principal", "sent_at")
)
class Receipt:
    """A platform's event that has been taken in."""

    id: int = 0
    bot: str
    channel: str
    key: str
    principal: str
    sent_at: datetime
    created_at: datetime


@record("notices", unique("conversation_id", "about"), index("created_at"))
class Notice:
    """Something that a chat has been told, and when it last applied."""

    id: int = 0
    conversation_id: str
    about: str
    created_at: datetime


@record("checkpoints", unique("bot", "channel", "key"))
class Checkpoint:
    """Something that an adapter keeps between runs."""

    id: int = 0
    bot: str
    channel: str
    key: str
    value: str


@record("parcels", unique("post_id"))
class Parcel:
    """The file that goes with a post, until that is sent."""

    id: int = 0
    post_id: int
    name: str
    media_type: str
    content: bytes


@record("previews")
class Shown:
    """A message that holds a preview, until a post takes it over or it is withdrawn."""

    id: int = 0
    key: str
    bot: str
    channel: str
    room: str
    thread: str
    handle: str
    """Empty for a draft, and until the platform has answered."""
    created_at: datetime

    @property
    def address(self) -> Address:
        return Address(self.bot, self.channel, self.room, self.thread)
