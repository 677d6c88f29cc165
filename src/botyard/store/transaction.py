from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from botyard.common.errors import BotyardError
from botyard.common.words import Address
from botyard.store import files, queries, records
from botyard.store.records import Conversation, Due, Event
from botyard.store.rows import Rows


class Transaction:
    """Every table, inside one transaction. It must not be kept."""

    def __init__(self, connection: sa.Connection, now: datetime, node: str) -> None:
        self._connection = connection
        self._node = node
        self.now = now
        self.emitted: list[Event] = []

        self.blocks = Rows(connection, records.Block)
        self.budgets = Rows(connection, records.Budget)
        self.calls = Rows(connection, records.Call)
        self.checkpoints = Rows(connection, records.Checkpoint)
        self.conversations = queries.Conversations(connection, Conversation)
        self.dues = queries.Dues(connection, Due)
        self.entries = Rows(connection, records.Entry)
        self.events = Rows(connection, Event)
        self.files = files.Files(connection, records.File)
        self.firings = Rows(connection, records.Firing)
        self.grants = Rows(connection, records.Grant)
        self.inputs = Rows(connection, records.Input)
        self.logins = Rows(connection, records.Login)
        self.notices = Rows(connection, records.Notice)
        self.pages = Rows(connection, records.Page)
        self.pairings = Rows(connection, records.Pairing)
        self.people = Rows(connection, records.Person)
        self.posts = queries.Posts(connection, records.Post)
        self.receipts = queries.Receipts(connection, records.Receipt)
        self.spending = queries.Spending(connection, records.Spend)
        self.subscriptions = Rows(connection, records.Subscription)
        self.triggers = queries.Triggers(connection, records.Trigger)
        self.waits = Rows(connection, records.Wait)

    def emit(self, kind: str, about: Conversation | str = "", /, **details: Any) -> None:
        """Append to the event log, about a conversation or a bot. Subscribers hear of it after the commit."""
        if isinstance(about, Conversation):
            subject: dict[str, Any] = {
                "bot": about.bot,
                "conversation_id": about.id,
                "audience": about.audience,
            }
            details["channel"] = about.channel
        else:
            subject = {"bot": about}
        event = Event(kind=kind, node=self._node, details=details, created_at=self.now, **subject)
        self.emitted.append(self.events.add(event))

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """If the block raises, undo what it did and keep the rest."""
        events_before = len(self.emitted)
        self._connection.connection.cursor().execute("SAVEPOINT block")
        try:
            yield
        except Exception:
            del self.emitted[events_before:]
            self._connection.connection.cursor().execute("ROLLBACK TO block")
            raise
        finally:
            self._connection.connection.cursor().execute("RELEASE block")

    def set_due(self, kind: str, subject: str, at: datetime, channel: str = "") -> None:
        self.dues.set(Due(kind=kind, subject=subject, at=at, channel=channel))
        self.emit("due.set", of=kind)

    def rename_bot(self, old: str, new: str) -> None:
        try:
            queries.rename_bot(self._connection, old, new)
        except sa.exc.IntegrityError:
            raise BotyardError(
                f"'{new}' cannot take over the data of '{old}', as both have been used in the same chats. "
                "Remove renamed_from, or choose an id that has not been used."
            ) from None

    def move_room(self, old: Address, new_room: str) -> None:
        queries.move_room(self._connection, old, new_room)
        self.emit("room.moved", old.bot, channel=old.channel)
