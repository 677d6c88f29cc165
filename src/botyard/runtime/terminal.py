"""A principal's side of a direct chat that no platform carries: in the shell, the console, the API or A2A.

It only handles rows, so any process may run the turns.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass

from botyard.channel import Incoming, Place, Sender
from botyard.common.words import OPERATOR, TERMINAL, Actor, Address, Pick
from botyard.runtime import intake
from botyard.runtime.inbox import open_chat
from botyard.runtime.sessions.reporting import task_of
from botyard.runtime.setup import Setup
from botyard.store import Store, Transaction
from botyard.store.records import Call, Conversation, Event, Post, new_id


@dataclass(frozen=True)
class Answer:
    posts: list[Post]
    failed: bool


class Terminal:
    def __init__(
        self, store: Store, setup: Callable[[], Setup], address: Address, actor: Actor = OPERATOR
    ) -> None:
        """Outside the shell, take the address from `own_address`."""
        self.address = address
        self.actor = actor
        self._store = store
        self._setup = setup

    async def say(self, text: str, *, key: str | None = None, button: str | None = None) -> str | None:
        """Returns the id of the budget that the replies will carry.

        None means that the actor is not admitted, or that this chat has had a message with that `key`.
        """
        setup = self._setup()
        return await self._store.write(lambda tx: self.receive(tx, setup, text, key=key, button=button))

    def receive(
        self,
        tx: Transaction,
        setup: Setup,
        text: str,
        *,
        key: str | None = None,
        button: str | None = None,
        reply_to: Post | None = None,
    ) -> str | None:
        """`say`, as part of a larger change. A reply to a parked question's post answers it."""
        address, actor = self.address, self.actor
        if reply_to:
            tx.posts.update(reply_to, sent_ids=(reply_to.key,))
        event = Incoming(
            f"{address.room} {key}" if key else new_id(),
            Place(address.room),
            Sender(actor.principal.removeprefix(f"{address.channel}:"), actor.name),
            text,
            direct=True,
            reply_to=reply_to.key if reply_to else None,
            button=button or self._button_for(tx, text),
        )
        return intake.receive(tx, setup, address.bot, address.channel, event, actor)

    async def pick(self, picks: tuple[Pick, ...]) -> tuple[Pick, ...]:
        """Replace the tools picked for this chat, if any are given. Returns all that it has been granted."""

        def change(tx: Transaction) -> tuple[Pick, ...]:
            chat = tx.conversations.chat_at(self.address)
            if picks:
                chat = open_chat(tx, self.address, self.actor.principal)
                requested = (each for each in chat.picks if each.requested)
                chat = tx.conversations.update(chat, picks=(*requested, *picks))
            return chat.picks if chat else ()

        return await self._store.write(change)

    async def ask(self, text: str, *, key: str | None = None) -> Answer:
        """Say something, wait until the bot is done or needs a person, and return what followed from it."""
        newest = await self._store.read(lambda tx: tx.posts.last())
        waiting = await self._store.read(
            lambda tx: {post.budget_id for post in tx.posts.asking_in_room(self.address)}
        )
        budget_id = await self.say(text, key=key)
        await self.until(self.is_quiet)

        def replies(tx: Transaction) -> Answer:
            posts = tx.posts.after(newest.id if newest else 0, **vars(self.address))
            chat = tx.conversations.chat_at(self.address)
            last = tx.inputs.last(conversation_id=chat.id, budget_id=budget_id) if chat else None
            # An answer or approval carries on an earlier request, whose replies have that one's budget.
            budgets = {
                budget_id,
                (last and last.joined) or budget_id,
                *waiting,
                *self._budgets_of_sessions(tx),
            }
            own = [post for post in posts if post.budget_id in budgets]
            failed = last is not None and last.state in ("failed", "set_aside")
            return Answer([tx.posts.update(post, state="sent") for post in own], failed)

        return await self._store.write(replies)

    async def posts(self) -> AsyncIterator[Post]:
        """Those not shown yet, then each new one. One counts as shown once the next is asked for."""
        here = vars(self.address)
        unseen, newest = await self._store.read(
            lambda tx: (tx.posts.find(state="pending", **here), tx.posts.last())
        )
        cursor = newest.id if newest else 0

        def later(tx: Transaction) -> list[Post]:
            return tx.posts.after(cursor, **here)

        while True:
            for post in unseen:
                yield post
                await self._mark_shown(post)
            await self.until(lambda tx: bool(later(tx)))
            unseen = await self._store.read(later)
            cursor = unseen[-1].id

    def is_quiet(self, tx: Transaction) -> bool:
        """Nothing here is running, or ready to."""
        return not any(_can_go_on(tx, root) for root in tx.conversations.busy_at(self.address))

    def is_idle(self, tx: Transaction) -> bool:
        """The same, but for the sessions that work beside the chat."""
        roots = tx.conversations.busy_at(self.address)
        return not any(_can_go_on(tx, root) for root in roots if root.reports_to is None)

    def is_caught_up(self, tx: Transaction) -> bool:
        return self.is_quiet(tx) and tx.posts.first(state="pending", **vars(self.address)) is None

    async def until(self, holds: Callable[[Transaction], bool]) -> None:
        changed = asyncio.Event()
        with self._store.subscribed(lambda event: changed.set()):
            while not await self._store.read(holds):
                await changed.wait()
                changed.clear()

    async def tool_calls(self) -> AsyncIterator[Call]:
        """Each call here, as it starts or is refused."""
        heard: asyncio.Queue[Event] = asyncio.Queue()

        def if_here(tx: Transaction) -> Call | None:
            call = tx.calls.get(event.details["call"])
            root = tx.conversations.get(tx.conversations.get(call.conversation_id).root_id)
            return call if root.address == self.address and root.reports_to is None else None

        with self._store.subscribed(heard.put_nowait):
            while event := await heard.get():
                if event.kind in ("call.started", "call.refused") and (
                    call := await self._store.read(if_here)
                ):
                    yield call

    def _budgets_of_sessions(self, tx: Transaction) -> Iterator[str | None]:
        """Those that their questions and their reports carry."""
        for session in tx.conversations.at(self.address, kind="session"):
            if task := task_of(tx, session):
                yield from (task.budget_id, session.cause)

    def _button_for(self, tx: Transaction, text: str) -> str | None:
        """A choice is picked by its label or else by its number, until the conversation moves on."""
        offers = [post for post in tx.posts.asking_in_room(self.address) if post.buttons]
        if self.address.channel != TERMINAL:  # A script's "1" must not be taken for an approval.
            offers = [post for post in offers if tx.waits.count(id=post.wait_id, kind="question")]
        offer = max(offers, key=lambda post: post.id, default=None)
        chat = tx.conversations.chat_at(self.address)
        said = tx.inputs.last(conversation_id=chat.id, origin="person", command=None) if chat else None
        if offer is None or (said and said.created_at > offer.created_at):
            return None
        by_number = {str(number): button.value for number, button in enumerate(offer.buttons, 1)}
        by_label = {button.label.lower(): button.value for button in offer.buttons}
        return (by_number | by_label).get(text.lower())

    async def _mark_shown(self, post: Post) -> None:
        def mark(tx: Transaction) -> None:
            tx.posts.update(post, state="sent")
            tx.emit("post.shown", post.bot, post=post.id)

        await self._store.write(mark)


def _is_on_an_errand(tx: Transaction, root: Conversation) -> bool:
    """A message to an outside agent has yet to leave, or a call waits for its reply."""
    for wait in tx.waits.find(state="open", root_id=root.id, kind="child"):
        errand = tx.errands.first(wait_id=wait.id)
        if errand and (errand.state != "sent" or wait.call_id is not None):
            return True
    return False


def _can_go_on(tx: Transaction, root: Conversation) -> bool:
    """A parked session takes no input but the result of its call."""
    if _is_on_an_errand(tx, root):
        return True
    parked = tx.calls.first(conversation_id=root.id, state="waiting") if root.kind == "session" else None
    return any(
        parked is None or each.conversation_id != root.id or each.call_id == parked.id
        for each in tx.inputs.find(state=("active", "queued"), root_id=root.id)
    )
