"""The durable side of the agent loop."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from botyard.agent.prompt import instructions
from botyard.common.logs import get_logger
from botyard.common.secrets import redact
from botyard.common.words import LOCAL, Origin
from botyard.models.contract import ModelError, Request, Response, ToolSchema
from botyard.policy.toolbox import Toolbox
from botyard.runtime import calls, selection, transcript, undo
from botyard.runtime.budgets import over_daily_limit, used_up
from botyard.runtime.endings import ACCESS_LOST, conclude, fail
from botyard.runtime.facilities import Facilities
from botyard.runtime.setup import Setup
from botyard.runtime.step import Step, close_calls
from botyard.store import Transaction
from botyard.store.records import Call, Conversation, Input
from botyard.tools import Scope

T = TypeVar("T")
log = get_logger(__name__)


class Superseded(Exception):
    """The turn was stopped or taken over, so it may write no more."""


class _Unselected(Exception):
    pass


@dataclass
class Turn:
    facilities: Facilities
    latest: Callable[[], Setup]
    """Only who has access is taken from the files as they change. The rest stays as the turn began."""
    setup: Setup
    conversation: Conversation
    input: Input
    scope: Scope
    _prepared: list[Request | list[Call] | None] = field(default_factory=list)
    """The next step, if the last commit has settled it already. That saves a commit."""
    _selected: bool = False
    """Whether the selection of tools has been held against this turn's input."""

    async def commit(self, change: Callable[[Step], T]) -> T:
        def fenced(tx: Transaction) -> T:
            conversation = tx.conversations.get(self.conversation.id)
            if conversation.epoch != self.conversation.epoch:
                raise Superseded
            return change(Step(tx, self.setup, conversation, self.input))

        return await self.facilities.store.write(fenced)

    async def next_step(self) -> Request | list[Call] | None:
        while not self._prepared:
            await self._get_ready()
        return self._prepared.pop()

    @property
    def can_prepare(self) -> bool:
        """Whether the next step can be settled without waiting for anything."""
        return self.setup.is_ready(self.scope)

    def prepare(self, step: Step, latest: Setup) -> None:
        """Settles nothing if tools must be selected first, as ranking them takes too long for a commit."""
        with suppress(_Unselected):
            self._prepared = [self._next_step(step, latest)]

    async def record(self, response: Response) -> None:
        latest = self.latest()

        def record_and_prepare(step: Step) -> None:
            _record(step, response)
            self.prepare(step, latest)

        await self.commit(record_and_prepare)

    async def give_up(self, error: ModelError) -> None:
        log.error("%s: %s %s", self.conversation.bot, error, error.detail)
        line = f"{error}\n\n{error.detail}".strip() if self.input.actor.principal == LOCAL else str(error)
        await self.commit(lambda step: fail(step, line))

    async def only_reads(self, call: Call) -> bool:
        return await calls.only_reads(self, call)

    async def run(self, call: Call) -> None:
        if call.by_hand and call.name == undo.CALL:
            await undo.carry_out(self, call)
        else:
            await calls.call_tool(self, call)

    async def _get_ready(self) -> None:
        toolbox = await self.setup.ready(self.scope, self.facilities)
        ranked = None
        if self._must_select:
            tools = list(toolbox.deferrable.values())
            ranked = await selection.rank(self.setup, self.facilities, tools, self.input.text)
        latest = self.latest()

        def select_and_prepare(step: Step) -> None:
            if ranked:
                selection.reconsider(step, self.scope, ranked)
                self._selected = True
            self.prepare(step, latest)

        await self.commit(select_and_prepare)

    @property
    def _must_select(self) -> bool:
        return not self._selected and bool(self._toolbox.deferrable)

    @property
    def _toolbox(self) -> Toolbox:
        return self.setup.toolbox(self.scope) if self.setup.model(self.scope).calls_tools else Toolbox()

    def _next_step(self, step: Step, latest: Setup) -> Request | list[Call] | None:
        tx, conversation = step.tx, step.conversation
        if tx.inputs.get(self.input.id).state != "active":
            return None
        scope = self.setup.scope(tx, self.input, conversation, access=latest)
        if scope is None:
            close_calls(tx, conversation, pending="Refused: the person no longer has access.")
            fail(step, ACCESS_LOST)
            return None
        self.scope = scope

        if pending := tx.calls.find(conversation_id=conversation.id, state="pending"):
            return pending
        if self._must_select:
            raise _Unselected
        if over_daily_limit(tx, scope.bot, scope.agent.limits):
            fail(step, "I have reached my spending limit for today, so I cannot answer until tomorrow.")
        # Paid for in advance, so that a request which kills the process cannot be made for ever.
        elif not step.spend("model_requests"):
            fail(step, used_up("model_requests"), announced=True)
        else:
            return self._request(step)
        return None

    def _request(self, step: Step) -> Request:
        toolbox = self._toolbox
        deferred = selection.deferred(step.tx, step.conversation, self.scope, toolbox)
        return Request(
            instructions=instructions(self.scope, toolbox, self.setup.contact_cards(self.scope.bot), deferred)
            if self.setup.model(self.scope).calls_tools
            else redact(self.scope.agent.instructions),
            history=transcript.history(step.tx, step.conversation, self.scope.agent.limits.history),
            tools=[
                ToolSchema(each.name, each.tool.description, each.tool.signature.schema)
                for tool_id, each in toolbox.offered.items()
                if tool_id not in deferred
            ],
            retry_for=self.scope.agent.limits.model_retry,
        )


def _record(step: Step, response: Response) -> None:
    tx, conversation, reply = step.tx, step.conversation, response.reply
    entry = transcript.append(tx, conversation, reply, step.input.id)
    step.record_usage(response)
    tx.emit("model.replied", conversation, model=reply.model)

    if reply.calls:
        for call in reply.calls:
            step.add_call(call.name, call.arguments, entry_id=entry.id)
        if conversation.kind == "chat":
            step.say(reply.text)
        step.progressed()
        return

    text = reply.text
    if response.cut_short:
        text = f"{text}\n\n(The reply was cut off at the model's length limit.)".strip()
    elif (
        not text and step.input.origin is Origin.PERSON and not tx.posts.first(budget_id=step.input.budget_id)
    ):
        text = "The model gave no answer. Please try again."
    conclude(step, text)
    step.end_turn()
