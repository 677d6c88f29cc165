"""Cutting a post into the messages that a platform takes."""

import asyncio
from typing import Any

from botyard.channel import Channel, Outgoing, Place, Upload, split_markdown
from botyard.store.records import Parcel, Post

REPEAT_MARK = "(This may be a repeat.)\n\n"


async def fitted(text: str, channel: Channel[Any]) -> list[str]:
    def split() -> list[str]:
        return split_markdown(channel.prepare(text), channel.text_limit - len(REPEAT_MARK), channel.measure)

    is_short = len(text) < channel.text_limit // 2  # Splitting a long text can take seconds.
    return split() if is_short else await asyncio.to_thread(split)


async def text_parts(post: Post, place: Place, channel: Channel[Any]) -> list[Outgoing]:
    text, buttons = post.text, post.buttons
    if buttons and not channel.has_buttons:
        text, buttons = "\n".join([text, "", *(f"- {button.label}" for button in buttons)]), ()
    texts = await fitted(text, channel)
    return [
        Outgoing(
            f"{post.key}-{number}",
            place,
            part,
            post.created_at,
            buttons if number == len(texts) else (),
            mention=post.mention if number == 1 else "",
        )
        for number, part in enumerate(texts, 1)
    ]


def file_part(post: Post, parcel: Parcel, place: Place, channel: Channel[Any]) -> Outgoing:
    file = Upload(parcel.name, parcel.media_type, parcel.content)
    caption = channel.prepare(post.text)
    return Outgoing(f"{post.key}-0", place, caption, post.created_at, file=file, mention=post.mention)
