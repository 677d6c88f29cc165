"""What the fake Discord knows, and how it spells that in JSON."""

from base64 import b64encode
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import IntEnum, IntFlag
from typing import Any, TypeAlias

from botyard.channel import Place
from botyard.common.clock import Clock

Json: TypeAlias = dict[str, Any]

EPOCH_MS = 1_420_070_400_000
PEOPLE, ROOMS = 100_000_000_000_000_000, 200_000_000_000_000_000
"""Person n and room n have these ids plus n."""
SERVER, BOT, BOT_ROLE = "300000000000000001", "300000000000000002", "300000000000000003"
TOKEN = b64encode(BOT.encode()).decode() + ".fake.token"
LONG_AGO = "2020-01-01T00:00:00+00:00"


class Kind(IntEnum):
    TEXT = 0
    DIRECT = 1
    THREAD = 11
    FORUM = 15


class MessageType(IntEnum):
    DEFAULT = 0
    JOINED = 7
    REPLY = 19
    COMMAND = 20
    THREAD_STARTER = 21


class MessageFlag(IntFlag):
    EPHEMERAL = 1 << 6


class Permission(IntFlag):
    VIEW_CHANNEL = 1 << 10
    SEND_MESSAGES = 1 << 11
    ATTACH_FILES = 1 << 15
    READ_MESSAGE_HISTORY = 1 << 16
    CREATE_PUBLIC_THREADS = 1 << 35
    SEND_MESSAGES_IN_THREADS = 1 << 38


def numbered(id: str, first: int) -> bool:
    return id.isdecimal() and first < int(id) < first + 1_000_000


def user(id: str, *, bot: bool = False) -> Json:
    name = "Botyard" if id == BOT else f"Person {int(id) - PEOPLE}"
    return {
        "id": id,
        "username": name.lower().replace(" ", ""),
        "global_name": name,
        "discriminator": "0",
        "avatar": None,
        "bot": bot or id == BOT,
    }


def mentions_bot(message: Json) -> bool:
    return any(mentioned["id"] == BOT for mentioned in message["mentions"])


def reference_to(message: Json) -> Json:
    """The fields of a message that replies to this one, or stands for it at the top of a thread."""
    reference = {"message_id": message["id"], "channel_id": message["channel_id"]}
    return {"message_reference": reference, "referenced_message": message}


@dataclass
class Room:
    """A channel, thread or direct chat."""

    id: str
    kind: Kind
    name: str = ""
    parent: str = ""
    person: str = ""
    archived: bool = False
    locked: bool = False
    messages: list[Json] = field(default_factory=list)

    @property
    def place(self) -> Place:
        return Place(self.parent, self.id) if self.parent else Place(self.id)

    def find(self, message_id: str) -> Json | None:
        return next((message for message in self.messages if message["id"] == message_id), None)

    def json(self) -> Json:
        last = self.messages[-1]["id"] if self.messages else None
        common = {"id": self.id, "type": self.kind, "last_message_id": last}
        if self.kind is Kind.DIRECT:
            return common | {"recipients": [user(self.person)]}
        common |= {"guild_id": SERVER, "name": self.name}
        if self.kind is not Kind.THREAD:
            return common | {"position": 0, "permission_overwrites": []}
        return common | {
            "parent_id": self.parent,
            "owner_id": BOT,
            "message_count": len(self.messages),
            "member_count": 1,
            "thread_metadata": {
                "archived": self.archived,
                "locked": self.locked,
                "auto_archive_duration": 1440,
                "archive_timestamp": LONG_AGO,
            },
        }

    def shown(self, message: Json, *, content: bool) -> Json:
        """A message as the bot sees it, with or without the Message Content intent."""
        if content or self.kind is Kind.DIRECT:
            return message
        if quoted := message.get("referenced_message"):
            message = message | {"referenced_message": self.shown(quoted, content=False)}
        if message["author"]["id"] == BOT or mentions_bot(message):
            return message
        emptied = {"content": "", "attachments": [], "embeds": [], "components": []}
        snapshots = [{"message": each["message"] | emptied} for each in message.get("message_snapshots", [])]
        return message | emptied | {"message_snapshots": snapshots}


class World:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.rooms: dict[str, Room] = {}
        self.roles: dict[str, list[str]] = {BOT: [BOT_ROLE]}
        """The role ids of each member who has any."""
        self.departed: set[str] = set()
        """People who have left the server."""
        self.permissions = Permission(sum(Permission))
        """The bot's. It is told of them when it connects."""
        self.message_content = True
        """The switch for the privileged intent in the developer portal."""
        self.invited = True
        """Whether the server is in the bot's list of servers."""
        self.interactions_url: str | None = None
        """The portal's Interactions Endpoint URL."""
        self._last_id = 0

    def new_id(self) -> str:
        milliseconds = int(self.clock.now().timestamp() * 1000) - EPOCH_MS
        self._last_id = max(self._last_id, milliseconds << 22) + 1
        return str(self._last_id)

    def seconds_since(self, id: str) -> float:
        return (self.clock.now() - _time_of(id)).total_seconds()

    def direct_chat(self, person: str) -> Room:
        chat = next((room for room in self.rooms.values() if room.person == person), None)
        chat = chat or Room(self.new_id(), Kind.DIRECT, person=person)
        return self.rooms.setdefault(chat.id, chat)

    def locate(self, message_id: str) -> tuple[Room, Json]:
        for room in self.rooms.values():
            if message := room.find(message_id):
                return room, message
        raise LookupError(f"There is no message {message_id}.")

    def message(self, room: Room, author: Json, content: str) -> Json:
        id = self.new_id()
        return {
            "id": id,
            "channel_id": room.id,
            "type": MessageType.DEFAULT,
            "author": author,
            "content": content.strip(),
            "timestamp": _time_of(id).isoformat(),
            "edited_timestamp": None,
            "mentions": [],
            "mention_roles": [],
            "attachments": [],
            "embeds": [],
            "components": [],
        }

    def member(self, id: str) -> Json:
        return {"roles": self.roles.get(id, []), "joined_at": LONG_AGO, "flags": 0}

    def application(self) -> Json:
        return {
            "id": BOT,
            "name": "Botyard",
            "description": "",
            "icon": None,
            "bot_public": False,
            "bot_require_code_grant": False,
            "owner": user(str(PEOPLE + 1)),
            "verify_key": "",
            "interactions_endpoint_url": self.interactions_url,
            "flags": 1 << 19 if self.message_content else 0,
        }

    def server(self) -> Json:
        others = sorted({role for roles in self.roles.values() for role in roles} - {BOT_ROLE})
        own_role = {"id": BOT_ROLE, "name": "Botyard", "managed": True, "tags": {"bot_id": BOT}}
        rooms = self.rooms.values()
        return {
            "id": SERVER,
            "name": "Server",
            "unavailable": False,
            "roles": [
                {"id": SERVER, "name": "@everyone"},
                own_role | {"permissions": str(self.permissions.value)},
                *({"id": role, "name": f"role-{role}"} for role in others),
            ],
            "members": [self.member(BOT) | {"user": user(BOT)}],
            "channels": [room.json() for room in rooms if room.kind in (Kind.TEXT, Kind.FORUM)],
            "threads": [room.json() for room in rooms if room.kind is Kind.THREAD and not room.archived],
        }


def _time_of(id: str) -> datetime:
    return datetime.fromtimestamp(((int(id) >> 22) + EPOCH_MS) / 1000, UTC)
