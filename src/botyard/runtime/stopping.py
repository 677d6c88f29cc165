"""Stopping a conversation and everything that it began."""

from botyard.agent.prompt import note
from botyard.common.words import Origin
from botyard.runtime import transcript, waits
from botyard.runtime.schedules import outcomes
from botyard.runtime.sessions.reporting import is_report
from botyard.runtime.step import OUTCOME_UNKNOWN, brief, close_calls
from botyard.store import Transaction
from botyard.store.records import Conversation, Input, Wait

_CANCELLED = "Cancelled by a person."
_LIVE = ("queued", "active", "paused")


def stop(
    tx: Transaction,
    root: Conversation,
    *,
    only: str | None = None,
    withdraw: str | None = None,
    spare: Input | None = None,
) -> bool:
    """Cancel turns, children and waits, everybody's or `only` one principal's. Say whether there were any.

    People's queued messages stay, but for those of the principal `withdraw`. So do scheduled ones,
    and the reports of sessions.
    """

    def cancels(each: Input) -> bool:
        if only not in (None, each.actor.principal) or (spare and each.id == spare.id):
            return False
        if each.state == "active" or each.conversation_id != root.id or root.kind != "chat":
            return True
        return (
            each.actor.principal == withdraw
            if each.origin is Origin.PERSON
            else each.origin is not Origin.SCHEDULE and not is_report(each)
        )

    inputs = list(filter(cancels, tx.inputs.find(state=_LIVE, root_id=root.id)))
    open_waits = [
        each for each in tx.waits.find(state="open", root_id=root.id) if only in (None, each.actor.principal)
    ]
    return _cancel(tx, inputs, open_waits)


def stop_request(tx: Transaction, root: Conversation, budgets: tuple[str, ...]) -> None:
    """Cancel only what carries these budgets."""
    inputs = tx.inputs.find(state=_LIVE, root_id=root.id, budget_id=budgets)
    _cancel(tx, inputs, tx.waits.find(state="open", root_id=root.id, budget_id=budgets))


def stop_child(tx: Transaction, child: Conversation) -> None:
    """Cancel what a child and its descendants are doing. Its parent is not told."""
    family, relatives = {child.id}, tx.conversations.find(root_id=child.root_id, kind="child")
    while more := {each.id for each in relatives if each.parent_id in family} - family:
        family |= more
    inputs = tx.inputs.find(state=_LIVE, root_id=child.root_id)
    open_waits = tx.waits.find(state="open", root_id=child.root_id)
    _cancel(
        tx,
        [each for each in inputs if each.conversation_id in family],
        [each for each in open_waits if each.conversation_id in family],
    )


def _cancel(tx: Transaction, inputs: list[Input], open_waits: list[Wait]) -> bool:
    for each in inputs:
        tx.inputs.update(each, state="cancelled")
    for wait in open_waits:
        waits.close(tx, wait, "cancelled")

    cancelled: list[Input | Wait] = [*inputs, *open_waits]
    for conversation_id in dict.fromkeys(each.conversation_id for each in cancelled):
        own = [each for each in cancelled if each.conversation_id == conversation_id]
        _wind_up(tx, tx.conversations.get(conversation_id), own)
    return bool(cancelled)


def _wind_up(tx: Transaction, conversation: Conversation, cancelled: list[Input | Wait]) -> None:
    calls = [tx.calls.get(each.call_id) for each in cancelled if each.call_id is not None]
    for call in calls:
        tx.calls.update_all(
            {"id": call.id, "state": "waiting"}, state="done", result=_CANCELLED, is_error=True
        )
    was_running = any(each.state == "active" for each in cancelled)
    if was_running:
        close_calls(tx, conversation, pending=_CANCELLED, running=OUTCOME_UNKNOWN)
        conversation = tx.conversations.update(conversation, epoch=conversation.epoch + 1)
        tx.emit("turn.stopped", conversation, epoch=conversation.epoch)
    if was_running or calls:
        # Otherwise the model would find the request unanswered, and carry it out with the next one.
        lines = ["A person stopped the work in progress. Do not take it up again unless you are asked to."]
        lines += [f"No result will come for {brief(call)}" for call in calls]
        transcript.append(tx, conversation, note("\n".join(lines)))

    here = {"conversation_id": conversation.id}
    others_remain = tx.inputs.first(**here, state=_LIVE) or tx.calls.first(**here, state="waiting")
    if conversation.kind != "chat" and conversation.status == "open" and not others_remain:
        mark_cancelled(tx, conversation)


def mark_cancelled(tx: Transaction, conversation: Conversation) -> Conversation:
    tx.emit("conversation.ended", conversation, status="cancelled")
    for firing in tx.firings.find(conversation_id=conversation.id, outcome="running"):
        outcomes.end(tx, firing, "stopped")
    return tx.conversations.update(conversation, status="cancelled", serving=None)
