"""Writing what people will see. The courier delivers it."""

from collections.abc import Sequence
from datetime import timedelta

from botyard.common.words import TERMINAL, Address, Button
from botyard.store import Transaction
from botyard.store.records import Conversation, Notice, Post

SAME_BURST = timedelta(minutes=1)


def post(
    tx: Transaction,
    to: Address,
    text: str,
    budget_id: str | None = None,
    *,
    buttons: Sequence[Button] = (),
    wait_id: str | None = None,
) -> None:
    tx.posts.add(
        Post(
            **vars(to),
            text=text,
            buttons=tuple(buttons),
            budget_id=budget_id,
            wait_id=wait_id,
            created_at=tx.now,
        )
    )
    tx.emit("post.added", to.bot, address=vars(to))


def post_once(
    tx: Transaction, chat: Conversation, about: str, text: str, budget_id: str | None = None
) -> None:
    """Tell a chat of something that keeps happening, unless it last happened a moment ago."""
    notice = tx.notices.first(conversation_id=chat.id, about=about)
    if notice is None or tx.now - notice.created_at > SAME_BURST or chat.channel == TERMINAL:
        post(tx, chat.address, text, budget_id)
    tx.notices.delete(conversation_id=chat.id, about=about)
    tx.notices.add(Notice(conversation_id=chat.id, about=about, created_at=tx.now))


def verbatim(text: str, language: str = "") -> str:
    """A code block that shows the text as it is, whatever backticks it holds."""
    # Some platforms end a block at any three backticks, however long its fence.
    return f"```{language}\n{text.replace('``', '`' + chr(0x200B) + '`' + chr(0x200B))}\n```"
