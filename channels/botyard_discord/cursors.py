"""How far the bot has read, kept in the yard's checkpoints.

Discord's ids begin with a time, so a position is a message's id or a time spelled as one.
"""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Self

import discord
from discord.utils import time_snowflake

from botyard.channel import Host, Incoming
from botyard_discord.events import Source

LEEWAY = timedelta(minutes=1)
"""How far our clock may differ from Discord's, and one channel's events lag behind another's."""


class Cursors:
    """The checkpoints are:

    - `started`: the bot's very first start. Nothing older is ever read.
    - `channel:ID`, `dm:ID`: every message up to this one has been committed.
    - `server:ID`: the same, for those of the server's channels and threads that have no cursor.
    - `person:ID`: the id of the direct chat with that person.
    """

    def __init__(self, host: Host, saved: Mapping[str, str]) -> None:
        self._host = host
        self._saved = {key: int(value) for key, value in saved.items()}

    @classmethod
    async def load(cls, host: Host) -> Self:
        cursors = cls(host, await host.checkpoints())
        if "started" not in cursors._saved:
            await cursors.advance({"started": time_snowflake(host.clock.now())})
        return cursors

    def position(self, source: Source) -> int:
        if cursor := self._saved.get(_key(source)):
            return cursor
        if source.guild is None:
            return self._saved["started"]
        joined = source.guild.me.joined_at if source.guild.me else None
        return max(
            self._saved["started"],
            self._saved.get(f"server:{source.guild.id}", 0),
            time_snowflake(joined) if joined else 0,
        )

    def direct_chats(self) -> list[int]:
        """Their ids, the most recently used first."""
        cursors = {int(key[3:]): cursor for key, cursor in self._saved.items() if key.startswith("dm:")}
        return sorted(cursors, key=cursors.__getitem__, reverse=True)

    def direct_chat_with(self, person: str) -> int | None:
        return self._saved.get(f"person:{person}")

    async def add_direct_chat(self, person: str, chat: discord.DMChannel) -> None:
        await self.advance({f"person:{person}": chat.id, **read_to(chat, self.position(chat))})

    async def advance(self, positions: Mapping[str, int], event: Incoming | None = None) -> None:
        """Save the positions that are news, in one commit with the event."""
        news = {key: position for key, position in positions.items() if position > self._saved.get(key, 0)}
        checkpoint = {key: str(position) for key, position in news.items()}
        if event:
            await self._host.receive(replace(event, checkpoint=checkpoint))
        elif checkpoint:
            await self._host.save(checkpoint)
        self._saved.update(news)


def read_to(source: Source, message_id: int) -> dict[str, int]:
    return {_key(source): message_id}


def heard_until(server: discord.Guild, moment: datetime) -> dict[str, int]:
    return {f"server:{server.id}": time_snowflake(moment - LEEWAY)}


def _key(source: Source) -> str:
    return f"{'channel' if source.guild else 'dm'}:{source.id}"
