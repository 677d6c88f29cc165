"""The real SDK against the fake Discord, without a yard."""

import asyncio
from datetime import timedelta
from itertools import count

import pytest

from botyard.channel import (
    Outgoing,
    Place,
)
from botyard.common.clock import Clock
from botyard.testing.discord import FakeDiscord
from botyard.testing.host import RecordingHost
from botyard.testing.server import until
from botyard_discord import DiscordSettings
from botyard_discord.adapter import DiscordChannel

keys = count()


class HastyClock(Clock):
    """Never waits, and can skip ahead."""

    skipped = timedelta()

    def now(self):
        return super().now() + self.skipped

    async def sleep(self, seconds):
        await asyncio.sleep(0)

    def skip(self, **duration):
        self.skipped += timedelta(**duration)


class Host(RecordingHost):
    stall_at = None
    """The text of a message whose commit never ends, as when the process is killed during it."""
    stalled = False

    async def receive(self, *events):
        if any(event.text == self.stall_at for event in events):
            self.stalled = True
            await asyncio.Event().wait()
        await super().receive(*events)

    @property
    def texts(self):
        return [event.text for event in self.events]

    async def hears(self, text):
        return await until(lambda: next((event for event in self.events if event.text == text), None))


@pytest.fixture
def clock():
    return HastyClock()


@pytest.fixture
async def fake(clock):
    async with FakeDiscord(clock) as fake:
        yield fake


@pytest.fixture
def host(clock):
    host = Host()
    host.clock = clock
    return host


@pytest.fixture
def adapter(fake, host):
    return lambda **settings: DiscordChannel(DiscordSettings(**fake.settings() | settings), host)


@pytest.fixture
def running(host, adapter):
    return lambda **settings: host.running(adapter(**settings))


@pytest.fixture
async def bot(running):
    async with running() as channel:
        yield channel


@pytest.fixture
def outgoing(clock):
    def outgoing(place, text="Hi", buttons=(), **more):
        return Outgoing(f"m-{next(keys)}", place, text, clock.now(), buttons, **more)

    return outgoing


@pytest.fixture
def room(fake):
    return Place(fake.room_id(1))
