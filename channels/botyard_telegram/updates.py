"""Reading updates.

These models name only the fields that we use. aiogram's own would refuse a whole message
over a field that Telegram has changed and we never read.
"""

import re
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from botyard.channel import Incoming, Place, Remark, Sender
from botyard_telegram.media import Media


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
    first_name: str = ""
    last_name: str = ""

    def as_sender(self) -> Sender:
        return Sender(str(self.id), self.title or f"{self.first_name} {self.last_name}".strip())


class Entity(BaseModel):
    type: str
    offset: int
    length: int
    url: str = ""
    user: User | None = None


class Quote(BaseModel):
    text: str


class Origin(BaseModel):
    sender_user: User | None = None
    sender_user_name: str = ""
    sender_chat: Chat | None = None
    chat: Chat | None = None

    @property
    def sender(self) -> Sender:
        known = self.sender_user or self.sender_chat or self.chat
        return known.as_sender() if known else Sender("", self.sender_user_name)


class ExternalReply(Media):
    """A message in another chat or topic. Its words come as the reply's `quote`."""

    origin: Origin


class Message(Media):
    message_id: int
    date: datetime
    chat: Chat
    author: User | None = Field(None, alias="from")
    sender_chat: Chat | None = None
    message_thread_id: int | None = None
    is_topic_message: bool = False
    reply_to_message: "Message | None" = None
    external_reply: ExternalReply | None = None
    quote: Quote | None = None
    media_group_id: str = ""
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
        author = self.sender_chat or self.author
        return author.as_sender() if author else None

    @property
    def move(self) -> tuple[str, str] | None:
        """The old and new id of a group that became a supergroup. Each of the two announces it."""
        old, new = self.migrate_from_chat_id or self.chat.id, self.migrate_to_chat_id or self.chat.id
        return (str(old), str(new)) if old != new else None

    @property
    def parent(self) -> "Message | None":
        # Within a topic, a message that replies to nothing is given as a reply to the topic's creation.
        earlier = self.reply_to_message
        return earlier if earlier and not earlier.forum_topic_created else None

    def replied_to(self, bot: User) -> str | None:
        if (parent := self.parent) and parent.author and parent.author.id == bot.id:
            return message_id(parent.chat.id, parent.message_id)
        return None

    def quoted(self, bot: User) -> Remark | None:
        source: Media
        if parent := self.parent:
            source, sender, text = parent, parent.sender, _read(parent, bot)[0]
        elif external := self.external_reply:
            source, sender, text = external, external.origin.sender, ""
        else:
            return None
        notes = (f"({words})" for words in source.attachments)
        text = " ".join([self.quote.text if self.quote else text, *notes]).strip()
        speaker = "" if sender and sender.id == str(bot.id) else (sender and sender.name) or "Someone"
        return Remark(speaker, text, source.files) if text or source.files else None

    @property
    def turns_to_somebody(self) -> bool:
        """It has a mention, or replies to a message that is not the sender's own."""
        kinds = {entity.type for entity in self.entities or self.caption_entities}
        replies = self.parent is not None and self.parent.sender != self.sender
        return replies or bool(kinds & {"mention", "text_mention"})


class Press(BaseModel):
    id: str
    author: User = Field(alias="from")
    message: Message | None = None
    data: str | None = None


class Stop(BaseModel):
    """A press of a draft's stop button. It names no sender, since drafts exist only in private chats."""

    chat: Chat
    message_thread_id: int | None = None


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
    stopped_message_generation: Stop | None = None

    def incoming(self, bot: User) -> Incoming | None:
        key = f"{bot.id}:{self.update_id}"
        if (press := self.callback_query) and press.message and press.data:
            direct = press.message.chat.type == "private"
            return Incoming(
                key, press.message.place, press.author.as_sender(), direct=direct, button=press.data
            )
        if (stop := self.stopped_message_generation) and stop.chat.type == "private":
            place = Place(str(stop.chat.id), str(stop.message_thread_id or ""))
            return Incoming(key, place, stop.chat.as_sender(), "/stop", direct=True)
        message = self.message
        if not message or not message.sender or not (message.text or message.files or message.attachments):
            return None
        text, called = _read(message, bot)
        direct = message.chat.type == "private"
        reply_to = message.replied_to(bot)
        addressed = direct or (reply_to is not None if called is None else called)
        return Incoming(
            key,
            message.place,
            message.sender,
            text,
            direct=direct,
            addressed=addressed,
            reply_to=reply_to,
            attachments=message.attachments,
            sent_at=message.date,
            files=message.files,
            album=message.media_group_id,
            quoted=message.quoted(bot),
            message_id=message_id(message.chat.id, message.message_id),
            for_others=not addressed and (called is False or message.turns_to_somebody),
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
