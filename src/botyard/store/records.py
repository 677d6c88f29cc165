"""Everything that a yard stores. Changing a record needs a migration."""

import secrets
from dataclasses import field
from datetime import datetime
from typing import Any, Literal, TypeAlias

from botyard.common.timing import CatchUp, TimingKind
from botyard.common.words import Actor, Address, Button, Origin, PermissionClass, Surface
from botyard.store.columns import Redacted, index, record, unique

WaitKind: TypeAlias = Literal["question", "approval", "child", "sleep"]

_UNMISTAKABLE = "23456789abcdefghjkmnpqrstuvwxyz"


def new_id(length: int = 14) -> str:
    """Random, and easy for a person to read out and type."""
    return "".join(secrets.choice(_UNMISTAKABLE) for _ in range(length))


@record(
    "conversations",
    unique("home", "channel", "room", "thread", "key"),
    index("root_id", "status"),
    index("audience"),
)
class Conversation:
    id: str
    kind: Literal["chat", "session", "child", "firing"]
    surface: Surface
    bot: str
    agent: str
    home: str
    """The bot at the root, through whose channel people see this conversation."""
    channel: str
    room: str
    thread: str
    key: str
    """Tells apart the conversations at one address. It is empty for the chat itself."""
    direct: bool
    audience: str
    root_id: str
    parent_id: str | None = None
    serving: str | None = None
    """The parent's wait that this child's next result ends."""
    started_by: str | None = None
    status: Literal["open", "done", "failed", "cancelled"] = "open"
    result: Redacted[str] = ""
    epoch: int = 0
    """Raised whenever a turn is taken up or stopped. A turn that holds an older one cannot write."""
    history_after: int = 0
    """The model is shown only later entries."""
    began_after: int = 0
    """The last entry before the latest /new."""
    created_at: datetime

    @property
    def address(self) -> Address:
        return Address(self.home, self.channel, self.room, self.thread)


@record("inputs", unique("key"), index("state", "root_id"), index("conversation_id", "state"))
class Input:
    """A row of the inbox. While it is `active`, it is also the turn."""

    id: int = 0
    conversation_id: str
    root_id: str
    origin: Origin
    actor: Actor
    budget_id: str
    text: Redacted[str]
    source: str = ""
    """Who or what the text is from, where that is not the actor: an agent, a tool, a schedule."""
    command: str | None = None
    """The command that this input runs in its turn. The text is its arguments."""
    wait_id: str | None = None
    """For a result, the wait that it ends. For a child's task, the wait that the answer will end."""
    call_id: int | None = None
    """For a result, the call that it belongs to."""
    key: str | None = None
    """For a firing, what makes it unique."""
    is_error: bool = False
    state: Literal["queued", "active", "paused", "done", "failed", "set_aside", "cancelled"] = "queued"
    failures: int = 0
    """Since the turn last committed progress."""
    created_at: datetime


@record("entries", index("conversation_id"))
class Entry:
    """A prompt or a model's reply in a transcript. Tool results are kept with their calls."""

    id: int = 0
    conversation_id: str
    input_id: int | None = None
    agent: str
    message: Redacted[dict[str, Any]]
    hidden: bool = False
    created_at: datetime


@record("calls", index("conversation_id", "state"), index("conversation_id", "entry_id"))
class Call:
    """A tool call. Its result is a column, so it cannot have two."""

    id: int = 0
    conversation_id: str
    input_id: int
    entry_id: int | None = None
    """The reply that made the call. One made by hand, or approved late, has none."""
    by_hand: bool = False
    agent: str
    name: str
    arguments: Redacted[str]
    permission: PermissionClass | None = None
    cleared: tuple[str, ...] = ()
    """The hurdles that people have said yes to."""
    state: Literal["pending", "running", "waiting", "done"] = "pending"
    result: Redacted[str] = ""
    is_error: bool = False


@record("waits", index("state", "root_id"))
class Wait:
    id: str
    kind: WaitKind
    conversation_id: str
    root_id: str
    call_id: int | None
    """The call that gets its result. Without one, the event arrives as an ordinary input."""
    actor: Actor
    agent: str
    budget_id: str
    details: dict[str, Any] = field(default_factory=dict)
    state: Literal["open", "ended", "cancelled"] = "open"
    created_at: datetime


@record("dues", unique("kind", "subject"), index("at"))
class Due:
    """Something that happens later."""

    id: int = 0
    kind: str
    subject: str
    at: datetime
    channel: str = ""
    """Lets a terminal fire only its own while no `botyard run` is there."""


@record("budgets")
class Budget:
    """What is left for everything that follows from one message or firing."""

    id: str
    model_requests: int
    handoffs: int
    bot_messages: int
    told_of: tuple[str, ...] = ()
    """The allowances whose running out has been announced."""
    outside_content: bool = False
    """A page or other text that nobody in the yard wrote has entered one of its turns."""
    follow_ups: int | None = None
    """For a scheduled run, how long a chain of further runs it may start."""
    file_schedule: str = ""
    """The schedule in the bot's file that all this follows from, whose permissions apply."""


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
    state: Literal["pending", "sent", "failed"] = "pending"
    sent_ids: tuple[str, ...] = ()
    """The platform's id for each part that has been sent."""
    in_doubt: bool = False
    """The next part may have been posted already."""
    not_before: datetime | None = None
    error: Redacted[str] = ""
    created_at: datetime

    @property
    def address(self) -> Address:
        return Address(self.bot, self.channel, self.room, self.thread)


@record("triggers", index("bot", "state"))
class Trigger:
    """When something is to happen."""

    id: str
    bot: str
    name: str
    """The id that people see."""
    in_file: bool = False
    kind: TimingKind
    value: str
    timezone: str
    catch_up: CatchUp
    max_lateness_s: float
    state: Literal["active", "paused", "finished", "deleted"] = "active"
    why_paused: Redacted[str] = ""
    next_at: datetime | None = None
    failures: int = 0
    """Runs in a row that could not do their job."""
    created_at: datetime


@record("subscriptions", index("trigger_id"), index("home"))
class Subscription:
    """What a trigger does, and where the result goes."""

    id: int = 0
    trigger_id: str
    action: Literal["prompt", "text", "wake"]
    text: Redacted[str]
    actor: Actor
    bot: str
    agent: str
    home: str
    channel: str
    room: str
    thread: str
    conversation_id: str | None = None
    """Where it was made, which is where a wake returns to."""
    audience: str
    follow_ups: int
    file_schedule: str
    outside_content: bool = False
    """Like the two above, it is handed to the budget of each run."""
    needs_owner: bool = False
    """It posts in a room that only an owner may choose."""

    @property
    def address(self) -> Address:
        return Address(self.home, self.channel, self.room, self.thread)


@record("firings", index("trigger_id", "outcome"), index("conversation_id"), index("budget_id"))
class Firing:
    id: int = 0
    trigger_id: str
    due_at: datetime
    outcome: Literal["running", "posted", "silent", "failed", "stopped", "woke", "skipped", "missed"]
    result: Redacted[str] = ""
    late_note: str = ""
    conversation_id: str | None = None
    budget_id: str | None = None
    created_at: datetime


@record("people")
class Person:
    """What a principal has chosen for themselves, across the yard."""

    id: str
    timezone: str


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


@record("blocks", unique("bot", "principal"))
class Block:
    id: str
    bot: str
    principal: str
    blocked_by: str


@record("checkpoints", unique("bot", "channel", "key"))
class Checkpoint:
    """Something that an adapter keeps between runs."""

    id: int = 0
    bot: str
    channel: str
    key: str
    value: str


@record("pairings", unique("bot", "principal"))
class Pairing:
    id: str
    """The code."""
    bot: str
    principal: str
    name: str
    channel: str
    room: str
    thread: str
    approved: bool = False
    denied: bool = False
    told_at: datetime


@record("grants", unique("bot", "principal", "tool", "host"))
class Grant:
    """An approver's "Always"."""

    id: str
    bot: str
    principal: str
    tool: str
    host: str
    granted_by: str
    created_at: datetime


@record("files", unique("bot", "folder", "audience", "path"))
class File:
    """A file in one of a bot's virtual folders."""

    id: int = 0
    bot: str
    folder: str
    """A conversation's id, or empty for the folder that lasts across the bot's runs."""
    audience: str
    path: str
    content: bytes
    size: int
    updated_at: datetime


@record("logins", unique("bot"))
class Login:
    """A bot's cookies and site storage."""

    id: int = 0
    bot: str
    sealed: bytes
    """Encrypted."""
    updated_at: datetime


@record("pages", unique("conversation_id"))
class Page:
    """Where a conversation's browser page was, so that it can be opened again."""

    id: int = 0
    conversation_id: str
    url: Redacted[str]
    updated_at: datetime


@record("spending", index("bot", "created_at"), index("root_id"))
class Spend:
    """One model request."""

    id: int = 0
    bot: str
    conversation_id: str
    root_id: str
    principal: str
    model: str
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    usd: float | None
    created_at: datetime


@record("events", index("created_at"))
class Event:
    """A hint that something changed. It carries no message's text."""

    id: int = 0
    kind: str
    node: str
    """The process that made the change."""
    bot: str = ""
    conversation_id: str | None = None
    audience: str = ""
    """Empty where only owners may see it."""
    details: Redacted[dict[str, Any]] = field(default_factory=dict)
    created_at: datetime
