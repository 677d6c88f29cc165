"""Finding the rows that hang from others, by the names of their columns."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from botyard.store import records
from botyard.store.columns import tables

PARENTS: dict[str, type] = {
    "conversation_id": records.Conversation,
    "root_id": records.Conversation,
    "parent_id": records.Conversation,
    "folder": records.Conversation,
    "input_id": records.Input,
    "budget_id": records.Budget,
    "entry_id": records.Entry,
    "call_id": records.Call,
    "wait_id": records.Wait,
    "post_id": records.Post,
    "trigger_id": records.Trigger,
    "article_id": records.Article,
    "run_id": records.GraphRun,
}
"""A row goes with the one that such a column points to."""
SPARED = (records.Block, records.Spend)


def among(column: sa.ColumnElement[Any], values: Collection[Any]) -> sa.ColumnElement[bool]:
    """For more values than a statement can have parameters."""
    return column.in_(sa.bindparam(None, list(values), column.type, expanding=True, literal_execute=True))


class Lineage:
    spared: tuple[type, ...] = SPARED

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self.ids: dict[type, set[Any]] = defaultdict(set)
        """The rows to delete."""

    def delete(self) -> None:
        for record, ids in self.ids.items():
            self._connection.execute(sa.delete(tables[record]).where(among(tables[record].c.id, ids)))
        spending = tables[records.Spend]
        gone = among(spending.c.conversation_id, self.ids[records.Conversation])
        self._connection.execute(sa.update(spending).where(gone).values(conversation_id="", root_id=""))

    def add_descendants(self) -> None:
        followed: dict[type, set[Any]] = defaultdict(set)
        while any((fresh := {each: self.ids[each] - followed[each] for each in PARENTS.values()}).values()):
            for parent, ids in fresh.items():
                followed[parent] |= ids
            for record, table in tables.items():
                for name, parent in PARENTS.items():
                    if name in table.c and fresh[parent] and record not in self.spared:
                        self._add(record, among(table.c[name], fresh[parent]))

    def _add(self, record: type, condition: sa.ColumnElement[bool]) -> None:
        self.ids[record] |= self._scalars(sa.select(tables[record].c.id).where(condition))

    def _column(self, record: type, name: str) -> set[Any]:
        """Its values in the rows that have been found."""
        columns = tables[record].c
        return self._scalars(sa.select(columns[name]).where(among(columns.id, self.ids[record])))

    def _scalars(self, select: sa.Select[Any]) -> set[Any]:
        return set(self._connection.scalars(select))


def delete_conversation(connection: sa.Connection, conversation_id: str) -> None:
    lineage = Lineage(connection)
    lineage.ids[records.Conversation].add(conversation_id)
    lineage.add_descendants()
    lineage.delete()
