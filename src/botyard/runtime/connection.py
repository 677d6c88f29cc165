"""What the yard does for one run of an adapter."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from aiohttp import web

from botyard.channel import Incoming, WebhookHandler, WebhookRequest
from botyard.common.logs import get_logger
from botyard.common.words import Address
from botyard.runtime import intake
from botyard.runtime.cluster.leases import Hold
from botyard.runtime.listener import CHANNELS
from botyard.store import Transaction

if TYPE_CHECKING:
    from botyard.runtime.links import Links

log = get_logger(__name__)


class Connection:
    """An adapter's `Host`. With a hold, its writes are fenced. Without one, it is standing by."""

    def __init__(self, links: "Links", bot: str, name: str, hold: Hold | None) -> None:
        self.clock = links.clock
        self.identity = ""
        self.is_ready = asyncio.Event()
        self.takes_requests = False
        self._links = links
        self._store = links.store
        self._bot = bot
        self._name = name
        self._hold = hold
        self._path = f"{CHANNELS}{bot}/{name}"

    def __str__(self) -> str:
        return f"{self._bot} on {self._name}"

    def close(self) -> None:
        self._links.listener.remove("POST", self._path)

    async def receive(self, *events: Incoming) -> None:
        setup = self._links.setup()

        def take_in(tx: Transaction) -> None:
            for event in events:
                event = event if self._hold else replace(event, checkpoint=self._news(tx, event.checkpoint))
                intake.receive(tx, setup, self._bot, self._name, event)

        async with self._store.promptly():
            await self._write(take_in)

    def ready(self, identity: str) -> None:
        log.info("%s: %s as %s", self, "connected" if self._hold else "standing by", identity)
        self.identity = identity
        self.is_ready.set()

    def warn(self, problem: str) -> None:
        log.warning("%s: %s", self, problem)

    async def checkpoints(self) -> dict[str, str]:
        saved = await self._store.read(lambda tx: tx.checkpoints.find(bot=self._bot, channel=self._name))
        return {each.key: each.value for each in saved}

    async def save(self, checkpoint: Mapping[str, str]) -> None:
        await self._write(
            lambda tx: intake.save_checkpoint(
                tx, self._bot, self._name, checkpoint if self._hold else self._news(tx, checkpoint)
            )
        )

    async def room_moved(self, old_room: str, new_room: str) -> None:
        await self._write(lambda tx: tx.move_room(Address(self._bot, self._name, old_room), new_room))

    async def serve_webhook(self, handler: WebhookHandler) -> None:
        async def handle(request: web.BaseRequest) -> web.Response:
            headers = {name.lower(): value for name, value in request.headers.items()}
            response = await handler(WebhookRequest(headers, await request.read()))
            return web.Response(
                status=response.status, text=response.body, content_type=response.content_type
            )

        self.takes_requests = True
        log.info("%s: webhook at %s", self, await self._links.listener.add("POST", self._path, handle))

    async def _write(self, change: Callable[[Transaction], None]) -> None:
        await (self._hold or self._store).write(change)

    def _news(self, tx: Transaction, checkpoint: Mapping[str, str]) -> dict[str, str]:
        """Nothing fences a node that stands by, so it may only move a checkpoint forward."""
        rows = tx.checkpoints.find(bot=self._bot, channel=self._name, key=tuple(checkpoint))
        saved = {each.key: each.value for each in rows}
        return {key: value for key, value in checkpoint.items() if value > saved.get(key, "")}
