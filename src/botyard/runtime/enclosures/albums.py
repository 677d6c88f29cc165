"""Making one message of an album, which comes as several events. Any one of them may address the bot."""

from dataclasses import replace
from typing import Any

from botyard.channel import Incoming
from botyard.common.enclosures import Enclosures
from botyard.common.words import Actor, Address, Origin
from botyard.runtime.inbox import enqueue, open_chat
from botyard.store import Transaction
from botyard.store.records import Album, Input


def assemble(
    tx: Transaction, address: Address, actor: Actor, part: Incoming, *, is_for_the_bot: bool
) -> Incoming | None:
    """Returns the album so far, once: when it proves to be for the bot. Later parts join its input."""
    which = _which(address, actor, part)
    album = tx.albums.first(**which) or tx.albums.add(Album(**which, created_at=tx.now))
    if part.key in album.parts:
        return None
    tx.albums.update(album, parts=(*album.parts, part.key))
    if album.is_heard:
        if album.input_id is not None:
            _add_to_input(tx, address, actor, album, part)
        return None
    text, files = _joined(album.text, part.text), (*album.files, *part.files)
    if not is_for_the_bot:
        tx.albums.update(album, text=text, files=files)
        return None
    tx.albums.update(album, text="", files=(), is_heard=True)
    return replace(part, text=text, files=files)


def became(tx: Transaction, address: Address, actor: Actor, whole: Incoming, heard: Input) -> None:
    tx.albums.update_all(_which(address, actor, whole), input_id=heard.id)


def _add_to_input(tx: Transaction, address: Address, actor: Actor, album: Album, part: Incoming) -> None:
    heard = tx.inputs.first(id=album.input_id)
    if heard is None or heard.state == "cancelled":
        return
    if heard.enclosed and heard.state in ("queued", "active", "paused"):
        enclosed = replace(heard.enclosed, files=(*heard.enclosed.files, *part.files))
        source = "" if part.addressed else heard.source
        tx.inputs.update(heard, text=_joined(heard.text, part.text), enclosed=enclosed, source=source)
        return
    # The model has been shown the rest, so this part is a further message.
    chat, enclosed = open_chat(tx, address), Enclosures(part.files, part.album)
    late = enqueue(
        tx, chat, Origin.PERSON, actor, heard.budget_id, part.text, source=heard.source, enclosed=enclosed
    )
    tx.albums.update(album, input_id=late.id)


def _which(address: Address, actor: Actor, part: Incoming) -> dict[str, Any]:
    key = f"{address.room} {part.album}"
    return {"bot": address.bot, "channel": address.channel, "principal": actor.principal, "key": key}


def _joined(first: str, second: str) -> str:
    return f"{first}\n{second}".strip()
