"""The durable side of the agent loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import TypeAlias, TypeVar
from weakref import proxy

from botyard.agent.prompt import OVERHEARD
from botyard.common import observing
from botyard.common.logs import get_logger
from botyard.common.words import LOCAL, Origin
from botyard.models.contract import Model, ModelError, Progress, Request, Response
from botyard.models.observing import observed_response
from botyard.policy.toolbox import Toolbox
from botyard.runtime import calls, selection, transcript
from botyard.runtime.asking import Asker, Chore
from botyard.runtime.compaction import SummaryDue
from botyard.runtime.enclosures.gathering import gather
from botyard.runtime.endings import ACCESS_LOST, conclude, fail
from botyard.runtime.facilities import Facilities
from botyard.runtime.folders import undo
from botyard.runtime.graphs.turns import end_without_model
from botyard.runtime.joining import next_to_join
from botyard.runtime.setup import Setup
from botyard.runtime.step import Step, close_calls
from botyard.store import Transaction
from botyard.store.records import Call, Conversation, Input
from botyard.tools import Scope

T = TypeVar("T")
Next: TypeAlias = Request | list[Call] | SummaryDue | Chore | None

LONGEST_TRUSTED_COMMIT_S = 1.0

log = get_logger(__name__)


class Superseded(Exception):
    """The turn was stopped or taken over, so it may write no more."""


@dataclass
class Turn:
    facilities: Facilities
    latest: Callable[[], Setup]
    """Only who has access is taken from the files as they change. The rest stays as the turn began."""
    setup: Setup
    conversation: Conversation
    input: Input
    scope: Scope
    _prepared: list[Next] = field(default_factory=list)
    """The next step, if the last commit has settled it already. That saves a commit."""
    _waited_for_servers: bool = False
    _asker: Asker = field(init=False)
    _message: str = field(init=False)
    """The latest that the turn answers."""
    _selected_for: str | None = None
    """The message that the selection of tools was last held against."""
    _ended_as: str = ""

    def __post_init__(self) -> None:
        self._asker = Asker(proxy(self))  # A cycle would keep each turn in memory until a collection.
        self._message = self.input.text

    @contextmanager
    def observed(self) -> Iterator[None]:
        of = self.conversation
        where = {"bot": of.bot, "agent": of.agent, "channel": of.channel, "kind": of.kind}
        with observing.observed("turn", conversation_id=of.id, turn_id=self.input.id, **where):
            yield
            observing.note(outcome="ok" if self._ended_as == "done" else self._ended_as)

    async def ask(self, model: Model, request: Request, progress: Progress) -> Response:
        return await observed_response(model, request, progress, bot=self.conversation.bot, purpose="turn")

    async def commit(self, change: Callable[[Step], T]) -> T:
        """When this returns the turn is still ours, so a call that it recorded may begin."""
        result, checked_at = await self._commit(change)
        while (
            self.facilities.store.database.is_shared and monotonic() - checked_at > LONGEST_TRUSTED_COMMIT_S
        ):
            # The process may have been paused since, and the turn taken over.
            checked_at = monotonic()
            await self.facilities.store.read(self._fenced)
        return result

    def _fenced(self, tx: Transaction) -> Conversation:
        conversation = tx.conversations.get(self.conversation.id)
        if conversation.epoch != self.conversation.epoch:
            raise Superseded
        return conversation

    async def _commit(self, change: Callable[[Step], T]) -> tuple[T, float]:
        def fenced(tx: Transaction) -> tuple[T, float]:
            checked_at = monotonic()
            return change(Step(tx, self.setup, self._fenced(tx), self.input)), checked_at

        return await self.facilities.store.write(fenced)

    async def next_step(self, progress: Progress) -> Request | list[Call] | None:
        while True:
            if not self._prepared:
                await self.commit(partial(self.prepare, latest=self.latest()))
            step = self._prepared.pop()
            if isinstance(step, SummaryDue):
                await self._asker.summarise(step, progress)
            elif callable(step):
                await step()
            else:
                return step

    def prepare(self, step: Step, latest: Setup) -> None:
        self._prepared = [self._next_step(step, latest)]
        if self._prepared[0] is None and not self._ended_as:
            self._ended_as = step.tx.inputs.get(self.input.id).state

    async def record(self, response: Response) -> None:
        latest = self.latest()

        def record_and_prepare(step: Step) -> None:
            step = self._asker.answered(step, response)
            _record(step, response)
            self.prepare(step, latest)

        await self.commit(record_and_prepare)

    async def failed(self, error: ModelError) -> None:
        if self._asker.can_retry(error):
            return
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

    async def _start_servers(self) -> None:
        await self.setup.ready(self.scope, self.facilities)
        self._waited_for_servers = True

    async def _select_tools(self) -> None:
        tools = list(self._toolbox.deferrable.values())
        ranked = await selection.rank(self.setup, self.facilities, tools, self._message)
        await self.commit(lambda step: selection.reconsider(step, self.scope, ranked))
        self._selected_for = self._message

    @property
    def _toolbox(self) -> Toolbox:
        return self.setup.toolbox(self.scope) if self.setup.model(self.scope).calls_tools else Toolbox()

    def _next_step(self, step: Step, latest: Setup) -> Next:
        tx, conversation = step.tx, step.conversation
        taken = tx.inputs.get(self.input.id)
        if taken.state != "active":
            self._ended_as = taken.state
            return None
        scope = self.setup.scope(tx, self.input, conversation, access=latest)
        if scope is None:
            close_calls(tx, conversation, pending="Refused: the person no longer has access.")
            fail(step, ACCESS_LOST)
            return None
        self.scope = scope

        if pending := tx.calls.find(conversation_id=conversation.id, state="pending"):
            return pending
        if conversation.modelless:
            end_without_model(step)
            return None
        if taken.enclosed:
            return partial(gather, self, taken)
        if conversation.silenced:
            step.end_turn()
            return None
        # Until it has asked the model once, it is not busy, and other messages wait for turns of their own.
        if self._asker.has_asked and (further := next_to_join(step)):
            self._message = further.text
            return partial(gather, self, further)
        if not (self._waited_for_servers or self.setup.is_ready(scope)):
            return self._start_servers
        if self._toolbox.deferrable and self._selected_for != self._message:
            return self._select_tools
        return self._asker.next_request(step, self._toolbox)


def _record(step: Step, response: Response) -> None:
    tx, conversation, reply = step.tx, step.conversation, response.reply
    entry = transcript.append(tx, conversation, reply, step.input.id)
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
    elif not text and _is_owed_an_answer(step):
        text = "The model gave no answer. Please try again."
    conclude(step, text)
    step.end_turn()


def _is_owed_an_answer(step: Step) -> bool:
    taken = step.input
    addressed = taken.origin is Origin.PERSON and taken.source != OVERHEARD
    return addressed and not step.tx.posts.first(budget_id=taken.budget_id)
