"""What crosses the line between an adapter and the yard."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from botyard.common.enclosures import Attachment, Remark, Upload
from botyard.common.words import Button


@dataclass(frozen=True)
class Place:
    """A room and, within it, a thread or topic. Each place is one chat."""

    room: str
    thread: str = ""


@dataclass(frozen=True)
class Sender:
    id: str
    name: str
    is_bot: bool = False
    groups: tuple[str, ...] = ()
    """What an `allow` list may name besides the id, such as `server:1`. The yard adds `room:ID`."""


@dataclass(frozen=True)
class Incoming:
    """A message or a button press."""

    key: str
    """The platform's own name for the event. A second event with the same key is dropped."""
    place: Place
    """Where the answer belongs: for a mention that opens a thread, that thread."""
    sender: Sender
    text: str = ""
    """Readable text, without the mention of the bot. A command reads `/name arguments`."""
    direct: bool = False
    """The room is private to the sender and the bot."""
    addressed: bool = True
    """It is direct, mentions the bot, replies to it, presses its button or is a command meant for it."""
    button: str | None = None
    """The value of the button that was pressed."""
    reply_to: str | None = None
    """The id, as `send` returned it, of the message that this one replies to."""
    attachments: tuple[str, ...] = ()
    """A few words on each attached thing that is not among `files`, such as "sticker" or "location"."""
    sent_at: datetime | None = None
    checkpoint: Mapping[str, str] = field(default_factory=dict)
    """State to save in the same commit, such as a backfill cursor."""
    files: tuple[Attachment, ...] = ()
    album: str = ""
    """Shared by events that a person sent as one message."""
    quoted: Remark | None = None
    """The message that this one replies to, or the part of it that was picked."""
    in_thread: bool = False
    """It is in a thread that is one discussion, unlike a topic, which is a room within a room."""
    secluded: bool = False
    """It is in a thread that not everybody in the room can read."""
    message_id: str = ""
    """For `earlier`."""
    for_others: bool = False
    """It mentions or replies to somebody else, and not to the bot."""


@dataclass(frozen=True)
class Outgoing:
    """One message that fits the platform's limit."""

    key: str
    """The same at every try, and unique to this message: at most 25 letters, digits and dashes."""
    place: Place
    text: str
    """Markdown, which must not be able to ping anybody."""
    created_at: datetime
    """No try to send it came earlier."""
    buttons: tuple[Button, ...] = ()
    """At most ten."""
    file: Upload | None = None
    """Within `upload_limit`. The text is then a short caption, or empty, and there are no buttons."""
    mention: str = ""
    """The id of one person to notify, in front of the text. It comes from the bot's file, never a model."""


@dataclass(frozen=True)
class Preview:
    """A reply as far as it has got."""

    key: str
    """The same for each state of one preview, and of the same form as a message's."""
    place: Place
    text: str
    """Markdown that fits the limit, which must not be able to ping anybody. It may be empty."""
    status: str = ""
    """One plain line on what the bot is doing."""
    reader: str = ""
    """The id of the person who is being answered."""
    handle: str | None = None
    """What the last `show` of this preview returned."""


@dataclass(frozen=True)
class WebhookRequest:
    headers: Mapping[str, str]
    """Names are in lower case."""
    body: bytes


@dataclass(frozen=True)
class WebhookResponse:
    status: int = 200
    body: str = ""
    content_type: str = "text/plain"
