"""Gives each job that only one node may do to one node, and to another when that one falls silent.

Leases go by real time, not by our clock. Where the database is not shared, each is held at once and for good.
"""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import datetime, timedelta
from time import monotonic
from typing import NoReturn

from botyard.common.logs import get_logger
from botyard.runtime.cluster.holds import Hold, LeaseLost
from botyard.store import Store, StoreError, Transaction
from botyard.store.line import Unreachable
from botyard.store.records import Lease

__all__ = ["Hold", "LeaseLost", "Leases"]

TERM_S = 8.0
"""It outlasts a beat and the five seconds for which a frozen node can keep the others from writing."""
BEAT_S = 1.0
RELEASE_S = 2
"""A stop waits no longer for the database, as a lease also ends by itself."""
KEPT_AFTER_EXPIRY = timedelta(days=1)

log = get_logger(__name__)


class Leases:
    def __init__(self, store: Store) -> None:
        self.host = f"{socket.gethostname()}, pid {os.getpid()}"
        self.seen: dict[str, Lease] = {}
        """Every node's leases that were in force at the last beat, by name."""
        self._store = store
        self._wanted: dict[str, asyncio.Future[Hold]] = {}
        self._holds: dict[str, Hold] = {}
        self._overdue: dict[tuple[str, datetime], datetime] = {}
        """When this node first saw that a lease had passed that expiry."""
        self._hurry = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """On leaving, this node's leases are free for the others at once."""
        if not self._store.database.is_shared:
            yield
            return
        beating = asyncio.create_task(self._keep_beating())
        try:
            yield
        finally:
            beating.cancel()
            with suppress(StoreError, TimeoutError):
                async with asyncio.timeout(RELEASE_S):
                    await self._store.write(self._release_all)

    @asynccontextmanager
    async def holding(self, name: str) -> AsyncIterator[Hold]:
        """Wait for the lease, and have it renewed meanwhile. One task at a time may ask for a name."""
        if not self._store.database.is_shared:
            yield Hold(self._store, name)
            return
        wanted = self._wanted[name] = asyncio.get_running_loop().create_future()
        self._hurry.set()
        try:
            yield await wanted
        finally:
            self._wanted.pop(name, None)
            if hold := self._holds.pop(name, None):
                hold.end()
            self._hurry.set()

    async def keep(
        self,
        name: str,
        work: Callable[[Hold], Coroutine[None, None, NoReturn]],
        otherwise: Callable[[], Coroutine[None, None, object]] | None = None,
    ) -> NoReturn:
        """Do endless work while this node has the lease, and `otherwise` while not."""
        while True:
            async with AsyncExitStack() as tenure:
                async with _meanwhile(otherwise if self._store.database.is_shared else None):
                    hold = await tenure.enter_async_context(self.holding(name))
                with suppress(LeaseLost):
                    async with hold.guarding():
                        # On Python 3.11 a task in which a task group has failed can no longer time out.
                        await asyncio.create_task(work(hold))
                log.warning("This node has lost its lease on %s, and lets go.", name)

    async def _keep_beating(self) -> None:
        while True:
            self._hurry.clear()
            try:
                await self._beat()
            except Unreachable:
                pass  # The store has said so.
            except Exception as error:
                log.warning(
                    "The leases were not renewed: %s", error, exc_info=not isinstance(error, StoreError)
                )
            with suppress(TimeoutError):
                async with asyncio.timeout(BEAT_S if self._wanted else None):
                    await self._hurry.wait()

    async def _beat(self) -> None:
        """Renew, release and take, all in one write."""
        until, renewed, taken = await self._store.write(self._settle, urgent=True)
        for name, hold in self._holds.items():
            if name in renewed:
                hold.extend(until)
            else:
                hold.end()
        for name, epoch in taken.items():
            if name in self._wanted and not self._wanted[name].done():
                self._holds[name] = Hold(self._store, name, epoch, until)
                self._wanted[name].set_result(self._holds[name])

    def _settle(self, tx: Transaction) -> tuple[float, set[str], dict[str, int]]:
        until, now, node = monotonic() + TERM_S, tx.leases.now(), self._store.node
        expires_at = now + timedelta(seconds=TERM_S)
        leases = {each.id: each for each in tx.leases.find()}
        ours = {name for name, lease in leases.items() if lease.node == node}
        if unwanted := tuple(ours - self._wanted.keys()):
            tx.leases.update_all({"id": unwanted}, node="")
        tx.leases.update_all({"node": node}, expires_at=expires_at)
        taken = {
            name: self._take(tx, name, leases.get(name), expires_at)
            for name in self._wanted.keys() - self._holds.keys()
            if name not in leases or self._is_free(leases[name], now)
        }
        self._overdue = {
            (each.id, each.expires_at): self._overdue.get((each.id, each.expires_at), now)
            for each in leases.values()
            if each.expires_at <= now
        }
        self.seen = {name: each for name, each in leases.items() if each.node and each.expires_at > now}
        return until, ours, taken

    def _is_free(self, lease: Lease, now: datetime) -> bool:
        """After an outage every lease has expired, so its holder gets a moment to come back."""
        noticed_at = self._overdue.get((lease.id, lease.expires_at), now)
        return lease.node in ("", self._store.node) or (now - noticed_at).total_seconds() >= BEAT_S

    def _take(self, tx: Transaction, name: str, old: Lease | None, expires_at: datetime) -> int:
        tx.leases.delete(id=name)
        tx.leases.delete_expired_before(expires_at - KEPT_AFTER_EXPIRY)
        epoch = old.epoch + 1 if old else 1
        tx.leases.add(
            Lease(id=name, node=self._store.node, host=self.host, epoch=epoch, expires_at=expires_at)
        )
        return epoch

    def _release_all(self, tx: Transaction) -> None:
        tx.leases.update_all({"node": self._store.node}, node="")


@asynccontextmanager
async def _meanwhile(work: Callable[[], Coroutine[None, None, object]] | None) -> AsyncIterator[None]:
    async with asyncio.TaskGroup() as group:
        working = group.create_task(work()) if work else None
        yield
        if working:
            working.cancel()
