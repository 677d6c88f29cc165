"""Messages from and to agents outside the yard."""

from datetime import datetime
from typing import Literal

from botyard.store.columns import Redacted, index, record, unique


@record("task_messages", unique("bot", "principal", "message"), index("task"))
class TaskMessage:
    """One that has come in. A task is its messages, and whatever carries their budgets."""

    id: int = 0
    bot: str
    principal: str
    context: str
    task: str
    message: str
    """The sender's id for it."""
    text: Redacted[str]
    conversation_id: str
    budget_id: str
    after_post: int
    """The newest post in the outbox when it came."""
    created_at: datetime


@record("errands", index("thread"), index("wait_id"))
class Errand:
    """One that goes out. The last of a thread stays, for the next to carry on from."""

    id: int = 0
    thread: str
    """Shared by the messages from one conversation to one agent."""
    conversation_id: str
    wait_id: str
    bot: str
    contact: str
    text: Redacted[str]
    onward: int
    """How many bot messages another yard may spend on it."""
    state: Literal["unsent", "sending", "sent", "done"] = "unsent"
    node: str = ""
    """The one that is sending it, or did."""
    context: str = ""
    task: str = ""
    """Once it is done, only a task that awaits an answer."""
    heard: tuple[str, ...] = ()
    """Digests of the task's artifacts and question that have been passed on."""
    created_at: datetime
