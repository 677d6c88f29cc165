"""The messages that hold previews. Each is taken over by a post or else withdrawn, also after a crash."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any
from weakref import WeakValueDictionary

from botyard.channel import Channel, ChannelError, Place, Preview, RateLimited, RoomMoved, Undeliverable
from botyard.common.clock import Clock, backoff
from botyard.common.logs import get_logger
from botyard.common.words import Address
from botyard.runtime.cluster.leases import Hold, LeaseLost
from botyard.runtime.lanes import Lanes
from botyard.runtime.links import Held
from botyard.runtime.parts import fitted
from botyard.runtime.streaming.activity import Activity
from botyard.store import Store, Transaction
from botyard.store.records import Event, Post, Shown, new_id

RENEW_S = 15
"""A draft fades unless it is shown again."""
LONGEST_REQUEST_S = 10
"""A reply waits for the request in flight, so that is cut short."""
DRAIN_S = 2

log = get_logger(__name__)


@dataclass
class _Live:
    row: Shown
    budget_id: str
    hold: Hold
    state: tuple[str, str] | None = None
    """The words and the doing that were last shown. None until the first request has been answered."""
    shown_at: float = 0


class Previews:
    """Only a channel's holder has previews, so to it a stored one that is not live is stale."""

    def __init__(self, store: Store, clock: Clock, held: Callable[[Address], Held | None]) -> None:
        self._store = store
        self._clock = clock
        self._held = held
        self._live: dict[Address, _Live] = {}
        self._in_hand = WeakValueDictionary[Address, asyncio.Lock]()
        self._sweeping = Lanes(self._sweep, clock)
        self._searching = Lanes(self._find_stale, clock)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with self._store.subscribed(self._hear):
            try:
                yield
            finally:
                await self._searching.close(0)
                await self._sweeping.close(DRAIN_S)

    def is_up(self, address: Address, budget_id: str | None) -> bool:
        """Whether the chat has a preview of what follows from that message."""
        live = self._live.get(address)
        return live is not None and live.budget_id == budget_id and live.hold.is_held

    def is_behind(self, activity: Activity) -> bool:
        if not self.is_up(activity.address, activity.budget_id):
            return bool(activity.words or activity.doing)
        live = self._live[activity.address]
        is_fading = not live.row.handle and monotonic() - live.shown_at > RENEW_S
        return is_fading or live.state != (activity.words, activity.doing)

    async def show(self, activity: Activity, held: Held) -> None:
        address = activity.address
        async with self._lock(address), held.hold.guarding():
            # A preview stays below the chat's posts, and keeps none of them waiting.
            waiting = await self._store.read(lambda tx: tx.posts.first(state="pending", **vars(address)))
            if waiting or activity.ended.is_set() or not self.is_behind(activity):
                return
            if not self.is_up(address, activity.budget_id):
                self.release(address)
                # On disk before the request leaves: after a crash, nothing else would tell us to look for it.
                row = await held.hold.write(lambda tx: _add(tx, address))
                self._live[address] = _Live(row, activity.budget_id, held.hold)
            await self._advance(self._live[address], activity, held.channel)

    async def make_way(self, post: Post, hold: Hold, *, can_take_over: bool) -> Post:
        """Before a post is sent: give it the preview of its own turn, and release any other."""
        address = post.address
        async with self._lock(address):
            if can_take_over and self.is_up(address, post.budget_id) and self._live[address].row.handle:
                row = self._live[address].row
                post = await hold.write(lambda tx: _hand_over(tx, row, post))
                self._live.pop(address, None)
            self.release(address)
        return post

    async def take_back(self, post: Post, hold: Hold) -> Post:
        """Have the preview withdrawn that a post could not be turned into."""
        row = await hold.write(lambda tx: _take_back(tx, post))
        self._sweeping.wake(row)
        return replace(post, preview="")

    def release(self, address: Address) -> None:
        """Have the chat's preview withdrawn, which nothing waits for."""
        if live := self._live.pop(address, None):
            self._sweeping.wake(live.row)

    def _lock(self, address: Address) -> asyncio.Lock:
        return self._in_hand.setdefault(address, asyncio.Lock())

    def _hear(self, event: Event) -> None:
        if event.kind == "channel.ready":
            self._searching.wake(Address(event.bot, event.details["channel"], room=""))

    async def _find_stale(self, channel: Address) -> None:
        """Those of an earlier run or holder, and those that were released while the channel was down."""
        where = {"bot": channel.bot, "channel": channel.channel}
        for row in await self._store.read(lambda tx: tx.previews.find(**where)):
            self._sweeping.wake(row)

    async def _advance(self, live: _Live, activity: Activity, channel: Channel[Any]) -> None:
        words, doing = activity.words, activity.doing
        if live.state is None:  # No part of an answer goes out before it can be taken back.
            words, doing = "", doing or "Writing…"
        text, status = await _fitted(words, channel) if words else ("", doing or "Thinking…")
        platform, _, person = activity.principal.partition(":")
        row = live.row
        reader = person if platform == row.channel else ""
        preview = Preview(row.key, Place(row.room, row.thread), text, status, reader, row.handle or None)
        live.hold.confirm()
        async with asyncio.timeout(LONGEST_REQUEST_S):
            handle = await channel.show(preview) or ""
        live.state, live.shown_at = (words, doing), monotonic()
        if handle != row.handle:
            live.row = await live.hold.write(lambda tx: tx.previews.update(row, handle=handle))

    async def _sweep(self, stale: Shown) -> None:
        with suppress(LeaseLost):  # Then the next holder finds it.
            if held := await self._try_to_withdraw(stale):
                await held.hold.write(lambda tx: tx.previews.delete(id=stale.id))

    async def _try_to_withdraw(self, stale: Shown) -> Held | None:
        """Returns the channel once nothing more can be done for the preview."""
        failures = 0
        while held := self._held(stale.address):
            async with self._lock(stale.address):  # A request in flight may yet bring its handle.
                row = await self._store.read(lambda tx: tx.previews.first(id=stale.id))
                live = self._live.get(stale.address)
            if row is None or (live and live.row.id == row.id and live.hold.is_held):
                return None
            try:
                async with held.hold.guarding():
                    await _withdraw(row, held.channel)
                break
            except LeaseLost:
                raise
            except Exception as error:
                if isinstance(error, Undeliverable | RoomMoved) or not isinstance(error, ChannelError):
                    log.warning("%s on %s: a preview cannot be withdrawn: %r", row.bot, row.channel, error)
                    break
                failures += 1
                await self._clock.sleep(
                    error.retry_after if isinstance(error, RateLimited) else backoff(failures)
                )
        return held


async def _fitted(words: str, channel: Channel[Any]) -> tuple[str, str]:
    """What will be the reply's first message, and a status if there is more."""
    head = words[: 2 * channel.text_limit]
    first, *rest = await fitted(head, channel) or [""]
    return first, f"Writing… {len(words):,} characters so far" if rest or head != words else ""


async def _withdraw(row: Shown, channel: Channel[Any]) -> None:
    place = Place(row.room, row.thread)
    if handle := row.handle or await channel.find_shown(Preview(row.key, place, ""), row.created_at):
        await channel.withdraw(place, handle)


def _add(tx: Transaction, address: Address, handle: str = "") -> Shown:
    return tx.previews.add(Shown(**vars(address), key=new_id(), handle=handle, created_at=tx.now))


def _hand_over(tx: Transaction, row: Shown, post: Post) -> Post:
    tx.previews.delete(id=row.id)
    return tx.posts.update(post, preview=row.handle)


def _take_back(tx: Transaction, post: Post) -> Shown:
    tx.posts.update(post, preview="")
    return _add(tx, post.address, post.preview)
