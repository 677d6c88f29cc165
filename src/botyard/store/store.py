"""Runs transactions, and tells subscribers what they changed."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from botyard.common.clock import Clock
from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger
from botyard.common.threads import in_thread
from botyard.store import erasing
from botyard.store.database import begin_writing, open_database
from botyard.store.records import Event, new_id
from botyard.store.transaction import Transaction

T = TypeVar("T")
POLL_S = 0.2
"""How often the event log is read for what other processes did."""
MOST_SCANS = 2
"""At once."""

log = get_logger(__name__)


class StoreError(BotyardError):
    """A failure of the database itself, which says nothing about the work that met it."""


@dataclass
class _Write:
    change: Callable[[Transaction], Any]
    future: asyncio.Future[Any]
    result: Any = None
    error: Exception | None = None

    def report(self) -> None:
        if self.future.cancelled():
            return
        if self.error:
            self.future.set_exception(self.error)
        else:
            self.future.set_result(self.result)


class Store:
    """Writes that queue up while one commit waits for the disk share the next, and so one fsync.

    Only that wait is in a thread. SQLite's statements take microseconds, and handing the interpreter to
    and from a thread around each one costs more than the statement.
    """

    def __init__(self, file: Path, clock: Clock) -> None:
        self._file = file
        self._clock = clock
        self._node = new_id()
        self._engine = open_database(file)
        self._writing = self._engine.connect().execution_options(writes=True)
        self._writing.connection.cursor().execute("PRAGMA busy_timeout = 0")
        self._reading = self._engine.connect()
        self._disk = ThreadPoolExecutor(1, "store")
        self._scans = asyncio.Semaphore(MOST_SCANS)
        self._queue: list[_Write] = []
        self._committing: asyncio.Task[None] | None = None
        self._subscribers: list[Callable[[Event], None]] = []
        newest = self._read(lambda tx: tx.events.last())
        self._following = asyncio.create_task(self._follow_other_processes(newest.id if newest else 0))

    async def write(self, change: Callable[[Transaction], T]) -> T:
        """Apply a change whole or not at all. It is on disk when this returns."""
        write = _Write(change, asyncio.get_running_loop().create_future())
        self._queue.append(write)
        if self._committing is None or self._committing.done():
            self._committing = asyncio.create_task(self._commit_all())
        result: T = await write.future
        return result

    async def read(self, query: Callable[[Transaction], T]) -> T:
        await asyncio.sleep(0)  # So that a loop of reads cannot keep everything else waiting.
        return self._read(query)

    async def scan(self, query: Callable[[Transaction], T]) -> T:
        """A read of many rows, which has a thread and a connection to itself."""

        def apart() -> T:
            with self._engine.connect() as connection, connection.begin():
                return query(Transaction(connection, self._clock.now(), self._node))

        async with self._scans:
            return await in_thread(apart)

    async def scrub(self) -> None:
        """Rewrite the database's files, so that they hold nothing that has been deleted."""
        await in_thread(lambda: erasing.scrub(self._file))

    @contextmanager
    def subscribed(self, subscriber: Callable[[Event], None]) -> Iterator[None]:
        """Hear of each committed event, from this process or another."""
        self._subscribers.append(subscriber)
        try:
            yield
        finally:
            self._subscribers.remove(subscriber)

    async def close(self) -> None:
        self._following.cancel()
        if self._committing:
            await asyncio.wait([self._committing])
        self._disk.shutdown()
        self._reading.close()
        self._writing.close()
        self._engine.dispose()

    def _read(self, query: Callable[[Transaction], T]) -> T:
        try:
            self._reading.begin()
            return query(Transaction(self._reading, self._clock.now(), self._node))
        finally:
            self._reading.rollback()

    async def _commit_all(self) -> None:
        while self._queue:
            writes, self._queue = self._queue, []
            events = []
            try:
                events = await self._commit(writes)
            except Exception as error:
                for write in writes:
                    write.error = StoreError(f"The database could not be written: {error!r}")
                self._writing.rollback()
                # After a failed commit, SQLAlchemy does not tell the driver.
                self._writing.connection.rollback()
            for write in writes:
                write.report()
            self._publish(events)

    async def _commit(self, writes: list[_Write]) -> list[Event]:
        transaction = await begin_writing(self._writing)
        events = [event for write in writes if not write.future.cancelled() for event in self._apply(write)]
        await asyncio.get_running_loop().run_in_executor(self._disk, transaction.commit)
        return events

    def _apply(self, write: _Write) -> list[Event]:
        """Run one change in a savepoint, so that its failure spares the others in the commit."""
        tx = Transaction(self._writing, self._clock.now(), self._node)
        try:
            with tx.savepoint():
                write.result = write.change(tx)
        except (sa.exc.OperationalError, sqlite3.OperationalError):
            raise  # A full disk, for one, can roll back the whole transaction.
        except Exception as error:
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
            return tx.events.of_others(self._node, after=cursor), tx.events.last()

        while True:
            await asyncio.sleep(POLL_S)  # Other processes do not share our clock.
            try:
                events, newest = await self.read(unseen)
                cursor = newest.id if newest else cursor
                self._publish(events)
            except Exception:
                log.exception("Could not read the event log")
