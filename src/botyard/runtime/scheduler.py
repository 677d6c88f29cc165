"""Fires due rows. APScheduler is only the alarm clock: the table says what is due."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import TypeAlias

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from botyard.common.logs import get_logger
from botyard.runtime import pruning, waits
from botyard.runtime.errands import rows as errands
from botyard.runtime.errands.running import take_up
from botyard.runtime.facilities import Facilities
from botyard.runtime.folders.edits import KEEP_EDITS, forget_old_originals
from botyard.runtime.graphs.history import forget_old_runs
from botyard.runtime.lanes import Lanes
from botyard.runtime.outbox import KEEP_NOTICES
from botyard.runtime.pairing import forget_stale_codes
from botyard.runtime.schedules import firing
from botyard.runtime.setup import Setup
from botyard.runtime.triggers import alarm
from botyard.runtime.triggers.firing import look_at_queue
from botyard.runtime.watches import looking
from botyard.runtime.workspaces import removing
from botyard.store import StoreError, Transaction, gauges
from botyard.store.line import Unreachable
from botyard.store.records import Due, Event

Handler: TypeAlias = Callable[[Transaction, Setup, Due], None]
SlowHandler: TypeAlias = Callable[[Facilities, Setup, Due], Awaitable[Callable[[Transaction], None]]]
"""It does what is too slow for a transaction, and returns the change to make."""

KEEP_RECEIPTS_AND_EVENTS = timedelta(days=7)
KEEP_SENT_FILES = timedelta(days=7)
RETRY_AFTER = timedelta(minutes=1)
LONGEST_SLEEP = timedelta(seconds=30)
"""So that a suspended machine or a corrected clock delays nothing for long."""
STANDING_BY = timedelta(seconds=1)

log = get_logger(__name__)


def _tidy(tx: Transaction, setup: Setup, due: Due) -> None:
    tx.receipts.delete_older_than(tx.now - KEEP_RECEIPTS_AND_EVENTS)
    tx.events.delete_older_than(tx.now - KEEP_RECEIPTS_AND_EVENTS)
    tx.occurrences.delete_older_than(tx.now - KEEP_RECEIPTS_AND_EVENTS)
    tx.notices.delete_older_than(tx.now - KEEP_NOTICES)
    tx.albums.delete_older_than(tx.now - KEEP_NOTICES)
    tx.escalations.delete_older_than(tx.now - timedelta(hours=1))
    tx.edits.delete_older_than(tx.now - KEEP_EDITS)
    gauges.drop_sent_files(tx, tx.now - KEEP_SENT_FILES)
    forget_stale_codes(tx)
    forget_old_runs(tx)
    looking.forget_ended_watches(tx)
    pruning.begin(tx, setup)
    _tidy_later(tx)


def _tidy_later(tx: Transaction) -> None:
    if not tx.dues.first(kind="tidy"):
        tx.set_due("tidy", "", tx.now + timedelta(hours=1))


def _time_out(tx: Transaction, setup: Setup, due: Due) -> None:
    if wait := tx.waits.first(id=due.subject, kind="files"):
        looking.run_out(tx, wait)
    else:
        waits.time_out(tx, due.subject)


_HANDLERS: Mapping[str, Handler] = {
    waits.TIMEOUT: _time_out,
    alarm.DUE: firing.fire_due,
    alarm.QUEUE: look_at_queue,
    "tidy": _tidy,
}
_SLOW_HANDLERS: Mapping[str, SlowHandler] = {
    looking.LOOK: looking.look,
    errands.DUE: take_up,
    pruning.DUE: pruning.prune,
}


class Scheduler:
    def __init__(
        self, facilities: Facilities, setup: Callable[[], Setup], channel: str | None = None
    ) -> None:
        """With a `channel`, only what is due there is fired."""
        self._facilities = facilities
        self._store = facilities.store
        self._clock = facilities.clock
        self._setup = setup
        self._channel = channel
        self._led_with: Setup | None = None
        self._alarm = AsyncIOScheduler(timezone=UTC)
        self._lane = Lanes[None](self._tick_and_set_alarm, self._clock)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self._store.write(_tidy_later)
        self._alarm.start()
        with self._store.subscribed(self._hear):
            self._lane.wake(None)
            try:
                yield
            finally:
                await self._lane.close(grace_s=5)
                self._alarm.shutdown(wait=False)
                await asyncio.sleep(0)  # APScheduler shuts down in a callback.
                with suppress(StoreError):  # The others need not wait for this node's turns to drain.
                    await self._set_leading(leads=False)

    async def tick(self, now: datetime) -> datetime | None:
        """Fire everything that is due, each in a transaction of its own, and say when the next one is."""
        while (due := await self._store.read(lambda tx: tx.dues.earliest(self._channel))) and due.at <= now:
            await self._fire(due)
        return due.at if due else None

    async def _fire(self, due: Due) -> None:
        def fire(tx: Transaction) -> None:
            if tx.dues.first(id=due.id) == due:  # A new row can have an old id.
                tx.dues.delete(id=due.id)
                change(tx)

        try:
            change = await self._change_for(due)
            await self._store.write(fire)
            if due.kind == "tidy":
                await forget_old_originals(self._facilities)
                await removing.tidy(self._facilities, self._setup())
        except Unreachable:
            raise  # It is as due as ever when the database returns.
        except Exception:
            log.exception("Could not fire %s %s, and will try again", due.kind, due.subject)
            await self._store.write(lambda tx: tx.dues.update(due, at=tx.now + RETRY_AFTER))

    async def _change_for(self, due: Due) -> Callable[[Transaction], None]:
        setup = self._setup()
        if slow := _SLOW_HANDLERS.get(due.kind):
            return await slow(self._facilities, setup, due)
        return lambda tx: _HANDLERS[due.kind](tx, setup, due)

    def _hear(self, event: Event) -> None:
        if event.kind == "due.set":
            self._lane.wake(None)

    async def _leads(self) -> bool:
        """Any node could fire a row only once. But the stored schedules follow the files that were loaded
        last, and a node with older ones would pause a schedule whose bot or agent it does not know.
        """
        if not self._store.database.is_shared:
            return True
        if (setup := self._setup()) is not self._led_with:
            await self._set_leading(leads=True)
            self._led_with = setup
        return not await self._store.read(lambda tx: tx.jobs.is_led_by_another(self._store.node))

    async def _set_leading(self, *, leads: bool) -> None:
        if self._store.database.is_shared:
            await self._store.write(lambda tx: tx.jobs.set_leading(self._store.node, leads=leads))

    async def _tick_and_set_alarm(self, _: None) -> None:
        sleep = STANDING_BY
        if await self._leads():
            next_at = await self.tick(self._clock.now())
            sleep = min(next_at - self._clock.now(), LONGEST_SLEEP) if next_at else LONGEST_SLEEP
        self._alarm.add_job(
            self._ring,
            "date",
            run_date=datetime.now(UTC) + sleep,
            id="tick",
            replace_existing=True,
            misfire_grace_time=None,
        )

    async def _ring(self) -> None:
        self._lane.wake(None)
