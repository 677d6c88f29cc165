"""The images in a transcript. A conversation holds only its latest few."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from botyard.common.images import Image, left_out
from botyard.models.messages import Illustrated
from botyard.store import Transaction
from botyard.store.records import Media

M = TypeVar("M", bound=Illustrated)

MOST_IN_MESSAGE = 4
MOST_IN_PROMPT = 10
"""An album."""
MOST_HELD = 8
# In base64, these stay under the strictest providers' 5 MB for an image and 20 MB for a request.
LARGEST = 3_500_000
MOST_BYTES_HELD = MOST_IN_MESSAGE * LARGEST

_OPENINGS = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


def type_of(content: bytes) -> str | None:
    return next((name for name, opening in _OPENINGS.items() if re.match(opening, content)), None)


def store(
    tx: Transaction, conversation_id: str, text: str, images: Sequence[Image], most: int = MOST_IN_MESSAGE
) -> tuple[str, tuple[int, ...]]:
    """Return the text with a line for each image that is past a limit, and the ids of the others."""
    lines: list[str] = []
    ids: list[int] = []
    for position, image in enumerate(images):
        media_type = type_of(image.data)  # Providers refuse an image whose stated type is wrong.
        if len(ids) == most:
            lines.append(f"[{len(images) - position} more left out: the limit is {most} images.]")
            break
        if media_type is None:
            lines.append(left_out("it is not a PNG, JPEG, GIF or WebP"))
        elif len(image.data) > LARGEST:
            lines.append(left_out(f"it has {len(image.data):,} bytes, and the limit is {LARGEST:,}"))
        else:
            row = Media(conversation_id=conversation_id, media_type=media_type, content=image.data)
            ids.append(tx.media.add(row).id)
    if ids:
        _make_room(tx, conversation_id, spare=len(ids))
    return "\n".join([text, *dict.fromkeys(lines)]), tuple(ids)


def held(tx: Transaction, conversation_id: str) -> dict[int, Image]:
    return {
        row.id: Image(row.content, row.media_type) for row in tx.media.find(conversation_id=conversation_id)
    }


def illustrated(message: M, ids: Sequence[int], images: Mapping[int, Image]) -> M:
    """A stored message, with those of its images that are still held."""
    if not ids:
        return message
    lines = [left_out("only the latest are kept") for each in ids if each not in images]
    shown = tuple(images[each] for each in ids if each in images)
    return message.model_copy(update={"text": "\n".join([message.text, *lines]), "images": shown})


def _make_room(tx: Transaction, conversation_id: str, spare: int) -> None:
    """Half goes at a time, as each removal changes an earlier message and so costs a provider's cache."""
    rows = tx.media.find(conversation_id=conversation_id)

    def fullness() -> float:
        return max(len(rows) / MOST_HELD, sum(len(row.content) for row in rows) / MOST_BYTES_HELD)

    if fullness() > 1:
        while fullness() > 0.5 and len(rows) > spare:
            tx.media.delete(id=rows.pop(0).id)
