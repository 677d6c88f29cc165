"""One session with a server, in a task of its own: the SDK's client must close in the task that opened it."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from importlib.metadata import version
from typing import Protocol

import anyio
import mcp_types as mcp
from mcp import Client, ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.client import Transport
from mcp.client.oauth import OAuthError
from mcp.client.subscriptions import SubscriptionLost
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger
from botyard.tools import Arguments
from botyard.toolsets.mcp.listing import list_tools, vet_listings

OPEN_S = 120
"""A first start through npx or uvx downloads the server."""
PING_S = 10
PAUSE_S = 5
"""Between two tries at following the server's changes."""

_WE = mcp.Implementation(name="botyard", version=version("botyard"))

log = get_logger(__name__)


class Way(Protocol):
    """How a server is reached."""

    @property
    def name(self) -> str: ...

    def prepared(self) -> AbstractAsyncContextManager[Callable[[], Transport]]:
        """Holds whatever its transports need."""

    def explain(self, error: BaseException) -> str: ...


class Connection:
    """It offers a server nothing: no sampling, roots or elicitation."""

    def __init__(self, way: Way, on_listed: Callable[[list[mcp.Tool]], None] | None = None) -> None:
        self._way = way
        self._on_listed = on_listed
        self._client: Client | None = None
        self._failure = "it has been stopped"
        self._settled = asyncio.Event()
        self._changed = asyncio.Event()
        self._calls = 0
        self._in_doubt = False
        # Cancelling the task instead could cut short the SDK's ending of the server's process.
        self._life = anyio.CancelScope(deadline=anyio.current_time() + OPEN_S)
        self._task = asyncio.create_task(self._run())

    async def opened(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise BotyardError(self._failure)
        return self._client

    async def aclose(self) -> None:
        self._life.cancel()
        await asyncio.wait([self._task])

    async def answers(self) -> bool:
        await self._settled.wait()
        if self._client is None or self._life.cancel_called:
            return False
        if self._calls and not self._in_doubt:
            return True  # It may be too busy to, and those calls would have failed if it were gone.
        try:
            async with asyncio.timeout(PING_S):
                if self._client.protocol_version in MODERN_PROTOCOL_VERSIONS:
                    await self._client.session.send_discover(self._client.protocol_version)
                else:
                    await self._client.session.send_ping()
        except (MCPError, OAuthError, ValidationError, TimeoutError) as error:
            return isinstance(error, MCPError) and error.code == mcp.METHOD_NOT_FOUND
        self._in_doubt = False
        return True

    async def call(self, name: str, arguments: Arguments) -> mcp.CallToolResult:
        client = await self.opened()
        self._calls += 1
        try:
            return await client.call_tool(name, dict(arguments))
        except (ConnectionClosedError, SessionNotFoundError):
            self._in_doubt = True
            raise
        finally:
            self._calls -= 1

    def explain(self, error: BaseException) -> str:
        error = _first(error)
        if isinstance(error, ValidationError):
            return "its answer is not valid MCP"
        return str(error) if isinstance(error, BotyardError) else self._way.explain(error).rstrip(".")

    async def _run(self) -> None:
        try:
            async with self._way.prepared() as transport:
                with self._life:
                    await self._talk(transport)
                if self._life.deadline <= anyio.current_time():
                    raise TimeoutError(f"it did not answer within {OPEN_S} s")
        except Exception as error:
            self._failure = self.explain(error)
        finally:
            self._settled.set()

    async def _talk(self, transport: Callable[[], Transport]) -> None:
        try:
            await self._session(transport(), "auto")
        except Exception as error:
            hung_up = isinstance(first := _first(error), ConnectionClosedError) and not first.__cause__
            if self._settled.is_set() or not hung_up:
                raise
            # Some older servers quit if asked for their version before the handshake.
            await self._session(transport(), "legacy")

    async def _session(self, transport: Transport, mode: str) -> None:
        async with Client(
            transport,
            mode=mode,
            client_info=_WE,
            message_handler=self._hear,
            middleware=[vet_listings],
            validate_tool_results=False,  # The tool has run by then, and an error would invite a repeat.
        ) as client:
            if self._on_listed:
                self._on_listed(await list_tools(client))
            self._client, self._life.deadline = client, float("inf")
            self._settled.set()
            try:
                async with anyio.create_task_group() as tasks:
                    if self._on_listed:
                        tasks.start_soon(self._subscribe, client)
                        tasks.start_soon(self._relist, client, self._on_listed)
                    await anyio.sleep_forever()
            finally:
                self._client = None

    async def _hear(self, message: object) -> None:
        if isinstance(message, mcp.ToolListChangedNotification):
            self._changed.set()

    async def _subscribe(self, client: Client) -> None:
        """Newer servers tell of changes only when asked to."""
        tools = client.server_capabilities.tools
        while tools and tools.list_changed and client.protocol_version in MODERN_PROTOCOL_VERSIONS:
            with suppress(MCPError, OAuthError, SubscriptionLost):
                async with client.listen(tools_list_changed=True) as changes:
                    self._changed.set()  # For any that came while nobody listened.
                    async for _ in changes:
                        self._changed.set()
            await anyio.sleep(PAUSE_S)

    async def _relist(self, client: Client, on_listed: Callable[[list[mcp.Tool]], None]) -> None:
        while await self._changed.wait():
            self._changed.clear()
            try:
                on_listed(await list_tools(client))
            except (MCPError, OAuthError, ValidationError, BotyardError) as error:
                log.warning("%s keeps its last list of tools: %s", self._way.name, self.explain(error))


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
