"""What was said before a message: the one that it quotes, and the rest of its thread."""

import discord

from botyard.channel import Place, Remark
from botyard_discord.buttons import is_preview
from botyard_discord.client import PAGE, Client
from botyard_discord.files import files_in

FORWARDED = "Someone (forwarded)"
"""Discord does not say who wrote a forwarded message."""
WRITTEN = (
    discord.MessageType.default,
    discord.MessageType.reply,
    discord.MessageType.chat_input_command,
    discord.MessageType.context_menu_command,
)


def is_said(message: discord.Message) -> bool:
    """It is not one of Discord's notices, nor emptied for want of the Message Content intent."""
    parts = (message.content, message.attachments, message.stickers, message.embeds, message.poll)
    is_filled = any(parts) or any(
        snapshot.content or snapshot.attachments or snapshot.stickers or snapshot.embeds
        for snapshot in message.message_snapshots
    )
    return message.type in WRITTEN and not message.author.system and is_filled


def quoted_by(message: discord.Message, own_id: int) -> Remark | None:
    """The message that this one forwards, replies to, or stands for at the top of a thread."""
    if message.message_snapshots:
        return _forwarded(message, message.channel.id)
    reference = message.reference
    if reference and isinstance(reference.resolved, discord.Message):
        return _remark(reference.resolved, reference.channel_id, own_id)
    return None


async def earlier(client: Client, place: Place, before: int, count: int) -> list[Remark]:
    if not place.thread or before <= int(place.thread) or count < 1:
        return []
    async with client.requesting():
        thread = client.get_channel(int(place.thread)) or await client.fetch_channel(int(place.thread))
        assert isinstance(thread, discord.Thread)
        page = max(count, PAGE)
        messages = [old async for old in thread.history(before=discord.Object(before), limit=page)]
        if len(messages) == page:
            messages += [
                old async for old in thread.history(limit=1, oldest_first=True) if old not in messages
            ]
    remarks = [
        quoted_by(message, client.own_id)
        if message.type is discord.MessageType.thread_starter_message
        else _remark(message, thread.id, client.own_id)
        for message in reversed(messages)
    ]
    said = [remark for remark in remarks if remark]
    return said[:1] + said[max(1, len(said) - count + 1) :]


def _remark(message: discord.Message, channel_id: int, own_id: int) -> Remark | None:
    if not is_said(message) or is_preview(message):
        return None
    if message.message_snapshots:
        return _forwarded(message, channel_id)
    speaker = "" if message.author.id == own_id else message.author.display_name
    text = _with_extras(message.clean_content, message)
    return Remark(speaker, text, files_in(message, f"{channel_id}/{message.id}"))


def _forwarded(message: discord.Message, channel_id: int) -> Remark:
    snapshot = message.message_snapshots[0]
    text = _with_extras(snapshot.content, snapshot)
    return Remark(FORWARDED, text, files_in(snapshot, f"{channel_id}/{message.id}"))


def _with_extras(text: str, message: discord.Message | discord.MessageSnapshot) -> str:
    """Other bots, such as those that raise alerts, often write only in embeds."""
    lines = [text, *(f"(sticker {sticker.name})" for sticker in message.stickers)]
    for embed in message.embeds:
        if embed.type == "rich":
            lines += [embed.title or "", embed.description or ""]
            lines += [f"{field.name}: {field.value}" for field in embed.fields]
    if isinstance(message, discord.Message) and message.poll:
        lines.append(f"(poll {message.poll.question})")
    return "\n".join(filter(None, lines))
