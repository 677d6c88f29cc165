"""How far the bot has read, kept in the yard's checkpoints.

Discord's ids begin with a time, so a position is a message's id or a time spelled as one.
"""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Self, TypeAlias

import discord
from discord.utils import time_snowflake

from botyard.channel import Host, Incoming
from botyard_discord.events import Source

LEEWAY = timedelta(minutes=1)
"""How far our clock may differ from Discord's, and one channel's events lag behind another's."""
MOST_IN_A_COMMIT = 100

_News: TypeAlias = tuple[dict[str, int], Incoming | None]


class Cursors:
    """The checkpoints are:

    - `started`: the bot's very first start. Nothing older is ever read.
    - `channel:ID`, `dm:ID`: every message up to this one has been committed.
    - `server:ID`: the same, for those of the server's channels and threads that have no cursor.
    - `person:ID`: the id of the direct chat with that person.
    """

    def __init__(self, host: Host, saved: Mapping[str, str]) -> None:
        self._host = host
        self._positions = {key: int(value) for key, value in saved.items()}
        self._news = asyncio.Queue[_News](MOST_IN_A_COMMIT)
        self._in_hand: list[_News] = []

    @classmethod
    async def load(cls, host: Host) -> Self:
        cursors = cls(host, await host.checkpoints())
        if "started" not in cursors._positions:
            await cursors.advance({"started": time_snowflake(host.clock.now())})
            await cursors.commit()
        return cursors

    def position(self, source: Source) -> int:
        if cursor := self._positions.get(_key(source)):
            return cursor
        if source.guild is None:
            return self._positions["started"]
        joined = source.guild.me.joined_at if source.guild.me else None
        return max(
            self._positions["started"],
            self._positions.get(f"server:{source.guild.id}", 0),
            time_snowflake(joined) if joined else 0,
        )

    def direct_chats(self) -> list[int]:
        """Their ids, the most recently used first."""
        cursors = {int(key[3:]): cursor for key, cursor in self._positions.items() if key.startswith("dm:")}
        return sorted(cursors, key=cursors.__getitem__, reverse=True)

    def direct_chat_with(self, person: str) -> int | None:
        return self._positions.get(f"person:{person}")

    async def add_direct_chat(self, person: str, chat: discord.DMChannel) -> None:
        await self.advance({f"person:{person}": chat.id, **read_to(chat, self.position(chat))})

    async def advance(self, positions: Mapping[str, int], event: Incoming | None = None) -> None:
        """Queue the positions that are news, for one commit with the event."""
        news = {
            key: position for key, position in positions.items() if position > self._positions.get(key, 0)
        }
        if event or news:
            await self._news.put((news, event))
        self._positions.update(news)

    async def commit(self) -> None:
        """Wait for news, and commit all that is queued. What fails to commit stays first in line."""
        self._in_hand = self._in_hand or [await self._news.get()]
        while len(self._in_hand) < MOST_IN_A_COMMIT and not self._news.empty():
            self._in_hand.append(self._news.get_nowait())
        checkpoint = {key: str(position) for news, _ in self._in_hand for key, position in news.items()}
        if events := [event for _, event in self._in_hand if event]:
            await self._host.receive(*events[:-1], replace(events[-1], checkpoint=checkpoint))
        else:
            await self._host.save(checkpoint)
        for _ in self._in_hand:
            self._news.task_done()
        self._in_hand = []

    async def wait_until_committed(self) -> None:
        await self._news.join()


def read_to(source: Source, message_id: int) -> dict[str, int]:
    return {_key(source): message_id}


def heard_until(server: discord.Guild, moment: datetime) -> dict[str, int]:
    return {f"server:{server.id}": time_snowflake(moment - LEEWAY)}


def _key(source: Source) -> str:
    return f"{'channel' if source.guild else 'dm'}:{source.id}"
