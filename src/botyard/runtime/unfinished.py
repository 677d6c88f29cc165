"""What can still give a session a turn, even after it has given its result."""

from botyard.runtime.schedules.schedule import Schedule
from botyard.store import Transaction
from botyard.store.records import Conversation


def can_go_on(tx: Transaction, session: Conversation) -> bool:
    return bool(
        session.status == "open"
        or tx.inputs.first(root_id=session.id, state=("queued", "active", "paused"))
        or tx.waits.first(root_id=session.id, state="open")
        or wakes_of(tx, session)
    )


def wakes_of(tx: Transaction, session: Conversation) -> list[Schedule]:
    set_here = tx.subscriptions.find(home=session.home, conversation_id=session.id, action="wake")
    triggers = (tx.triggers.get(each.trigger_id) for each in set_here)
    return [Schedule.of(tx, each) for each in triggers if each.state in ("active", "paused")]
