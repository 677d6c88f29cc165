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
    tx.waits.update(wait, state=state, ended_at=tx.now)
    tx.dues.delete(kind=TIMEOUT, subject=wait.id)


def end(tx: Transaction, wait: Wait, result: str, *, is_error: bool = False) -> None:
    """Send the result to the waiting conversation, with the principal and budget that it had."""
    close(tx, wait)
    tx.emit("wait.ended", tx.conversations.get(wait.conversation_id), wait=wait.id, of=wait.kind)
    _send_result(tx, wait, result, is_error)


def _send_result(tx: Transaction, wait: Wait, result: str, is_error: bool) -> None:
    if wait.call_id is not None:
        conversation = tx.conversations.get(wait.conversation_id)
        about = {"wait_id": wait.id, "call_id": wait.call_id, "is_error": is_error}
        enqueue(tx, conversation, Origin.RESULT, wait.actor, wait.budget_id, result, **about)


def time_out(tx: Transaction, wait_id: str) -> None:
    wait = tx.waits.get(wait_id)
    waited = spell_duration(tx.now - wait.created_at)
    match wait.kind:
        case "sleep":
            end(tx, wait, f"Slept for {waited}.")
        case "question":
            end(tx, wait, f"Nobody answered in {waited}.", is_error=True)
        case "action":
            end(
                tx,
                wait,
                f"The client did not answer in {waited}. It may or may not have acted.",
                is_error=True,
            )
        case "child":
            # The wait outlasts its call, so that the reply still has somewhere to go.
            _send_result(tx, wait, f"No reply came in {waited}. It may arrive later as a message.", True)
            tx.waits.update(wait, call_id=None)
        case "approval":
            end(tx, wait, f"Denied: nobody approved the call in {waited}. It did not run.", is_error=True)
            for address in {asked.address for asked in tx.posts.find(wait_id=wait.id)}:
                post(tx, address, f"Request `{wait.id}` has expired, and counts as denied.", wait.budget_id)
        case _:
            end(tx, wait, f"Nothing happened in {waited}.", is_error=True)
