import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

from botyard.common.clock import Clock, backoff
from botyard.common.logs import get_logger
from botyard.store.line import Unreachable

K = TypeVar("K", bound=Hashable)
log = get_logger(__name__)


def is_only(error: BaseException, kind: type[Exception]) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return all(is_only(each, kind) for each in error.exceptions)
    return isinstance(error, kind)


class Lanes(Generic[K]):
    """At most one task for each key, which exists only while that key has work.

    The work is in the database, so being woken too often is harmless.
    """

    def __init__(self, work: Callable[[K], Awaitable[None]], clock: Clock) -> None:
        self._work = work
        self._clock = clock
        self._tasks: dict[K, asyncio.Task[None]] = {}
        self._woken: set[K] = set()
        self.is_closed = False

    def wake(self, key: K) -> None:
        if self.is_closed:
            return
        self._woken.add(key)
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(self._run(key))

    async def work_off(self, key: K) -> None:
        """Wake a lane, and wait until it has nothing left to do or is closed."""
        self.wake(key)
        while task := self._tasks.get(key):
            await asyncio.wait([task])
            if self.is_closed:
                return

    async def close(self, grace_s: float) -> None:
        """Let the running work finish for a while, then cancel what is left."""
        self.is_closed = True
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
                except Exception as error:
                    failures += 1
                    if not is_only(error, Unreachable):  # Of which the store has told, once for all.
                        log.exception("Work on %s failed and will be tried again", key)
                    self.wake(key)
                    await self._clock.sleep(backoff(failures))
        finally:
            del self._tasks[key]
