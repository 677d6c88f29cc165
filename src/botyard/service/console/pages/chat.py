"""The operator's chat with each bot, which is one more channel."""

import hashlib
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, HTTPException, Path, Query, Response
from fastapi.responses import RedirectResponse

from botyard.common.errors import BotyardError
from botyard.common.words import CONSOLE, LOCAL, Button
from botyard.runtime import commands, messages
from botyard.runtime.addresses import own_address
from botyard.runtime.messages import Message, Position
from botyard.runtime.outbox import post
from botyard.runtime.terminal import Terminal
from botyard.service.console.visit import Visit, Visiting
from botyard.store import Transaction, gauges
from botyard.store.gauges import SentFile
from botyard.store.records import Parcel, new_id

PAGE = 50
SAFE_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
"""Any other file is only ever a download. An SVG, for one, can hold a script."""

router = APIRouter(prefix="/chat")


@dataclass(frozen=True)
class Bubble:
    message: Message
    buttons: tuple[Button, ...]
    """While pressing one would still do something."""
    file: SentFile | None

    @property
    def is_mine(self) -> bool:
        return self.message.sender == LOCAL


@router.get("")
async def default_chat(visit: Visiting) -> Response:
    return RedirectResponse(_url(visit.setup.default.id), 303)


@router.get("/{bot}")
async def chat(
    visit: Visiting, bot: str, before: Annotated[str | None, Query(pattern=Position.PATTERN)] = None
) -> Response:
    terminal = _terminal(visit, bot)

    def look(tx: Transaction) -> tuple[list[Bubble], Position | None, str, bool]:
        found = tx.conversations.chat_at(terminal.address)
        if found is None:
            return [], None, bot, False
        page = messages.latest(tx, found, PAGE, Position.parse(before) if before else None)
        asking = {messages.post_id(each.id): each.buttons for each in tx.posts.asking_in_room(found.address)}
        files = gauges.sent_files(tx, found.address, page.start.post, page.end.post)
        sent = {messages.post_id(each.post_id): each for each in files}
        bubbles = [Bubble(each, asking.get(each.id, ()), sent.get(each.id)) for each in page.messages]
        return bubbles, page.start if page.has_more else None, found.agent, not terminal.is_idle(tx)

    bubbles, earlier, agent, is_working = await visit.read(look)
    return visit.page(
        "chat.html",
        bot=visit.setup.bots[bot],
        url=_url(bot),
        chats={each: _url(each) for each in visit.setup.bots},
        bubbles=bubbles,
        earlier=earlier,
        is_latest=before is None,
        agent=agent,
        is_working=is_working,
        activity=visit.yard.presence.leading(terminal.address),
        commands=commands.menu(),
        safe_images=SAFE_IMAGES,
        key=new_id(),
    )


@router.get("/{bot}/preview")
async def preview(visit: Visiting, bot: str) -> Response:
    """Words that are still being written are in no table, so no event tells of them."""
    activity = visit.yard.presence.leading(_terminal(visit, bot).address)
    return visit.page("preview.html", activity=activity)


@router.post("/{bot}")
async def say(
    visit: Visiting,
    bot: str,
    text: Annotated[str, Form()] = "",
    button: Annotated[str | None, Form()] = None,
    key: Annotated[str, Form()] = "",
    from_earlier: Annotated[bool, Form()] = False,
) -> Response:
    terminal, text = _terminal(visit, bot), text.replace("\r\n", "\n").strip()
    if not (text or button):
        raise BotyardError("Write a message first.")
    # With the text, so that a message which was changed after a lost answer is not taken for a repeat.
    once = hashlib.sha256(f"{key} {button} {text}".encode()).hexdigest() if key else None

    def receive(tx: Transaction) -> None:
        # Most commands are run at once and leave no input, so the history would show only their replies.
        echo = post(tx, terminal.address, text, principal=LOCAL) if commands.parse(text) else None
        newest = tx.inputs.last()
        is_new = terminal.receive(tx, visit.setup, text, key=once, button=button)
        if echo and (not is_new or any(each.command for each in tx.inputs.after(newest.id if newest else 0))):
            tx.posts.delete(id=echo.id)

    await visit.write(receive)
    return visit.done(go=_url(bot) if from_earlier else None)


@router.get("/{bot}/files/{post_id}")
async def download(visit: Visiting, bot: str, post_id: Annotated[int, Path(ge=0, lt=2**63)]) -> Response:
    here = vars(_terminal(visit, bot).address)

    def find(tx: Transaction) -> Parcel | None:
        return tx.parcels.first(post_id=post_id) if tx.posts.count(id=post_id, **here) else None

    parcel = await visit.read(find)
    if parcel is None:
        raise HTTPException(404, "This chat has no such file. Files are kept for 7 days.")
    is_image = parcel.media_type in SAFE_IMAGES
    disposition = f"{'inline' if is_image else 'attachment'}; filename*=UTF-8''{quote(parcel.name, safe='')}"
    media_type = parcel.media_type if is_image else "application/octet-stream"
    return Response(parcel.content, media_type=media_type, headers={"Content-Disposition": disposition})


def _terminal(visit: Visit, bot: str) -> Terminal:
    address = own_address(visit.setup.bot(bot).id, CONSOLE, LOCAL)
    return Terminal(visit.yard.store, visit.yard.setup, address)


def _url(bot: str) -> str:
    return f"/chat/{quote(bot, safe='')}"
