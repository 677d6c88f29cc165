"""Files in and out. Discord's links to a file expire, so a file is named by the message that holds it."""

from io import BytesIO

import discord

from botyard.channel import Attachment, TooLarge, Undeliverable, Upload
from botyard_discord.client import Client


def files_in(holder: discord.Message | discord.MessageSnapshot, address: str) -> tuple[Attachment, ...]:
    """`address` is `CHANNEL/MESSAGE`, of the holder or of the message that forwards it."""
    return tuple(
        Attachment(
            handle=f"{address}/{file.id}",
            name=file.filename,
            media_type=(file.content_type or "").partition(";")[0],
            size=file.size,
            is_voice=file.is_voice_message(),
        )
        for file in holder.attachments
    )


async def download(client: Client, file: Attachment, most_bytes: int) -> bytes:
    channel_id, message_id, file_id = map(int, file.handle.split("/"))
    async with client.requesting():
        message = await client.get_partial_messageable(channel_id).fetch_message(message_id)
        forwarded = [each for snapshot in message.message_snapshots for each in snapshot.attachments]
        fresh = discord.utils.get(message.attachments + forwarded, id=file_id)
        if fresh is None:
            raise Undeliverable(f"{file.name} has been removed from its message")
        if fresh.size > most_bytes:
            raise TooLarge(f"{file.name} has {fresh.size:,} bytes, and the limit is {most_bytes:,}")
        return await fresh.read()


def as_files(upload: Upload | None) -> list[discord.File]:
    # The name goes into a header, which cannot hold a line break.
    return [discord.File(BytesIO(upload.content), " ".join(upload.name.split()))] if upload else []
