"""The only way to the network for a browser or a sandbox: a proxy that asks the guard."""

import asyncio
import socket
from asyncio import StreamReader, StreamWriter
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Self, TypeAlias

import aiohappyeyeballs

from botyard.common.errors import BotyardError
from botyard.common.hosts import Hosts
from botyard.tools import ToolError
from botyard.toolsets.web.guard import check_host, resolve
from botyard.toolsets.web.handshakes import handshake

CurrentHosts: TypeAlias = Callable[[], Awaitable[Hosts]]

CONNECT_S = 15
REMEMBERED = 200


class Proxy:
    """It speaks SOCKS5 and HTTP, on a Unix socket if `path` names one, and else on loopback."""

    def __init__(
        self,
        hosts: CurrentHosts,
        path: Path | None = None,
        on_failure: Callable[[BotyardError], None] = lambda _: None,
    ) -> None:
        self._hosts = hosts
        self._path = path
        self._on_failure = on_failure
        self._clients: set[asyncio.Task[None]] = set()
        self.failures: dict[tuple[str, int], BotyardError] = {}
        """Why the latest connection to a host and port failed. SOCKS has no way to tell its client."""

    async def __aenter__(self) -> Self:
        if self._path:
            self._server = await asyncio.start_unix_server(self._accept, self._path)
        else:
            self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        for client in self._clients:
            client.cancel()
        await asyncio.gather(*self._clients, return_exceptions=True)

    @property
    def port(self) -> int:
        return int(self._server.sockets[0].getsockname()[1])

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        client = asyncio.create_task(self._serve(reader, writer))
        self._clients.add(client)
        client.add_done_callback(self._clients.discard)

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError):
            async with asyncio.timeout(CONNECT_S):
                wish = await handshake(reader, writer)
            destination = wish.host, wish.port
            self.failures.pop(destination, None)
            try:
                far_reader, far_writer = await self._connect(*destination)
            except BotyardError as error:
                self._fail(destination, error)
                writer.write(wish.refusal(error))
                return
            with closing(far_writer):
                writer.write(wish.granted)
                far_writer.write(wish.opening)
                copy = partial(self._copy, destination)
                await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    async def _connect(self, host: str, port: int) -> tuple[StreamReader, StreamWriter]:
        try:
            async with asyncio.timeout(CONNECT_S):
                addresses = await resolve(host, port, await self._hosts())
                candidates = [
                    socket.getaddrinfo(each, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)[0]
                    for each in addresses
                ]
                connected = await aiohappyeyeballs.start_connection(candidates, happy_eyeballs_delay=0.25)
                return await asyncio.open_connection(sock=connected)
        except OSError as error:
            why = "it did not answer" if isinstance(error, TimeoutError) else "nothing accepts the connection"
            raise ToolError(f"Could not connect to {host} on port {port}: {why}.") from None

    async def _copy(self, destination: tuple[str, int], reader: StreamReader, writer: StreamWriter) -> None:
        with closing(writer), suppress(OSError):
            while chunk := await reader.read(65536):
                try:  # A connection that is kept alive must not outlast its host's being revoked.
                    check_host(destination[0], await self._hosts())
                except BotyardError as error:
                    self._fail(destination, error)
                    return
                writer.write(chunk)
                await writer.drain()

    def _fail(self, destination: tuple[str, int], error: BotyardError) -> None:
        self.failures[destination] = error
        if len(self.failures) > REMEMBERED:
            del self.failures[next(iter(self.failures))]
        self._on_failure(error)
