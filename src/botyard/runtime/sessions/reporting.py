"""Taking a session's result back to whoever began it."""

from textwrap import shorten

from botyard.agent.prompt import SILENCE, note
from botyard.common.errors import BotyardError
from botyard.common.words import Origin
from botyard.runtime import transcript
from botyard.runtime.budgets import mark_outside_content
from botyard.runtime.inbox import enqueue
from botyard.runtime.outbox import in_code, post
from botyard.store import Transaction
from botyard.store.records import Conversation, Input

REQUESTS_TO_REPORT = 5
"""What the chat's agent has for a report, however little the request that began the session left."""

_ENDINGS = {"done": "has finished", "failed": "has failed", "cancelled": "was cancelled"}
_KEY = "session "
"""With the session's id, it is the key of its report, which the inbox therefore holds only once."""


def report(tx: Transaction, session: Conversation) -> bool:
    """Send an ended session's result, and say whether anybody was owed it. Nobody is a second time."""
    key, receiver = _KEY + session.id, _receiver(tx, session)
    task, cause = task_of(tx, session), tx.budgets.first(id=session.cause)
    if receiver is None or task is None or cause is None or tx.inputs.count(key=key):
        return False
    own_task = task_of(tx, receiver) if receiver.kind == "session" else None
    budget_id = own_task.budget_id if own_task else cause.id
    if has_read_outside_content(tx, session):
        mark_outside_content(tx, budget_id)
    text = f"Session `{session.id}` ({in_code(in_brief(task.text))}) {_ENDINGS[session.status]}."
    text = f"{text}\n\n{session.result}".strip()
    sent = enqueue(tx, receiver, Origin.RESULT, task.actor, budget_id, text, source="start_session", key=key)

    if own_task:
        return True
    if _asked_for_it(tx, receiver, cause.id):
        tx.budgets.update(cause, model_requests=max(cause.model_requests, REQUESTS_TO_REPORT))
    else:  # A turn would put an unattended run's rights at the service of whatever the chat has said.
        tx.inputs.update(sent, state="done")
        _post_as_it_is(tx, receiver, session.result if session.status == "done" else text, budget_id)
    return True


def owe_another(tx: Transaction, session: Conversation) -> None:
    """Let a session that is taken up again report once more."""
    if sent := tx.inputs.first(key=_KEY + session.id):
        if sent.state in ("queued", "active", "paused"):
            raise BotyardError("The session's failure is still being reported. Try again in a moment.")
        tx.inputs.update(sent, key=f"{sent.key} {sent.id}")


def is_report(taken: Input) -> bool:
    return taken.origin is Origin.RESULT and (taken.key or "").startswith(_KEY)


def awaits_reading(tx: Transaction, session: Conversation) -> bool:
    return bool(tx.inputs.count(key=_KEY + session.id, state=("queued", "paused")))


def task_of(tx: Transaction, session: Conversation) -> Input | None:
    return tx.inputs.first(conversation_id=session.id)


def in_brief(text: str, width: int = 80) -> str:
    one_line = " ".join(text[: width * 10].split())
    return shorten(one_line, width, placeholder="…").lstrip("…") or one_line[:width]


def has_read_outside_content(tx: Transaction, session: Conversation) -> bool:
    budgets = {each.budget_id for each in tx.inputs.find(conversation_id=session.id)}
    return any(tx.budgets.count(id=each, outside_content=True) for each in budgets)


def begun_by(tx: Transaction, session: Conversation) -> list[Conversation]:
    """Those that are still open."""
    return tx.conversations.find(kind="session", status="open", reports_to=session.id)


def expects_reports(tx: Transaction, session: Conversation) -> bool:
    return bool(begun_by(tx, session) or _unread(tx, session))


def hand_on_reports(tx: Transaction, session: Conversation) -> None:
    """Those that an ended session has not read go to whoever began it."""
    for unread in _unread(tx, session):
        tx.inputs.update(unread, state="cancelled", key=None)
        report(tx, tx.conversations.get((unread.key or "").removeprefix(_KEY)))


def _unread(tx: Transaction, session: Conversation) -> list[Input]:
    return list(filter(is_report, tx.inputs.find(conversation_id=session.id, state="queued")))


def _receiver(tx: Transaction, session: Conversation) -> Conversation | None:
    """A session that has ended passes a report on, unless it was cancelled."""
    receiver = tx.conversations.first(id=session.reports_to) if session.reports_to else None
    if receiver is None or receiver.status == "open":
        return receiver
    return None if receiver.status == "cancelled" else _receiver(tx, receiver)


def _asked_for_it(tx: Transaction, chat: Conversation, cause: str) -> bool:
    return not all(map(is_report, tx.inputs.find(conversation_id=chat.id, budget_id=cause)))


def _post_as_it_is(tx: Transaction, chat: Conversation, text: str, budget_id: str) -> None:
    if text not in ("", SILENCE):
        post(tx, chat.address, text, budget_id)
        transcript.append(tx, chat, note(f"A session of yours posted here:\n{text}"))
