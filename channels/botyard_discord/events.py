"""Reading Discord's messages, button presses and commands as the yard's events."""

import re
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, TypeAlias

import discord

from botyard.channel import Incoming, Place, Sender
from botyard_discord.buttons import STOP, shortened, stopped_thread
from botyard_discord.files import files_in
from botyard_discord.remarks import is_said, quoted_by

ServerSource: TypeAlias = discord.TextChannel | discord.VoiceChannel | discord.StageChannel | discord.Thread
Source: TypeAlias = ServerSource | discord.DMChannel | discord.PartialMessageable
"""Where messages are written. A partial channel is a direct chat that we know only by its id."""
Author: TypeAlias = discord.User | discord.Member


def is_heard(message: discord.Message, own_id: int) -> bool:
    return is_said(message) and message.author.id != own_id


def read_message(message: discord.Message, source: Source, author: Author, own_id: int) -> Incoming:
    own_role = source.guild.self_role if source.guild else None
    mentioned = own_role in message.role_mentions or any(user.id == own_id for user in message.mentions)
    reference = message.reference if message.type is discord.MessageType.reply else None
    answered = reference.resolved if reference else None
    answers_bot = isinstance(answered, discord.Message) and answered.author.id == own_id
    addressed = source.guild is None or mentioned or answers_bot
    # A reply continues the chat that the bot's message belongs to.
    opens_thread = mentioned and not answers_bot and _can_open_thread(source)
    return Incoming(
        key=str(message.id),
        place=Place(str(source.id), str(message.id)) if opens_thread else _place(source),
        sender=_sender(author, source, is_bot=message.author.bot, is_webhook=bool(message.webhook_id)),
        text=_readable_text(message, own_id, own_role),
        direct=source.guild is None,
        addressed=addressed,
        reply_to=str(reference.message_id) if reference else None,
        attachments=_attachments(message),
        sent_at=message.created_at,
        files=files_in(message, f"{source.id}/{message.id}"),
        quoted=quoted_by(message, own_id),
        in_thread=isinstance(source, discord.Thread),
        secluded=isinstance(source, discord.Thread) and source.is_private(),
        message_id=str(message.id),
        for_others=not addressed and _names_others(message, answered),
    )


def read_interaction(interaction: discord.Interaction, source: Source) -> Incoming:
    data: Mapping[str, Any] = interaction.data or {}
    event = Incoming(
        key=str(interaction.id),
        place=_place(source),
        sender=_sender(interaction.user, source),
        direct=source.guild is None,
        sent_at=interaction.created_at,
        in_thread=isinstance(source, discord.Thread),
        secluded=isinstance(source, discord.Thread) and source.is_private(),
        message_id=str(interaction.id),
    )
    if interaction.type is discord.InteractionType.application_command:
        arguments = [str(option.get("value", "")) for option in data.get("options", [])]
        return replace(event, text=" ".join([f"/{data['name']}", *arguments]))
    value: str = data["custom_id"]
    if value.startswith(STOP):
        return replace(event, text="/stop", place=Place(event.place.room, stopped_thread(value)))
    assert interaction.message
    return replace(event, button=value, reply_to=str(interaction.message.id))


def thread_name(starter: discord.Message, own_id: int) -> str:
    text = _readable_text(starter, own_id, starter.guild.self_role if starter.guild else None)
    return shortened(" ".join(text.split()), 100) or f"Chat with {starter.author.display_name}"


def _place(source: Source) -> Place:
    if isinstance(source, discord.Thread):
        return Place(str(source.parent_id), str(source.id))
    return Place(str(source.id))


def _can_open_thread(source: Source) -> bool:
    if not isinstance(source, discord.TextChannel):
        return False
    may = source.permissions_for(source.guild.me)
    return may.create_public_threads and may.send_messages_in_threads and may.read_message_history


def _names_others(message: discord.Message, answered: object) -> bool:
    people = [*message.mentions, *([answered.author] if isinstance(answered, discord.Message) else [])]
    crowd = message.mention_everyone or bool(message.role_mentions)
    return crowd or any(person.id != message.author.id for person in people)


def _sender(author: Author, source: Source, *, is_bot: bool = False, is_webhook: bool = False) -> Sender:
    groups = []
    if source.guild and (is_webhook or isinstance(author, discord.Member)):
        groups.append(f"server:{source.guild.id}")
    if isinstance(author, discord.Member):
        groups += [f"role:{role.id}" for role in author.roles if not role.is_default()]
    return Sender(str(author.id), author.display_name, is_bot or is_webhook, tuple(groups))


def _readable_text(message: discord.Message, own_id: int, own_role: discord.Role | None) -> str:
    ours = f"<@(!?{own_id}|&{own_role.id})>" if own_role else f"<@!?{own_id}>"
    # The SDK spells out mentions only in a message's own content.
    bare = copy(message)
    bare.content = re.sub(f"^{ours}[,:]|{ours} ?", "", message.content)
    return bare.clean_content.strip()


def _attachments(message: discord.Message) -> tuple[str, ...]:
    return (
        *(f"sticker {sticker.name}" for sticker in message.stickers),
        *(f"embed {embed.title or ''}".strip() for embed in message.embeds if embed.type == "rich"),
        *([f"poll {message.poll.question}"] if message.poll else []),
    )
