"""Which process runs a SQLite yard's turns.

`botyard run` holds both locks. A terminal holds only the second, and only while nobody holds the first.
The system releases them when a process dies.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger

POLL_S = 0.25

log = get_logger(__name__)


def _try(lock: FileLock) -> bool:
    with suppress(Timeout):
        lock.acquire(blocking=False)
    return lock.is_locked


class TurnLocks:
    def __init__(self, database: Path) -> None:
        self._run_file = f"{database}.run.lock"
        self._turns_file = f"{database}.turns.lock"

    def is_served(self) -> bool:
        """Whether a `botyard run` is alive."""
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

    @asynccontextmanager
    async def standing_in(
        self, duty: Callable[[], AbstractAsyncContextManager[object]]
    ) -> AsyncIterator[None]:
        """Meanwhile, carry out the duty whenever no other process does."""

        async def stand_in() -> None:
            turns = FileLock(self._turns_file)
            while True:
                if not self.is_served() and _try(turns):
                    try:
                        async with duty():
                            while not self.is_served():
                                await asyncio.sleep(POLL_S)
                    finally:
                        turns.release()
                await asyncio.sleep(POLL_S)

        try:
            async with asyncio.TaskGroup() as group:
                task = group.create_task(stand_in())
                yield
                task.cancel()
        except ExceptionGroup as failed:
            raise failed.exceptions[0] from None
