"""Ending a session, and taking its result back to whoever began it."""

from textwrap import shorten

from botyard.common.words import Origin
from botyard.runtime.budgets import mark_outside_content
from botyard.runtime.inbox import enqueue
from botyard.store import Transaction
from botyard.store.records import Conversation, Input

REQUESTS_TO_REPORT = 5
"""What the chat's agent has for a report, however little the request that began the session left."""

_ENDINGS = {"done": "has finished", "failed": "has failed", "cancelled": "was cancelled"}
_KEY = "session "


def report(tx: Transaction, session: Conversation) -> bool:
    """Send an ended session's result, and say whether anybody was owed it. Nobody is a second time."""
    receiver = _receiver(tx, session)
    task = tx.inputs.first(conversation_id=session.id)
    cause = tx.budgets.first(id=session.cause)
    if receiver is None or task is None or cause is None:
        return False
    if receiver.kind == "session":
        budget_id = tx.inputs.find(conversation_id=receiver.id)[0].budget_id
    else:
        budget_id = cause.id
        tx.budgets.update(cause, model_requests=max(cause.model_requests, REQUESTS_TO_REPORT))
    if has_read_outside_content(tx, session):
        mark_outside_content(tx, budget_id)
    about = shorten(task.text[:1000], 120, placeholder="…")
    text = f"Session `{session.id}` ({about}) {_ENDINGS[session.status]}.\n\n{session.result}".strip()
    key = f"{_KEY}{session.id}"
    enqueue(tx, receiver, Origin.RESULT, task.actor, budget_id, text, source="start_session", key=key)
    return True


def is_report(taken: Input) -> bool:
    return taken.origin is Origin.RESULT and (taken.key or "").startswith(_KEY)


def has_read_outside_content(tx: Transaction, session: Conversation) -> bool:
    budgets = {each.budget_id for each in tx.inputs.find(conversation_id=session.id)}
    return any(tx.budgets.count(id=each, outside_content=True) for each in budgets)


def expects_reports(tx: Transaction, session: Conversation) -> bool:
    """Whether a session that it began is still at work, or has a report that it has not read."""
    queued = tx.inputs.find(conversation_id=session.id, state="queued")
    return any(map(is_report, queued)) or bool(tx.conversations.count(reports_to=session.id, status="open"))


def hand_on_reports(tx: Transaction, session: Conversation) -> None:
    """What an ended session was still owed goes to whoever began it."""
    tx.conversations.update_all({"reports_to": session.id, "status": "open"}, reports_to=session.reports_to)
    for unread in filter(is_report, tx.inputs.find(conversation_id=session.id, state="queued")):
        tx.inputs.update(unread, state="cancelled", key=None)
        sender = tx.conversations.get((unread.key or "").removeprefix(_KEY))
        report(tx, tx.conversations.update(sender, reports_to=session.reports_to))


def _receiver(tx: Transaction, session: Conversation) -> Conversation | None:
    if session.reports_to is None or tx.inputs.count(key=f"{_KEY}{session.id}"):
        return None
    return tx.conversations.first(id=session.reports_to)
