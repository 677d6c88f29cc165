"""Keeps each bot's channels connected. One that fails says why, and never stops the others."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from aiohttp import web

from botyard.channel import (
    Channel,
    ChannelPlugin,
    ChannelSettings,
    Host,
    Incoming,
    Misconfigured,
    WebhookHandler,
    WebhookRequest,
)
from botyard.common.clock import Clock, backoff
from botyard.common.errors import BotyardError
from botyard.common.extras import import_extra
from botyard.common.logs import get_logger
from botyard.common.words import Address
from botyard.definitions.bots import BotSpec
from botyard.runtime import intake
from botyard.runtime.commands import menu
from botyard.runtime.listener import CHANNELS, Listener
from botyard.runtime.setup import Setup
from botyard.store import Store, StoreError

LONGEST_RESTART_WAIT_S = 300
"""Long enough that a restart loop stays under the platforms' daily limits on connecting."""
STEADY_AFTER = timedelta(minutes=10)

log = get_logger(__name__)


async def make_adapter(plugin: ChannelPlugin, settings: ChannelSettings, host: Host) -> Channel[Any]:
    module, _, class_name = plugin.adapter.partition(":")
    adapter: Channel[Any] = getattr(await import_extra(module, plugin.extra), class_name)(settings, host)
    return adapter


@dataclass(frozen=True)
class Health:
    state: Literal["connecting", "connected", "down", "off"]
    detail: str = ""
    """As whom it is connected, or why it is not."""
    retry_at: datetime | None = None


class Link:
    """One bot on one channel. It is the adapter's `Host`."""

    def __init__(self, links: "Links", bot: str, name: str, settings: ChannelSettings) -> None:
        self.clock = links.clock
        self.settings = settings
        self.connected: Channel[Any] | None = None
        self.health = Health("connecting")
        self._links = links
        self._store = links.store
        self._bot = bot
        self._name = name
        self._path = f"{CHANNELS}{bot}/{name}"
        self._ready = asyncio.Event()
        self._task = asyncio.create_task(self._supervise())

    def __str__(self) -> str:
        return f"{self._bot} on {self._name}"

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)

    async def receive(self, *events: Incoming) -> None:
        setup = self._links.setup()
        await self._store.write(
            lambda tx: [intake.receive(tx, setup, self._bot, self._name, each) for each in events]
        )

    def ready(self, identity: str) -> None:
        log.info("%s: connected as %s", self, identity)
        self.health = Health("connected", identity)
        self._ready.set()

    def warn(self, problem: str) -> None:
        log.warning("%s: %s", self, problem)

    async def checkpoints(self) -> dict[str, str]:
        saved = await self._store.read(lambda tx: tx.checkpoints.find(bot=self._bot, channel=self._name))
        return {each.key: each.value for each in saved}

    async def save(self, checkpoint: Mapping[str, str]) -> None:
        await self._store.write(lambda tx: intake.save_checkpoint(tx, self._bot, self._name, checkpoint))

    async def room_moved(self, old_room: str, new_room: str) -> None:
        await self._store.write(lambda tx: tx.move_room(Address(self._bot, self._name, old_room), new_room))

    async def serve_webhook(self, handler: WebhookHandler) -> None:
        async def handle(request: web.BaseRequest) -> web.Response:
            headers = {name.lower(): value for name, value in request.headers.items()}
            response = await handler(WebhookRequest(headers, await request.read()))
            return web.Response(
                status=response.status, text=response.body, content_type=response.content_type
            )

        log.info("%s: webhook at %s", self, await self._links.listener.add("POST", self._path, handle))

    async def _supervise(self) -> None:
        failures = 0
        while True:
            began = self.clock.now()
            try:
                await self._run_adapter()
                raise BotyardError("the connection ended")
            except Exception as error:
                failures = 1 if self.clock.now() - began > STEADY_AFTER else failures + 1
                first = 30 if isinstance(error, Misconfigured) else 1
                wait = backoff(failures, first=first, longest=LONGEST_RESTART_WAIT_S)
                why, unexpected = str(error).rstrip("."), not isinstance(error, BotyardError)
                log.error("%s: down: %s. Trying again in %g s.", self, why, wait, exc_info=unexpected)
                retry_at = self.clock.now() + timedelta(seconds=wait)
                self.health = Health("down", why or type(error).__name__, retry_at)
            with suppress(StoreError):  # It may be why the channel is down.
                await self._store.write(lambda tx: tx.emit("channel.down", self._bot, channel=self._name))
            await self.clock.sleep((retry_at - self.clock.now()).total_seconds())

    async def _run_adapter(self) -> None:
        adapter = await make_adapter(self._links.plugins[self._name], self._with_owners_allowed(), self)
        announcing = asyncio.create_task(self._announce(adapter))
        try:
            await adapter.run()
        finally:
            announcing.cancel()
            self._ready.clear()
            self.connected = None
            self._links.listener.remove("POST", self._path)
            await adapter.close()

    def _with_owners_allowed(self) -> ChannelSettings:
        """An adapter may look for missed direct messages from the people in `allow`."""
        setup, prefix = self._links.setup(), f"{self._name}:"
        owners = [*setup.default.owners, *setup.bot(self._bot).owners]
        ids = [owner.removeprefix(prefix) for owner in owners if owner.startswith(prefix)]
        return self.settings.model_copy(update={"allow": list(dict.fromkeys([*self.settings.allow, *ids]))})

    async def _announce(self, adapter: Channel[Any]) -> None:
        await self._ready.wait()
        self.connected = adapter
        await self._store.write(lambda tx: tx.emit("channel.ready", self._bot, channel=self._name))
        try:
            await adapter.set_menu(menu())
        except Exception as error:
            self.warn(f"the commands could not be registered, but can still be typed: {error}")


class Links:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        setup: Callable[[], Setup],
        plugins: Mapping[str, ChannelPlugin],
        listener: Listener,
    ) -> None:
        self.store = store
        self.clock = clock
        self.setup = setup
        self.plugins = plugins
        self.listener = listener
        self._links: dict[tuple[str, str], Link] = {}
        self._off: dict[tuple[str, str], str] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Nothing connects until `match_setup` is called."""
        try:
            yield
        finally:
            await asyncio.gather(*(link.stop() for link in self._links.values()))

    async def match_setup(self) -> None:
        """Start, stop and restart channels, so that they are as the files say."""
        bots = self.setup().bots.values()
        wanted = {(bot.id, name): settings for bot in bots for name, settings in bot.channels.items()}
        off = {key: why for key, settings in wanted.items() if (why := settings.why_off())}
        for key, why in off.items():
            if self._off.get(key) != why:
                log.info("%s on %s: off, because %s", *key, why)
        self._off = off

        for key, link in list(self._links.items()):
            if key in wanted and wanted[key].connection() == link.settings.connection():
                link.settings = wanted[key]
            else:
                await self._links.pop(key).stop()
        for key in wanted.keys() - off.keys() - self._links.keys():
            self._links[key] = Link(self, *key, wanted[key])

    def health(self, bot: BotSpec, channel: str) -> Health:
        """Of a channel that the files name, even if `match_setup` has yet to see it."""
        if why := bot.channels[channel].why_off():
            return Health("off", why)
        link = self._links.get((bot.id, channel))
        return link.health if link else Health("connecting")

    def connected(self, address: Address) -> Channel[Any] | None:
        link = self._links.get((address.bot, address.channel))
        return link.connected if link else None
