import asyncio
from collections.abc import Sequence
from datetime import datetime

import discord

from botyard.channel import (
    Attachment,
    Channel,
    Diagnosis,
    Host,
    MenuItem,
    Outgoing,
    Place,
    Preview,
    Remark,
    tables_as_text,
)
from botyard_discord import diagnosis, files, menu, remarks
from botyard_discord.client import Client
from botyard_discord.cursors import Cursors
from botyard_discord.intake import Intake
from botyard_discord.posting import TEXT_LIMIT, Poster, parse_id
from botyard_discord.previews import Previews
from botyard_discord.settings import DiscordSettings

MIB = 1024 * 1024


class DiscordChannel(Channel[DiscordSettings]):
    text_limit = TEXT_LIMIT
    has_buttons = True
    typing_lasts = 9
    download_limit = 500 * MIB
    upload_limit = 10 * MIB

    def __init__(self, settings: DiscordSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._client = Client(settings, host)
        self._poster = Poster(self._client, host)
        self._previews = Previews(self._client, self._poster)

    async def run(self) -> None:
        await self._client.sign_in()
        people = [entry for entry in self.settings.allow if entry.isdecimal()]
        intake = Intake(self._client, self.host, await Cursors.load(self.host), people)
        jobs = self._client.listen(), intake.work(), intake.keep_committing(), intake.acknowledger.work()
        tasks = {asyncio.create_task(job) for job in jobs}
        try:
            ended, tasks = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*ended)
        finally:
            # On Python 3.11 the SDK swallows a cancellation that coincides with the end of its handshake.
            while tasks:
                for task in tasks:
                    task.cancel()
                _, tasks = await asyncio.wait(tasks, timeout=1)

    async def stand_by(self) -> None:
        await self._client.sign_in()
        self.host.ready(str(self._client.user))
        await asyncio.Event().wait()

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

    def preview_pace(self, place: Place) -> float:
        # Just under the five requests in five seconds that `pace` assumes.
        return 1.2

    async def show(self, preview: Preview) -> str:
        return await self._previews.show(preview)

    async def find_shown(self, preview: Preview, since: datetime) -> str | None:
        return await self._previews.find_shown(preview, since)

    async def finish(self, handle: str, message: Outgoing) -> str:
        return await self._previews.finish(handle, message)

    async def withdraw(self, place: Place, handle: str) -> None:
        await self._previews.withdraw(handle)

    async def download(self, file: Attachment, most_bytes: int) -> bytes:
        return await files.download(self._client, file, most_bytes)

    async def earlier(self, place: Place, before: str, count: int) -> list[Remark]:
        return await remarks.earlier(self._client, place, parse_id(before), count)

    def thread_under(self, room: str, message_id: str) -> str:
        parent = self._client.get_channel(int(room)) if room.isdecimal() else None
        # For its first seconds the client knows no rooms, and most are text channels.
        is_text = isinstance(parent, discord.TextChannel) if parent else not self._client.is_ready()
        return message_id if is_text else ""

    def link(self, place: Place, person: str = "") -> str | None:
        room = self._client.get_channel(int(place.room)) if place.room.isdecimal() else None
        if isinstance(room, discord.abc.GuildChannel):
            return f"https://discord.com/channels/{room.guild.id}/{place.thread or place.room}"
        return f"https://discord.com/users/{person}" if person else None

    async def set_menu(self, commands: Sequence[MenuItem]) -> None:
        await menu.set_menu(self._client, self.host, commands)

    async def diagnose(self) -> list[Diagnosis]:
        return await diagnosis.diagnose(self.settings, self.host)

    async def direct_place(self, person: str) -> Place:
        async with self._client.requesting():
            chat = await self._client.create_dm(discord.Object(parse_id(person)))
        return Place(str(chat.id))

    def prepare(self, markdown: str) -> str:
        return tables_as_text(markdown)

    def pace(self, place: Place) -> tuple[int, float]:
        # Discord publishes no figure. If its headers ask for less, the SDK waits.
        return 5, 5
