"""Ending waits. A wait is only a row, so it holds no task and survives a restart."""

from botyard.common.durations import spell_duration
from botyard.common.words import Origin
from botyard.runtime.inbox import enqueue
from botyard.runtime.outbox import post
from botyard.store import Transaction
from botyard.store.records import Wait

TIMEOUT = "wait"
"""The kind of due row that ends a wait."""


def close(tx: Transaction, wait: Wait, state: str = "ended") -> None:
    tx.waits.update(wait, state=state)
    tx.dues.delete(kind=TIMEOUT, subject=wait.id)


def end(tx: Transaction, wait: Wait, result: str, *, is_error: bool = False) -> None:
    """Send the result to the waiting conversation, with the principal and budget that it had."""
    close(tx, wait)
    conversation = tx.conversations.get(wait.conversation_id)
    tx.emit("wait.ended", conversation, wait=wait.id, of=wait.kind)
    if wait.call_id is not None:
        enqueue(
            tx,
            conversation,
            Origin.RESULT,
            wait.actor,
            wait.budget_id,
            result,
            wait_id=wait.id,
            is_error=is_error,
        )


def time_out(tx: Transaction, wait_id: str) -> None:
    wait = tx.waits.get(wait_id)
    waited = spell_duration(tx.now - wait.created_at)
    match wait.kind:
        case "sleep":
            end(tx, wait, f"Slept for {waited}.")
        case "question":
            end(tx, wait, f"Nobody answered in {waited}.", is_error=True)
        case "child":
            end(
                tx,
                wait,
                f"No reply came in {waited}. If one comes, it will arrive as a message.",
                is_error=True,
            )
        case "approval":
            end(tx, wait, f"Denied: nobody approved the call in {waited}. It did not run.", is_error=True)
            for address in {asked.address for asked in tx.posts.find(wait_id=wait.id)}:
                post(tx, address, f"Request `{wait.id}` has expired, and counts as denied.", wait.budget_id)
