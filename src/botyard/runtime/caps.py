"""The daily caps on what a bot, and each person, may spend on models."""

import asyncio
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal

from botyard.common.logs import get_logger
from botyard.common.words import Actor, Origin, Role
from botyard.definitions.bots import BotSpec
from botyard.models.contract import Response, Usage
from botyard.runtime.addresses import owners_chats
from botyard.runtime.endings import fail
from botyard.runtime.facilities import Facilities
from botyard.runtime.outbox import KEEP_NOTICES, post, post_once
from botyard.runtime.step import Step
from botyard.store import Transaction
from botyard.store.records import Spend
from botyard.tools import Scope

WARN_AT = 0.8

log = get_logger(__name__)


@dataclass(frozen=True)
class Cap:
    bot: str
    principal: str | None
    """None for the whole bot."""
    unit: Literal["usd", "tokens"]
    most: float
    used: float

    @property
    def is_reached(self) -> bool:
        return self.used >= self.most

    @property
    def refusal(self) -> str:
        whose = "You have reached your" if self.principal else "I have reached my"
        return f"{whose} spending limit for today, so I cannot answer until tomorrow."

    def cost_of(self, spend: Spend) -> float:
        return spend.usd or 0 if self.unit == "usd" else spend.input_tokens + spend.output_tokens

    def __str__(self) -> str:
        if self.unit == "usd":
            return f"${self.used:,.2f} of ${self.most:,.2f}"
        return f"{self.used:,.0f} of {self.most:,.0f} tokens"


def local_midnight(now: datetime, bot: BotSpec) -> datetime:
    return now.astimezone(bot.zone).replace(hour=0, minute=0, second=0, microsecond=0)


def caps_on(tx: Transaction, scope: Scope, actor: Actor) -> Iterator[Cap]:
    bot, limits = scope.bot, scope.agent.limits
    caps: dict[str | None, tuple[float | None, int | None]] = {
        None: (limits.usd_per_day, limits.tokens_per_day)
    }
    if scope.role is not Role.OWNER and not actor.is_bot:
        caps[actor.principal] = (limits.usd_per_person, limits.tokens_per_person)
    for principal, (usd, tokens) in caps.items():
        if usd is None and tokens is None:
            continue
        whose = {"principal": principal} if principal else {}
        total = tx.spending.total(local_midnight(tx.now, bot), bot=bot.id, **whose)
        if usd is not None:
            yield Cap(bot.id, principal, "usd", usd, total.usd)
        if tokens is not None:
            yield Cap(bot.id, principal, "tokens", tokens, total.tokens)


def stop_at(step: Step, cap: Cap) -> None:
    """End the turn. A chat is told once a day, and a parent or a schedule each time."""
    if in_chat := step.conversation.kind == "chat" and step.input.origin is not Origin.SCHEDULE:
        today = local_midnight(step.tx.now, step.setup.bots[cap.bot]).date()
        about = f"cap {cap.principal} {today}"
        post_once(step.tx, step.conversation, about, cap.refusal, step.input.budget_id, within=KEEP_NOTICES)
    if step.conversation.kind == "firing":  # The cap lifts by itself, so it must not get the schedule paused.
        for firing in step.tx.firings.find(budget_id=step.input.budget_id):
            step.tx.triggers.update_all({"id": firing.trigger_id}, failures=0)
    fail(step, cap.refusal, announced=in_chat)


def bill(step: Step, scope: Scope, response: Response, **noted: Any) -> None:
    """`noted` are further columns of the `Spend`."""
    _charge(step, scope, response.reply.model, response.usage, **noted)


def bill_stopped(step: Step, scope: Scope) -> None:
    """A provider charges for a request that is cut off, but does not say how much."""
    if last := step.tx.spending.latest(step.conversation.bot):
        usage = Usage(last.input_tokens, last.output_tokens, last.cached_tokens, last.usd)
        _charge(step, scope, last.model, usage, purpose="stopped")


def _charge(step: Step, scope: Scope, model: str, usage: Usage, **noted: Any) -> None:
    """Only the request that crosses the line warns the owners."""
    tx, conversation, actor = step.tx, step.conversation, step.input.actor
    spend = tx.spending.add(
        Spend(
            bot=conversation.bot,
            conversation_id=conversation.id,
            root_id=conversation.root_id,
            principal=actor.principal,
            model=model,
            created_at=tx.now,
            **asdict(usage),
            **noted,
        )
    )
    for cap in caps_on(tx, scope, actor):
        if cap.principal is None and cap.used - cap.cost_of(spend) < WARN_AT * cap.most <= cap.used:
            warning = f"{cap.bot} has used {cap} today. At the limit it stops until midnight."
            log.warning("%s", warning)
            for address in owners_chats(tx, step.setup, cap.bot):
                post(tx, address, warning)


class Unbilled:
    """The capped requests that are under way. Many at once could pass a cap before any of them is billed."""

    def __init__(self, facilities: Facilities) -> None:
        self._by_conversation: dict[str, list[Cap]] = {}
        self.next_settled = asyncio.Event()
        self.nodes = 1
        """Each knows only its own requests, and takes the others to have as many."""

    def could_reach(self, tx: Transaction, cap: Cap) -> bool:
        """If each costs what the bot's last request did. Its very first could cost anything."""
        whose = (cap.bot, cap.principal)
        count = sum(
            any((each.bot, each.principal) == whose for each in caps)
            for caps in self._by_conversation.values()
        )
        if not count:
            return False
        last = tx.spending.latest(cap.bot)
        return last is None or cap.used + count * self.nodes * cap.cost_of(last) >= cap.most

    def holds(self, conversation_id: str) -> bool:
        return bool(self._by_conversation.get(conversation_id))

    def add(self, conversation_id: str, caps: list[Cap]) -> None:
        self._by_conversation[conversation_id] = caps

    def settle(self, conversation_id: str) -> None:
        if self._by_conversation.pop(conversation_id, None):
            self.next_settled.set()
            self.next_settled = asyncio.Event()

    async def close(self) -> None:
        pass
