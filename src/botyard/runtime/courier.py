"""Delivers the outbox: in order within a chat, and no chat held up by another."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any
from weakref import WeakValueDictionary

from botyard.channel import (
    ChannelError,
    OutcomeUnknown,
    Outgoing,
    Place,
    RateLimited,
    RoomMoved,
    TooLarge,
    Unavailable,
    Undeliverable,
)
from botyard.common.clock import Clock, backoff
from botyard.common.logs import get_logger
from botyard.common.observing import observed
from botyard.common.words import Address
from botyard.runtime import escalation
from botyard.runtime.addresses import DIRECT
from botyard.runtime.cluster.leases import Hold, LeaseLost
from botyard.runtime.lanes import Lanes
from botyard.runtime.links import Held
from botyard.runtime.outbox import in_code
from botyard.runtime.pacing import Pacing
from botyard.runtime.parts import REPEAT_MARK, file_part, text_parts
from botyard.runtime.schedules.outcomes import undeliverable
from botyard.runtime.setup import Setup
from botyard.runtime.streaming.previews import Previews
from botyard.store import Store, StoreError, Transaction
from botyard.store.records import Event, Post

MOST_ADAPTER_FAULTS = 3
DRAIN_S = 5

log = get_logger(__name__)


class _Outdated(Exception):
    """The post has changed since it was read."""


@dataclass
class _Failures:
    """Of the post that is being tried."""

    post_id: int
    in_all: int = 0
    of_the_adapter: int = 0
    """Only these use up tries. An outage is waited out."""


class Courier:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        setup: Callable[[], Setup],
        held: Callable[[Address], Held | None],
        previews: Previews,
    ) -> None:
        self._store = store
        self._clock = clock
        self._setup = setup
        self._held = held
        self._previews = previews
        self._lanes = Lanes(self._deliver_all, clock)
        self._pacing = Pacing(clock)
        self._in_hand = WeakValueDictionary[int, asyncio.Lock]()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with self._store.subscribed(self._hear):
            try:
                yield
            finally:
                await self._lanes.close(DRAIN_S)

    def _hear(self, event: Event) -> None:
        if event.kind == "post.added":
            self._lanes.wake(Address(**event.details["address"]))
        elif event.kind == "channel.ready" or event.kind == "room.moved":
            self._lanes.wake(Address(event.bot, event.details["channel"], room=""))

    async def _deliver_all(self, address: Address) -> None:
        """An address with no room stands for every room of the channel that has something pending."""
        if not self._held(address):
            return  # Until it is ready here.
        if not address.room:
            where = {"state": "pending", "channel": address.channel, "bot": address.bot}
            for waiting in await self._store.read(lambda tx: tx.posts.find(**where)):
                self._lanes.wake(waiting.address)
            return

        failures = _Failures(0)
        # The hold comes first, as a post that was read before it may since have gone out from another node.
        while (held := self._held(address)) and (
            post := await self._store.read(lambda tx: tx.posts.first(state="pending", **vars(address)))
        ):
            if post.not_before:
                await self._clock.sleep((post.not_before - self._clock.now()).total_seconds())
            if held is not self._held(address):
                continue
            if failures.post_id != post.id:
                failures = _Failures(post.id)
            # When a room moves, the lanes of its old and its new address can both have read the post.
            async with self._in_hand.setdefault(post.id, asyncio.Lock()):
                with suppress(_Outdated, LeaseLost):
                    await self._try(post, held, failures)

    async def _try(self, post: Post, held: Held, failures: _Failures) -> None:
        try:
            with observed("delivery", bot=post.bot, channel=post.channel):
                async with held.hold.guarding():
                    await self._deliver(post, held)
        except (_Outdated, StoreError):
            raise
        except Exception as error:
            await self._handle(post, error, failures, held.hold)

    async def _deliver(self, post: Post, held: Held) -> None:
        direct = post.room.startswith(DIRECT)
        place = (
            await held.channel.direct_place(post.room.removeprefix(DIRECT))
            if direct
            else Place(post.room, post.thread)
        )
        if post.has_parcel:
            await self._deliver_file(post, place, held)
        else:
            await self._deliver_text(post, place, held)

    async def _deliver_text(self, post: Post, place: Place, held: Held) -> None:
        channel, hold = held.channel, held.hold
        parts = await text_parts(post, place, channel)
        if not post.preview:
            post = await self._previews.make_way(
                post, hold, can_take_over=bool(parts) and _is_plain_and_new(post)
            )
        for part in parts[len(post.sent_ids) :]:
            message_id = await _finish(post, part, held) if post.preview else None
            if post.preview and not message_id:
                post = await self._previews.take_back(post, hold)
            message_id = message_id or await self._send_once(post, part, held)
            sent_ids = (*post.sent_ids, message_id)
            state = "sent" if part is parts[-1] else "pending"
            thread = "" if place.thread else channel.thread_under(place.room, sent_ids[0])
            post = await _update(
                post, hold, sent_ids=sent_ids, opens_thread=thread, in_doubt=False, preview="", state=state
            )
        if post.state != "sent":  # Nothing in it can be shown.
            await _update(post, hold, state="sent")

    async def _deliver_file(self, post: Post, place: Place, held: Held) -> None:
        channel, hold = held.channel, held.hold
        parcel = await self._store.read(lambda tx: tx.parcels.first(post_id=post.id))
        if parcel is None:
            raise Undeliverable("it has been erased")
        if not channel.upload_limit:
            raise Undeliverable("this channel takes no files")
        if len(parcel.content) > channel.upload_limit:
            raise TooLarge(f"it is over this channel's limit of {channel.upload_limit / 2**20:.3g} MB")
        await self._previews.make_way(post, hold, can_take_over=False)
        message_id = await self._send_once(post, file_part(post, parcel, place, channel), held)

        def record(tx: Transaction) -> None:
            tx.posts.update(post, sent_ids=(message_id,), in_doubt=False, state="sent")
            tx.parcels.delete(id=parcel.id)

        await hold.insist(record)

    async def _send_once(self, post: Post, part: Outgoing, held: Held) -> str:
        channel, hold = held.channel, held.hold
        if post.in_doubt:
            try:
                if found := await channel.find_sent(part):
                    return found
            except (OutcomeUnknown, Undeliverable):
                part = replace(part, text=REPEAT_MARK + part.text)

        await self._pacing.wait_for_turn(replace(post.address, thread=""), *channel.pace(part.place))
        # On disk before the request leaves: after a crash, nothing else would tell us that it had.
        await hold.write(lambda tx: _begin_sending(tx, post))
        hold.confirm()  # The node may have been paused since.
        try:
            return await channel.send(part)
        except (Unavailable, RoomMoved, Undeliverable):
            await _update(post, hold, in_doubt=post.in_doubt)
            raise

    async def _handle(self, post: Post, error: Exception, failures: _Failures, hold: Hold) -> None:
        where = f"{post.bot} on {post.channel}, room {post.room}"
        adapter_fault = not isinstance(error, ChannelError)
        failures.in_all += 1
        failures.of_the_adapter += adapter_fault
        if isinstance(error, RoomMoved):
            await hold.write(lambda tx: tx.move_room(post.address, error.new_room))
        elif isinstance(error, Undeliverable) or (
            adapter_fault and failures.of_the_adapter >= MOST_ADAPTER_FAULTS
        ):
            what = "file" if post.has_parcel else "message"
            log.error(
                "%s: a %s cannot be delivered: %s", where, what, error, exc_info=adapter_fault and error
            )
            if post.has_parcel:
                why = "the channel failed" if adapter_fault else str(error)
                await hold.write(lambda tx: _say_instead_of_file(tx, post, why))
            else:
                setup = self._setup()
                await hold.write(lambda tx: _give_up(tx, setup, post, str(error)))
        else:
            wait = _pause_after(error, failures.in_all)
            log.warning("%s: %s. Trying again in %g s.", where, str(error).rstrip("."), wait)
            await _update(post, hold, not_before=self._clock.now() + timedelta(seconds=wait))


async def _update(post: Post, hold: Hold, **changes: Any) -> Post:
    """Stopping must not lose the record of a message that has gone out."""
    return await hold.insist(lambda tx: tx.posts.update(post, **changes))


async def _finish(post: Post, part: Outgoing, held: Held) -> str | None:
    """Turn the post's preview into its first part. None if that needs a message of its own after all."""
    held.hold.confirm()
    try:
        return await held.channel.finish(post.preview, part)
    except Undeliverable:
        return None
    except ChannelError:
        raise  # It does no harm to try again.
    except Exception:
        log.exception("%s on %s: a preview could not be finished", post.bot, post.channel)
        return None


def _is_plain_and_new(post: Post) -> bool:
    """An edit notifies nobody, and must not repeat what a send may have posted."""
    return not (post.mention or post.sent_ids or post.in_doubt)


def _pause_after(error: Exception, failures: int) -> float:
    if isinstance(error, RateLimited):
        return error.retry_after
    # Each try with an unknown outcome may be showing up in the chat, so those slow down further.
    return backoff(failures, longest=60 if isinstance(error, Unavailable) else 900)


def _begin_sending(tx: Transaction, post: Post) -> None:
    if tx.posts.get(post.id) != post:
        raise _Outdated
    tx.posts.update(post, in_doubt=True)


def _say_instead_of_file(tx: Transaction, post: Post, why: str) -> None:
    parcel = tx.parcels.first(post_id=post.id)
    notice = f"(I could not send {in_code(parcel.name) if parcel else 'a file'}: {why.rstrip('.')}.)"
    tx.posts.update(post, text=f"{post.text}\n\n{notice}".strip(), has_parcel=False, in_doubt=False)
    tx.parcels.delete(post_id=post.id)


def _give_up(tx: Transaction, setup: Setup, post: Post, why: str) -> None:
    undeliverable(tx, setup, tx.posts.update(post, state="failed", error=why))
    if post.bot in setup.bots:
        escalation.call_off(tx, setup.bots[post.bot], post)
    tx.emit("post.failed", post.bot, post=post.id)
