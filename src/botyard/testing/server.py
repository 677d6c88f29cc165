"""What the loopback fakes share."""

import asyncio
import socket
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from inspect import isawaitable
from typing import Self, TypeVar

from aiohttp import web

T = TypeVar("T")


async def until(condition: Callable[[], T | Awaitable[T] | None], timeout: float = 60) -> T:
    """Poll until the condition gives something true, and return that."""
    async with asyncio.timeout(timeout):
        while True:
            value = condition()
            found = await value if isawaitable(value) else value
            if found:
                return found
            await asyncio.sleep(0.01)


@contextmanager
def reserved_port() -> Iterator[int]:
    """A port for a server that starts later, or restarts."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        # Only Linux lets it listen on a port that we hold, which keeps it from everybody else.
        if sys.platform != "linux":
            holder.close()
        yield port


class LoopbackServer:
    """An HTTP server on a free port of 127.0.0.1, which runs inside `async with`."""

    url: str

    def __init__(self) -> None:
        self.app = web.Application(client_max_size=64 * 1024 * 1024)

    async def __aenter__(self) -> Self:
        self._runner = web.AppRunner(self.app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()
