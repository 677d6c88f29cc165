"""Keeps going whatever a served toolset needs: an MCP client, or a compiled component."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TypeAlias

from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger
from botyard.common.secrets import redact
from botyard.runtime.facilities import Facilities
from botyard.tools import Listing, Mount

START_S = 30
RESTART_S = 2
"""How long a turn waits for a server's first start, and for a later one."""
REST = timedelta(seconds=5)
"""How long a server that failed is left alone."""

Serve: TypeAlias = Callable[[Mount, Facilities, Callable[[Listing], None]], Awaitable[None]]
"""Runs until it is cancelled, and publishes each listing. It raises `BotyardError` if it cannot go on."""

log = get_logger(__name__)


@dataclass
class _Server:
    task: asyncio.Task[None] = field(init=False)
    listing: Listing = field(
        default_factory=lambda: Listing(problem="it has not started yet, or has just been changed")
    )
    answered: asyncio.Event = field(default_factory=asyncio.Event)
    wait_until: float = 0
    failed_at: datetime | None = None


class Servers:
    def __init__(self, serve: Serve) -> None:
        self.version = 0
        """Raised whenever a listing changes."""
        self._serve = serve
        self._servers: dict[Mount, _Server] = {}
        self._stopping: set[asyncio.Task[None]] = set()

    def listing(self, mount: Mount) -> Listing:
        return (self._servers.get(mount) or _Server()).listing

    def are_ready(self, mounts: Collection[Mount]) -> bool:
        servers = [self._servers.get(mount) for mount in mounts]
        return all(each and each.answered.is_set() and not each.task.done() for each in servers)

    async def ready(self, mounts: Collection[Mount], facilities: Facilities) -> None:
        """Start those that are not running, and give them a while to list their tools."""
        for server in [self._running(mount, facilities) for mount in mounts]:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(server.wait_until):
                    await server.answered.wait()

    async def keep_only(self, wanted: Collection[Mount]) -> None:
        """It also waits for any that an interrupted call left stopping, so that no process is orphaned."""
        for mount in self._servers.keys() - wanted:
            task = self._servers.pop(mount).task
            task.cancel()
            task.add_done_callback(self._stopping.discard)
            self._stopping.add(task)
            self.version += 1
        if self._stopping:
            await asyncio.wait(self._stopping)

    def _running(self, mount: Mount, facilities: Facilities) -> _Server:
        patience = RESTART_S if mount in self._servers else START_S
        server = self._servers.get(mount)
        if server and (server.failed_at is None or facilities.clock.now() < server.failed_at + REST):
            return server
        fresh = self._servers[mount] = _Server(wait_until=asyncio.get_running_loop().time() + patience)
        fresh.listing = server.listing if server else fresh.listing
        fresh.task = asyncio.create_task(self._run(mount, fresh, facilities))
        return fresh

    async def _run(self, mount: Mount, server: _Server, facilities: Facilities) -> None:
        def publish(listing: Listing) -> None:
            server.listing = listing
            server.answered.set()
            self.version += 1

        try:
            await self._serve(mount, facilities, publish)
        except Exception as error:
            if str(error) != server.listing.problem:
                unexpected = None if isinstance(error, BotyardError) else error
                log.warning("%s is withheld: %s", mount.name, error, exc_info=unexpected)
            server.failed_at = facilities.clock.now()
            publish(Listing(problem=redact(str(error))))
