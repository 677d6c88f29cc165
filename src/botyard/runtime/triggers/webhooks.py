"""Takes the requests that fire triggers."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from aiohttp import web

from botyard.common.logs import get_logger
from botyard.common.templates import TemplateError
from botyard.definitions.triggers import WebhookSpec
from botyard.runtime.facilities import Facilities
from botyard.runtime.listener import Listener
from botyard.runtime.setup import Setup
from botyard.runtime.triggers import deliveries
from botyard.runtime.triggers.declared import stored
from botyard.runtime.triggers.firing import fire
from botyard.runtime.triggers.viewing import webhook_path
from botyard.store import StoreError, Transaction
from botyard.store.records import Receipt, new_id

BODY_TIMEOUT_S = 20
MINUTE = timedelta(minutes=1)

log = get_logger(__name__)


class Refused(Exception):
    def __init__(self, status: int, why: str) -> None:
        super().__init__(why)
        self.status = status


class Webhooks:
    def __init__(self, facilities: Facilities, setup: Callable[[], Setup], listener: Listener) -> None:
        self._facilities = facilities
        self._setup = setup
        self._listener = listener
        self._paths: set[str] = set()
        self._warned: dict[tuple[str, int], datetime] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            for path in self._paths:
                self._listener.remove("POST", path)

    async def match_setup(self) -> None:
        """Bring the routes into line with the files."""
        wanted = {
            webhook_path(bot.id, each.id): partial(self._handle, bot.id, each.id)
            for bot in self._setup().bots.values()
            for each in bot.triggers
            if each.enabled and each.webhook and each.webhook.is_on
        }
        for path in self._paths - wanted.keys():
            self._listener.remove("POST", path)
        self._paths &= wanted.keys()
        for path in sorted(wanted.keys() - self._paths):
            log.info("Webhook at %s", await self._listener.add("POST", path, wanted[path]))
            self._paths.add(path)

    async def _handle(self, bot_id: str, name: str, request: web.BaseRequest) -> web.Response:
        try:
            return await self._accept(bot_id, name, request)
        except Refused as refusal:
            self._warn(request.path, refusal)
            headers = {"Retry-After": "60"} if refusal.status in (429, 503) else None
            return web.json_response({"error": str(refusal)}, status=refusal.status, headers=headers)

    async def _accept(self, bot_id: str, name: str, request: web.BaseRequest) -> web.Response:
        setup = self._setup()
        trigger = setup.bots[bot_id].trigger(name) if bot_id in setup.bots else None
        if trigger is None or (spec := trigger.webhook) is None:
            raise Refused(404, "There is no such webhook.")
        body = await _authentic_body(spec, request)
        if request.content_type.startswith("multipart/"):
            raise Refused(415, "Send JSON, a URL-encoded form or plain text.")
        try:
            payload = deliveries.parse_body(body, request.content_type)
        except ValueError as error:
            raise Refused(400, f"The body cannot be read: {error}.") from None
        headers = deliveries.harmless_headers(spec, request.headers)
        try:
            key = deliveries.delivery_id(spec, payload, headers)
        except TemplateError as error:
            key = None  # Better a repeat than a loss.
            self._warn(
                request.path, Refused(202, f"Its delivery_id failed, so a repeat would fire too. {error}")
            )
        take = partial(_take, setup, bot_id, name, spec, key or new_id(), payload, headers)
        try:
            async with self._facilities.store.promptly():
                is_new = await self._facilities.store.write(take)
        except StoreError:
            raise Refused(503, "It could not be stored. Send it again.") from None
        return web.json_response(
            {"status": "accepted" if is_new else "repeat"}, status=202 if is_new else 200
        )

    def _warn(self, path: str, refusal: Refused) -> None:
        """Once a minute for each reason, so that a stranger cannot fill the log."""
        now, last = self._facilities.clock.now(), self._warned.get((path, refusal.status))
        if last is None or now - last >= MINUTE:
            self._warned[path, refusal.status] = now
            log.warning("%s answered %d: %s", path, refusal.status, refusal)


async def _authentic_body(spec: WebhookSpec, request: web.BaseRequest) -> bytes:
    header = deliveries.proof_header(spec)
    offered = request.headers.get(header, "")
    unproven = Refused(401, f"The {header} header is missing or wrong.")
    if not offered or (spec.auth == "bearer" and not deliveries.is_authentic(spec, offered, b"")):
        raise unproven
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            while max(len(body), request.content_length or 0) <= spec.max_bytes:
                if not (chunk := await request.content.readany()):
                    break
                body += chunk
            else:
                raise Refused(413, f"The body is over {spec.max_bytes:,} bytes (max_bytes).")
    except TimeoutError:
        raise Refused(408, f"The body did not arrive in {BODY_TIMEOUT_S} seconds.") from None
    except (web.RequestPayloadError, ConnectionError):
        raise Refused(400, "The body is cut short or wrongly encoded.") from None
    if not deliveries.is_authentic(spec, offered, bytes(body)):
        raise unproven
    return bytes(body)


def _take(
    setup: Setup,
    bot_id: str,
    name: str,
    spec: WebhookSpec,
    key: str,
    payload: Any,
    headers: dict[str, str],
    tx: Transaction,
) -> bool:
    """False for a repeat. Only what is accepted counts towards the rate."""
    sender: dict[str, Any] = {"bot": bot_id, "principal": f"webhook:{name}"}
    if tx.receipts.first(bot=bot_id, channel="webhook", key=f"{name} {key}"):
        return False
    if tx.receipts.count_between(tx.now - MINUTE, tx.now, **sender) >= spec.per_minute:
        raise Refused(429, f"It takes {spec.per_minute} deliveries a minute (per_minute).")
    tx.receipts.add(
        Receipt(**sender, channel="webhook", key=f"{name} {key}", sent_at=tx.now, created_at=tx.now)
    )
    fire(tx, setup, stored(tx, setup.bots[bot_id], name), tx.now, payload, headers)
    return True
