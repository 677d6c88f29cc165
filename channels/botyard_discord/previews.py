"""A reply in progress: a message with a Stop button, edited until it is the answer."""

from contextlib import suppress
from datetime import datetime

import discord

from botyard.channel import OutcomeUnknown, Outgoing, Preview, Undeliverable
from botyard_discord.buttons import button_values, shortened, stop_button, view_of
from botyard_discord.client import Client
from botyard_discord.posting import TEXT_LIMIT, Poster

STATUS_LIMIT = 200
FENCE = "```"


class Previews:
    """A handle is `CHANNEL/MESSAGE`."""

    def __init__(self, client: Client, poster: Poster) -> None:
        self._client = client
        self._poster = poster

    async def show(self, preview: Preview) -> str:
        if preview.handle:
            async with self._client.requesting():
                await self._message(preview.handle).edit(content=_content(preview))
            return preview.handle
        target, view = await self._poster.target(preview.place), view_of((stop_button(preview),))
        async with self._client.requesting(posting=True):
            sent = await target.send(_content(preview), nonce=preview.key, view=view)
        return f"{target.id}/{sent.id}"

    async def find_shown(self, preview: Preview, since: datetime) -> str | None:
        with suppress(OutcomeUnknown):  # What history does not show will never be found.
            for message in await self._poster.history_since(preview.place, since):
                if button_values(message) == [stop_button(preview).value]:
                    return f"{message.channel.id}/{message.id}"
        return None

    async def finish(self, handle: str, message: Outgoing) -> str:
        if message.mention or message.file:
            raise Undeliverable("a mention or a file needs a message of its own")
        async with self._client.requesting():
            edited = await self._message(handle).edit(content=message.text, view=view_of(message.buttons))
        return str(edited.id)

    async def withdraw(self, handle: str) -> None:
        async with self._client.requesting():
            with suppress(discord.NotFound):
                await self._message(handle).delete()

    def _message(self, handle: str) -> discord.PartialMessage:
        channel_id, message_id = map(int, handle.split("/"))
        return self._client.get_partial_messageable(channel_id).get_partial_message(message_id)


def _content(preview: Preview) -> str:
    """The text, and under it the status in small print."""
    if not preview.status:
        return preview.text.strip() or "-# …"
    status = "\n-# " + shortened(discord.utils.escape_markdown(preview.status), STATUS_LIMIT)
    text = shortened(preview.text.strip(), TEXT_LIMIT - len(status) - len(FENCE))
    if text.count(FENCE) % 2:
        text += FENCE
    return (text + status).strip()
