"""The project's nouns that have a fixed set of values or a fixed spelling."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, Self, TypeAlias

PermissionClass: TypeAlias = Literal["read", "write", "send", "delete", "pay"]
Verdict: TypeAlias = Literal["allow", "ask", "deny"]
Posture: TypeAlias = Literal["read_only", "careful", "guarded", "trusted"]
Access: TypeAlias = Literal["read_only", "edit_with_undo", "ask_before_edit"]

LOCAL = "local"
"""The principal of the operator at the shell, who is always an owner."""

TERMINAL = "terminal"
"""The channel of the chats and sessions that the operator begins."""

CONSOLE = "console"
"""The channel of the chats in the console."""

A2A = "a2a"
"""The channel of the chats that outside agents begin."""

API = "api"
"""What stands for the channel of a script or an outside agent, as in `api:ci`. It fetches its posts."""


class Surface(StrEnum):
    CHAT = "chat"
    SESSION = "session"


class Role(StrEnum):
    OWNER = "owner"
    MEMBER = "member"
    GUEST = "guest"


class Origin(StrEnum):
    """What an input came from."""

    PERSON = "person"
    SCHEDULE = "schedule"
    TRIGGER = "trigger"
    BOT = "bot"
    HANDOFF = "handoff"
    RESULT = "result"
    SERVICE = "service"
    """A direct call of a tool. It starts no turn."""


@dataclass(frozen=True)
class Actor:
    """A principal as last seen, with enough to work out their role again later."""

    principal: str
    name: str
    groups: tuple[str, ...] = ()
    """What an `allow` list may name besides the person, such as `room:C01` or `role:7`."""
    token_id: str = ""
    """The API token by which they acted. What follows from that never has an owner's role."""

    @classmethod
    def of_bot(cls, bot: str) -> Self:
        return cls(f"bot:{bot}", bot)

    @property
    def is_bot(self) -> bool:
        """One of the yard's bots, in a run of its own that nobody attends."""
        return self.principal.startswith("bot:")


OPERATOR = Actor(LOCAL, "Operator")


@dataclass(frozen=True)
class Address:
    """Where a chat takes place."""

    bot: str
    channel: str
    room: str
    thread: str = ""


class Audience:
    """Who may see a stored thing, spelled as it is stored."""

    @staticmethod
    def person(principal: str) -> str:
        return f"person:{principal}"

    @staticmethod
    def room(channel: str, room: str) -> str:
        return f"room:{channel}:{room}"

    @staticmethod
    def bot(bot: str) -> str:
        return f"bot:{bot}"


@dataclass(frozen=True)
class Button:
    label: str
    value: str
    """Comes back when the button is pressed. ASCII, at most 64 bytes."""


@dataclass(frozen=True)
class Pick:
    """Tools granted to one conversation, beyond those that its agent binds."""

    toolset: str
    tool: str = ""
    """An id, or empty for the whole toolset."""
    requested: bool = False
    """An agent asked for it, so it lasts only while the catalog lets agents add it."""
    folder: str | None = None
    access: Access | None = None
    ask_first: bool | None = None

    def __str__(self) -> str:
        where = f" in {self.folder} ({self.access or 'read_only'})" if self.folder else ""
        return f"{self.tool or self.toolset}{where}"
