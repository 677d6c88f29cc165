"""Shares out conversations among nodes, as Procrastinate's jobs. Only a yard on PostgreSQL imports this."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from procrastinate import App, JobContext
from procrastinate.exceptions import JobAborted
from procrastinate.jobs import Job, Status
from procrastinate.worker import Worker

from botyard.common.words import TERMINAL
from botyard.resources.copies import marked
from botyard.runtime.cluster.recovery import Recovery, hand_back
from botyard.runtime.facilities import Facilities
from botyard.runtime.lanes import Lanes
from botyard.runtime.setup import Setup
from botyard.store import StoreError, Transaction
from botyard.store.jobs import KEPT_FOR, TASK, queue_of
from botyard.store.workers import Roll

POLL_S = 0.1
"""Nothing announces that a job's lock has come free."""
BEAT_S = 1.0
FORGET_WORKERS_AFTER_S = 3600


@dataclass
class _Held:
    job_id: int
    has_claimed: bool = False
    is_cut_short: bool = False


class SharedJobs(Roll):
    """A source of work. A job lasts as long as its conversation's lane, so it drains the inbox."""

    def __init__(
        self, facilities: Facilities, setup: Callable[[], Setup], lanes: Lanes[str], channel: str | None
    ) -> None:
        super().__init__(facilities.store, serves=channel is None)
        self._facilities = facilities
        self._store = facilities.store
        self._setup = setup
        self._lanes = lanes
        self._channel = channel
        self._places = setup().default.yard.turns_at_once
        self._held: dict[str, _Held] = {}
        self._fetched: set[int] = set()
        self._queues: list[str] = []

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        others = await self._store.read(lambda tx: tx.jobs.other_servers(silent_too=True))
        with marked(self._facilities.root, self._store.node, others):
            async with self._working():
                yield

    @asynccontextmanager
    async def _working(self) -> AsyncIterator[None]:
        """The worker is stopped only after the lanes have drained, since its heartbeat stops with it."""
        worker: Any = self._worker()  # Its methods have no types.
        working = asyncio.create_task(worker.run())
        recovery = Recovery(self._facilities, self, self._fetched, self._queues_if_full)
        recovering = asyncio.create_task(recovery.run())
        enrolling = asyncio.create_task(self.is_enrolled.wait())
        try:
            await asyncio.wait([enrolling, working], return_when=asyncio.FIRST_COMPLETED)
            if working.done():
                working.result()
            yield
        finally:
            enrolling.cancel()
            recovering.cancel()
            worker.stop()
            if not self.is_enrolled.is_set():
                working.cancel()
            await asyncio.gather(recovering, working, return_exceptions=True)
            await self.connector.close_async()

    async def look_for_work(self) -> None:
        """This is also how a database that came without its jobs gets them."""

        def defer_all(tx: Transaction) -> None:
            for conversation in tx.conversations.with_work():
                tx.jobs.defer(conversation)

        places = (True,) if self._channel == TERMINAL else (True, False)
        self._queues = [queue_of(bot, in_terminal=each) for bot in self._setup().bots for each in places]
        await self._store.write(defer_all)

    def input_added(self, conversation_id: str) -> None:
        if conversation_id in self._held:
            self._lanes.wake(conversation_id)

    def is_ours(self, tx: Transaction, conversation_id: str) -> bool:
        """The fence on claims. A job is taken over by deleting it, under the write lock that we now hold."""
        held = self._held.get(conversation_id)
        return held is not None and tx.jobs.exists(held.job_id)

    def may_claim(self, tx: Transaction, conversation_id: str) -> bool:
        """On a full node each turn queues anew, so that a chat with many messages cannot keep its place."""
        if not self.is_ours(tx, conversation_id):
            return False
        held = self._held[conversation_id]
        held.is_cut_short |= held.has_claimed and self._is_full
        held.has_claimed = True
        return not held.is_cut_short

    async def fetch_job(self, queues: Iterable[str] | None, worker_id: int) -> Job | None:
        if self._lanes.is_closed or not self._queues:
            return None
        kept = [f"{queue}{KEPT_FOR}{self._store.node}" for queue in self._queues]
        try:
            job = await super().fetch_job([*kept, *self._queues], worker_id)
        except StoreError:  # Which would stop the worker.
            return None
        if job and job.id:
            self._fetched.add(job.id)
        return job

    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        """Whichever way it ends, its row goes. If that fails, it is recovered like any other."""
        job_id, conversation_id = job.id, job.lock
        assert job_id
        assert conversation_id
        try:
            with suppress(StoreError):
                if status is Status.SUCCEEDED:
                    await self.delete_job(job_id)
                else:
                    await self._store.write(lambda tx: hand_back(tx, job_id, conversation_id))
        finally:
            self._fetched.discard(job_id)

    @property
    def _is_full(self) -> bool:
        return len(self._held) >= self._places

    def _queues_if_full(self) -> list[str]:
        return self._queues if self._is_full and not self._lanes.is_closed else []

    async def _take_turns(self, context: JobContext) -> None:
        conversation_id = context.job.lock
        assert context.job.id
        assert conversation_id
        held = self._held[conversation_id] = _Held(context.job.id)
        try:
            await self._lanes.work_off(conversation_id)
        finally:
            if self._held.get(conversation_id) is held:  # We may have been given our own job's successor.
                del self._held[conversation_id]
        if held.is_cut_short or self._lanes.is_closed:
            raise JobAborted

    def _worker(self) -> Worker:
        app: Any = App(connector=self.connector)
        app.job_manager = self
        app.task(name=TASK, pass_context=True)(self._take_turns)
        return Worker(
            app,
            concurrency=self._places,
            fetch_job_polling_interval=POLL_S,
            abort_job_polling_interval=FORGET_WORKERS_AFTER_S,  # /stop travels by the event log.
            update_heartbeat_interval=BEAT_S,
            stalled_worker_timeout=FORGET_WORKERS_AFTER_S,
            install_signal_handlers=False,
        )
