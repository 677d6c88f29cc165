"""Reading Discord's messages and button presses as the yard's events."""

import re
from typing import TypeAlias

import discord

from botyard.channel import Incoming, Place, Sender

ServerSource: TypeAlias = discord.TextChannel | discord.VoiceChannel | discord.StageChannel | discord.Thread
Source: TypeAlias = ServerSource | discord.DMChannel | discord.PartialMessageable
"""Where messages are written. A partial channel is a direct chat that we know only by its id."""
Author: TypeAlias = discord.User | discord.Member


def is_heard(message: discord.Message, own_id: int) -> bool:
    written = message.type in (
        discord.MessageType.default,
        discord.MessageType.reply,
        discord.MessageType.chat_input_command,
        discord.MessageType.context_menu_command,
    )
    return written and message.author.id != own_id and not message.author.system


def read_message(message: discord.Message, source: Source, author: Author, own_id: int) -> Incoming:
    own_role = source.guild.self_role if source.guild else None
    mentioned = own_role in message.role_mentions or any(user.id == own_id for user in message.mentions)
    reference = message.reference if message.type is discord.MessageType.reply else None
    answered = reference.resolved if reference else None
    answers_bot = isinstance(answered, discord.Message) and answered.author.id == own_id
    # A reply continues the chat that the bot's message belongs to.
    opens_thread = mentioned and not answers_bot and _can_open_thread(source)
    return Incoming(
        key=str(message.id),
        place=Place(str(source.id), str(message.id)) if opens_thread else _place(source),
        sender=_sender(author, source, is_bot=message.author.bot, is_webhook=bool(message.webhook_id)),
        text=_readable_text(message, own_id, own_role),
        direct=source.guild is None,
        addressed=source.guild is None or mentioned or answers_bot,
        reply_to=str(reference.message_id) if reference else None,
        attachments=_attachments(message),
        sent_at=message.created_at,
    )


def read_press(interaction: discord.Interaction, source: Source) -> Incoming:
    assert interaction.data and interaction.message
    return Incoming(
        key=str(interaction.id),
        place=_place(source),
        sender=_sender(interaction.user, source),
        direct=source.guild is None,
        button=str(interaction.data.get("custom_id")),
        reply_to=str(interaction.message.id),
        sent_at=interaction.created_at,
    )


def thread_name(starter: discord.Message, own_id: int) -> str:
    text = _readable_text(starter, own_id, starter.guild.self_role if starter.guild else None)
    return shortened(" ".join(text.split()), 100) or f"Chat with {starter.author.display_name}"


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _place(source: Source) -> Place:
    if isinstance(source, discord.Thread):
        return Place(str(source.parent_id), str(source.id))
    return Place(str(source.id))


def _can_open_thread(source: Source) -> bool:
    if not isinstance(source, discord.TextChannel):
        return False
    may = source.permissions_for(source.guild.me)
    return may.create_public_threads and may.send_messages_in_threads and may.read_message_history


def _sender(author: Author, source: Source, *, is_bot: bool = False, is_webhook: bool = False) -> Sender:
    groups = []
    if source.guild and (is_webhook or isinstance(author, discord.Member)):
        groups.append(f"server:{source.guild.id}")
    if isinstance(author, discord.Member):
        groups += [f"role:{role.id}" for role in author.roles if not role.is_default()]
    return Sender(str(author.id), author.display_name, is_bot or is_webhook, tuple(groups))


def _readable_text(message: discord.Message, own_id: int, own_role: discord.Role | None) -> str:
    ours = f"<@(!?{own_id}|&{own_role.id})>" if own_role else f"<@!?{own_id}>"
    message.content = re.sub(f"^{ours}[,:]|{ours} ?", "", message.content)
    return message.clean_content.strip()


def _attachments(message: discord.Message) -> tuple[str, ...]:
    return (
        *(_describe(file) for file in message.attachments),
        *(f"sticker {sticker.name}" for sticker in message.stickers),
        *(f"embed {embed.title or ''}".strip() for embed in message.embeds if embed.type == "rich"),
        *("forwarded message" for _ in message.message_snapshots),
        *([f"poll {message.poll.question}"] if message.poll else []),
    )


def _describe(file: discord.Attachment) -> str:
    if file.is_voice_message():
        return "voice message"
    return "photo" if (file.content_type or "").startswith("image/") else f"file {file.filename}"
