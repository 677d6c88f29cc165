"""Removing what has been found."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from botyard.store import records
from botyard.store.columns import tables
from botyard.store.lineage import among
from botyard.store.retention.needs import (
    NEEDED_REQUESTS,
    NEEDED_ROOTS,
    UNDELIVERED,
    conversations,
    entries,
    firings,
    inputs,
    posts,
    spending,
    subscriptions,
)
from botyard.store.transaction import Transaction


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

        gone, touched = self.ids[records.Conversation], among(conversations.root_id, self.roots)
        update(records.Spend, among(spending.id, self.spending), conversation_id="", root_id="")
        update(records.Firing, among(firings.conversation_id, gone), conversation_id=None)
        update(records.Subscription, among(subscriptions.conversation_id, gone), conversation_id=None)
        update(
            records.Conversation, touched, among(conversations.serving, self.ids[records.Wait]), serving=None
        )
        summarised = sa.exists().where(
            entries.conversation_id == conversations.id,
            entries.id > conversations.began_after,
            entries.id <= conversations.history_after,
        )
        update(records.Conversation, touched, ~summarised, summary="", pinned=None)
        return True

    def _is_stale(self, connection: sa.Connection) -> bool:
        budgets, gone = self.ids[records.Budget], self.ids[records.Conversation]
        carried_on = sa.select(inputs.id).where(
            inputs.id > self.last_input,
            among(inputs.budget_id, budgets) | among(inputs.conversation_id, gone),
        )
        return bool(
            connection.scalar(carried_on.limit(1))
            or budgets.intersection(connection.scalars(sa.union(*NEEDED_REQUESTS)))
            or self.roots.intersection(connection.scalars(sa.union(*NEEDED_ROOTS)))
            or connection.scalar(
                sa.select(sa.exists().where(UNDELIVERED, among(posts.id, self.ids[records.Post])))
            )
        )
