"""A conversation's transcript for people to read: as plain data, and as text."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Literal

from botyard.models.messages import Prompt, Reply
from botyard.runtime.sessions.overview import describe_wait
from botyard.store import Transaction
from botyard.store.records import Call, Conversation, Entry, Wait


@dataclass(frozen=True)
class Line:
    id: str
    """It stays the same as the transcript grows."""
    kind: Literal["input", "reply", "call", "wait", "result", "error"]
    at: datetime | None
    """A result has no time of its own."""
    who: str
    """An input's sender, a reply's agent, or else the tool."""
    text: str


def lines_of(
    tx: Transaction, conversation: Conversation, zone: tzinfo | None = None, last: int | None = None
) -> list[Line]:
    """All that happened, summarised since or not, or only the `last` lines. Times are in `zone`."""
    shown = {"conversation_id": conversation.id, "hidden": False}
    entries = tx.entries.newest(last, **shown)[::-1] if last else tx.entries.find(**shown)
    if not entries:
        return []
    calls: dict[int | None, list[Call]] = defaultdict(list)
    for call in tx.calls.after(entries[0].id - 1, "entry_id", conversation_id=conversation.id):
        calls[call.entry_id].append(call)
    waits: dict[int | None, list[Wait]] = defaultdict(list)
    every_wait = tx.waits.find(state=("open", "ended", "cancelled"), root_id=conversation.root_id)
    for wait in sorted(every_wait, key=lambda each: each.created_at):
        waits[wait.call_id].append(wait)

    def of_call(call: Call, at: datetime) -> Iterator[Line]:
        yield Line(f"call {call.id}", "call", at, call.name, call.arguments)
        for wait in waits[call.id]:
            since = wait.created_at.astimezone(zone)
            yield Line(f"wait {wait.id}", "wait", since, call.name, describe_wait(tx, wait, zone))
        if call.state == "done":
            yield Line(
                f"result {call.id}", "error" if call.is_error else "result", None, call.name, call.result
            )

    lines: list[Line] = []
    for entry in entries:
        at = entry.created_at.astimezone(zone)
        lines += _said(entry, at)
        lines += (line for call in calls[entry.id] for line in of_call(call, at))
    return lines[-last:] if last else lines


def as_text(line: Line, most_chars: int | None = None) -> str:
    """Later lines of its text are indented, so that none can pass for a line of the log."""
    text = line.text.strip()
    if most_chars and len(text) > most_chars:
        text = f"{text[:most_chars]}… ({len(text) - most_chars:,} more characters)"
    when = f"{line.at:%m-%d %H:%M:%S}" if line.at else ""
    who = f"{line.who}: " if line.kind in ("input", "reply", "call") else ""
    margin = f"{when:14}  {line.kind:6}  "
    return margin + f"\n{' ' * len(margin)}".join(f"{who}{text}".splitlines())


def _said(entry: Entry, at: datetime) -> Iterator[Line]:
    if entry.message["kind"] == "prompt":
        prompt = Prompt.model_validate(entry.message)
        sender = prompt.stamp.strip("[]").rsplit(", ", 1)[0]  # Without its time.
        yield Line(f"entry {entry.id}", "input", at, sender, prompt.text)
    elif text := Reply.model_validate(entry.message).text:
        yield Line(f"entry {entry.id}", "reply", at, entry.agent, text)
