import asyncio

import discord

from botyard.channel import Channel, Host, Outgoing, Place, tables_as_text
from botyard_discord.client import Client
from botyard_discord.cursors import Cursors
from botyard_discord.intake import Intake
from botyard_discord.posting import Poster, parse_id
from botyard_discord.settings import DiscordSettings


class DiscordChannel(Channel[DiscordSettings]):
    text_limit = 2_000
    has_buttons = True
    typing_lasts = 9

    def __init__(self, settings: DiscordSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._client = Client(settings, host)
        self._poster = Poster(self._client, host)

    async def run(self) -> None:
        await self._client.sign_in()
        people = [entry for entry in self.settings.allow if entry.isdecimal()]
        intake = Intake(self._client, self.host, await Cursors.load(self.host), people)
        tasks = {asyncio.create_task(self._client.listen()), asyncio.create_task(intake.work())}
        try:
            ended, tasks = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*ended)
        finally:
            # On Python 3.11 the SDK swallows a cancellation that coincides with the end of its handshake.
            while tasks:
                for task in tasks:
                    task.cancel()
                _, tasks = await asyncio.wait(tasks, timeout=1)

    async def send(self, message: Outgoing) -> str:
        return await self._poster.send(message)

    async def close(self) -> None:
        await self._client.close()

    async def find_sent(self, message: Outgoing) -> str | None:
        return await self._poster.find_sent(message)

    async def typing(self, place: Place, active: bool) -> None:
        # Discord has no way to clear the mark but to post.
        if active:
            await self._poster.show_typing(place)

    async def direct_place(self, person: str) -> Place:
        async with self._client.requesting():
            chat = await self._client.create_dm(discord.Object(parse_id(person)))
        return Place(str(chat.id))

    def prepare(self, markdown: str) -> str:
        return tables_as_text(markdown)

    def pace(self, place: Place) -> tuple[int, float]:
        # Discord publishes no figure. If its headers ask for less, the SDK waits.
        return 5, 5
