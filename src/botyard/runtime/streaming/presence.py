"""Shows that a bot is at work: by a typing mark and, if it takes longer, a preview of its reply.

Both are only a courtesy, so their failures never reach the turn. They go by real time, not by our clock.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from time import monotonic
from typing import Any
from weakref import WeakValueDictionary

from botyard.channel import Channel, ChannelError, Place, RateLimited, Unavailable
from botyard.common.clock import Clock
from botyard.common.logs import get_logger
from botyard.common.words import Address, Surface
from botyard.models.contract import Progress
from botyard.runtime.lanes import Lanes
from botyard.runtime.links import Held
from botyard.runtime.setup import Setup
from botyard.runtime.streaming.activity import Activity
from botyard.runtime.streaming.previews import Previews
from botyard.store import Store, StoreError, Transaction
from botyard.store.records import Conversation, Event, Input

DELAY_S = 0.3
"""A reply that comes sooner needs no typing mark, which could outlast it."""
PREVIEW_DELAY_S = 0.6
"""Words or a tool that are done sooner need no preview."""
GLANCE_S = 0.2
"""How often a turn is looked at for something new to show."""
LINGER_S = 0.5
"""A preview outlasts its turn, so that the reply, a sub-agent or a specialist can take it over."""
OUTAGE_PAUSE_S = 5
DRAIN_S = 2

log = get_logger(__name__)


class Presence:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        setup: Callable[[], Setup],
        connected: Callable[[Address], Channel[Any] | None],
        held: Callable[[Address], Held | None],
    ) -> None:
        """Any node can show a typing mark, but only the channel's holder a preview."""
        self.previews = Previews(store, clock, held)
        self._held = held
        self._store = store
        self._setup = setup
        self._connected = connected
        self._activities: dict[str, Activity] = {}
        """By conversation, the oldest first."""
        self._lanes = Lanes(self._attend, clock)
        self._queues = WeakValueDictionary[Address, asyncio.Lock]()
        """In which a room's chats take turns to show something."""
        self._quiet_until: dict[Address, float] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self.previews.running():
            with self._store.subscribed(self._hear):
                try:
                    yield
                finally:
                    await self._lanes.close(DRAIN_S)

    @contextmanager
    def shown(self, conversation: Conversation, taken: Input) -> Iterator[Progress]:
        activity = self._activities[conversation.id] = Activity(conversation, taken)
        # Nobody is waiting for a session or a firing, which may have nothing to say.
        if (
            conversation.surface is Surface.CHAT
            and conversation.kind != "firing"
            and not conversation.silenced
        ):
            self._lanes.wake(activity)
        try:
            yield activity
        finally:
            activity.ended.set()
            del self._activities[conversation.id]

    def leading(self, address: Address) -> Activity | None:
        """A chat has one preview: its own turn's, or else that of the child which has run longest."""
        here = (each for each in self._beside(address) if each.conversation.kind in ("chat", "child"))
        return min(here, key=lambda each: each.conversation.kind != "chat", default=None)

    def _hear(self, event: Event) -> None:
        if activity := self._activities.get(event.conversation_id or ""):
            activity.hear(event)
            if event.kind == "input.joined":  # The reply belongs below that message.
                self.previews.release(activity.address)

    async def _attend(self, activity: Activity) -> None:
        if await activity.goes_on_for(DELAY_S):
            await asyncio.gather(self._keep_typing(activity), self._keep_previewing(activity))
        address, budget_id = activity.address, activity.budget_id
        if self.previews.is_up(address, budget_id):
            await asyncio.sleep(LINGER_S)
            taken_over = any(each.budget_id == budget_id for each in self._beside(address))
            if self.previews.is_up(address, budget_id) and not taken_over:
                self.previews.release(address)

    async def _keep_typing(self, activity: Activity) -> None:
        address, marked, pause = activity.address, None, 0.0
        place = Place(address.room, address.thread)
        while await activity.goes_on_for(pause):
            channel = self._connected(address)
            pause = channel.typing_lasts * 0.8 if channel else DELAY_S
            # An edit does not clear the mark as a new message does, so it would outlast the reply.
            if channel and not self.previews.is_up(address, activity.budget_id):
                marked = channel
                with suppress(Exception):
                    await channel.typing(place, True)
        if marked:
            with suppress(Exception):
                await marked.typing(place, False)

    async def _keep_previewing(self, activity: Activity) -> None:
        try:
            if not await self._may_preview(activity):
                return
            idle_at = monotonic()
            while await activity.goes_on_for(GLANCE_S):
                is_up = self.previews.is_up(activity.address, activity.budget_id)
                if not (is_up or activity.words or activity.doing):
                    idle_at = monotonic()
                is_due = is_up or monotonic() - idle_at > PREVIEW_DELAY_S
                leads = is_due and activity is self.leading(activity.address)
                if leads and self.previews.is_behind(activity):
                    await self._show_in_turn(activity)
        except Exception as error:
            # An edit in doubt could still land after the reply's, so the reply gets a message of its own.
            self.previews.release(activity.address)
            unexpected = not isinstance(error, ChannelError | StoreError | TimeoutError)
            where = f"{activity.address.bot} on {activity.address.channel}, room {activity.address.room}"
            log.warning("%s: no preview of this reply: %r", where, error, exc_info=unexpected)

    async def _may_preview(self, activity: Activity) -> bool:
        def is_awaited(tx: Transaction) -> bool:
            is_scheduled = tx.budgets.get(activity.budget_id).follow_ups is not None
            return tx.conversations.get(activity.conversation.root_id).kind == "chat" and not is_scheduled

        bot = self._setup().bots.get(activity.address.bot)
        settings = bot.channels.get(activity.address.channel) if bot else None
        return settings is not None and settings.streaming and await self._store.read(is_awaited)

    def _beside(self, address: Address) -> list[Activity]:
        here = (each for each in self._activities.values() if each.address == address)
        return [each for each in here if each.conversation.surface is Surface.CHAT]

    async def _show_in_turn(self, activity: Activity) -> None:
        address, room = activity.address, replace(activity.address, thread="")
        async with self._queues.setdefault(room, asyncio.Lock()):
            if not await activity.goes_on_for(self._quiet_until.get(room, 0) - monotonic()):
                return
            held = self._held(address)
            pause = held.channel.preview_pace(Place(address.room, address.thread)) if held else None
            if held is None or pause is None:
                return
            try:
                await self.previews.show(activity, held)
            except Unavailable as error:
                pause = max(pause, error.retry_after if isinstance(error, RateLimited) else OUTAGE_PAUSE_S)
            finally:
                now = monotonic()
                still = {each: until for each, until in self._quiet_until.items() if until > now}
                self._quiet_until = still | {room: now + pause}
