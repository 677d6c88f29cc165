"""Choosing the rows of the next batch."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from botyard.store import records
from botyard.store.columns import tables
from botyard.store.lineage import SPARED, Lineage, among
from botyard.store.retention.batch import Batch
from botyard.store.retention.needs import (
    LIVE_TRIGGERS,
    NEEDED_REQUESTS,
    NEEDED_ROOTS,
    REQUEST,
    SESSIONS,
    UNDELIVERED,
    UNDER_WAY,
    conversations,
    entries,
    firings,
    inputs,
    posts,
    spending,
    subscriptions,
    triggers,
    waits,
)
from botyard.store.transaction import Transaction

BATCH = 100
"""Of requests, and of each kind of row that belongs to none."""


def next_batch(tx: Transaction, cut_off: datetime) -> Batch:
    """It reads whole tables, so call it in `Store.scan`."""
    return _Expired(tx._connection, cut_off).batch()


class _Expired(Lineage):
    spared = (*SPARED, records.Event, records.Firing, records.Subscription)

    def __init__(self, connection: sa.Connection, cut_off: datetime) -> None:
        super().__init__(connection)
        self._cut_off = cut_off
        wanted = _any_of(
            *NEEDED_REQUESTS,
            sa.select(REQUEST).where(inputs.created_at >= cut_off),
            sa.select(REQUEST).where(inputs.id == entries.input_id, entries.created_at >= cut_off),
            sa.select(posts.budget_id).where(posts.created_at >= cut_off),
            sa.select(waits.budget_id).where(waits.ended_at >= cut_off),
        )
        old_sessions = SESSIONS.where(conversations.created_at < cut_off)
        going_on = sa.select(inputs.root_id).where(inputs.root_id.in_(old_sessions), REQUEST.in_(wanted))
        self._roots = self._scalars(_any_of(*NEEDED_ROOTS, going_on))
        """Those that stay whole."""
        old = _any_of(
            sa.select(REQUEST).where(inputs.created_at < cut_off),
            *(
                sa.select(each.budget_id).where(each.created_at < cut_off)
                for each in (inputs, posts, firings)
            ),
        )
        staying = _any_of(wanted, sa.select(REQUEST).where(among(inputs.root_id, self._roots)))
        self._requests = set(connection.scalars(sa.intersect(old, staying)))
        """Those that stay although they are old."""

    def batch(self) -> Batch:
        self._find_requests()
        self._find_loose_rows()
        self._find_empty_conversations()
        self._find_firings()
        self.add_descendants()
        self._find_unused_causes()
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
            self._scalars(sa.select(conversations.root_id).where(among(conversations.id, touched))),
            self._scalars(sa.select(spending.id).where(among(spending.conversation_id, gone))),
            self._connection.scalar(sa.select(sa.func.max(inputs.id))) or 0,
        )

    def _find_requests(self) -> None:
        requests: set[str] = set()
        for table, request in ((inputs, REQUEST), (posts, posts.budget_id)):
            old = sa.select(request).where(table.created_at < self._cut_off, request.is_not(None))
            oldest = (
                old.where(~among(request, self._requests)).order_by(table.id).limit(BATCH - len(requests))
            )
            requests |= self._scalars(oldest)
        # An input that joined another's turn goes with that, and keeps its own budget until then.
        elsewhere = sa.select(inputs.budget_id).where(
            among(inputs.budget_id, requests), ~among(REQUEST, requests)
        )
        self.ids[records.Budget] |= requests - self._scalars(elsewhere)
        self._add(records.Input, among(REQUEST, requests))
        self._add(records.Post, among(posts.budget_id, requests))
        own = self._column(records.Input, "budget_id") - self._requests - requests
        shared = sa.select(inputs.budget_id).where(among(inputs.budget_id, own), ~among(REQUEST, requests))
        self.ids[records.Budget] |= own - self._scalars(shared)

    def _find_loose_rows(self) -> None:
        """The runtime's notes and posts, and the attachments and long results that it kept."""
        files, pages = tables[records.File].c, tables[records.Page].c
        idle = sa.select(conversations.id).where(~among(conversations.root_id, self._roots))
        notes = entries.input_id.is_(None) & entries.conversation_id.in_(idle)
        self._add_some(records.Entry, notes, entries.created_at < self._cut_off)
        self._add_some(
            records.Post,
            posts.budget_id.is_(None),
            ~UNDELIVERED,
            posts.wait_id.is_(None),
            posts.created_at < self._cut_off,
        )
        self._add_some(records.Page, pages.conversation_id.in_(idle), pages.updated_at < self._cut_off)
        needed_since = sa.exists().where(
            inputs.conversation_id == files.folder, inputs.created_at <= files.updated_at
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
        here, other = conversations, tables[records.Conversation].alias().c
        self._add_some(
            records.Conversation,
            here.kind != "chat",
            here.created_at < self._cut_off,
            ~among(here.root_id, self._roots),
            ~sa.exists().where(inputs.conversation_id == here.id),
            ~sa.exists().where(entries.conversation_id == here.id, entries.created_at >= self._cut_off),
            ~sa.exists().where(
                waits.state == "open", waits.root_id == here.root_id, waits.conversation_id == here.id
            ),
            here.id.not_in(_any_of(sa.select(other.parent_id), sa.select(other.reports_to))),
        )

    def _find_firings(self) -> None:
        """The next run is told how the last one went. A trigger in a file would fire anew without a row."""
        latest = (
            sa.select(sa.func.max(firings.id))
            .where(firings.trigger_id.in_(LIVE_TRIGGERS))
            .group_by(firings.trigger_id, firings.subscription, firings.outcome)
            .correlate(None)
        )
        self._add_some(
            records.Firing,
            firings.created_at < self._cut_off,
            ~UNDER_WAY,
            ~among(sa.func.coalesce(firings.budget_id, ""), self._requests),
            firings.id.not_in(latest),
        )
        self._add_some(
            records.Trigger,
            triggers.state.in_(("finished", "deleted")),
            triggers.is_schedule & ~triggers.in_file,
            triggers.created_at < self._cut_off,
            ~sa.exists().where(firings.trigger_id == triggers.id),
        )
        self._add(records.Subscription, among(subscriptions.trigger_id, self.ids[records.Trigger]))

    def _find_unused_causes(self) -> None:
        """The operator begins a session with a budget that no turn has."""
        causes = self._column(records.Conversation, "cause") - {None}
        others = ~among(conversations.id, self.ids[records.Conversation])
        used = sa.union(
            sa.select(conversations.cause).where(among(conversations.cause, causes), others),
            *(sa.select(each.budget_id).where(among(each.budget_id, causes)) for each in (inputs, posts)),
        )
        self.ids[records.Budget] |= causes - set(self._connection.scalars(used))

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
