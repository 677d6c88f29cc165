"""A tool call that a principal makes with no agent, and in no turn.

Its rows are those of any call, in a conversation of the kind `service`. Its input is stored as done, so no
dispatcher takes it up, whatever becomes of the caller.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from typing import Any, TypeVar

from botyard.common.secrets import redact
from botyard.common.words import Address, Audience, Origin
from botyard.definitions.agents import AgentSpec, Binding
from botyard.runtime.addresses import direct_address
from botyard.runtime.budgets import open_budget
from botyard.runtime.calls import call_tool
from botyard.runtime.facilities import Facilities
from botyard.runtime.inbox import open_chat, start_beside
from botyard.runtime.principals import Identity
from botyard.runtime.setup import Setup
from botyard.runtime.spilling import LONGEST_SHOWN
from botyard.runtime.step import OUTCOME_UNKNOWN, Outcome, Step
from botyard.store import Transaction
from botyard.store.records import Call, Conversation, Input, Wait
from botyard.tools import Scope, ToolError

T = TypeVar("T")

EVERYDAY_TOOLSETS = ("messages", "tasks", "memory", "misc")
MANAGER_TOOLSETS = ("system", "workspaces", "trigger", "harness")
"""Those that have manager tools, among others."""
KEEP_CALLS = timedelta(days=7)
_TIDIED_AT_ONCE = 3


@dataclass(frozen=True)
class DirectScope(Scope):
    """The top agent's posture, permissions, policies and grants, over toolsets that it need not bind."""

    @cached_property
    def agent(self) -> AgentSpec:
        own = {each.id: each for each in sorted(self.bot.toolsets or (), key=lambda each: each.priority)}
        bindings = [
            own.get(each, own.get("all", Binding(id=each))).model_copy(update={"id": each, "tools": []})
            for each in (*EVERYDAY_TOOLSETS, *MANAGER_TOOLSETS)
        ]
        return self.bot.model_copy(update={"toolsets": bindings, "allowed_tools": None, "discover": []})


@dataclass(frozen=True)
class _DirectStep(Step):
    """The outcome goes to the caller, whole, and into no chat or transcript."""

    outcomes: list[Outcome]

    def settle(self, call: Call, outcome: Outcome) -> None:
        text = redact(outcome.text)
        self.tx.calls.update(call, state="done", result=text[:LONGEST_SHOWN], is_error=outcome.is_error)
        self.tx.emit("call.finished", self.conversation, call=call.id, is_error=outcome.is_error)
        self.outcomes.append(replace(outcome, text=text))

    def open_wait(self, *_: Any, **__: Any) -> Wait:
        raise ToolError("This would have to wait for something, which only an agent's call can.")


@dataclass
class _DirectCaller:
    facilities: Facilities
    setup: Setup
    scope: Scope
    conversation: Conversation
    input: Input
    outcomes: list[Outcome] = field(default_factory=list)

    async def commit(self, change: Callable[[Step], T]) -> T:
        return await self.facilities.store.write(
            lambda tx: change(_DirectStep(tx, self.setup, self.conversation, self.input, self.outcomes))
        )


async def call_directly(
    facilities: Facilities,
    setup: Setup,
    who: Identity,
    scope: Scope,
    tool_id: str,
    arguments: str,
    *,
    beside: Address | None = None,
) -> Outcome:
    """`beside` is another of their own chats, to use in place of their direct chat."""
    conversation, taken, call = await facilities.store.write(
        lambda tx: _record(tx, who, scope, tool_id, arguments, beside)
    )
    caller = _DirectCaller(facilities, setup, scope, conversation, taken)
    try:
        await call_tool(caller, call)
    except asyncio.CancelledError:
        unfinished = {"id": call.id, "state": ("pending", "running")}
        await facilities.store.write(
            lambda tx: tx.calls.update_all(unfinished, state="done", result=OUTCOME_UNKNOWN, is_error=True)
        )
        raise
    return caller.outcomes[-1]


def _record(
    tx: Transaction, who: Identity, scope: Scope, tool_id: str, arguments: str, beside: Address | None
) -> tuple[Conversation, Input, Call]:
    conversation = _conversation_of(tx, who, beside or direct_address(tx, who.bot, who.principal))
    _tidy(tx, conversation)
    taken = Input(
        conversation_id=conversation.id,
        root_id=conversation.id,
        origin=Origin.SERVICE,
        actor=who.actor,
        budget_id=open_budget(tx, scope.agent.limits).id,
        text=f"Call {tool_id}.",
        state="done",
        created_at=tx.now,
    )
    taken = tx.inputs.add(taken)
    call = Call(
        conversation_id=conversation.id,
        input_id=taken.id,
        by_hand=True,
        agent=who.bot,
        name=tool_id,
        arguments=arguments,
    )
    return conversation, taken, tx.calls.add(call)


def _conversation_of(tx: Transaction, who: Identity, address: Address) -> Conversation:
    """It lies beside their direct chat, so it has that chat's memory, and its posts land there."""
    own = tx.conversations.first(
        audience=Audience.person(who.principal), home=who.bot, kind="service", channel=address.channel
    )
    if own:
        return own
    chat = open_chat(tx, address, who.principal)
    return start_beside(
        tx, chat, kind="service", bot=who.bot, agent=who.bot, started_by=who.principal, status="done"
    )


def _tidy(tx: Transaction, conversation: Conversation) -> None:
    """A script may poll for ever, so each call clears away a few that are old."""
    for state in ("pending", "running", *["done"] * _TIDIED_AT_ONCE):
        if (call := tx.calls.first(conversation_id=conversation.id, state=state)) is None:
            continue
        taken = tx.inputs.get(call.input_id)
        if tx.now - taken.created_at > KEEP_CALLS:
            tx.calls.delete(id=call.id)
            tx.rulings.delete(call_id=call.id)
            if not tx.posts.first(budget_id=taken.budget_id):  # A chat's history points to that input.
                tx.inputs.delete(id=taken.id)
                tx.budgets.delete(id=taken.budget_id)
