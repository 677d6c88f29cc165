"""Putting a conversation's rows in the order in which things happened."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from datetime import tzinfo

from botyard.common.words import Origin
from botyard.models.messages import Prompt, Reply
from botyard.runtime.logbook.calls import CallReader, task_of, with_images
from botyard.runtime.logbook.lines import ESSENTIAL, Line
from botyard.store import Transaction
from botyard.store.records import Conversation, Entry, Input, Spend
from botyard.store.stretches import Stretch

_FAILED = ("failed", "set_aside", "retried", "dismissed")


def lines_of(
    tx: Transaction,
    conversation: Conversation,
    zone: tzinfo | None = None,
    last: int | None = None,
    *,
    details: bool = False,
) -> list[Line]:
    """All that happened, summarised since or not, or only the `last` lines. Times are in `zone`."""
    lines = lines_in(tx, Stretch(tx, conversation, last), zone, details=details)
    return lines[-last:] if last else lines


def lines_in(tx: Transaction, stretch: Stretch, zone: tzinfo | None, *, details: bool) -> list[Line]:
    """Without `details`, only what the conversation's own model was shown."""
    return [
        replace(line, at=line.at and line.at.astimezone(zone))
        for line in _Reader(tx, stretch, zone, details).lines()
        if details or line.kind in ESSENTIAL
    ]


class _Reader:
    def __init__(self, tx: Transaction, stretch: Stretch, zone: tzinfo | None, details: bool) -> None:
        self._stretch, self._details = stretch, details
        self._held = stretch.held_images()
        self._calls = CallReader(tx, stretch, zone, self._held)
        self._turns = deque(stretch.inputs.values() if details else ())
        self._last_entries = {entry.input_id: entry.id for entry in stretch.entries}
        self._spending = deque(stretch.spending() if details else ())
        self._offered = stretch.offered_before(self._spending[0]) if self._spending else None

    def lines(self) -> Iterator[Line]:
        conversation = self._stretch.conversation
        for entry in self._stretch.entries:
            if entry.hidden and not self._details:
                continue
            yield from self._requests_before(entry)
            while self._turns and self._turns[0].id <= (entry.input_id or 0):
                yield from self._opening(self._turns.popleft())
            yield from self._said(entry)
            for call in self._stretch.calls[entry.id]:
                yield from self._calls.lines(call, entry.created_at)
            if entry.input_id in self._stretch.inputs and self._last_entries[entry.input_id] == entry.id:
                yield from _failure(self._stretch.inputs[entry.input_id])
            if entry.id == conversation.history_after != conversation.began_after:
                text = conversation.summary or "It was left out without a summary."
                yield Line(f"recap {entry.id}", "recap", None, "", text)
        yield from map(self._request, self._spending)
        for turn in self._turns:
            yield from self._opening(turn)

    def _opening(self, turn: Input) -> Iterator[Line]:
        """What there is of a turn outside the entries."""
        has_entries = turn.id in self._last_entries
        if turn.origin is Origin.PERSON and turn.command:
            yield _unread(turn, f"/{turn.command} {turn.text}".strip())
        elif not (has_entries or turn.call_id or turn.origin is Origin.SERVICE):
            yield _unread(turn, task_of(turn))
        for call in self._stretch.loose_calls[turn.id]:
            yield from self._calls.lines(call, turn.created_at)
        if not has_entries:
            yield from _failure(turn)

    def _said(self, entry: Entry) -> Iterator[Line]:
        line_id, mark = f"entry {entry.id}", "set aside" if entry.hidden else ""
        if entry.message["kind"] != "prompt":
            if text := Reply.model_validate(entry.message).text:
                yield Line(line_id, "reply", entry.created_at, entry.agent, text, mark)
            return
        prompt, turn = Prompt.model_validate(entry.message), self._stretch.inputs.get(entry.input_id or 0)
        if self._details and turn and turn.origin is Origin.HANDOFF:
            yield Line(
                line_id, "switch", entry.created_at, f"{turn.source} → {entry.agent}", prompt.text, mark
            )
            return
        sender = prompt.stamp.strip("[]").rsplit(", ", 1)[0]  # Without its time.
        line = Line(line_id, "input", entry.created_at, sender, prompt.text, mark)
        yield with_images(line, entry.message.get("media", ()), self._held)

    def _requests_before(self, entry: Entry) -> Iterator[Line]:
        """Up to the one that the entry answers. A reply is stored in the same commit as its cost."""
        is_reply = entry.message["kind"] != "prompt"
        while self._spending:
            spend = self._spending[0]
            if spend.after_entry is None:
                is_due = spend.created_at < entry.created_at or (
                    is_reply and spend.created_at == entry.created_at
                )
            else:
                is_due = spend.after_entry < entry.id and (is_reply or spend.purpose != "reply")
            if not is_due:
                return
            yield self._request(self._spending.popleft())
            if is_reply and spend.purpose == "reply" and spend.created_at == entry.created_at:
                return

    def _request(self, spend: Spend) -> Line:
        if spend.offered is not None:
            self._offered = spend.offered
        cached = f" ({spend.cached_tokens:,} cached)" if spend.cached_tokens else ""
        is_reply = spend.purpose == "reply"
        return Line(
            f"model {spend.id}",
            "model",
            spend.created_at,
            spend.model,
            f"{spend.input_tokens:,} tokens in{cached}, {spend.output_tokens:,} out",
            {"reply": "", "summary": "for a summary", "stopped": "stopped, estimated"}[spend.purpose],
            took_s=None if spend.took_ms is None else spend.took_ms / 1000,
            usd=spend.usd,
            offered=tuple(self._offered.split()) if is_reply and self._offered is not None else None,
        )


def _unread(turn: Input, text: str) -> Line:
    who = f"{turn.actor.name} ({turn.actor.principal})" if turn.origin is Origin.PERSON else turn.source
    mark = turn.state if turn.state in ("queued", "paused", "cancelled") else ""
    return Line(f"input {turn.id}", "input", turn.created_at, who or turn.origin, text, mark)


def _failure(turn: Input) -> Iterator[Line]:
    if turn.state in _FAILED and (turn.error or not turn.command):
        mark = turn.state.replace("_", " ") if turn.state != "failed" else ""
        yield Line(f"failed {turn.id}", "failed", None, "", turn.error or "The turn failed.", mark)
