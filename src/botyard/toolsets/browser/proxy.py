"""The browser's only way to the network: a SOCKS5 proxy on loopback that asks the guard."""

import asyncio
import socket
from asyncio import StreamReader, StreamWriter
from contextlib import closing, suppress
from typing import Self

import aiohappyeyeballs
from playwright.async_api import ProxySettings

from botyard.common.hosts import Hosts
from botyard.tools import ToolError
from botyard.toolsets.web.guard import resolve

CONNECT_S = 15
REMEMBERED = 200

_VERSION = b"\x05"
_NO_AUTHENTICATION = b"\x05\x00"
_CONNECT_BY_NAME = b"\x05\x01\x00\x03"
"""How Chromium asks for every host, even one that is an address."""
_GRANTED = b"\x05\x00\x00\x01" + bytes(6)
_NOT_ALLOWED = b"\x05\x02\x00\x01" + bytes(6)


class Proxy:
    def __init__(self, hosts: Hosts) -> None:
        self._hosts = hosts
        self._clients: set[asyncio.Task[None]] = set()
        self.failures: dict[tuple[str, int], str] = {}
        """Why the latest connection to a host and port failed. SOCKS has no way to tell Chromium."""

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        for client in self._clients:
            client.cancel()
        await asyncio.gather(*self._clients, return_exceptions=True)

    @property
    def settings(self) -> ProxySettings:
        port = self._server.sockets[0].getsockname()[1]
        # Without this rule, Chromium goes straight to loopback and link-local addresses.
        return {"server": f"socks5://127.0.0.1:{port}", "bypass": "<-loopback>"}

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        client = asyncio.create_task(self._serve(reader, writer))
        self._clients.add(client)
        client.add_done_callback(self._clients.discard)

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError):
            async with asyncio.timeout(CONNECT_S):
                destination = await _destination(reader, writer)
            self.failures.pop(destination, None)
            try:
                far_reader, far_writer = await self._connect(*destination)
            except ToolError as error:
                self.failures[destination] = str(error)
                if len(self.failures) > REMEMBERED:
                    del self.failures[next(iter(self.failures))]
                writer.write(_NOT_ALLOWED)
                return
            with closing(far_writer):
                writer.write(_GRANTED)
                await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    async def _connect(self, host: str, port: int) -> tuple[StreamReader, StreamWriter]:
        try:
            async with asyncio.timeout(CONNECT_S):
                addresses = await resolve(host, port, self._hosts)
                candidates = [
                    socket.getaddrinfo(each, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)[0]
                    for each in addresses
                ]
                connected = await aiohappyeyeballs.start_connection(candidates, happy_eyeballs_delay=0.25)
                return await asyncio.open_connection(sock=connected)
        except OSError as error:
            why = "it did not answer" if isinstance(error, TimeoutError) else "nothing accepts the connection"
            raise ToolError(f"Could not connect to {host} on port {port}: {why}.") from None


async def _destination(reader: StreamReader, writer: StreamWriter) -> tuple[str, int]:
    async def expect(wanted: bytes) -> None:
        if await reader.readexactly(len(wanted)) != wanted:
            raise ConnectionError("The client is not Chromium.")

    async def counted() -> bytes:
        return await reader.readexactly(ord(await reader.readexactly(1)))

    await expect(_VERSION)
    await counted()  # The ways in which it could authenticate.
    writer.write(_NO_AUTHENTICATION)
    await expect(_CONNECT_BY_NAME)
    return (await counted()).decode("latin-1"), int.from_bytes(await reader.readexactly(2))


async def _copy(reader: StreamReader, writer: StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while chunk := await reader.read(65536):
            writer.write(chunk)
            await writer.drain()
