"""Reading updates.

These models name only the fields that we use. aiogram's own would refuse a whole message
over a field that Telegram has changed and we never read.
"""

import re
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from botyard.channel import Incoming, Place, Sender

ATTACHMENTS = {
    "photo": "photo",
    "animation": "animation",
    "video": "video",
    "video_note": "video message",
    "voice": "voice message",
    "audio": "audio",
    "document": "file",
    "sticker": "sticker",
    "venue": "place",
    "location": "location",
    "contact": "contact",
    "poll": "poll",
    "dice": "dice",
    "story": "story",
}
"""The first that a message has describes it: an animation is also a document, and a venue a location."""


class User(BaseModel):
    id: int
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""
    username: str = ""

    def as_sender(self) -> Sender:
        return Sender(str(self.id), f"{self.first_name} {self.last_name}".strip(), self.is_bot)


class Chat(BaseModel):
    id: int
    type: str
    title: str = ""


class Entity(BaseModel):
    type: str
    offset: int
    length: int
    url: str = ""
    user: User | None = None


class Message(BaseModel):
    model_config = ConfigDict(extra="allow")

    message_id: int
    date: datetime
    chat: Chat
    author: User | None = Field(None, alias="from")
    sender_chat: Chat | None = None
    message_thread_id: int | None = None
    is_topic_message: bool = False
    reply_to_message: "Message | None" = None
    forum_topic_created: dict[str, Any] | None = None
    text: str = ""
    entities: list[Entity] = []
    caption: str = ""
    caption_entities: list[Entity] = []
    migrate_to_chat_id: int | None = None
    migrate_from_chat_id: int | None = None

    @property
    def place(self) -> Place:
        # A reply chain has a thread id too, but one cannot post to it.
        return Place(str(self.chat.id), str(self.message_thread_id or "") if self.is_topic_message else "")

    @property
    def sender(self) -> Sender | None:
        # With `sender_chat`, the author is a placeholder that every anonymous sender shares.
        if self.sender_chat:
            return Sender(str(self.sender_chat.id), self.sender_chat.title)
        return self.author.as_sender() if self.author else None

    @property
    def move(self) -> tuple[str, str] | None:
        """The old and new id of a group that became a supergroup. Each of the two announces it."""
        old, new = self.migrate_from_chat_id or self.chat.id, self.migrate_to_chat_id or self.chat.id
        return (str(old), str(new)) if old != new else None

    @property
    def attachments(self) -> tuple[str, ...]:
        for field, words in ATTACHMENTS.items():
            if found := getattr(self, field, None):
                details = found if isinstance(found, dict) else {}
                names = (details.get(name) for name in ("file_name", "emoji", "title", "question"))
                return (f"{words} {next(filter(None, names), '')}".strip(),)
        return ()

    def replied_to(self, bot: User) -> str | None:
        # Within a topic, a message that replies to nothing is given as a reply to the topic's creation.
        earlier = self.reply_to_message
        if earlier and earlier.author and earlier.author.id == bot.id and not earlier.forum_topic_created:
            return message_id(earlier.chat.id, earlier.message_id)
        return None


class Press(BaseModel):
    id: str
    author: User = Field(alias="from")
    message: Message | None = None
    data: str | None = None


class Member(BaseModel):
    status: str


class Membership(BaseModel):
    chat: Chat
    new_chat_member: Member

    @property
    def is_plain_member_of_group(self) -> bool:
        return self.chat.type in ("group", "supergroup") and self.new_chat_member.status == "member"


class Update(BaseModel):
    update_id: int
    message: Message | None = None
    callback_query: Press | None = None
    my_chat_member: Membership | None = None

    def incoming(self, bot: User) -> Incoming | None:
        key = f"{bot.id}:{self.update_id}"
        if (press := self.callback_query) and press.message and press.data:
            direct = press.message.chat.type == "private"
            return Incoming(
                key, press.message.place, press.author.as_sender(), direct=direct, button=press.data
            )
        message = self.message
        if not message or not message.sender or not (message.text or message.attachments):
            return None
        text, called = _read(message, bot)
        direct = message.chat.type == "private"
        reply_to = message.replied_to(bot)
        return Incoming(
            key,
            message.place,
            message.sender,
            text,
            direct=direct,
            addressed=direct or (reply_to is not None if called is None else called),
            reply_to=reply_to,
            attachments=message.attachments,
            sent_at=message.date,
        )


def message_id(chat: int, number: int) -> str:
    """Telegram's own numbers repeat from chat to chat."""
    return f"{chat}:{number}"


def _read(message: Message, bot: User) -> tuple[str, bool | None]:
    """The readable text, and whether it calls on this bot: False for another's command, None if neither."""
    units = (message.text or message.caption).encode("utf-16-le")
    pieces: list[str] = []
    called: bool | None = None
    done = 0
    for entity in sorted(message.entities or message.caption_entities, key=lambda entity: entity.offset):
        start, end = 2 * entity.offset, 2 * (entity.offset + entity.length)
        covered = units[start:end].decode("utf-16-le")
        name, _, username = covered.partition("@")
        is_ours = username.lower() == bot.username.lower()
        if entity.type == "bot_command" and start == 0:
            if username and not is_ours:
                return units.decode("utf-16-le"), False
            # Telegram makes everyone open with /start.
            called, readable = True, "/help" if name == "/start" else name
        elif (entity.type == "mention" and is_ours) or (entity.user and entity.user.id == bot.id):
            called, readable = True, ""
            if gap := re.match(r"[,:]? " if start == 0 else " ", units[end:].decode("utf-16-le")):
                end += 2 * gap.end()
        elif entity.type == "text_link":
            readable = f"[{covered}]({entity.url})"
        else:
            continue
        pieces += [units[done:start].decode("utf-16-le"), readable]
        done = end
    return ("".join(pieces) + units[done:].decode("utf-16-le")).strip(), called
