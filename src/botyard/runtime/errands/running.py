"""Sends errands and asks after them, beside the scheduler, so that a slow agent holds up nothing else."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, cast

from botyard.common.errors import BotyardError
from botyard.common.extras import import_extra
from botyard.definitions.a2a import OutsideAgent
from botyard.runtime.errands import rows
from botyard.runtime.errands.rows import Report
from botyard.runtime.facilities import Facilities
from botyard.runtime.lanes import Lanes
from botyard.runtime.setup import Setup
from botyard.store import StoreError, Transaction
from botyard.store.records import Due, Errand

if TYPE_CHECKING:
    from botyard.runtime.errands.client import Remote

SOONEST = timedelta(seconds=1)
LATEST = timedelta(seconds=30)
GIVE_UP_AFTER = timedelta(hours=24)
UNFINISHED = ("unsent", "sending", "sent")


async def remote_for(agent: OutsideAgent) -> "Remote":
    return cast("Remote", (await import_extra("botyard.runtime.errands.client", "a2a")).Remote(agent))


async def take_up(facilities: Facilities, setup: Setup, due: Due) -> Callable[[Transaction], None]:
    """The due row comes again while the work goes on, in case the process dies."""
    facilities.get(Runner).wake(due.subject, setup)
    return lambda tx: _come_back(tx, due.subject, LATEST)


def _come_back(tx: Transaction, thread: str, after: timedelta | None = None) -> None:
    if newest := tx.errands.last(thread=thread, state=UNFINISHED):
        pause = after or min(max((tx.now - newest.created_at) / 4, SOONEST), LATEST)
        if after or newest.state != "unsent":  # Or else it has just set a due row of its own.
            channel = tx.conversations.get(newest.conversation_id).channel
            tx.set_due(rows.DUE, thread, tx.now + pause, channel)
    else:
        tx.dues.delete(kind=rows.DUE, subject=thread)


class _Overtaken(Exception):
    """Another node was first to send it."""


class Runner:
    """A thread's errands go in order, as each needs the context that the one before was given."""

    _setup: Setup

    def __init__(self, facilities: Facilities) -> None:
        self._store = facilities.store
        self._clock = facilities.clock
        self._lanes = Lanes(self._carry_on, facilities.clock)

    def wake(self, thread: str, setup: Setup) -> None:
        self._setup = setup
        self._lanes.wake(thread)

    async def close(self) -> None:
        await self._lanes.close(self._setup.default.yard.drain.total_seconds())

    async def _carry_on(self, thread: str) -> None:
        for errand in await self._store.read(lambda tx: tx.errands.find(thread=thread, state=UNFINISHED)):
            if await self._store.read(partial(self._is_another_nodes, errand)):
                return
            try:
                await self._advance(errand)
            except _Overtaken:
                return
        await self._store.write(lambda tx: _come_back(tx, thread))

    def _is_another_nodes(self, errand: Errand, tx: Transaction) -> bool:
        """That one is sending it now, or has got further with it, and carries on with the thread."""
        if tx.errands.first(id=errand.id) not in (errand, None):
            return True
        is_elsewhere = errand.state == "sending" and errand.node != self._store.node
        return is_elsewhere and tx.jobs.has_worker_on(errand.node)

    async def _advance(self, errand: Errand) -> None:
        report: Report | None
        try:
            if errand.state == "sending":
                report = rows.in_doubt("the yard stopped meanwhile.")
            elif errand.state == "sent":
                report = await self._ask_after(errand)
            else:
                report = await self._send(errand)
        except BotyardError as error:
            if isinstance(error, StoreError):
                raise
            what = "was not sent" if errand.state == "unsent" else "was sent, but no reply will come"
            report = Report(f"The message to {errand.contact} {what}: {error}", failed=True)
        if report:
            await self._store.write(lambda tx: rows.record(tx, errand.id, report))

    async def _send(self, errand: Errand) -> Report:
        def set_out(tx: Transaction) -> Errand | None:
            if self._is_another_nodes(errand, tx):
                raise _Overtaken
            if not rows.is_wanted(tx, errand):
                return None
            return tx.errands.update(rows.carrying_on(tx, errand), node=self._store.node)

        async with (await self._remote(errand)).connected() as agent:
            # On disk before the request leaves: after a crash, nothing else would tell us that it had.
            sending = await self._store.write(set_out)
            return await agent.send(sending) if sending else Report()

    async def _ask_after(self, errand: Errand) -> Report | None:
        """None if the agent is out of reach for now."""
        remote = await self._remote(errand)
        is_overdue = self._clock.now() - errand.created_at > GIVE_UP_AFTER
        if not await self._store.read(lambda tx: rows.is_wanted(tx, errand)):
            await remote.cancel(errand)
            return Report()
        report = await remote.ask_after(errand)
        if is_overdue and (report is None or report.working):
            await remote.cancel(errand)
            raise BotyardError("it has not finished in 24 hours, so I asked it to stop.")
        return report

    async def _remote(self, errand: Errand) -> "Remote":
        bot = self._setup.bots.get(errand.bot)
        agent = bot.a2a.agents.get(errand.contact) if bot and errand.contact in bot.contacts else None
        if agent is None or not errand.thread.endswith(rows.digest(agent.url)):
            raise BotyardError("it is no longer a contact at that address.")
        return await remote_for(agent)
