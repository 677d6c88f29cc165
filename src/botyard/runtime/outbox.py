"""Writing what people will see. The courier delivers it."""

from collections.abc import Sequence
from datetime import timedelta

from botyard.common.enclosures import Upload
from botyard.common.words import API, CONSOLE, TERMINAL, Address, Button
from botyard.store import Transaction
from botyard.store.records import Conversation, Notice, Parcel, Post

SAME_BURST = timedelta(minutes=1)
KEEP_NOTICES = timedelta(days=2)
LONGEST_CAPTION = 400


def post(
    tx: Transaction,
    to: Address,
    text: str,
    budget_id: str | None = None,
    *,
    buttons: Sequence[Button] = (),
    wait_id: str | None = None,
    mention: str = "",
    file: Upload | None = None,
    principal: str = "",
) -> Post:
    if file and (buttons or len(text) > LONGEST_CAPTION):  # A post with a file is always one message.
        post(tx, to, "", budget_id, file=file)
        file = None
    added = tx.posts.add(
        Post(
            **vars(to),
            text=text,
            buttons=tuple(buttons),
            budget_id=budget_id,
            wait_id=wait_id,
            mention=mention,
            principal=principal,
            state="sent" if to.channel in (API, CONSOLE) else "pending",
            has_parcel=file is not None,
            created_at=tx.now,
        )
    )
    if file:
        tx.parcels.add(Parcel(post_id=added.id, **vars(file)))
    tx.emit("post.added", to.bot, address=vars(to), post=added.id)
    return added


def post_once(
    tx: Transaction,
    chat: Conversation,
    about: str,
    text: str,
    budget_id: str | None = None,
    *,
    within: timedelta = SAME_BURST,
) -> None:
    """Tell a chat of something that keeps happening, unless it last happened a moment ago."""
    notice = tx.notices.first(conversation_id=chat.id, about=about)
    if notice is None or tx.now - notice.created_at > within or chat.channel in (TERMINAL, CONSOLE):
        post(tx, chat.address, text, budget_id)
    tx.notices.delete(conversation_id=chat.id, about=about)
    tx.notices.add(Notice(conversation_id=chat.id, about=about, created_at=tx.now))


def verbatim(text: str, language: str = "") -> str:
    """A code block that shows the text as it is, whatever backticks it holds."""
    # Some platforms end a block at any three backticks, however long its fence.
    return f"```{language}\n{text.replace('``', '`' + chr(0x200B) + '`' + chr(0x200B))}\n```"


def in_code(text: str) -> str:
    """A code span, so that a chosen name cannot pass for part of the message."""
    return f"`{' '.join(text.replace('`', chr(39)).split())}`"
