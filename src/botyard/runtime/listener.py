"""The yard's HTTP ports, which webhooks and connected machines share."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import TypeAlias

from aiohttp import web

from botyard.channel import Misconfigured
from botyard.definitions.bots import Http, YardSpec

Handler: TypeAlias = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

LARGEST_BODY = 1024 * 1024
CHANNELS = "/channels/"


class Listener:
    """It opens its ports only once something needs them. Every route checks its own callers."""

    def __init__(self, settings: YardSpec) -> None:
        self._settings = settings
        self._routes: dict[tuple[str, str], Handler] = {}
        self._opening = asyncio.Lock()
        self._ports = AsyncExitStack()
        self._url = ""

    async def add(self, method: str, path: str, handler: Handler) -> str:
        """Returns the route's address."""
        self._routes[method, path] = handler
        async with self._opening:
            if not self._url:
                await self._open()
        return f"{self._url}{path}"

    def remove(self, method: str, path: str) -> None:
        self._routes.pop((method, path), None)

    async def aclose(self) -> None:
        await self._ports.aclose()

    async def _open(self) -> None:
        async with AsyncExitStack() as ports:
            url = await self._listen(ports, "http", self._settings.http)
            if self._settings.public:
                url = await self._listen(ports, "public", self._settings.public)
            self._ports, self._url = ports.pop_all(), url

    async def _listen(self, ports: AsyncExitStack, key: str, at: Http) -> str:
        app = web.Application(client_max_size=LARGEST_BODY)
        app.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
        await runner.setup()
        ports.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, at.host, at.port).start()
        except OSError as error:
            raise Misconfigured(
                f"cannot listen on {at.host}:{at.port} ({error.strerror}). Change yard.{key} in bot.yaml"
            ) from None
        return f"http://{at.host}:{runner.addresses[0][1]}"

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        if handler := self._routes.get((request.method, request.path)):
            return await handler(request)
        # A channel may be restarting, and its platform should try again.
        restarting = request.method == "POST" and request.path.startswith(CHANNELS)
        return web.Response(status=503 if restarting else 404)
