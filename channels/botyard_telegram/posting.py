"""Posting and editing messages."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeAlias, TypeVar

from aiogram import Bot
from aiogram.types import (
    BufferedInputFile,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    Message,
)

from botyard.channel import Button, Outgoing, Place, Sender, Undeliverable, Upload, utf16_length
from botyard_telegram.formatting import Rendering
from botyard_telegram.session import TRANSFER_SECONDS, BadRequest, Unchanged
from botyard_telegram.updates import message_id

TEXT_LIMIT = 4_096
CAPTION_LIMIT = 1_024
PHOTO_LIMIT = 10_000_000
PHOTO_TYPES = ("image/jpeg", "image/png", "image/webp")
ROW_LETTERS = 24
"""Buttons share a row while their labels come to no more than this."""
NO_LINK_PREVIEW = LinkPreviewOptions(is_disabled=True)
"""A preview would have Telegram fetch any address that a model writes."""

T = TypeVar("T")
Render: TypeAlias = Callable[..., Rendering]
"""Takes `plain`."""


async def formatted_or_plain(render: Render, request: Callable[[Rendering], Awaitable[T]]) -> T:
    formatted = render(plain=False)
    try:
        return await request(formatted)
    except BadRequest:
        # No code marks a refusal as being about formatting, so leaving it out is the way to know.
        if not formatted.entities:
            raise
        return await request(render(plain=True))


async def send(bot: Bot, message: Outgoing) -> str:
    mention = await _person(bot, message.place, message.mention) if message.mention else None
    render = partial(Rendering, message.text, mention=mention)
    # What does not fit beside the rest goes ahead of it.
    if message.file:
        if utf16_length(render(plain=True).text) > CAPTION_LIMIT:
            await send(bot, replace(message, file=None))
            render = partial(Rendering, "")
        return await formatted_or_plain(render, partial(_upload, bot, message.place, message.file))
    if mention and utf16_length(render(plain=True).text) > TEXT_LIMIT:
        await post(bot, message.place, (), Rendering("", mention=mention))
        render = partial(Rendering, message.text)
    return await formatted_or_plain(render, partial(post, bot, message.place, message.buttons))


async def post(bot: Bot, place: Place, buttons: tuple[Button, ...], rendering: Rendering) -> str:
    sent = await bot.send_message(
        place.room,
        rendering.text,
        message_thread_id=topic(place),
        entities=rendering.entities or None,
        reply_markup=_keyboard(buttons),
        link_preview_options=NO_LINK_PREVIEW,
    )
    return message_id(sent.chat.id, sent.message_id)


async def edit(bot: Bot, sent_id: str, buttons: tuple[Button, ...], rendering: Rendering) -> None:
    room, number = sent_id.split(":")
    with suppress(Unchanged):
        await bot.edit_message_text(
            rendering.text,
            chat_id=room,
            message_id=int(number),
            entities=rendering.entities or None,
            reply_markup=_keyboard(buttons),
            link_preview_options=NO_LINK_PREVIEW,
        )


async def _upload(bot: Bot, place: Place, file: Upload, caption: Rendering) -> str:
    async def by(method: Callable[..., Awaitable[Message]]) -> str:
        sent = await method(
            place.room,
            # The name travels in a header.
            BufferedInputFile(file.content, re.sub(r"[\x00-\x1f\x7f]", " ", file.name)),
            message_thread_id=topic(place),
            caption=caption.text,
            caption_entities=caption.entities or None,
            request_timeout=TRANSFER_SECONDS,
        )
        return message_id(sent.chat.id, sent.message_id)

    if file.media_type in PHOTO_TYPES and len(file.content) <= PHOTO_LIMIT:
        with suppress(BadRequest):  # It may be too wide, too tall or unreadable.
            return await by(bot.send_photo)
    return await by(bot.send_document)


async def _person(bot: Bot, place: Place, person: str) -> Sender:
    """A mention is a link, and needs words to lie on."""
    with suppress(BadRequest):
        return Sender(person, (await bot.get_chat_member(place.room, int(person))).user.full_name)
    return Sender(person, person)


def topic(place: Place) -> int | None:
    if place.thread and not place.thread.isdecimal():
        raise Undeliverable(f"'{place.thread}' is not a Telegram topic id, which is a number")
    return int(place.thread) if place.thread else None


def _keyboard(buttons: tuple[Button, ...]) -> InlineKeyboardMarkup | None:
    keys = [InlineKeyboardButton(text=button.label, callback_data=button.value) for button in buttons]
    one_row = len(keys) <= 4 and sum(len(key.text) for key in keys) <= ROW_LETTERS
    return (
        InlineKeyboardMarkup(inline_keyboard=[keys] if one_row else [[key] for key in keys]) if keys else None
    )
