"""Delivering payloads to the bot, over Socket Mode or signed HTTP."""

import asyncio
import hmac
import json
import time
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal
from urllib.parse import urlencode
from uuid import uuid4

import aiohttp
from aiohttp import web

from botyard.testing.slack.workspace import APP, SIGNING_SECRET, Json

HTTP_RETRY_PAUSE = 0.1


@dataclass(eq=False)
class Envelope:
    kind: Literal["events_api", "interactive", "slash_commands"]
    payload: Json
    after: "Envelope | None" = None
    """It is held back until that one has been acknowledged."""
    beside: "Envelope | None" = None
    """It is sent at the same moment as that one."""
    id: str = field(default_factory=lambda: str(uuid4()))
    tries: int = 0
    due: float = 0


def signed_headers(body: bytes, timestamp: int, secret: str = SIGNING_SECRET) -> dict[str, str]:
    digest = hmac.new(secret.encode(), f"v0:{timestamp}:".encode() + body, "sha256").hexdigest()
    return {"x-slack-request-timestamp": str(timestamp), "x-slack-signature": f"v0={digest}"}


class Courier:
    """Retries each event until it is acknowledged, without Slack's minutes in between.

    Presses and slash commands get one try, and are lost if the bot is down.
    """

    def __init__(self) -> None:
        self.events_url: str | None = None
        self.ack_timeout = 3.0
        self.waiting: list[Envelope] = []
        self.acknowledged: list[Envelope] = []
        self.sockets: list[web.WebSocketResponse] = []
        self._sent: dict[str, Envelope] = {}
        self._tickets: set[str] = set()
        self._news = asyncio.Event()

    def add(self, *envelopes: Envelope) -> None:
        for envelope in envelopes:
            if self.events_url or self.sockets:
                self.waiting.append(envelope)
            elif envelope.kind == "events_api":
                envelope.tries = 1  # The first try found no socket, so the bot will only see a retry.
                self.waiting.append(envelope)
        self._news.set()

    def ticket(self) -> str:
        self._tickets.add(ticket := str(uuid4()))
        return ticket

    async def serve_socket(self, request: web.Request) -> web.StreamResponse:
        if (ticket := request.query.get("ticket", "")) not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(ticket)
        socket = web.WebSocketResponse(timeout=0.1)
        hello = {
            "type": "hello",
            "num_connections": len(self.sockets) + 1,
            "connection_info": {"app_id": APP},
        }
        with suppress(ConnectionError):
            await socket.prepare(request)
            await socket.send_json(hello)
            self.sockets.append(socket)
            try:
                self._retry_now()
                async for frame in socket:
                    if frame.type is aiohttp.WSMsgType.TEXT:
                        self._acknowledge(self._sent[frame.json()["envelope_id"]])
            finally:
                self.sockets.remove(socket)
        return socket

    async def run(self) -> None:
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True)) as session:
            while True:
                self._news.clear()
                if self.events_url:
                    await self._post_due(session, self.events_url)
                elif self.sockets:
                    with suppress(ConnectionError):
                        await self._send_due(self.sockets[-1])
                with suppress(TimeoutError):
                    async with asyncio.timeout(HTTP_RETRY_PAUSE):
                        await self._news.wait()

    async def _send_due(self, socket: web.WebSocketResponse) -> None:
        for envelope in self._due():
            frame: Json = {"type": envelope.kind, "envelope_id": envelope.id, "payload": envelope.payload}
            if envelope.kind == "events_api":
                retries = min(envelope.tries, 3)
                frame.update(retry_attempt=retries, retry_reason="timeout" if retries else "")
            envelope.due = time.monotonic() + self.ack_timeout
            self._count_try(envelope)
            await socket.send_json(frame)

    async def _post_due(self, session: aiohttp.ClientSession, url: str) -> None:
        failed = False
        for first, together in groupby(self._due(), key=lambda envelope: envelope.beside or envelope):
            # Events wait behind one that failed, so that a test can count on their order.
            if not (failed and first.kind == "events_api"):
                failed |= not all(await asyncio.gather(*(self._post(session, url, e) for e in together)))

    async def _post(self, session: aiohttp.ClientSession, url: str, envelope: Envelope) -> bool:
        body, content_type = json.dumps(envelope.payload), "application/json"
        if envelope.kind != "events_api":
            form = {"payload": body} if envelope.kind == "interactive" else envelope.payload
            body, content_type = urlencode(form), "application/x-www-form-urlencoded"
        headers = {"content-type": content_type, **signed_headers(body.encode(), int(time.time()))}
        if envelope.tries:
            headers |= {
                "x-slack-retry-num": str(min(envelope.tries, 3)),
                "x-slack-retry-reason": "http_error",
            }
        self._count_try(envelope)
        with suppress(aiohttp.ClientError, TimeoutError):
            timeout = aiohttp.ClientTimeout(total=self.ack_timeout)
            async with session.post(url, data=body.encode(), headers=headers, timeout=timeout) as response:
                if 200 <= response.status < 300:
                    self._acknowledge(envelope)
                    return True
        return False

    def _due(self) -> list[Envelope]:
        now = time.monotonic()
        return [each for each in self.waiting if each.due <= now and each.after not in self.waiting]

    def _count_try(self, envelope: Envelope) -> None:
        envelope.tries += 1
        self._sent[envelope.id] = envelope
        if envelope.kind != "events_api" and envelope in self.waiting:
            self.waiting.remove(envelope)

    def _acknowledge(self, envelope: Envelope) -> None:
        self.acknowledged.append(envelope)
        if envelope in self.waiting:
            self.waiting.remove(envelope)
        self._news.set()

    def _retry_now(self) -> None:
        for envelope in self.waiting:
            envelope.due = 0
        self._news.set()
