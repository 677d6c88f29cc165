"""Cancelling a session, with all that could carry it on."""

from botyard.common.errors import BotyardError
from botyard.runtime import stopping
from botyard.runtime.sessions import reporting
from botyard.runtime.unfinished import wakes_of
from botyard.store import Transaction
from botyard.store.records import Conversation


def cancel(tx: Transaction, session: Conversation) -> None:
    """Its turn, waits, children and wakes, and the sessions that it began. Its workspace stays."""
    begun, wakes = reporting.begun_by(tx, session), wakes_of(tx, session)
    if not (stopping.stop(tx, session) or begun or wakes or session.status == "open"):
        raise BotyardError(f"No session '{session.id}' is under way: it is {session.status}.")
    session = tx.conversations.get(session.id)
    if session.status == "open":  # It had no turn or wait, only reports to come.
        session = stopping.mark_cancelled(tx, session)
    reporting.report(tx, session)
    for wake in wakes:
        wake.disarm(tx, "deleted")
    for each in begun:
        cancel(tx, each)
