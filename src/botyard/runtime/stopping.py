"""Stopping a conversation and everything that it began."""

from botyard.common.words import Origin
from botyard.runtime import waits
from botyard.runtime.schedules import outcomes
from botyard.runtime.step import OUTCOME_UNKNOWN, close_calls
from botyard.store import Transaction
from botyard.store.records import Conversation, Input

_CANCELLED = "Cancelled by a person."


def stop(
    tx: Transaction, root: Conversation, *, withdraw: str | None = None, spare: Input | None = None
) -> bool:
    """Cancel turns, children and waits, and say whether there were any.

    People's queued messages stay, but for those of the principal `withdraw`. Scheduled ones stay too.
    """

    def cancels(each: Input) -> bool:
        if each.state == "active" or each.conversation_id != root.id or root.kind != "chat":
            return spare is None or each.id != spare.id
        if each.origin is Origin.PERSON:
            return each.actor.principal == withdraw
        return each.origin is not Origin.SCHEDULE

    inputs = list(filter(cancels, tx.inputs.find(state=("queued", "active", "paused"), root_id=root.id)))
    for each in inputs:
        tx.inputs.update(each, state="cancelled")
    open_waits = tx.waits.find(state="open", root_id=root.id)
    for wait in open_waits:
        waits.close(tx, wait, "cancelled")

    for conversation in tx.conversations.find(root_id=root.id, status="open"):
        close_calls(tx, conversation, pending=_CANCELLED, waiting=_CANCELLED, running=OUTCOME_UNKNOWN)
        status = "open" if conversation.kind == "chat" else "cancelled"
        stopped = tx.conversations.update(
            conversation, epoch=conversation.epoch + 1, status=status, serving=None
        )
        tx.emit("turn.stopped", stopped, epoch=stopped.epoch)
    for firing in tx.firings.find(conversation_id=root.id, outcome="running"):
        outcomes.end(tx, firing, "stopped")
    return bool(inputs or open_waits)
