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
    lost: asyncio.Event = field(default_factory=asyncio.Event)
    _guarded: set[asyncio.Timeout] = field(default_factory=set)

    @property
    def is_held(self) -> bool:
        return not self.lost.is_set() and monotonic() < self.until

    def end(self) -> None:
        self.lost.set()
        while self._guarded:
            self._guarded.pop().reschedule(0)

    @asynccontextmanager
    async def guarding(self) -> AsyncIterator[None]:
        """Cut the block short, with `LeaseLost`, if the lease is lost meanwhile."""
        self.confirm()
        try:
            async with asyncio.timeout(None) as limit:
                self._guarded.add(limit)
                yield
        except TimeoutError:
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
        def fenced(tx: Transaction) -> T:
            self.check(tx)
            return change(tx)

        return await self.store.write(fenced)

    async def insist(self, change: Callable[[Transaction], T]) -> T:
        """For a change that can be made twice: it outlasts a connection that breaks under it."""
        for _ in range(RETRIES if self.epoch else 0):
            try:
                return await self.write(change)
            except LeaseLost:
                raise
            except StoreError:
                await asyncio.sleep(RETRY_PAUSE_S)
        return await self.write(change)
