from datetime import UTC, datetime

from aiohttp import ClientSession

from botyard.channel import Outgoing, Place
from botyard.testing.server import until
from botyard.testing.telegram.api import TOKEN
from botyard_telegram import plugin
from botyard_telegram.adapter import TelegramChannel


def adapter(telegram, host, **settings):
    return TelegramChannel(plugin.settings(**telegram.settings() | settings), host)


def outgoing(place, text, *buttons, **more):
    return Outgoing("key", place, text, datetime.now(UTC), buttons, **more)


def direct(telegram):
    return Place(telegram.person_id(1))


async def heard(telegram, host):
    """Everything committed since the last call, once Telegram has nothing left to deliver."""
    await until(lambda: not telegram.delivery.unconfirmed)
    events, host.events = host.events, []
    return events


async def call(telegram, method, **form):
    async with ClientSession() as http, http.post(f"{telegram.url}/bot{TOKEN}/{method}", data=form) as answer:
        return await answer.json()
