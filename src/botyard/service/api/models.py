"""The bodies of requests and responses, which are the contract of the API."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, JsonValue, StringConstraints

from botyard.common.words import Role
from botyard.runtime.approvals import Decision
from botyard.service.awaiting import Kind
from botyard.service.errors import Code
from botyard.service.exchanges import Status

Text = Annotated[str, StringConstraints(min_length=1, pattern=r"\S")]
Name = Annotated[str, StringConstraints(max_length=100)]


class Sent(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


class Shown(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class Problem(Shown):
    code: Code
    message: str
    field: str | None


class Error(Shown):
    error: Problem


class Me(Shown):
    principal: str
    bot: str
    role: Role
    expose: list[str]
    """All that the token opens. Empty means everything."""
    expires_at: datetime | None


class Tool(Shown):
    id: str
    description: str
    input_schema: dict[str, Any]


class ToolResult(Shown):
    result: Any
    """An object, an array or a text."""


class Conversation(Shown):
    id: str
    channel: str
    room: str
    thread: str
    direct: bool
    agent: str
    created_at: datetime


class Conversations(Shown):
    conversations: list[Conversation]
    before: str | None
    """For the next page. Null on the last."""


class Message(Shown):
    id: str
    sender: str
    name: str
    text: str
    at: datetime
    state: Literal["received", "pending", "sent", "failed"]


class Messages(Shown):
    messages: list[Message]
    has_more: bool
    before: str
    after: str


class Saying(Sent):
    text: Text
    chat: Name = ""
    """Any name of yours. Each name is a conversation of its own."""


class Reply(Message):
    choices: list[str]
    """The labels of its buttons."""


class Exchange(Shown):
    id: str
    conversation: str
    status: Status
    """`waiting` is for an answer, an approval, an action or a time."""
    replies: list[Reply]


class PendingItem(Shown):
    id: str
    kind: Kind
    principal: str
    """Whose request it is."""
    about: str
    """The tool, the question, the action or the stranger's name."""
    conversation: str | None
    """The chat or session, if you may see it."""
    arguments: dict[str, Any] | None
    choices: list[str]
    """For a question."""
    decisions: list[Decision]
    """Those that are open to you."""
    expires_at: datetime | None


class Approval(Sent):
    always: bool = False


class Answer(Sent):
    text: Text


class ActionResult(Sent):
    result: JsonValue


class ActionError(Sent):
    error: Text


class Acknowledgement(Shown):
    message: str


class NewSession(Sent):
    prompt: Text
    agent_id: Name | None = None
    """Default: the bot's top agent."""
    template: Name | None = None
    workspace: Name | None = None
    """The id of an existing one, in place of a template."""


class Session(Shown):
    id: str
    agent: str
    status: Literal["open", "parked", "paused", "done", "failed", "cancelled"]
    started: datetime
    started_by: str
    workspace: str
    task: str
    waits_for: str
    result: str


class Sessions(Shown):
    sessions: list[Session]
    before: str | None
    """For the next page. Null on the last."""


class LogLine(Shown):
    id: str
    kind: Literal["input", "reply", "call", "wait", "result", "error"]
    at: datetime | None
    who: str
    text: str
