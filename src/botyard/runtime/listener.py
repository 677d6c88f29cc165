"""The yard's HTTP ports, which webhooks, connected machines and the site share."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import Literal, TypeAlias

from aiohttp import web
from aiohttp.http import HttpProcessingError

from botyard.channel import Misconfigured
from botyard.common.logs import get_logger, without_secrets
from botyard.definitions.bots import Http, YardSpec

Port: TypeAlias = Literal["http", "public"]
Handler: TypeAlias = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]
Site: TypeAlias = Callable[[web.BaseRequest, Port], Awaitable[web.StreamResponse]]

LARGEST_BODY = 1024 * 1024
CHANNELS = "/channels/"

log = get_logger(__name__)


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp logs a traceback for a malformed request, with which any stranger could fill the log."""
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, web.RequestPayloadError | HttpProcessingError) and without_secrets(record)


_server_log = logging.getLogger(f"{__name__}.server")
_server_log.addFilter(_is_our_fault)


class Listener:
    """It opens its ports only once something needs them. Every route checks its own callers."""

    def __init__(self, settings: YardSpec) -> None:
        self._settings = settings
        self._routes: dict[tuple[str, str], Handler] = {}
        self._site: Site | None = None
        self._opening = asyncio.Lock()
        self._ports = AsyncExitStack()
        self._addresses: dict[Port, str] = {}

    @property
    def outside_address(self) -> str:
        """Where other people's programs reach the yard, once it is listening."""
        return self._addresses.get("public") or self._addresses.get("http", "")

    async def add(self, method: str, path: str, handler: Handler) -> str:
        """On both ports. Returns the route's address."""
        self._routes[method, path] = handler
        await self._open()
        return f"{self.outside_address}{path}"

    def remove(self, method: str, path: str) -> None:
        self._routes.pop((method, path), None)

    async def add_site(self, site: Site) -> str:
        """It gets what no route takes. Returns its address: a spare one, if another yard has the port."""
        self._site = site
        try:
            await self._open()
        except Misconfigured as problem:
            log.warning("The console is on a spare port, because the yard %s.", problem)
            return await self._listen(self._ports, "http", Http(port=0))
        return self._addresses["http"]

    async def aclose(self) -> None:
        async with self._opening:
            await self._ports.aclose()

    async def _open(self) -> None:
        """Cancelled halfway, asyncio would leave a port listening that nobody can close or use."""
        await asyncio.shield(self._open_once())

    async def _open_once(self) -> None:
        wanted: dict[Port, Http | None] = {"http": self._settings.http, "public": self._settings.public}
        async with self._opening, AsyncExitStack() as ports:
            if not self._addresses:
                self._addresses = {
                    key: await self._listen(ports, key, at) for key, at in wanted.items() if at
                }
                self._ports.push_async_exit(ports.pop_all())

    async def _listen(self, ports: AsyncExitStack, key: Port, at: Http) -> str:
        app = web.Application(client_max_size=LARGEST_BODY)
        app.router.add_route("*", "/{path:.*}", partial(self._handle, key))
        runner = web.AppRunner(app, access_log=None, logger=_server_log, shutdown_timeout=2)
        await runner.setup()
        ports.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, at.host, at.port).start()
        except OSError as error:
            raise Misconfigured(
                f"cannot listen on {at.host}:{at.port} ({error.strerror}). Change yard.{key} in bot.yaml"
            ) from None
        return at.model_copy(update={"port": runner.addresses[0][1]}).address

    async def _handle(self, port: Port, request: web.Request) -> web.StreamResponse:
        if handler := self._routes.get((request.method, request.path)):
            return await handler(request)
        if request.method == "POST" and request.path.startswith(CHANNELS):
            return web.Response(
                status=503
            )  # The channel may be restarting, and its platform should try again.
        if methods := [method for method, path in self._routes if path == request.path]:
            raise web.HTTPMethodNotAllowed(request.method, methods)
        try:
            return await self._site(request, port) if self._site else web.Response(status=404)
        except web.RequestPayloadError:
            return web.Response(status=400, text="The body could not be decoded.")
