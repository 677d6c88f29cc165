"""What has happened in a scenario."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from botyard.store.records import Call
from botyard.testing.platform import Post


@dataclass(frozen=True)
class Remark:
    """A line of the conversation as a failure shows it."""

    who: str
    text: str


@dataclass(frozen=True)
class Posted:
    channel: str
    to: str
    post: Post

    @property
    def who(self) -> str:
        return f"bot → {self.to}"

    @property
    def text(self) -> str:
        return " ".join([self.post.text, *(f"[{button.label}]" for button in self.post.buttons)])


@dataclass
class Use:
    """A tool call that has run or has been refused."""

    call_id: int
    tool: str = ""
    """Its id. Empty for a call that named no tool in the yard."""
    ran: bool = False
    began_earlier: bool = False
    """It was parked, and only its result follows from the latest action."""
    call: Call | None = None
    received: Any = None
    """The arguments as the tool gets them: converted, and with its defaults."""
    who = "tool"

    @property
    def arguments(self) -> Any:
        with suppress(ValueError, AttributeError):
            given = json.loads(self.call.arguments if self.call else "")
            return given.get("arguments") or {} if self.is_forwarded else given
        return {}

    @property
    def is_forwarded(self) -> bool:
        return bool(
            self.call and self.call.name.endswith("call_tool") and not self.tool.endswith("call_tool")
        )

    @property
    def name(self) -> str:
        return self.tool or (self.call.name if self.call else "")

    @property
    def outcome(self) -> str:
        if self.call is None or self.call.state != "done":
            return "has not finished"
        verb = "was refused" if not self.ran else "failed" if self.call.is_error else "returned"
        return f"{verb}: {self.call.result}"

    @property
    def text(self) -> str:
        return f"{self.name} {self.outcome}"


@dataclass(frozen=True)
class Approval:
    tool: str
    arguments: Any


@dataclass
class Observed:
    """What followed from one action."""

    posts: list[Posted] = field(default_factory=list)
    offers: list[list[str]] = field(default_factory=list)
    """The tools' ids in each model request that was answered."""
    uses: list[Use] = field(default_factory=list)
    approvals: list[Approval] = field(default_factory=list)
    agent: str | None = None
    """The active one in the chat where somebody last spoke."""
    files: dict[str, str] = field(default_factory=dict)
    """The text of each file that a step asks about, if it is there."""
