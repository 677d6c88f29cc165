"""The one HTTP listener that every webhook shares."""

import asyncio

from aiohttp import web

from botyard.channel import Misconfigured, WebhookHandler, WebhookRequest
from botyard.common.logs import get_logger
from botyard.definitions.bots import Http

LARGEST_BODY = 1024 * 1024

log = get_logger(__name__)


class Listener:
    """It opens its port only once a channel needs it."""

    def __init__(self, http: Http) -> None:
        self._http = http
        self._handlers: dict[tuple[str, str], WebhookHandler] = {}
        self._runner: web.AppRunner | None = None
        self._opening = asyncio.Lock()
        self._url: str | None = None

    async def add(self, bot: str, channel: str, handler: WebhookHandler) -> None:
        async with self._opening:
            if self._runner is None:
                await self._open()
        self._handlers[bot, channel] = handler
        log.info("%s on %s: webhook at %s/channels/%s/%s", bot, channel, self._url, bot, channel)

    def remove(self, bot: str, channel: str) -> None:
        self._handlers.pop((bot, channel), None)

    async def close(self) -> None:
        if self._runner:
            await self._runner.cleanup()

    async def _open(self) -> None:
        app = web.Application(client_max_size=LARGEST_BODY)
        app.router.add_post("/channels/{bot}/{channel}", self._handle)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
        await runner.setup()
        try:
            await web.TCPSite(runner, self._http.host, self._http.port).start()
        except OSError as error:
            await runner.cleanup()
            where = f"{self._http.host}:{self._http.port}"
            raise Misconfigured(
                f"cannot listen on {where} ({error.strerror}). Change yard.http in bot.yaml"
            ) from None
        self._runner = runner
        self._url = f"http://{self._http.host}:{runner.addresses[0][1]}"

    async def _handle(self, request: web.Request) -> web.Response:
        handler = self._handlers.get((request.match_info["bot"], request.match_info["channel"]))
        if handler is None:
            # Not 404: the channel may be restarting, and the platform should try again.
            return web.Response(status=503)
        headers = {name.lower(): value for name, value in request.headers.items()}
        response = await handler(WebhookRequest(headers, await request.read()))
        return web.Response(status=response.status, text=response.body, content_type=response.content_type)
