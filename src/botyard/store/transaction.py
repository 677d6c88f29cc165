from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

import sqlalchemy as sa

from botyard.common.errors import BotyardError
from botyard.common.words import Address
from botyard.store import erasing, files, lineage, queries, records, remembered, runs
from botyard.store.firings import PerFiring
from botyard.store.jobs import Jobs
from botyard.store.leasing import LeaseRows
from botyard.store.records import Conversation, Due, Event
from botyard.store.rows import R, Rows

T = TypeVar("T")


@dataclass(frozen=True)
class _Table(Generic[T]):
    """Made when it is used, as a transaction touches few of the tables."""

    rows: Callable[[sa.Connection, Any], T]
    record: type

    def __get__(self, tx: "Transaction", _: type) -> T:
        return self.rows(tx._connection, self.record)


def _plain(record: type[R]) -> _Table[Rows[R]]:
    return _Table(Rows, record)


class Transaction:
    """Every table, inside one transaction. It must not be kept."""

    albums = _plain(records.Album)
    articles = _Table(remembered.Articles, records.Article)
    blocks = _plain(records.Block)
    budgets = _plain(records.Budget)
    calls = _plain(records.Call)
    checkpoints = _plain(records.Checkpoint)
    coding_sessions = _plain(records.CodingSession)
    conversations = _Table(queries.Conversations, Conversation)
    credentials = _plain(records.Credential)
    dues = _Table(queries.Dues, Due)
    edits = _plain(records.Edit)
    entries = _Table(runs.Entries, records.Entry)
    errands = _plain(records.Errand)
    escalations = _plain(records.Escalation)
    events = _Table(queries.Events, Event)
    files = _Table(files.Files, records.File)
    firings = _Table(PerFiring[records.Firing], records.Firing)
    exchanges = _plain(records.Exchange)
    grants = _plain(records.Grant)
    graph_runs = _plain(records.GraphRun)
    inputs = _Table(queries.Paged[records.Input], records.Input)
    leases = _Table(LeaseRows, records.Lease)
    logins = _plain(records.Login)
    media = _plain(records.Media)
    memories = _Table(remembered.Memories, records.Memory)
    node_runs = _plain(records.NodeRun)
    notices = _plain(records.Notice)
    occurrences = _Table(PerFiring[records.Occurrence], records.Occurrence)
    omissions = _plain(records.Omission)
    pages = _plain(records.Page)
    pairings = _plain(records.Pairing)
    parcels = _plain(records.Parcel)
    passages = _plain(records.Passage)
    people = _plain(records.Person)
    posts = _Table(queries.Posts, records.Post)
    previews = _plain(records.Shown)
    receipts = _Table(queries.Receipts, records.Receipt)
    resources = _plain(records.Resource)
    rulings = _plain(records.Ruling)
    selections = _plain(records.Selection)
    skills = _plain(records.Skill)
    spending = _Table(queries.Spending, records.Spend)
    subscriptions = _plain(records.Subscription)
    task_messages = _plain(records.TaskMessage)
    tasks = _plain(records.Task)
    tokens = _plain(records.Token)
    triggers = _Table(queries.Triggers, records.Trigger)
    values = _plain(records.Value)
    versions = _plain(records.Version)
    waits = _plain(records.Wait)
    watches = _plain(records.Watch)
    workspaces = _plain(records.Workspace)

    def __init__(self, connection: sa.Connection, now: datetime, node: str) -> None:
        self._connection = connection
        self._node = node
        self.now = now
        self.emitted: list[Event] = []

    @property
    def jobs(self) -> Jobs:
        return Jobs(self._connection, self._node)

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

    def has_data_of(self, bot: str) -> bool:
        return queries.has_data_of(self._connection, bot)

    def move_room(self, old: Address, new_room: str) -> None:
        queries.move_room(self._connection, old, new_room)
        self.emit("room.moved", old.bot, channel=old.channel)

    def delete_conversation(self, conversation_id: str) -> None:
        lineage.delete_conversation(self._connection, conversation_id)

    def traces_of(self, principal: str) -> dict[str, int]:
        return erasing.count(self._connection, principal)

    def erase(self, principal: str) -> dict[str, int]:
        return erasing.erase(self._connection, principal)
