import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

from botyard.common.clock import Clock, backoff
from botyard.common.logs import get_logger

K = TypeVar("K", bound=Hashable)
log = get_logger(__name__)


class Lanes(Generic[K]):
    """At most one task for each key, which exists only while that key has work.

    The work is in the database, so being woken too often is harmless.
    """

    def __init__(self, work: Callable[[K], Awaitable[None]], clock: Clock) -> None:
        self._work = work
        self._clock = clock
        self._tasks: dict[K, asyncio.Task[None]] = {}
        self._woken: set[K] = set()
        self._closed = False

    def wake(self, key: K) -> None:
        if self._closed:
            return
        self._woken.add(key)
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(self._run(key))

    async def close(self, grace_s: float) -> None:
        """Let the running work finish for a while, then cancel what is left."""
        self._closed = True
        if tasks := list(self._tasks.values()):
            try:
                await asyncio.wait(tasks, timeout=grace_s)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self, key: K) -> None:
        failures = 0
        try:
            while key in self._woken:
                self._woken.remove(key)
                try:
                    await self._work(key)
                except Exception:
                    failures += 1
                    log.exception("Work on %s failed and will be tried again", key)
                    self.wake(key)
                    await self._clock.sleep(backoff(failures))
        finally:
            del self._tasks[key]
