"""A reply in progress: a draft in a private chat, and elsewhere a message that is edited."""

from contextlib import suppress
from functools import partial
from zlib import crc32

from aiogram import Bot

from botyard.channel import Misconfigured, Outgoing, Place, Preview, RoomMoved, Undeliverable
from botyard_telegram.formatting import Rendering, mended
from botyard_telegram.posting import TEXT_LIMIT, edit, formatted_or_plain, post, topic
from botyard_telegram.session import BadRequest

PLACEHOLDER = "…"


class Previews:
    def __init__(self) -> None:
        self._without_drafts: set[str] = set()
        """The private chats in which Telegram has refused one."""

    def pace(self, place: Place) -> float:
        if not place.room.isdecimal():
            return 4  # Edits count toward a group's 20 messages a minute, and this leaves five.
        return 2 if place.room in self._without_drafts else 1

    async def show(self, bot: Bot, preview: Preview) -> str | None:
        place, handle = preview.place, preview.handle
        if handle and _is_in(place, handle):
            render = partial(_rendering, preview.text, preview.status, at_least=PLACEHOLDER)
            await formatted_or_plain(render, partial(edit, bot, handle, ()))
            return handle
        is_private = place.room.isdecimal()
        if is_private and place.room not in self._without_drafts:
            # A Bot API server from before drafts answers 404, as to a wrong address.
            with suppress(BadRequest, Misconfigured):
                render = partial(_rendering, preview.text, preview.status)
                await formatted_or_plain(render, partial(_draft, bot, preview))
                return None
        # None of the answer is posted until the yard has stored a handle by which to take it back.
        handle = await post(bot, place, (), _rendering("", preview.status, at_least=PLACEHOLDER))
        if is_private:
            self._without_drafts.add(place.room)
        return handle


async def finish(bot: Bot, handle: str, message: Outgoing) -> str:
    if message.file or message.mention:
        raise Undeliverable("an edit cannot add a file or notify anybody")
    if not _is_in(message.place, handle):
        raise Undeliverable("the preview was left behind when the group became a supergroup")
    await formatted_or_plain(partial(Rendering, message.text), partial(edit, bot, handle, message.buttons))
    return handle


async def withdraw(bot: Bot, handle: str) -> None:
    room, number = handle.split(":")
    with suppress(Undeliverable, RoomMoved):  # It is gone, or out of the bot's reach for good.
        await bot.delete_message(room, int(number))


async def _draft(bot: Bot, preview: Preview, rendering: Rendering) -> None:
    """Without text, Telegram shows a placeholder of its own."""
    await bot.send_message_draft(
        chat_id=int(preview.place.room),
        draft_id=crc32(preview.key.encode()) // 2 or 1,
        message_thread_id=topic(preview.place),
        text=rendering.text,
        entities=rendering.entities or None,
        can_stop=True,
    )


def _rendering(text: str, status: str, *, at_least: str = "", plain: bool = False) -> Rendering:
    rendering = Rendering(mended(text), plain=plain)
    rendering.add_status(status.strip() or ("" if rendering.text else at_least), TEXT_LIMIT)
    return rendering


def _is_in(place: Place, handle: str) -> bool:
    return handle.startswith(f"{place.room}:")
