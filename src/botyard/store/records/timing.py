"""What happens later."""

from dataclasses import field
from datetime import datetime
from typing import Any, Literal

from botyard.common.timing import CatchUp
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
    is_schedule: bool = True
    """Otherwise a bot declares it under `triggers`, with its subscriptions, which have no rows."""
    kind: Literal["cron", "every", "at", "delay", "webhook"]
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

    @property
    def noun(self) -> str:
        return "schedule" if self.is_schedule else "trigger"


@record("subscriptions", index("trigger_id"), index("home"))
class Subscription:
    """What a trigger does, and where the result goes."""

    id: int = 0
    trigger_id: str
    action: Literal["prompt", "text", "wake", "session", "graph"]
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
    """What one subscription made of one firing."""

    id: int = 0
    trigger_id: str
    subscription: str = ""
    """Its id in the bot's definition. Empty for a schedule, and for what concerns the whole trigger."""
    thread_key: Redacted[str] = ""
    due_at: datetime
    outcome: Literal[
        "queued",
        "running",
        "posted",
        "silent",
        "failed",
        "stopped",
        "woke",
        "kept",
        "filtered",
        "skipped",
        "missed",
    ]
    job: Redacted[dict[str, Any]] = field(default_factory=dict)
    """While it is queued, what its templates gave."""
    has_run: bool = False
    result: Redacted[str] = ""
    late_note: str = ""
    conversation_id: str | None = None
    budget_id: str | None = None
    created_at: datetime

    @property
    def lane(self) -> dict[str, Any]:
        """Picks out the firings whose runs follow one another."""
        return {
            "trigger_id": self.trigger_id,
            "subscription": self.subscription,
            "thread_key": self.thread_key,
        }


@record("occurrences", index("trigger_id"))
class Occurrence:
    """What a firing brought, kept for the sessions that have yet to wait for it."""

    id: int = 0
    trigger_id: str
    values: Redacted[dict[str, Any]]
    """What filters and templates may name."""
    outside_content: bool
    last_input: int
    """The newest input at the time, which tells exactly which sessions had begun."""
    created_at: datetime
