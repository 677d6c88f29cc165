"""What a turn asks of its model next, within the caps on spending and the model's window."""

import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, TypeAlias
from zlib import crc32

from botyard.agent.prompt import instructions
from botyard.common.logs import get_logger
from botyard.common.secrets import redact
from botyard.models.contract import ModelError, Overflow, Progress, Request, Response, ToolSchema
from botyard.models.observing import observed_response
from botyard.models.window import Window
from botyard.policy.toolbox import Toolbox
from botyard.runtime import selection
from botyard.runtime.budgets import used_up
from botyard.runtime.caps import Unbilled, bill, caps_on, stop_at
from botyard.runtime.compaction import Compactor, SummaryDue
from botyard.runtime.endings import fail
from botyard.runtime.planning import Caller
from botyard.runtime.remembering.briefing import briefing
from botyard.runtime.step import Step

Chore: TypeAlias = Callable[[], Awaitable[object]]
"""What must happen before the next step can be settled, and takes too long for a commit."""

log = get_logger(__name__)


@dataclass
class Asker:
    _turn: Caller
    has_asked: bool = False
    _compactor: Compactor = field(default_factory=Compactor)
    _window: Window | None = None
    _has_paid: bool = False
    """For the next request, and with it for the summaries that it needs."""
    _asked_at: datetime = field(init=False)
    _offered: str = ""

    def next_request(self, step: Step, toolbox: Toolbox) -> Request | SummaryDue | Chore | None:
        """None if the turn cannot afford one, and so has ended."""
        scope = self._turn.scope
        self._window = self._window or step.setup.models.window(scope.agent.model)
        if self._window is None:
            return self._measure
        caps = list(caps_on(step.tx, scope, step.input.actor))
        if reached := next((cap for cap in caps if cap.is_reached), None):
            stop_at(step, reached)
            return None
        if any(self._unbilled.could_reach(step.tx, cap) for cap in caps):
            return self._unbilled.next_settled.wait
        # Paid for in advance, so that a request which kills the process cannot be made for ever.
        if not (self._has_paid or step.spend("model_requests")):
            fail(step, used_up("model_requests"), announced=True)
            return None
        self._unbilled.add(step.conversation.id, caps)

        most = sys.maxsize if scope.kind == "session" else scope.agent.limits.history
        bare = self._without_history(step, toolbox, self._window)
        fitted = self._compactor.fit(step, bare, self._window, most)
        self._asked_at, self._offered = step.tx.now, " ".join(tool.name for tool in bare.tools)
        self._has_paid = isinstance(fitted, SummaryDue)
        self.has_asked |= isinstance(fitted, Request)
        return fitted

    async def summarise(self, due: SummaryDue, progress: Progress) -> None:
        progress.status("Summarising the conversation so far…")
        turn = self._turn
        model, bot = turn.setup.model(turn.scope), turn.conversation.bot
        try:
            response = await observed_response(model, due.request, Progress(), bot=bot, purpose="summary")
        except ModelError as error:
            if not self.can_retry(error):
                log.warning("%s: no summary was written. %s %s", turn.conversation.bot, error, error.detail)
                self._compactor.summary_failed()
            return

        def record(step: Step) -> None:
            self._bill(step, response, purpose="summary")
            self._compactor.summarised(step, due, response)

        await turn.commit(record)

    def answered(self, step: Step, response: Response) -> Step:
        checksum = f"{crc32(self._offered.encode()):x}"
        if tools_changed := checksum != step.conversation.offered:
            step.tx.conversations.update(step.conversation, offered=checksum)
        self._bill(step, response, offered=self._offered if tools_changed else None)
        return self._compactor.answered(step, response)

    def can_retry(self, error: ModelError) -> bool:
        """An overflow is tried again with less."""
        self._unbilled.settle(self._turn.conversation.id)
        return isinstance(error, Overflow) and self._compactor.overflowed(error)

    @property
    def _unbilled(self) -> Unbilled:
        return self._turn.facilities.get(Unbilled)

    def _bill(self, step: Step, response: Response, **noted: Any) -> None:
        took_ms = (step.tx.now - self._asked_at) // timedelta(milliseconds=1)
        noted |= {"took_ms": took_ms, "after_entry": self._compactor.newest_entry}
        bill(step, self._turn.scope, response, **noted)
        self._unbilled.settle(step.conversation.id)

    async def _measure(self) -> None:
        self._window = await self._turn.setup.models.measure(self._turn.scope.agent.model)

    def _without_history(self, step: Step, toolbox: Toolbox, window: Window) -> Request:
        setup, scope = step.setup, self._turn.scope
        deferred = selection.deferred(step.tx, step.conversation, scope, toolbox)
        if setup.model(scope).calls_tools:
            contacts = setup.contact_cards(scope.bot)
            told = instructions(scope, toolbox, contacts, deferred, briefing(step, scope, toolbox, window))
        else:
            told = redact(scope.agent.instructions)
        tools = [
            ToolSchema(each.name, each.tool.description, each.tool.signature.schema)
            for tool_id, each in toolbox.offered.items()
            if tool_id not in deferred
        ]
        return Request(told, [], tools, retry_for=scope.agent.limits.model_retry)
