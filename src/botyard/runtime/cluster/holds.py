"""What the holder of a lease fences its work with."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from time import monotonic
from typing import TypeVar

from botyard.store import Store, StoreError, Transaction

T = TypeVar("T")
RETRIES = 3
RETRY_PAUSE_S = 0.1


class LeaseLost(StoreError):
    """The work is another node's now."""


@dataclass(eq=False)
class Hold:
    """One unbroken tenure of a lease."""

    store: Store
    name: str
    epoch: int = 0
    """Zero where the database is not shared."""
    until: float = math.inf
    """By this machine's monotonic clock, and no later than the lease expires."""
    _guarded: set[asyncio.Timeout] = field(default_factory=set)

    @property
    def is_held(self) -> bool:
        return monotonic() < self.until

    def extend(self, until: float) -> None:
        """One that has run out stays lost, as its work has been cut short."""
        if self.is_held:
            self.until = until
            for limit in self._guarded:
                if not limit.expired():
                    limit.reschedule(self._deadline())

    def end(self) -> None:
        self.extend(0)

    @asynccontextmanager
    async def guarding(self) -> AsyncIterator[None]:
        """Cut the block short, with `LeaseLost`, if the lease is lost meanwhile.

        The block has a timer of its own. So when a frozen node wakes, it is cancelled before it can go on.
        """
        self.confirm()
        try:
            async with asyncio.timeout_at(self._deadline()) as limit:
                self._guarded.add(limit)
                yield
        except TimeoutError:
            if limit.expired():
                self.end()
            self.confirm()
            raise
        finally:
            self._guarded.discard(limit)

    def confirm(self) -> None:
        """For the last moment before something that the database cannot refuse, such as a request."""
        if not self.is_held:
            raise LeaseLost(f"The lease on {self.name} has run out.")

    def check(self, tx: Transaction) -> None:
        """The fence. Writes are serial, so one that passes it commits before the lease can move."""
        if self.epoch and not tx.leases.count(id=self.name, node=self.store.node, epoch=self.epoch):
            self.end()
            raise LeaseLost(f"The lease on {self.name} has moved.")

    async def write(self, change: Callable[[Transaction], T]) -> T:
        self.confirm()
        return await self._write_fenced(change)

    async def _write_fenced(self, change: Callable[[Transaction], T]) -> T:
        def fenced(tx: Transaction) -> T:
            self.check(tx)
            return change(tx)

        return await self.store.write(fenced)

    async def insist(self, change: Callable[[Transaction], T]) -> T:
        """For a change that can be made twice: it outlasts a broken connection, and its caller's stopping."""
        writing = asyncio.create_task(self._write_with_retries(change))
        writing.add_done_callback(
            lambda task: task.cancelled() or task.exception()
        )  # Nobody may be left to hear.
        return await asyncio.shield(writing)

    async def _write_with_retries(self, change: Callable[[Transaction], T]) -> T:
        for _ in range(RETRIES if self.epoch else 0):
            try:
                return await self._write_fenced(change)
            except LeaseLost:
                raise
            except StoreError:
                await asyncio.sleep(RETRY_PAUSE_S)
        return await self._write_fenced(change)

    def _deadline(self) -> float | None:
        return (
            None if self.until == math.inf else asyncio.get_running_loop().time() + self.until - monotonic()
        )
