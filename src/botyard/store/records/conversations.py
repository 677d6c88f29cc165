"""Conversations, and what their turns are made of."""

from dataclasses import field
from datetime import datetime
from typing import Any, Literal, TypeAlias

from botyard.common.enclosures import Enclosures
from botyard.common.words import Actor, Address, Origin, PermissionClass, Pick, Surface, Verdict
from botyard.store.columns import Redacted, index, record, unique

WaitKind: TypeAlias = Literal["question", "approval", "child", "sleep", "files", "trigger", "graph", "action"]


@record(
    "conversations",
    unique("home", "channel", "room", "thread", "key"),
    index("root_id", "status"),
    index("audience"),
    index("kind", "status"),
    index("cause"),
    index("active_at", "created_at"),
)
class Conversation:
    id: str
    kind: Literal["chat", "session", "child", "firing", "service"]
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
    reports_to: str | None = None
    """The chat or session that gets this session's result as an input."""
    cause: str | None = None
    """The budget of the message or firing that this session follows from, through however many others."""
    status: Literal["open", "done", "failed", "cancelled"] = "open"
    result: Redacted[str] = ""
    epoch: int = 0
    """Raised whenever a turn is taken up or stopped. A turn that holds an older one cannot write."""
    history_after: int = 0
    """The model is shown only later entries."""
    summary: Redacted[str] = ""
    """Of the entries between `began_after` and `history_after`. It is void while there are none."""
    pinned: int | None = None
    """One of those entries that is shown all the same: the input of a turn that was cut into."""
    token_scale: float | None = None
    """The tokens that the provider counted for each one that we estimated."""
    began_after: int = 0
    """The last entry before the latest /new."""
    picks: tuple[Pick, ...] = ()
    fence: tuple[str, ...] = ()
    """The ids of the only tools that it may use, if whoever began it set such a limit."""
    modelless: bool = False
    """It makes one call for a graph, and asks no model."""
    workspace_id: str | None = None
    room_agent: str = ""
    """The agent that the room's settings last gave this chat."""
    silenced: bool = False
    """It has been handed to a person."""
    offered: str = ""
    """A checksum of the tools in its latest request. They are stored with a request only when they change."""
    active_at: datetime | None = None
    """When its latest turn began."""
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
    state: Literal[
        "queued", "active", "paused", "done", "failed", "set_aside", "retried", "dismissed", "cancelled"
    ] = "queued"
    error: Redacted[str] = ""
    """Why its turn failed."""
    failures: int = 0
    """Since the turn last committed progress."""
    enclosed: Redacted[Enclosures] = field(default_factory=Enclosures)
    """Emptied once its prompt is in the transcript."""
    joined: str = ""
    """The budget of the turn that took it in, if it had none of its own."""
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
    tool: str = ""
    """The id of the tool that it came to, once it runs."""
    permission: PermissionClass | None = None
    verdict: Verdict | None = None
    """Of the bot's permissions, once it runs."""
    cleared: tuple[str, ...] = ()
    """The hurdles that people have said yes to."""
    state: Literal["pending", "running", "waiting", "done"] = "pending"
    result: Redacted[str] = ""
    is_error: bool = False
    images: tuple[int, ...] = ()
    """The media that belong to the result."""
    started_at: datetime | None = None
    ended_at: datetime | None = None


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
    decision: str = ""
    """What an approver said: approve, always or deny."""
    ended_by: str = ""
    """The principal who decided or answered."""
    ended_at: datetime | None = None
    created_at: datetime


@record("budgets")
class Budget:
    """What is left for everything that follows from one message or firing."""

    id: str
    model_requests: int
    handoffs: int
    bot_messages: int
    graph_nodes: int = 500
    told_of: tuple[str, ...] = ()
    """The allowances whose running out has been announced."""
    outside_content: bool = False
    """A page or other text that nobody in the yard wrote has entered one of its turns."""
    follow_ups: int | None = None
    """For a scheduled run, how long a chain of further runs it may start."""
    file_schedule: str = ""
    """The schedule in the bot's file that all this follows from, whose permissions apply."""
    retried_after: int = 0
    """The last call with an effect before the operator had a failed turn tried again."""


@record("media", index("conversation_id"))
class Media:
    """An image in a transcript."""

    id: int = 0
    conversation_id: str
    media_type: str
    content: bytes
