"""Posting messages, opening their threads, and finding one whose fate is unknown."""

import re
from datetime import datetime, timedelta

import discord
from discord.utils import time_snowflake

from botyard.channel import Host, OutcomeUnknown, Outgoing, Place, Undeliverable
from botyard_discord.buttons import button_values, view_of
from botyard_discord.client import PAGE, Client
from botyard_discord.cursors import LEEWAY
from botyard_discord.events import thread_name
from botyard_discord.files import as_files

TEXT_LIMIT = 2_000
NONCE_LASTS = timedelta(minutes=1)
"""Discord promises only "a few minutes"."""
PAGES_SEARCHED = 10
THREAD_EXISTS = 160004
COPY_ID = "Switch on Developer Mode and use Copy ID."


class Poster:
    def __init__(self, client: Client, host: Host) -> None:
        self._client = client
        self._host = host
        self._targets: dict[Place, int] = {}

    async def send(self, message: Outgoing) -> str:
        target, pings = await self.target(message.place), discord.AllowedMentions.none()
        if message.mention.isdecimal():
            pings.users = [discord.Object(message.mention)]
        elif message.mention:
            self._host.warn(f"Nobody was notified, as '{message.mention}' is not a Discord id. {COPY_ID}")
        *ahead, content = _contents(message)
        async with self._client.requesting(posting=True):
            for mention in ahead:
                await target.send(mention, nonce=f"@{message.key[1:]}", allowed_mentions=pings)
            sent = await target.send(
                content,
                nonce=message.key,
                view=view_of(message.buttons),
                files=as_files(message.file),
                allowed_mentions=pings,
            )
        return str(sent.id)

    async def show_typing(self, place: Place) -> None:
        target = await self.target(place)
        async with self._client.requesting():
            await target.typing()

    async def find_sent(self, message: Outgoing) -> str | None:
        if self._host.clock.now() - message.created_at < NONCE_LASTS:
            return None
        # History is not known to carry nonces, so a message is recognised by what it shows.
        history = await self.history_since(message.place, message.created_at)
        alike = [sent for sent in history if self._shows(sent, message)]
        if not alike:
            return None
        if len(alike) == 1 and time_snowflake(message.created_at) <= alike[0].id:
            return str(alike[0].id)
        raise OutcomeUnknown("the bot has posted the same words in this place at about the same time")

    async def history_since(self, place: Place, moment: datetime) -> list[discord.Message]:
        target = await self.target(place)
        start = time_snowflake(moment - LEEWAY)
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
        upload = message.file
        return (
            sent.author.id == self._client.own_id
            and sent.edited_at is None  # Otherwise it began as a preview, and no `send` made it.
            and sent.content == _contents(message)[-1].strip()
            and button_values(sent) == [button.value for button in message.buttons]
            and [(_letters(file.filename), file.size) for file in sent.attachments]
            == ([(_letters(upload.name), len(upload.content))] if upload else [])
        )

    async def target(self, place: Place) -> discord.PartialMessageable:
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
        raise Undeliverable(f"'{text}' is not a Discord id. {COPY_ID}")
    return int(text)


def _contents(message: Outgoing) -> list[str]:
    """The text with its mention, which goes ahead as a message of its own if there is no room for it."""
    if not message.mention.isdecimal():
        return [message.text]
    mention = f"<@{message.mention}>"
    both = f"{mention}\n{message.text}"
    return [both] if len(both) <= TEXT_LIMIT else [mention, message.text]


def _letters(file_name: str) -> str:
    """Discord rewrites a name's other characters."""
    return re.sub(r"[^A-Za-z0-9]", "", file_name)
