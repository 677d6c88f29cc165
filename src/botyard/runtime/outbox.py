"""Writing what people will see. The courier delivers it."""

from collections.abc import Sequence

from botyard.common.words import Address, Button
from botyard.store import Transaction
from botyard.store.records import Post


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


def verbatim(text: str, language: str = "") -> str:
    """A code block that shows the text as it is, whatever backticks it holds."""
    # Some platforms end a block at any three backticks, however long its fence.
    return f"```{language}\n{text.replace('``', '`' + chr(0x200B) + '`' + chr(0x200B))}\n```"
