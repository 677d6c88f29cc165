"""Finding the history that is past its time, a batch at once.

What goes is a request: all that shares the budget of one message or firing, in every conversation that it
reached. So a call never loses its reply, nor a reply its prompt. A conversation that is no chat goes once it
has no turn left.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from botyard.store import records
from botyard.store.columns import tables
from botyard.store.lineage import SPARED, Lineage, among
from botyard.store.transaction import Transaction

BATCH = 100
"""Of requests, and of each kind of row that belongs to none."""

_conversations, _inputs, _entries, _waits, _posts = (
    tables[each].c
    for each in (records.Conversation, records.Input, records.Entry, records.Wait, records.Post)
)
_firings, _triggers, _subscriptions, _spending = (
    tables[each].c for each in (records.Firing, records.Trigger, records.Subscription, records.Spend)
)

_REQUEST = sa.func.coalesce(sa.func.nullif(_inputs.joined, ""), _inputs.budget_id)
_UNFINISHED = _inputs.state.in_(("queued", "active", "paused", "set_aside"))
_UNDELIVERED = _posts.state.in_(("pending", "failed")) & (_posts.channel != "unattended")
"""The posts of an unattended session have nobody to go to, and so are never sent."""
_UNDER_WAY = _firings.outcome.in_(("queued", "running"))
_LIVE_TRIGGERS = sa.select(_triggers.id).where(_triggers.state.in_(("active", "paused")))
_SESSIONS = sa.select(_conversations.id).filter_by(kind="session")
_OPEN_SESSION = (_conversations.kind == "session") & (_conversations.status == "open")

_NEEDED_REQUESTS = (
    sa.select(_REQUEST).where(_UNFINISHED),
    sa.select(_waits.budget_id).where(_waits.state == "open"),
    sa.select(_posts.budget_id).where(_UNDELIVERED),
    sa.select(_waits.budget_id).where(_waits.id == _posts.wait_id, _UNDELIVERED),
    sa.select(_firings.budget_id).where(_UNDER_WAY),
    sa.select(_conversations.cause).where(_OPEN_SESSION),
)
_NEEDED_ROOTS = (
    sa.select(_conversations.id).where(_OPEN_SESSION),
    _SESSIONS.where(
        _conversations.id.in_(sa.select(_conversations.reports_to).where(_OPEN_SESSION).correlate(None))
    ),
    # A running turn may be writing a summary of the very turns that would go.
    sa.select(_inputs.root_id).where(_inputs.state == "active"),
    sa.select(sa.func.replace(_inputs.key, "session ", "")).where(_UNFINISHED),  # Its report is unread.
    sa.select(_subscriptions.conversation_id).where(
        _subscriptions.action == "wake",
        _subscriptions.trigger_id.in_(_LIVE_TRIGGERS),
        _subscriptions.conversation_id.in_(_SESSIONS),
    ),
)


@dataclass(frozen=True)
class Batch:
    """It is found by a slow read, and removed by a quick write."""

    ids: dict[type, set[Any]]
    roots: set[str]
    """Of the conversations that lose something."""
    spending: set[int]
    """That of the conversations that go."""
    last_input: int

    def __bool__(self) -> bool:
        return any(self.ids.values())

    def remove(self, tx: Transaction) -> bool:
        """False, with nothing done, if work has begun on any of it since it was found."""
        run = tx._connection.execute
        if self._is_stale(tx._connection):
            return False
        for record, ids in self.ids.items():
            if ids:
                run(sa.delete(tables[record]).where(among(tables[record].c.id, ids)))

        def update(record: type, *where: sa.ColumnElement[bool], **values: Any) -> None:
            run(sa.update(tables[record]).where(*where).values(values))

        gone, touched = self.ids[records.Conversation], among(_conversations.root_id, self.roots)
        update(records.Spend, among(_spending.id, self.spending), conversation_id="", root_id="")
        update(records.Firing, among(_firings.conversation_id, gone), conversation_id=None)
        update(records.Subscription, among(_subscriptions.conversation_id, gone), conversation_id=None)
        update(
            records.Conversation, touched, among(_conversations.serving, self.ids[records.Wait]), serving=None
        )
        summarised = sa.exists().where(
            _entries.conversation_id == _conversations.id,
            _entries.id > _conversations.began_after,
            _entries.id <= _conversations.history_after,
        )
        update(records.Conversation, touched, ~summarised, summary="", pinned=None)
        return True

    def _is_stale(self, connection: sa.Connection) -> bool:
        budgets, gone = self.ids[records.Budget], self.ids[records.Conversation]
        carried_on = sa.select(_inputs.id).where(
            _inputs.id > self.last_input,
            among(_inputs.budget_id, budgets) | among(_inputs.conversation_id, gone),
        )
        return bool(
            connection.scalar(carried_on.limit(1))
            or budgets.intersection(connection.scalars(sa.union(*_NEEDED_REQUESTS)))
            or self.roots.intersection(connection.scalars(sa.union(*_NEEDED_ROOTS)))
            or connection.scalar(
                sa.select(sa.exists().where(_UNDELIVERED, among(_posts.id, self.ids[records.Post])))
            )
        )


def next_batch(tx: Transaction, cut_off: datetime) -> Batch:
    """It reads whole tables, so call it in `Store.scan`."""
    return _Expired(tx._connection, cut_off).batch()


class _Expired(Lineage):
    spared = (*SPARED, records.Event, records.Firing, records.Subscription)

    def __init__(self, connection: sa.Connection, cut_off: datetime) -> None:
        super().__init__(connection)
        self._cut_off = cut_off
        wanted = _any_of(
            *_NEEDED_REQUESTS,
            sa.select(_REQUEST).where(_inputs.created_at >= cut_off),
            sa.select(_REQUEST).where(_inputs.id == _entries.input_id, _entries.created_at >= cut_off),
            sa.select(_posts.budget_id).where(_posts.created_at >= cut_off),
            sa.select(_waits.budget_id).where(_waits.ended_at >= cut_off),
        )
        old_sessions = _SESSIONS.where(_conversations.created_at < cut_off)
        going_on = sa.select(_inputs.root_id).where(_inputs.root_id.in_(old_sessions), _REQUEST.in_(wanted))
        self._roots = self._scalars(_any_of(*_NEEDED_ROOTS, going_on))
        """Those that stay whole."""
        old = _any_of(
            sa.select(_REQUEST).where(_inputs.created_at < cut_off),
            *(
                sa.select(each.budget_id).where(each.created_at < cut_off)
                for each in (_inputs, _posts, _firings)
            ),
        )
        staying = _any_of(wanted, sa.select(_REQUEST).where(among(_inputs.root_id, self._roots)))
        self._requests = set(connection.scalars(sa.intersect(old, staying)))
        """Those that stay although they are old."""

    def batch(self) -> Batch:
        self._find_requests()
        self._find_loose_rows()
        self._find_empty_conversations()
        self._find_firings()
        self.add_descendants()
        self.ids[records.Exchange] |= self.ids[records.Budget]
        for message in self._values(records.Entry, "message"):
            self.ids[records.Media].update(message.get("media", ()))
        self.ids[records.Media].update(*self._values(records.Call, "images"))

        gone = self.ids[records.Conversation]
        touched = (
            gone
            | self._column(records.Input, "conversation_id")
            | self._column(records.Entry, "conversation_id")
        )
        return Batch(
            self.ids,
            self._scalars(sa.select(_conversations.root_id).where(among(_conversations.id, touched))),
            self._scalars(sa.select(_spending.id).where(among(_spending.conversation_id, gone))),
            self._connection.scalar(sa.select(sa.func.max(_inputs.id))) or 0,
        )

    def _find_requests(self) -> None:
        requests: set[str] = set()
        for table, request in ((_inputs, _REQUEST), (_posts, _posts.budget_id)):
            old = sa.select(request).where(table.created_at < self._cut_off, request.is_not(None))
            oldest = (
                old.where(~among(request, self._requests)).order_by(table.id).limit(BATCH - len(requests))
            )
            requests |= self._scalars(oldest)
        # An input that joined another's turn goes with that, and keeps its own budget until then.
        elsewhere = sa.select(_inputs.budget_id).where(
            among(_inputs.budget_id, requests), ~among(_REQUEST, requests)
        )
        self.ids[records.Budget] |= requests - self._scalars(elsewhere)
        self._add(records.Input, among(_REQUEST, requests))
        self._add(records.Post, among(_posts.budget_id, requests))
        own = self._column(records.Input, "budget_id") - self._requests - requests
        shared = sa.select(_inputs.budget_id).where(among(_inputs.budget_id, own), ~among(_REQUEST, requests))
        self.ids[records.Budget] |= own - self._scalars(shared)

    def _find_loose_rows(self) -> None:
        """The runtime's notes and posts, and the attachments and long results that it kept."""
        files, pages = tables[records.File].c, tables[records.Page].c
        idle = sa.select(_conversations.id).where(~among(_conversations.root_id, self._roots))
        notes = _entries.input_id.is_(None) & _entries.conversation_id.in_(idle)
        self._add_some(records.Entry, notes, _entries.created_at < self._cut_off)
        self._add_some(
            records.Post,
            _posts.budget_id.is_(None),
            ~_UNDELIVERED,
            _posts.wait_id.is_(None),
            _posts.created_at < self._cut_off,
        )
        self._add_some(records.Page, pages.conversation_id.in_(idle), pages.updated_at < self._cut_off)
        needed_since = sa.exists().where(
            _inputs.conversation_id == files.folder, _inputs.created_at <= files.updated_at
        )
        kept_for_turns = files.path.startswith("/attachments/") | files.path.startswith("/results/")
        self._add_some(
            records.File,
            files.folder.in_(idle),
            kept_for_turns,
            files.updated_at < self._cut_off,
            ~needed_since,
        )

    def _find_empty_conversations(self) -> None:
        """Those that others point to wait for a later batch."""
        here, other = _conversations, tables[records.Conversation].alias().c
        self._add_some(
            records.Conversation,
            here.kind != "chat",
            here.created_at < self._cut_off,
            ~among(here.root_id, self._roots),
            ~sa.exists().where(_inputs.conversation_id == here.id),
            ~sa.exists().where(_entries.conversation_id == here.id, _entries.created_at >= self._cut_off),
            ~sa.exists().where(
                _waits.state == "open", _waits.root_id == here.root_id, _waits.conversation_id == here.id
            ),
            here.id.not_in(_any_of(sa.select(other.parent_id), sa.select(other.reports_to))),
        )

    def _find_firings(self) -> None:
        """The next run is told how the last one went. A trigger in a file would fire anew without a row."""
        latest = (
            sa.select(sa.func.max(_firings.id))
            .where(_firings.trigger_id.in_(_LIVE_TRIGGERS))
            .group_by(_firings.trigger_id, _firings.subscription, _firings.outcome)
            .correlate(None)
        )
        self._add_some(
            records.Firing,
            _firings.created_at < self._cut_off,
            ~_UNDER_WAY,
            ~among(sa.func.coalesce(_firings.budget_id, ""), self._requests),
            _firings.id.not_in(latest),
        )
        self._add_some(
            records.Trigger,
            _triggers.state.in_(("finished", "deleted")),
            _triggers.is_schedule & ~_triggers.in_file,
            _triggers.created_at < self._cut_off,
            ~sa.exists().where(_firings.trigger_id == _triggers.id),
        )
        self._add(records.Subscription, among(_subscriptions.trigger_id, self.ids[records.Trigger]))

    def _add_some(self, record: type, *conditions: sa.ColumnElement[bool]) -> None:
        self.ids[record] |= self._scalars(sa.select(tables[record].c.id).where(*conditions).limit(BATCH))

    def _values(self, record: type, name: str) -> list[Any]:
        columns = tables[record].c
        return list(
            self._connection.scalars(sa.select(columns[name]).where(among(columns.id, self.ids[record])))
        )


def _any_of(*selects: sa.Select[Any]) -> sa.Select[Any]:
    """Without NULL, beside which nothing counts as absent."""
    (value,) = sa.union(*selects).subquery().c
    return sa.select(value).where(value.is_not(None))
