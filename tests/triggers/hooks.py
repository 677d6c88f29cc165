"""A served bot with a webhook, and a sender."""

import socket

import aiohttp

SECRET = "a-secret-that-is-long-enough"
BEARER = {"secret": SECRET, "auth": "bearer"}


async def post(url, **options):
    options.setdefault("headers", {"Authorization": f"Bearer {SECRET}"})
    async with aiohttp.ClientSession() as client, client.post(url, **options) as response:
        return response.status


class Hooked:
    def __init__(self, port):
        self.port = port
        self.url = f"http://127.0.0.1:{self.port}/hooks/desk/hook"

    def yaml(self, more=None, **trigger):
        trigger = (
            {"id": "hook"} | ({} if {"cron", "delay"} & trigger.keys() else {"webhook": BEARER}) | trigger
        )
        yard = {"drain": "0s", "http": {"port": self.port}}
        return str({"triggers": [trigger], "yard": yard} | (more or {}))

    async def serve(self, serve, more=None, files=None, **trigger):
        self.bot = await serve(self.yaml(more, **trigger), files)
        return self.bot

    async def send(self, payload=None, **options):
        return await post(self.url, **(options if payload is None else options | {"json": payload}))

    async def deliver(self, payload=None, **options):
        """Returns what the bot then posts."""
        before = len(self.bot.sent)
        assert await self.send(payload, **options) == 202
        await self.bot.settle()
        return self.bot.texts()[before:]

    async def outcomes(self):
        return [each.outcome for each in await self.bot.read(lambda tx: tx.firings.find())]

    def port_is_open(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
