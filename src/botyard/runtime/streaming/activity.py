"""What a running turn is doing, as far as its chat may know."""

import asyncio
from contextlib import suppress

from botyard.agent.prompt import SILENCE
from botyard.common.secrets import redact, redact_unfinished
from botyard.models.contract import Progress
from botyard.store.records import Conversation, Event, Input


class Activity(Progress):
    """It only takes notes, so that a turn which is never previewed pays next to nothing."""

    def __init__(self, conversation: Conversation, taken: Input) -> None:
        self.conversation = conversation
        self.address = conversation.address
        self.budget_id = taken.budget_id
        self.principal = taken.actor.principal
        self.ended = asyncio.Event()
        self._text = ""
        self._status = ""
        self._tools: dict[int, str] = {}

    def text(self, so_far: str) -> None:
        self._status = ""
        if self.conversation.kind == "chat":  # A child's words are for its parent.
            self._text = so_far

    def status(self, line: str) -> None:
        self._text, self._status = "", line

    def hear(self, event: Event) -> None:
        if event.kind == "model.replied":  # From here on, its words are the outbox's.
            self._text = self._status = ""
        elif event.kind == "call.started":
            self._tools[event.details["call"]] = event.details["tool"].rpartition("__")[2]
        elif event.kind == "call.finished":
            self._tools.pop(event.details["call"], None)

    @property
    def words(self) -> str:
        """Nothing while they may yet turn out to be the marker for silence."""
        return "" if SILENCE.startswith(self._text.strip()) else redact_unfinished(self._text).rstrip()

    @property
    def doing(self) -> str:
        tools = ", ".join(dict.fromkeys(self._tools.values()))
        line = f"Running {tools}…" if tools else redact(self._status)
        if self.conversation.kind == "child":
            return f"{self.conversation.agent}: {line or 'Working…'}"
        return line

    async def goes_on_for(self, seconds: float) -> bool:
        """Wait that long, unless the turn ends first."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.ended.wait()
        return not self.ended.is_set()
