"""What happens later."""

from datetime import datetime
from typing import Literal

from botyard.common.timing import CatchUp, TimingKind
from botyard.common.words import Actor, Address
from botyard.store.columns import Redacted, index, record, unique


@record("dues", unique("kind", "subject"), index("at"))
class Due:
    """Something that happens later."""

    id: int = 0
    kind: str
    subject: str
    at: datetime
    channel: str = ""
    """Lets a terminal fire only its own while no `botyard run` is there."""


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
