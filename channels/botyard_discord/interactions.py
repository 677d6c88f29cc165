"""Button presses and commands from the menu, which Discord wants answered within three seconds."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

import discord

from botyard.channel import ChannelError, Host, Incoming
from botyard_discord.buttons import shortened
from botyard_discord.client import Client

PATIENCE_SECONDS = 1
ECHO_LIMIT = 200
CANNOT_ANSWER = "I cannot answer here. Ask an admin to give me View Channel and Send Messages."


@dataclass
class Pending:
    interaction: discord.Interaction
    event: Incoming
    committed: asyncio.Event = field(default_factory=asyncio.Event)


class Acknowledger:
    """Answers each interaction once it is committed: in its turn, or out of turn if time runs short."""

    def __init__(self, client: Client, host: Host) -> None:
        self._client = client
        self._host = host
        self._arrivals: asyncio.Queue[Pending] = asyncio.Queue()

    def watch(self, pending: Pending) -> None:
        self._arrivals.put_nowait(pending)

    async def commit(self, pending: Pending) -> None:
        if not pending.committed.is_set():
            await self._host.receive(pending.event)
            pending.committed.set()

    async def work(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                tasks.create_task(self._acknowledge(await self._arrivals.get()))

    async def _acknowledge(self, pending: Pending) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                await pending.committed.wait()
        # The commit is tried again in its turn, where a failure is reported.
        with suppress(Exception):
            await self.commit(pending)
        await pending.committed.wait()
        # The event is safe. Without this answer, the person only sees a notice that it failed.
        with suppress(ChannelError):
            async with self._client.requesting():
                await _answer(pending.interaction, pending.event)


async def _answer(interaction: discord.Interaction, event: Incoming) -> None:
    if interaction.type is discord.InteractionType.component:
        await interaction.response.defer()
        return
    # Deferring a command would show "thinking…" until we follow up, which a crash can prevent.
    echo = "-# " + discord.utils.escape_markdown(shortened(event.text, ECHO_LIMIT))
    may = interaction.app_permissions
    may_send = may.send_messages_in_threads if event.in_thread else may.send_messages
    can_answer = event.direct or (may.view_channel and may_send)
    await interaction.response.send_message(echo if can_answer else CANNOT_ANSWER, ephemeral=True)
