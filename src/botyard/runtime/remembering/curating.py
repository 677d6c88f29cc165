"""The operator's changes to single notes, whoever wrote them."""

from botyard.common.errors import BotyardError
from botyard.common.secrets import redact
from botyard.common.words import Role
from botyard.runtime.remembering.audiences import Viewer
from botyard.runtime.remembering.notes import Notes
from botyard.store import Transaction
from botyard.store.records import Memory


def note_as_seen(tx: Transaction, note_id: int, text: str) -> Memory:
    """An agent may have changed it since, and a deleted note's id may have gone to another."""
    note = tx.memories.first(id=note_id)
    if note is None or redact(note.text).split() != text.split():
        raise BotyardError("That note has been changed or forgotten meanwhile. Reload the page.")
    return note


def rewrite(tx: Transaction, note: Memory, text: str) -> None:
    """It keeps its audience and its author, so that it is still erased with them."""
    if not (text := " ".join(text.split())):
        raise BotyardError("A note cannot be empty. To remove it, forget it.")
    growth = len(text) - len(note.text)
    for whose, used, most in _as_its_author(tx, note).allowances(note.audience):
        if growth > 0 and (over := used + growth - most) > 0:
            raise BotyardError(
                f"That is {over:,} characters more than the {most:,} that {whose} may have. "
                "Write less, or forget another note."
            )
    tx.memories.update(note, text=text)


def forget_note(tx: Transaction, note: Memory) -> None:
    tx.memories.delete(id=note.id)
    _as_its_author(tx, note).omit(note.text, note.audience)


def _as_its_author(tx: Transaction, note: Memory) -> Notes:
    return Notes(tx, Viewer(note.bot, note.principal, Role.OWNER, note.audience, may_share=True))
