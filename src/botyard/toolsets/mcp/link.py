"""Calls to a server that may restart at any moment."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing

import mcp_types as mcp
from mcp import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.client.oauth import OAuthError
from pydantic import ValidationError

from botyard.common.errors import BotyardError
from botyard.tools import Arguments, ToolError
from botyard.toolsets.mcp.connection import Connection

_REFUSALS = (mcp.INVALID_PARAMS, mcp.METHOD_NOT_FOUND)


class Link:
    """It connects when a call needs it to, and again once the connection is lost."""

    def __init__(self, connect: Callable[[], Connection]) -> None:
        self._connect = connect
        self._connection: Connection | None = None
        self._connecting = asyncio.Lock()
        self._why_ended: asyncio.Future[str] = asyncio.Future()

    async def run(self) -> None:
        """Connect now. Raises `BotyardError` as soon as a connection cannot be made."""
        async with aclosing(self):
            await self._live()
            raise BotyardError(await asyncio.shield(self._why_ended))

    async def aclose(self) -> None:
        self._end("it has been stopped")
        if self._connection:
            await self._connection.aclose()

    async def call(self, name: str, arguments: Arguments, *, repeatable: bool) -> mcp.CallToolResult:
        """It is sent a second time only if it is repeatable, or the server has said that it did not run."""
        may_retry = True
        while True:
            try:
                connection = await self._live()
            except BotyardError as error:
                raise ToolError(f"The server is not available, so the call did not run: {error}") from None
            try:
                return await connection.call(name, arguments)
            except (MCPError, OAuthError, ValidationError) as error:
                interrupted = repeatable and isinstance(error, ConnectionClosedError)
                if not (may_retry and (interrupted or isinstance(error, SessionNotFoundError))):
                    doubt = "" if repeatable or _is_refusal(error) else " Outcome unknown: it may have run."
                    raise ToolError(f"The call failed: {connection.explain(error)}.{doubt}") from None
                may_retry = False

    async def _live(self) -> Connection:
        """Asking first is what lets a write follow a restart: sent blindly, its fate would be unknown."""
        async with self._connecting:
            if self._connection and await self._connection.answers():
                return self._connection
            if self._connection:
                await self._connection.aclose()
            if self._why_ended.done():
                raise BotyardError(self._why_ended.result())
            self._connection = self._connect()
            try:
                await self._connection.opened()
            except BotyardError as error:
                self._end(str(error))
                raise
            return self._connection

    def _end(self, why: str) -> None:
        if not self._why_ended.done():
            self._why_ended.set_result(why)


def _is_refusal(error: Exception) -> bool:
    return isinstance(error, OAuthError | SessionNotFoundError) or (
        isinstance(error, MCPError) and error.code in _REFUSALS
    )
