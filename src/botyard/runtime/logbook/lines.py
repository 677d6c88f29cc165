"""One thing that happened in a conversation."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal[
    "input",
    "reply",
    "call",
    "wait",
    "result",
    "error",
    "model",
    "ruling",
    "child",
    "switch",
    "recap",
    "failed",
]
ESSENTIAL = ("input", "reply", "call", "wait", "result", "error")
"""The rest are details: a request, a decision, a link, a handoff, a summary, a failed turn."""


@dataclass(frozen=True)
class Line:
    id: str
    """It stays the same as the transcript grows."""
    kind: Kind
    at: datetime | None
    """Older rows do not say when a result came."""
    who: str
    """An input's sender, a reply's agent, a request's model, a child's name, or else the tool."""
    text: str
    mark: str = ""
    """A word on how it stands, such as "queued", "denied" or "set aside"."""
    took_s: float | None = None
    usd: float | None = None
    offered: tuple[str, ...] | None = None
    """The tools in a request, where that is known."""
    images: tuple[int, ...] = ()
    """The media that are still held."""
    images_gone: int = 0
    leads_to: str = ""
    """The id of another conversation."""


def as_text(line: Line, most_chars: int | None = None) -> str:
    """Later lines of its text are indented, so that none can pass for a line of the log."""
    text = line.text.strip()
    if most_chars and len(text) > most_chars:
        text = f"{text[:most_chars]}… ({len(text) - most_chars:,} more characters)"
    when = f"{line.at:%m-%d %H:%M:%S}" if line.at else ""
    who = f"{line.who}: " if line.kind in ("input", "reply", "call", "model", "child") else ""
    margin = f"{when:14}  {line.kind:6}  "
    return margin + f"\n{' ' * len(margin)}".join(f"{who}{text}".splitlines())
