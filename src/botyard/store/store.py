"""Runs transactions, and tells subscribers what they changed."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import Any, TypeVar

import sqlalchemy as sa

from botyard.common.clock import Clock
from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger
from botyard.common.threads import in_thread
from botyard.store.databases import Database
from botyard.store.databases.database import driver_error
from botyard.store.line import Line, StoreError, Unreachable
from botyard.store.records import Event, new_id
from botyard.store.transaction import Transaction

T = TypeVar("T")
MOST_SCANS = 2
"""At once."""
LONGEST_PROMPT_WRITE_S = 8
LONGEST_BATCH_S = 0.1
"""Then the rest go in the next commit, so that neither the event loop nor another node waits long."""

log = get_logger(__name__)


@dataclass
class _Write:
    change: Callable[[Transaction], Any]
    future: asyncio.Future[Any]
    result: Any = None
    error: Exception | None = None
    context: Context = field(default_factory=copy_context)
    """The writer's, so that what a change logs is put down to the right turn."""

    def report(self) -> None:
        if self.future.cancelled():
            return
        if self.error:
            self.future.set_exception(self.error)
        else:
            self.future.set_result(self.result)


class Store:
    """Writes that queue up while one commit waits for the disk share the next, and so one fsync.

    Only that wait is in a thread. A statement takes microseconds, and handing the interpreter to
    and from a thread around each one costs more than the statement.

    While the database is away, reads and writes wait for it. Only a write that was under way fails.
    """

    def __init__(self, database: Database, clock: Clock) -> None:
        self.database = database
        self.node = new_id()
        self._clock = clock
        self._engine = database.open()
        self._writing = Line(database, lambda: database.writer(self._engine))
        self._reading = Line(database, self._engine.connect, tells=True)
        self._disk = ThreadPoolExecutor(1, "store")
        self._scans = asyncio.Semaphore(MOST_SCANS)
        self._queue: deque[_Write] = deque()
        self._committing: asyncio.Task[None] | None = None
        self._subscribers: list[Callable[[Event], None]] = []
        newest = self._read(lambda tx: tx.events.last())
        self._following = asyncio.create_task(self._follow_other_processes(newest.id if newest else 0))

    @property
    def is_reachable(self) -> bool:
        return self._reading.is_up

    @property
    def is_patient(self) -> bool:
        return self._reading.is_patient

    async def write(self, change: Callable[[Transaction], T], *, urgent: bool = False) -> T:
        """Apply a change whole or not at all. It is on disk when this returns. An `urgent` one goes first."""
        write = _Write(change, asyncio.get_running_loop().create_future())
        self._queue.insert(0 if urgent else len(self._queue), write)
        if self._committing is None or self._committing.done():
            self._committing = asyncio.create_task(self._commit_all(), context=Context())
        result: T = await write.future
        return result

    @asynccontextmanager
    async def promptly(self) -> AsyncIterator[None]:
        """For writing what its sender will offer again, which must not pile up here in an outage."""
        if not self.is_reachable:
            raise Unreachable(self.database)
        try:
            async with asyncio.timeout(LONGEST_PROMPT_WRITE_S if self.database.is_shared else None):
                yield
        except TimeoutError:
            raise StoreError(f"The database took over {LONGEST_PROMPT_WRITE_S} s to commit.") from None

    async def read(self, query: Callable[[Transaction], T]) -> T:
        async def attempt(_: sa.Connection) -> T:
            return self._read(query)

        await asyncio.sleep(0)  # So that a loop of reads cannot keep everything else waiting.
        return await self._reading.patiently(attempt)

    def glance(self, query: Callable[[Transaction], T]) -> T | None:
        """A read for those who cannot wait. None while the database is away."""
        try:
            return self._read(query) if self.is_reachable else None
        except Exception:
            if self.is_reachable:
                raise
            return None

    async def scan(self, query: Callable[[Transaction], T]) -> T:
        """A read of many rows, which has a thread and a connection to itself."""

        def apart() -> T:
            with self._engine.connect() as connection, connection.begin():
                return query(Transaction(connection, self._clock.now(), self.node))

        async with self._scans:
            try:
                return await in_thread(apart)
            except Exception as error:
                if not self.database.is_at_fault(error):
                    raise
            await self.read(lambda tx: tx.events.last())  # Which waits for the database.
            return await in_thread(apart)

    async def scrub(self) -> None:
        """Rewrite the database's files, so that they hold nothing that has been deleted."""
        try:
            await in_thread(self.database.scrub)
        except BotyardError as error:
            raise BotyardError(
                f"The rows are deleted, but their bytes may still be in {self.database}: {error}. "
                "Run the command again."
            ) from None

    @contextmanager
    def subscribed(self, subscriber: Callable[[Event], None]) -> Iterator[None]:
        """Hear of each committed event, from this process or another."""
        self._subscribers.append(subscriber)
        try:
            yield
        finally:
            self._subscribers.remove(subscriber)

    def stop_waiting(self) -> None:
        """From now on, what finds the database away fails, so that the process can end."""
        self._reading.stop_waiting()
        self._writing.stop_waiting()

    @asynccontextmanager
    async def leavable(self, duty: AbstractAsyncContextManager[object]) -> AsyncIterator[None]:
        """Carry out a duty whose winding up does not wait for a database that is away."""
        is_done = False
        try:
            async with duty:
                try:
                    yield
                    is_done = True
                finally:
                    self.stop_waiting()
        except Unreachable as error:
            if not is_done:
                raise
            log.warning("%s What was left undone here is taken up when it returns.", error)
        finally:
            self._reading.is_patient = self._writing.is_patient = True

    async def close(self) -> None:
        self._following.cancel()
        self.stop_waiting()
        if self._committing:
            await asyncio.wait([self._committing])
        self._disk.shutdown()
        self._reading.close()
        self._writing.close()
        self._engine.dispose()

    def _read(self, query: Callable[[Transaction], T]) -> T:
        try:
            self._reading.connection.begin()
            return query(Transaction(self._reading.connection, self._clock.now(), self.node))
        finally:
            self._reading.roll_back()

    async def _commit_all(self) -> None:
        while self._queue:
            writes: list[_Write] = []
            events: list[Event] = []
            try:
                transaction = await self._writing.patiently(
                    partial(self.database.begin_writing, thread=self._disk)
                )
                events = await self._commit(transaction, writes)
            except Exception as error:
                if not writes:
                    writes, self._queue = list(self._queue), deque()
                failure = f"The database could not be written: {driver_error(error)!r}"
                for write in writes:
                    write.error = StoreError(failure) if self._writing.is_up else Unreachable(self.database)
                self._writing.roll_back()
            for write in writes:
                write.report()
            self._publish(events)

    async def _commit(self, transaction: sa.RootTransaction, writes: list[_Write]) -> list[Event]:
        """Moves from the queue to `writes` those that it takes."""
        events, deadline = [], monotonic() + LONGEST_BATCH_S
        while self._queue and (not writes or monotonic() < deadline):
            writes.append(write := self._queue.popleft())
            if not write.future.cancelled():
                events += self._apply(write)
        await asyncio.get_running_loop().run_in_executor(self._disk, transaction.commit)
        return events

    def _apply(self, write: _Write) -> list[Event]:
        """Run one change in a savepoint, so that its failure spares the others in the commit."""
        tx = Transaction(self._writing.connection, self._clock.now(), self.node)
        try:
            with tx.savepoint():
                write.result = write.context.run(write.change, tx)
        except Exception as error:
            if self.database.is_at_fault(error) or not self._writing.is_up:
                raise  # A full disk, for one, can roll back the whole transaction.
            write.error = error
        return tx.emitted

    def _publish(self, events: list[Event]) -> None:
        for event in events:
            for subscriber in list(self._subscribers):
                try:
                    subscriber(event)
                except Exception:
                    log.exception("A subscriber failed on %s", event.kind)

    async def _follow_other_processes(self, cursor: int) -> None:
        def unseen(tx: Transaction) -> tuple[list[Event], Event | None]:
            return tx.events.of_others(self.node, after=cursor), tx.events.last()

        while True:
            await asyncio.sleep(self.database.poll_s)  # Other processes do not share our clock.
            try:
                events, newest = await self.read(unseen)
                cursor = newest.id if newest else cursor
                self._publish(events)
            except Unreachable:
                pass  # The process is ending.
            except Exception:
                log.exception("Could not read the event log")
