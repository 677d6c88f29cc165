"""The two ways in which Slack delivers: Socket Mode and signed HTTP."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from slack_bolt import BoltResponse
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest

from botyard.channel import Host, Unavailable, WebhookHandler, WebhookRequest, WebhookResponse
from botyard_slack.api import APP_TOKEN_FIX, Api, Json, channel_errors

PING_INTERVAL = 5
LONGEST_DISCONNECT = 20
"""Seconds that the SDK gets to connect by itself. It would try for ever, even with a revoked token."""

# Bolt's warnings are about its own environment variables, which our settings override.
_bolt_log = logging.getLogger("botyard_slack.bolt")
_bolt_log.setLevel(logging.ERROR)


def bolt_app(api: Api, signing_secret: str, take: Callable[[Json], Awaitable[None]], host: Host) -> AsyncApp:
    """An app that acknowledges every payload, but only once `take` has returned."""

    async def commit(body: Json, next_: Callable[[], Awaitable[BoltResponse]]) -> BoltResponse:
        if body.get("type") == "url_verification":
            return await next_()
        try:
            await take(body)
        except Exception as error:
            host.warn(f"could not take an event, so it is not acknowledged: {error}")
            return BoltResponse(status=500)
        return BoltResponse(status=200)

    # This hook comes after the signature check and before Bolt's authorization step,
    # which calls auth.test on the first event and, if that fails, acknowledges and drops the event.
    return AsyncApp(
        name="botyard_slack.app",  # Bolt gives the logger of this name the level of `logger`.
        client=api.client,
        signing_secret=signing_secret,
        before_authorize=commit,
        logger=_bolt_log,
    )


def webhook(app: AsyncApp) -> WebhookHandler:
    async def handle(request: WebhookRequest) -> WebhookResponse:
        try:
            parsed = AsyncBoltRequest(body=request.body.decode(), headers=dict(request.headers))
        except (ValueError, TypeError, AttributeError, LookupError):  # Bolt parses before it verifies.
            return WebhookResponse(400, "This is not a Slack payload.")
        response = await app.async_dispatch(parsed)
        content_type = response.first_headers()["content-type"].partition(";")[0]
        return WebhookResponse(response.status, response.body, content_type)

    return handle


class Socket:
    def __init__(self, app: AsyncApp, app_token: str, host: Host, on_connect: Callable[[], None]) -> None:
        self._client = AsyncSocketModeHandler(app, app_token, ping_interval=PING_INTERVAL).client
        self._client.message_listeners.append(self._greet)
        self._host = host
        self._on_connect = on_connect
        self._greeted = asyncio.Event()

    async def connect(self) -> None:
        with channel_errors(token_fix=APP_TOKEN_FIX):
            # Asked for here because the SDK would hide a bad token behind endless retries.
            opened = await self._client.web_client.apps_connections_open(app_token=self._client.app_token)
            self._client.wss_uri = opened["url"]
            async with asyncio.timeout(LONGEST_DISCONNECT):
                await self._client.connect()  # type: ignore[no-untyped-call]
                await self._greeted.wait()

    async def watch(self) -> None:
        """Fail when the connection is lost and stays lost, so that the yard reports it and starts afresh."""
        seconds_down = 0
        while seconds_down < LONGEST_DISCONNECT:
            await asyncio.sleep(1)
            seconds_down = 0 if await self._client.is_connected() else seconds_down + 1
        raise Unavailable("The Socket Mode connection to Slack was lost.")

    async def close(self) -> None:
        await self._client.close()  # type: ignore[no-untyped-call]

    async def _greet(self, _client: object, frame: Json, _raw: str | None) -> None:
        if frame.get("type") != "hello":
            return
        # On a reconnection, Slack may still count the socket that this one replaces.
        if not self._greeted.is_set() and (count := frame.get("num_connections", 1)) > 1:
            self._host.warn(
                f"The Slack app has {count} sockets open, and each event goes to only one. "
                "Stop any other program that uses this app_token."
            )
        self._on_connect()
        self._greeted.set()
