"""Passing events to the yard in order, with those that the bot missed filled in from history.

Discord replays nothing to a new session. So each channel is read from its cursor before its first
live event is passed on, and no cursor ever moves over a gap. The other channels are read whenever
no live event is waiting.
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import count
from typing import TypeAlias

import discord

from botyard.channel import Host, Misconfigured, RateLimited, Undeliverable, backoff
from botyard_discord.client import PAGE, Client
from botyard_discord.cursors import Cursors, heard_until, read_to
from botyard_discord.events import Author, ServerSource, Source, is_heard, read_interaction, read_message
from botyard_discord.interactions import Acknowledger, Pending

Job: TypeAlias = Callable[[], Awaitable[None]]
LIVE, BACKGROUND = 0, 1
TRIES = 6
"""After this many the channel restarts, and reads again from its cursors."""


@dataclass
class Coverage:
    """What has been caught up with, since the events of one server (or the direct ones) last had a gap."""

    channels: set[int] = field(default_factory=set)
    messages: set[int] = field(default_factory=set)
    """Those read from history, of which the newest may also be waiting as live events."""
    complete: bool = False


class Intake:
    def __init__(self, client: Client, host: Host, cursors: Cursors, people: list[str]) -> None:
        """`people` are those whose first direct message is looked for."""
        self._client = client
        self._host = host
        self._cursors = cursors
        self._people = people
        self.acknowledger = Acknowledger(client, host)
        self._coverage: defaultdict[int | None, Coverage] = defaultdict(Coverage)
        self._jobs: asyncio.PriorityQueue[tuple[int, int, Job]] = asyncio.PriorityQueue()
        self._arrivals = count()
        for handler in (
            self.on_connect,
            self.on_ready,
            self.on_guild_available,
            self.on_guild_join,
            self.on_guild_unavailable,
            self.on_message,
            self.on_interaction,
        ):
            client.event(handler)

    # The SDK runs each handler as a task. They keep their order because none of them awaits.

    async def on_connect(self) -> None:
        """A new session, as opposed to a resumed one."""
        self._coverage.clear()
        self._host.ready(str(self._client.user))
        for chat in self._cursors.direct_chats():
            source = self._client.get_partial_messageable(chat)
            self._plan(BACKGROUND, partial(self._catch_up, source, self._coverage[None]))
        for person in self._people:
            if not self._cursors.direct_chat_with(person):
                self._plan(BACKGROUND, partial(self._meet, person, self._coverage[None]))

    async def on_ready(self) -> None:
        # The SDK does not announce a server that arrives just as it stops waiting for them.
        for server in self._client.guilds:
            self._plan_server(server)

    async def on_guild_available(self, server: discord.Guild) -> None:
        self._plan_server(server)

    async def on_guild_join(self, server: discord.Guild) -> None:
        self._plan_server(server)

    async def on_guild_unavailable(self, server: discord.Guild) -> None:
        self._coverage.pop(server.id, None)

    async def on_message(self, message: discord.Message) -> None:
        # Our answer to a command is in no history, and may come without its server, like a direct message.
        if message.flags.ephemeral:
            return
        coverage = self._coverage[message.guild.id if message.guild else None]
        self._plan(LIVE, partial(self._take_message, message, coverage))

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        kinds = discord.InteractionType.component, discord.InteractionType.application_command
        if interaction.type in kinds and isinstance(source := interaction.channel, Source):
            pending = Pending(interaction, read_interaction(interaction, source))
            self.acknowledger.watch(pending)
            self._plan(
                LIVE, partial(self._take_interaction, pending, source, self._coverage[interaction.guild_id])
            )

    async def work(self) -> None:
        while True:
            *_, job = await self._jobs.get()
            await self._persist(job)

    async def keep_committing(self) -> None:
        """What is read during one commit shares the next, or a slow database would never catch up."""
        while True:
            await self._persist(self._cursors.commit)

    def _plan(self, priority: int, job: Job) -> None:
        self._jobs.put_nowait((priority, next(self._arrivals), job))

    async def _persist(self, job: Job) -> None:
        for failures in range(1, TRIES):
            try:
                return await job()
            except Misconfigured:
                raise
            except Exception as error:
                self._host.warn(f"Taking in Discord's messages failed, and will be tried again: {error}")
                wait = error.retry_after if isinstance(error, RateLimited) else backoff(failures)
                await self._host.clock.sleep(wait)
        return await job()

    def _plan_server(self, server: discord.Guild) -> None:
        if server.unavailable:
            return
        coverage = self._coverage[server.id]
        sources: list[ServerSource] = [*server.text_channels, *server.voice_channels, *server.stage_channels]
        sources += [thread for thread in server.threads if thread.parent]
        for source in sources:
            has_news = (source.last_message_id or 0) > self._cursors.position(source)
            if has_news and source.permissions_for(server.me).read_message_history:
                self._plan(BACKGROUND, partial(self._catch_up, source, coverage))
        self._plan(BACKGROUND, partial(self._complete, server, coverage, self._host.clock.now()))

    async def _complete(self, server: discord.Guild, coverage: Coverage, planned_at: datetime) -> None:
        if not coverage.complete:
            await self._cursors.advance(heard_until(server, planned_at))
            coverage.complete = True

    async def _meet(self, person: str, coverage: Coverage) -> None:
        try:
            async with self._client.requesting():
                chat = await self._client.create_dm(discord.Object(person))
        except Undeliverable as error:
            self._host.warn(f"Could not look for direct messages from {person}, who is in `allow`. {error}")
            return
        await self._cursors.add_direct_chat(person, chat)
        await self._catch_up(chat, coverage)

    async def _take_message(self, message: discord.Message, coverage: Coverage) -> None:
        source = await self._source(message.channel)
        if source is None:
            return
        await self._catch_up(source, coverage)
        if message.id in coverage.messages:
            coverage.messages.remove(message.id)
            return
        positions = read_to(source, message.id)
        if source.guild and coverage.complete:
            positions |= heard_until(source.guild, message.created_at)
        await self._pass_on(message, source, message.author, positions)

    async def _take_interaction(self, pending: Pending, source: Source, coverage: Coverage) -> None:
        await self._catch_up(source, coverage)
        await self._cursors.wait_until_committed()
        await self.acknowledger.commit(pending)

    async def _source(self, channel: object) -> Source | None:
        """A live event's channel, which the SDK may know only by id. None if it is gone."""
        if isinstance(channel, discord.PartialMessageable):
            try:
                async with self._client.requesting():
                    channel = await self._client.fetch_channel(channel.id)
            except Undeliverable:
                return None
        return channel if isinstance(channel, Source) else None

    async def _catch_up(self, source: Source, coverage: Coverage) -> None:
        if source.id in coverage.channels:
            return
        # The mention that opened a thread is in its parent, and comes first.
        if isinstance(source, discord.Thread) and isinstance(source.parent, discord.TextChannel):
            await self._catch_up(source.parent, coverage)
        with suppress(Undeliverable):  # Deleted, or closed to the bot.
            await self._read_history(source, coverage)
        coverage.channels.add(source.id)

    async def _read_history(self, source: Source, coverage: Coverage) -> None:
        authors: dict[int, Author] = {}
        while True:
            page = await self._client.page_after(source, self._cursors.position(source))
            for message in page:
                if message.author.id not in authors:
                    authors[message.author.id] = await self._with_roles(message)
                await self._pass_on(message, source, authors[message.author.id], read_to(source, message.id))
                coverage.messages.add(message.id)
            if len(page) < PAGE:
                return

    async def _with_roles(self, message: discord.Message) -> Author:
        """History names the author, but not as a member. One who has left the server stays a mere user."""
        if message.guild and not message.webhook_id and not isinstance(message.author, discord.Member):
            with suppress(Undeliverable):
                async with self._client.requesting():
                    return await message.guild.fetch_member(message.author.id)
        return message.author

    async def _pass_on(
        self, message: discord.Message, source: Source, author: Author, positions: dict[str, int]
    ) -> None:
        own_id = self._client.own_id
        event = read_message(message, source, author, own_id) if is_heard(message, own_id) else None
        # Stickers, and history too if only our settings forgo the intent, show more than we asked for.
        if event and not (event.addressed or self._client.intents.message_content):
            event = None
        await self._cursors.advance(positions, event)
