"""Saying something to the bot as one principal, and learning what came of it."""

import asyncio
import hashlib
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypeAlias

from botyard.common.words import API
from botyard.runtime.addresses import own_address
from botyard.runtime.flooding import OverLimit
from botyard.runtime.messages import Message
from botyard.runtime.scheduler import KEEP_RECEIPTS_AND_EVENTS
from botyard.runtime.terminal import Terminal
from botyard.service.access import Access
from botyard.service.errors import ServiceError, check_length
from botyard.store import Transaction
from botyard.store.records import Exchange, new_id

Status: TypeAlias = Literal["working", "waiting", "done", "failed"]


@dataclass(frozen=True)
class Reply(Message):
    choices: list[str]


@dataclass(frozen=True)
class Progress:
    id: str
    conversation: str
    status: Status
    replies: list[Reply]


@dataclass(frozen=True)
class Exchanges:
    """Each method checks access afresh, and raises `ServiceError`."""

    access: Access

    async def say(self, text: str, chat: str = "", key: str | None = None) -> str:
        """Returns the exchange's id, which for a repeated `key` is that of the first."""
        setup, who = await self.access.check()
        check_length(text, setup.bots[who.bot], "text")
        yard, address = self.access.yard, own_address(who.bot, API, who.principal, chat)
        terminal = Terminal(yard.store, yard.setup, address, who.actor)
        unique = {"bot": who.bot, "principal": who.principal, "key": _digest(key or new_id())}
        digest = _digest(f"{address.room} {text}")

        def receive(tx: Transaction) -> str:
            tx.exchanges.delete_older_than(tx.now - KEEP_RECEIPTS_AND_EVENTS)
            if earlier := tx.exchanges.first(**unique):
                if earlier.digest != digest:
                    raise ServiceError(
                        "conflict", "That key was used for another message.", "Idempotency-Key"
                    )
                return earlier.id
            budget_id, opened = terminal.receive(tx, setup, text), tx.conversations.chat_at(address)
            if budget_id is None or opened is None:
                raise ServiceError("denied", f"{who.bot} no longer admits this principal.")
            made = Exchange(
                id=budget_id, conversation_id=opened.id, digest=digest, created_at=tx.now, **unique
            )
            return tx.exchanges.add(made).id

        try:
            return await yard.store.write(receive)
        except OverLimit as error:
            raise ServiceError("limit_reached", str(error)) from None

    async def progress(self, exchange_id: str, wait_s: float = 0) -> Progress:
        """As soon as the bot is no longer working on it, or else after `wait_s`."""
        store, changed = self.access.yard.store, asyncio.Event()
        deadline = asyncio.get_running_loop().time() + wait_s
        with store.subscribed(lambda event: changed.set()):
            while True:
                changed.clear()
                await self.access.check()
                found = await store.read(lambda tx: self._progress(tx, exchange_id))
                if found.status != "working" or asyncio.get_running_loop().time() >= deadline:
                    return found
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(deadline):
                        await changed.wait()

    def _progress(self, tx: Transaction, exchange_id: str) -> Progress:
        exchange = tx.exchanges.first(id=exchange_id, bot=self.access.bot, principal=self.access.principal)
        chat = tx.conversations.first(id=exchange.conversation_id) if exchange else None
        if chat is None:
            raise ServiceError(
                "not_found", "You have no exchange with that id. One is kept for 7 days.", "id"
            )
        last = tx.inputs.last(conversation_id=chat.id, budget_id=exchange_id)
        budgets = (exchange_id, (last and last.joined) or exchange_id)
        status: Status = "done"
        if tx.inputs.first(state=("active", "queued"), root_id=chat.id, budget_id=budgets):
            status = "working"
        elif tx.waits.first(state="open", root_id=chat.id, budget_id=budgets):
            status = "waiting"
        elif last and last.state in ("failed", "set_aside", "dismissed"):
            status = "failed"
        replies = [
            Reply(**vars(Message.of(post)), choices=[button.label for button in post.buttons])
            for post in tx.posts.find(budget_id=budgets)
            if post.address == chat.address
        ]
        return Progress(exchange_id, chat.id, status, replies)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
