"""Posting messages, opening their threads, and finding one whose fate is unknown."""

from datetime import timedelta

import discord
from discord.utils import time_snowflake

from botyard.channel import Button, Host, OutcomeUnknown, Outgoing, Place, Undeliverable
from botyard_discord.client import PAGE, Client
from botyard_discord.cursors import LEEWAY
from botyard_discord.events import shortened, thread_name

NONCE_LASTS = timedelta(minutes=1)
"""Discord promises only "a few minutes"."""
PAGES_SEARCHED = 10
LABEL_LIMIT = 80
THREAD_EXISTS = 160004


class Poster:
    def __init__(self, client: Client, host: Host) -> None:
        self._client = client
        self._host = host
        self._targets: dict[Place, int] = {}

    async def send(self, message: Outgoing) -> str:
        target = await self._target(message.place)
        async with self._client.requesting(posting=True):
            sent = await target.send(message.text, nonce=message.key, view=_view(message.buttons))
        return str(sent.id)

    async def show_typing(self, place: Place) -> None:
        target = await self._target(place)
        async with self._client.requesting():
            await target.typing()

    async def find_sent(self, message: Outgoing) -> str | None:
        if self._host.clock.now() - message.created_at < NONCE_LASTS:
            return None
        # History is not known to carry nonces, so a message is recognised by what it shows.
        alike = [sent for sent in await self._history_since(message) if self._shows(sent, message)]
        if not alike:
            return None
        if len(alike) == 1 and time_snowflake(message.created_at) <= alike[0].id:
            return str(alike[0].id)
        raise OutcomeUnknown("the bot has posted the same words in this place at about the same time")

    async def _history_since(self, message: Outgoing) -> list[discord.Message]:
        target = await self._target(message.place)
        start = time_snowflake(message.created_at - LEEWAY)
        history: list[discord.Message] = []
        try:
            for _ in range(PAGES_SEARCHED):
                page = await self._client.page_after(target, history[-1].id if history else start)
                history += page
                if len(page) < PAGE:
                    break
            else:
                raise OutcomeUnknown("too much has been written since to search it all")
            # Without Read Message History, every channel looks empty.
            if not history and not await self._client.page_after(target, 0):
                raise OutcomeUnknown("Discord shows the bot no history in this place")
        except Undeliverable as error:
            raise OutcomeUnknown(f"the history cannot be read. {error}") from error
        return history

    def _shows(self, sent: discord.Message, message: Outgoing) -> bool:
        rows = [row for row in sent.components if isinstance(row, discord.ActionRow)]
        return (
            sent.author.id == self._client.own_id
            and sent.content == message.text.strip()
            and [button.custom_id for row in rows for button in row.children]
            == [button.value for button in message.buttons]
        )

    async def _target(self, place: Place) -> discord.PartialMessageable:
        if not place.thread:
            return self._client.get_partial_messageable(parse_id(place.room))
        if place not in self._targets:
            self._targets[place] = await self._open_thread(parse_id(place.room), parse_id(place.thread))
        return self._client.get_partial_messageable(self._targets[place])

    async def _open_thread(self, room: int, thread: int) -> int:
        """Return the thread's id, which is that of its first message, or the room's if it cannot be made."""
        async with self._client.requesting():
            try:
                return (self._client.get_channel(thread) or await self._client.fetch_channel(thread)).id
            except discord.NotFound:
                # This fails for a deleted private thread, whose answers must not land in the open room.
                parent = self._client.get_channel(room)
                if not isinstance(parent, discord.TextChannel):
                    parent = await self._client.fetch_channel(room)
                if not isinstance(parent, discord.TextChannel):
                    raise
                starter = await parent.fetch_message(thread)
            try:
                await starter.create_thread(name=thread_name(starter, self._client.own_id))
            except discord.HTTPException as error:
                if error.status not in (400, 403):
                    raise
                if error.code != THREAD_EXISTS:
                    self._host.warn(f"Answering in #{parent.name}, as no thread could be opened: {error}")
                    return room
        return thread


def parse_id(text: str) -> int:
    if not text.isdecimal():
        raise Undeliverable(f"'{text}' is not a Discord id. Switch on Developer Mode and use Copy ID.")
    return int(text)


def _view(buttons: tuple[Button, ...]) -> discord.ui.View:
    view = discord.ui.View()
    for button in buttons:
        view.add_item(discord.ui.Button(label=shortened(button.label, LABEL_LIMIT), custom_id=button.value))
    # The SDK keeps no stopped view in memory. Presses are routed by `custom_id`, which outlives a restart.
    view.stop()
    return view
