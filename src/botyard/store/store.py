"""Runs transactions off the event loop, and tells subscribers what they changed."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

import sqlalchemy as sa

from botyard.common.clock import Clock
from botyard.common.logs import get_logger
from botyard.store.database import open_database
from botyard.store.records import Event, new_id
from botyard.store.transaction import Transaction

T = TypeVar("T")
POLL_S = 0.2
"""How often the event log is read for what other processes did."""

log = get_logger(__name__)


@dataclass
class _Write:
    change: Callable[[Transaction], Any]
    future: Future[Any] = field(default_factory=Future)
    result: Any = None
    error: Exception | None = None


class Store:
    """One thread writes. Writes that queue up meanwhile share a commit, and so one fsync."""

    def __init__(self, file: Path, clock: Clock) -> None:
        self._clock = clock
        self._node = new_id()
        self._loop = asyncio.get_running_loop()
        self._engine = open_database(file)
        self._writing = self._engine.connect().execution_options(writes=True)
        self._reading = self._engine.connect()
        self._writer = ThreadPoolExecutor(1, "store-writer")
        self._reader = ThreadPoolExecutor(1, "store-reader")
        self._queue: SimpleQueue[_Write] = SimpleQueue()
        self._subscribers: list[Callable[[Event], None]] = []
        newest = self._read(lambda tx: tx.events.last())
        self._following = asyncio.create_task(self._follow_other_processes(newest.id if newest else 0))

    async def write(self, change: Callable[[Transaction], T]) -> T:
        """Apply a change whole or not at all. It is on disk when this returns."""
        write = _Write(change)
        self._queue.put(write)
        self._writer.submit(self._commit_queued)
        result: T = await asyncio.wrap_future(write.future)
        return result

    async def read(self, query: Callable[[Transaction], T]) -> T:
        return await self._loop.run_in_executor(self._reader, self._read, query)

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
        await self._loop.run_in_executor(self._reader, self._reading.close)
        await self._loop.run_in_executor(self._writer, self._writing.close)
        self._reader.shutdown()
        self._writer.shutdown()
        self._engine.dispose()

    def _read(self, query: Callable[[Transaction], T]) -> T:
        try:
            self._reading.begin()
            return query(Transaction(self._reading, self._clock.now(), self._node))
        finally:
            self._reading.rollback()

    def _commit_queued(self) -> None:
        queued = [self._queue.get() for _ in range(self._queue.qsize())]
        writes = [write for write in queued if write.future.set_running_or_notify_cancel()]
        if not writes:
            return
        try:
            with self._writing.begin():
                events = [event for write in writes for event in self._apply(write)]
        except Exception as error:
            for write in writes:
                write.error = error
        else:
            self._loop.call_soon_threadsafe(self._publish, events)
        for write in writes:
            if write.error:
                write.future.set_exception(write.error)
            else:
                write.future.set_result(write.result)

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
                subscriber(event)

    async def _follow_other_processes(self, cursor: int) -> None:
        def unseen(tx: Transaction) -> list[Event]:
            return tx.events.after(cursor)

        while True:
            await asyncio.sleep(POLL_S)  # Other processes do not share our clock.
            try:
                if events := await self.read(unseen):
                    cursor = events[-1].id
                    self._publish([event for event in events if event.node != self._node])
            except Exception:
                log.exception("Could not read the event log")
