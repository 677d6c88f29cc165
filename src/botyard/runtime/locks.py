"""Which processes run a yard's turns: each `botyard run` or, while there is none, a terminal."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
    nullcontext,
    suppress,
)
from pathlib import Path

from filelock import FileLock, Timeout

from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger
from botyard.store import Store
from botyard.store.databases import Sqlite

POLL_S = 0.25

log = get_logger(__name__)


class TurnLocks(ABC):
    @staticmethod
    def of(store: Store) -> "TurnLocks":
        return _Files(store.database.file) if isinstance(store.database, Sqlite) else _Jobs(store)

    @abstractmethod
    def is_served(self) -> bool:
        """Whether a `botyard run` is alive."""

    @abstractmethod
    def as_server(self) -> AbstractAsyncContextManager[None]: ...

    @abstractmethod
    def _as_stand_in(self) -> AbstractContextManager[bool]:
        """False if another terminal is, and there can be only one."""

    @asynccontextmanager
    async def standing_in(
        self, duty: Callable[[], AbstractAsyncContextManager[object]]
    ) -> AsyncIterator[None]:
        """Meanwhile, carry out the duty whenever no other process does."""

        async def stand_in() -> None:
            while True:
                if not self.is_served():
                    with self._as_stand_in() as is_ours:
                        if is_ours:
                            await carry_out()
                await asyncio.sleep(POLL_S)

        async def carry_out() -> None:
            async with duty():
                while not self.is_served():
                    await asyncio.sleep(POLL_S)

        try:
            async with asyncio.TaskGroup() as group:
                task = group.create_task(stand_in())
                yield
                task.cancel()
        except ExceptionGroup as failed:
            raise failed.exceptions[0] from None


class _Jobs(TurnLocks):
    """Each job locks its own conversation, so any number of processes may work at once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._was_served = False

    def is_served(self) -> bool:
        if (seen := self._store.glance(lambda tx: tx.jobs.are_served())) is not None:
            self._was_served = seen
        return self._was_served

    def as_server(self) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    def _as_stand_in(self) -> AbstractContextManager[bool]:
        return nullcontext(True)


class _Files(TurnLocks):
    """`botyard run` holds both locks. A terminal holds the second, and only while nobody holds the first.

    The system releases them when a process dies.
    """

    def __init__(self, database: Path) -> None:
        self._run_file = f"{database}.run.lock"
        self._turns_file = f"{database}.turns.lock"

    def is_served(self) -> bool:
        probe = FileLock(self._run_file)
        try:
            return not _try(probe)
        finally:
            probe.release()

    @asynccontextmanager
    async def as_server(self) -> AsyncIterator[None]:
        run, turns = FileLock(self._run_file), FileLock(self._turns_file)
        try:
            for _ in range(5):  # A terminal's probe holds the lock for an instant.
                if _try(run):
                    break
                await asyncio.sleep(0.07)
            else:
                raise BotyardError("Another `botyard run` is already serving this yard. Stop it first.")
            if not _try(turns):
                log.info("Waiting for a terminal to hand over its turns")
                while not _try(turns):
                    await asyncio.sleep(POLL_S)
            yield
        finally:
            turns.release()
            run.release()

    @contextmanager
    def _as_stand_in(self) -> Iterator[bool]:
        turns = FileLock(self._turns_file)
        try:
            yield _try(turns)
        finally:
            turns.release()


def _try(lock: FileLock) -> bool:
    with suppress(Timeout):
        lock.acquire(blocking=False)
    return lock.is_locked
