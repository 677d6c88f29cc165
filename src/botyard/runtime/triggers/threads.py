"""Where the runs with one `thread_key` post: under the first message that any of them sent."""

from dataclasses import replace
from datetime import timedelta

from botyard.common.words import TERMINAL, Address
from botyard.runtime.addresses import DIRECT
from botyard.store import Transaction
from botyard.store.records import Firing

FORGOTTEN_AFTER = timedelta(days=7)
LONGEST_WAIT = timedelta(minutes=5)
"""For the first message to be sent, so that an outage does not fill the queue."""


def place_for(tx: Transaction, firing: Firing, room: Address) -> Address | None:
    """None while the message that will open the thread has not been sent."""
    if not firing.thread_key or room.thread or room.room.startswith(DIRECT) or room.channel == TERMINAL:
        return room
    last = tx.firings.last(**firing.lane, outcome=("posted", "silent", "failed", "stopped"), has_run=True)
    return room if last is None else _after(tx, last, room)


def _after(tx: Transaction, last: Firing, room: Address) -> Address | None:
    run = tx.conversations.first(id=last.conversation_id)
    if run is None or tx.now - last.created_at > FORGOTTEN_AFTER or replace(run.address, thread="") != room:
        return room
    first = tx.posts.first(budget_id=last.budget_id, **vars(run.address))
    if run.thread:
        was_refused = first and first.state in ("failed", "dismissed")  # The thread may be deleted.
        return room if was_refused else run.address
    if first and first.state == "pending" and tx.now - first.created_at < LONGEST_WAIT:
        return None
    return replace(room, thread=first.opens_thread if first else "")
