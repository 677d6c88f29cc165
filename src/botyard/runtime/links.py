"""Keeps each bot's channels connected. One that fails says why, and never stops the others."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any, Literal, NoReturn

from pydantic import TypeAdapter

from botyard.channel import Channel, ChannelPlugin, ChannelSettings, Host, Misconfigured
from botyard.common.clock import Clock, backoff
from botyard.common.errors import BotyardError
from botyard.common.extras import import_extra
from botyard.common.logs import get_logger
from botyard.common.words import Address
from botyard.definitions.bots import BotSpec
from botyard.runtime.cluster.leases import Hold, LeaseLost, Leases
from botyard.runtime.commands import menu
from botyard.runtime.connection import Connection
from botyard.runtime.listener import Listener
from botyard.runtime.setup import Setup
from botyard.store import Store, StoreError, Transaction

LONGEST_RESTART_WAIT_S = 300
"""Long enough that a restart loop stays under the platforms' daily limits on connecting."""
STEADY_AFTER = timedelta(minutes=10)

log = get_logger(__name__)


async def make_adapter(plugin: ChannelPlugin, settings: ChannelSettings, host: Host) -> Channel[Any]:
    module, _, class_name = plugin.adapter.partition(":")
    adapter: Channel[Any] = getattr(await import_extra(module, plugin.extra), class_name)(settings, host)
    return adapter


async def close_adapter(adapter: Channel[Any]) -> None:
    """A failure here must not hide why it was closed: a lost cancellation would keep it going for good."""
    try:
        await adapter.close()
    except Exception:
        log.exception("%s could not be closed", type(adapter).__name__)


@dataclass(frozen=True)
class Health:
    state: Literal["connecting", "connected", "down", "off"]
    detail: str = ""
    """As whom it is connected, or why it is not."""
    retry_at: datetime | None = None
    holder: str = ""
    """In a yard of several nodes, the one that has the connection."""


@dataclass(frozen=True)
class Held:
    """A connected channel, on the one node that may post to it."""

    channel: Channel[Any]
    hold: Hold


class Link:
    """One bot on one channel. The node with its lease connects, and the others stand by."""

    def __init__(self, links: "Links", bot: str, name: str, settings: ChannelSettings) -> None:
        self.clock = links.clock
        self.settings = settings
        self.connected: Channel[Any] | None = None
        self.held: Held | None = None
        self._hold: Hold | None = None
        self._health = Health("connecting")
        self._links = links
        self._bot = bot
        self._name = name
        self._lease = f"channel:{bot}/{name}"
        stand_by = partial(self._supervise, None)
        self._task = asyncio.create_task(links.leases.keep(self._lease, self._supervise, stand_by))

    def __str__(self) -> str:
        return f"{self._bot} on {self._name}"

    @property
    def health(self) -> Health:
        """The holder's, on any node."""
        if not self._links.store.is_reachable:
            return Health("down", "the database is away")
        if self._hold:
            return replace(self._health, holder=self._links.leases.host if self._hold.epoch else "")
        if lease := self._links.leases.seen.get(self._lease):
            report = {"state": "connecting", **lease.report, "holder": lease.host}
            is_another = lease.node != self._links.store.node
            return TypeAdapter(Health).validate_python(report) if is_another else Health("connecting")
        return Health("connecting")

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)

    async def _supervise(self, hold: Hold | None) -> NoReturn:
        self._hold, self._health, failures = hold, Health("connecting"), 0
        while True:
            began = self.clock.now()
            try:
                await self._run_adapter(hold)
                raise BotyardError("the connection ended")
            except LeaseLost:
                raise
            except Exception as error:
                if hold:
                    hold.confirm()  # An SDK can turn the cancellation into an error of its own.
                failures = 1 if self.clock.now() - began > STEADY_AFTER else failures + 1
                first = 30 if isinstance(error, Misconfigured) else 1
                wait = backoff(failures, first=first, longest=LONGEST_RESTART_WAIT_S)
                why, unexpected = str(error).rstrip("."), not isinstance(error, BotyardError)
                log.error("%s: down: %s. Trying again in %g s.", self, why, wait, exc_info=unexpected)
                retry_at = self.clock.now() + timedelta(seconds=wait)
                self._health = Health("down", why or type(error).__name__, retry_at)
            if hold:
                with suppress(StoreError):  # It may be why the channel is down.
                    await hold.write(partial(self._report, "channel.down"))
            await self.clock.sleep((retry_at - self.clock.now()).total_seconds())

    async def _run_adapter(self, hold: Hold | None) -> None:
        host = Connection(self._links, self._bot, self._name, hold)
        adapter = await make_adapter(self._links.plugins[self._name], self._with_owners_allowed(), host)
        announcing = asyncio.create_task(self._announce(adapter, host, hold))
        try:
            await (adapter.run() if hold else adapter.stand_by())
        finally:
            announcing.cancel()
            self.connected = self.held = None
            host.close()
            await close_adapter(adapter)

    def _with_owners_allowed(self) -> ChannelSettings:
        """An adapter may look for missed direct messages from the people in `allow`."""
        setup, prefix = self._links.setup(), f"{self._name}:"
        owners = [*setup.default.owners, *setup.bot(self._bot).owners]
        ids = [owner.removeprefix(prefix) for owner in owners if owner.startswith(prefix)]
        return self.settings.model_copy(update={"allow": list(dict.fromkeys([*self.settings.allow, *ids]))})

    async def _announce(self, adapter: Channel[Any], host: Connection, hold: Hold | None) -> None:
        await host.is_ready.wait()
        self.connected, self._health = adapter, Health("connected", host.identity)
        if hold:
            self.held = Held(adapter, hold)
            with suppress(LeaseLost):  # The courier waits for this event.
                await hold.insist(partial(self._report, "channel.ready"))
        try:
            if hold or host.takes_requests:
                await adapter.set_menu(menu())
        except Exception as error:
            host.warn(f"the commands could not be registered, but can still be typed: {error}")

    def _report(self, event: str, tx: Transaction) -> None:
        tx.emit(event, self._bot, channel=self._name)
        if self._links.store.database.is_shared:
            report = {key: str(value) for key, value in vars(self._health).items() if value}
            tx.leases.update_all({"id": self._lease}, report=report)


class Links:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        setup: Callable[[], Setup],
        plugins: Mapping[str, ChannelPlugin],
        listener: Listener,
        leases: Leases,
    ) -> None:
        self.leases = leases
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
        """For what any node may do, such as fetching a file. It may be standing by."""
        link = self._links.get((address.bot, address.channel))
        return link.connected if link else None

    def held(self, address: Address) -> Held | None:
        link = self._links.get((address.bot, address.channel))
        return link.held if link and link.held and link.held.hold.is_held else None
