"""Deleting a session that has ended."""

from botyard.common.errors import BotyardError
from botyard.runtime.sessions import reporting
from botyard.runtime.unfinished import can_go_on
from botyard.store import Transaction
from botyard.store.records import Conversation


def delete(tx: Transaction, session: Conversation) -> None:
    """With its transcript and its sub-agents'. Its workspace stays, and so do the schedules that it made."""
    if can_go_on(tx, session) or reporting.begun_by(tx, session):
        raise BotyardError(f"The session {session.id} still has work under way. Cancel it first.")
    if reporting.awaits_reading(tx, session):
        raise BotyardError(f"The result of the session {session.id} has yet to be read. Try again later.")
    family = tuple(each.id for each in tx.conversations.find(root_id=session.id))
    chat = tx.conversations.chat_at(session.address)
    made_here = {"home": session.home, "conversation_id": family}
    tx.subscriptions.update_all(made_here, conversation_id=chat.id if chat else None)
    tx.firings.update_all({"conversation_id": family}, conversation_id=None)
    tx.conversations.update_all({"kind": "session", "reports_to": session.id}, reports_to=session.reports_to)
    tx.delete_conversation(session.id)
