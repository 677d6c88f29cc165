"""The approvals, questions, actions and pairing codes that await one principal."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeAlias

from pydantic_core import from_json, to_json

from botyard.common.errors import BotyardError
from botyard.common.secrets import redact
from botyard.common.words import Actor, Role
from botyard.runtime import approvals, pending
from botyard.runtime.approvals import Decision
from botyard.runtime.principals import Identity
from botyard.runtime.setup import Setup
from botyard.runtime.sight import Sight
from botyard.runtime.waits import TIMEOUT
from botyard.service.access import Access
from botyard.service.errors import ServiceError, check_length
from botyard.store import Transaction, browsing
from botyard.store.records import Pairing, Wait

Kind: TypeAlias = Literal["approval", "question", "action", "pairing"]


@dataclass(frozen=True)
class Item:
    id: str
    kind: Kind
    principal: str
    about: str
    conversation: str | None = None
    arguments: dict[str, Any] | None = None
    choices: list[str] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    expires_at: datetime | None = None


@dataclass(frozen=True)
class Awaiting:
    """Each method checks access afresh, and raises `ServiceError`. Those that act return what to tell."""

    access: Access

    async def list(self) -> list[Item]:
        setup, who = await self.access.check()

        def read(tx: Transaction) -> list[Item]:
            strangers = tx.pairings.find(bot=who.bot, approved=False, denied=False)
            rows: list[Wait | Pairing] = [*browsing.waits_for_people(tx), *strangers]
            found = (_item(tx, setup, who, each) for each in rows)
            return [each for each in found if each]

        return await self.access.yard.store.scan(read)

    async def decide(self, item_id: str, decision: Decision) -> str:
        def act(tx: Transaction, setup: Setup, actor: Actor, item: Item) -> str:
            if decision not in item.decisions:
                raise ServiceError("denied", f"Your choices here are: {', '.join(item.decisions)}.")
            return pending.decide(tx, setup, actor, item.id, decision)

        return await self._on(item_id, ("approval", "pairing"), act)

    async def answer(self, item_id: str, text: str) -> str:
        def act(tx: Transaction, setup: Setup, actor: Actor, item: Item) -> str:
            check_length(text, setup.bots[self.access.bot], "text")
            asked_in = tx.conversations.get(tx.waits.get(item.id).conversation_id).address
            return pending.answer(tx, setup, actor, asked_in, item.id, text)

        return await self._on(item_id, ("question",), act)

    async def finish(self, item_id: str, result: str, *, is_error: bool = False) -> str:
        def act(tx: Transaction, setup: Setup, actor: Actor, item: Item) -> str:
            return pending.finish_action(tx, setup, actor, item.id, result, is_error=is_error)

        return await self._on(item_id, ("action",), act)

    async def _on(
        self, item_id: str, kinds: tuple[Kind, ...], act: Callable[[Transaction, Setup, Actor, Item], str]
    ) -> str:
        setup, who = await self.access.check()

        def change(tx: Transaction) -> str:
            row = tx.pairings.first(id=item_id.lower(), approved=False) or tx.waits.first(id=item_id.lower())
            item = _item(tx, setup, who, row) if row else None
            if item is None:
                raise ServiceError("not_found", "Nothing with that id awaits you.", "id")
            if item.kind not in kinds:
                raise ServiceError("conflict", f"Its kind is {item.kind}, not {' or '.join(kinds)}.", "id")
            try:
                return act(tx, setup, who.actor, item)
            except ServiceError:
                raise
            except BotyardError as closed:
                raise ServiceError("conflict", str(closed), "id") from None

        return await self.access.yard.store.write(change)


def _item(tx: Transaction, setup: Setup, who: Identity, row: Wait | Pairing) -> Item | None:
    """None if it is not theirs to see."""
    if isinstance(row, Pairing):
        is_theirs = row.bot == who.bot and who.role is Role.OWNER
        item = Item(row.id, "pairing", row.principal, row.name, decisions=["approve", "deny"])
        return item if is_theirs else None
    root = tx.conversations.first(id=row.root_id, home=who.bot)
    if root is None or row.call_id is None:
        return None
    is_seen, is_own = Sight.of(tx, who).sees(root), row.actor.principal == who.principal
    due = tx.dues.first(kind=TIMEOUT, subject=row.id)
    details = from_json(redact(to_json(row.details).decode()))
    common: dict[str, Any] = {
        "id": row.id,
        "principal": row.actor.principal,
        "conversation": root.id if is_seen else None,
        "expires_at": due.at if due else None,
    }
    if row.kind == "approval":
        may_decide = approvals.may_decide(setup, row, who.principal)
        decisions: list[Decision] = [*approvals.decisions_on(row)] if may_decide else ["deny"]
        arguments = from_json(details["arguments"])
        item = Item(
            **common, kind="approval", about=details["tool"], arguments=arguments, decisions=decisions
        )
        return item if may_decide or is_own else None
    # An owner may answer anything, but is not shown what is asked in somebody else's direct chat.
    oversees = is_seen and who.role is Role.OWNER
    if row.kind == "question" and (is_own or oversees or (is_seen and row.actor.is_bot)):
        return Item(**common, kind="question", about=details["prompt"], choices=details["choices"])
    if row.kind == "action" and (is_own or oversees):
        return Item(**common, kind="action", about=details["action"], arguments=details["arguments"])
    return None
