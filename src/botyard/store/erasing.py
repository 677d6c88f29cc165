"""Erasing one person from the database."""

from typing import Any

import sqlalchemy as sa

from botyard.store.columns import tables
from botyard.store.lineage import among
from botyard.store.records import Block, Call, Conversation, Wait
from botyard.store.traces import Traces

NOBODY = "erased"
"""Who did what stays."""
CREDITS = ("principal", "started_by", "granted_by", "blocked_by", "ended_by", "author")
"""The columns that say who did something."""


def count(connection: sa.Connection, principal: str) -> dict[str, int]:
    """The rows that `erase` would delete, by table."""
    return _counts(Traces(connection, principal))


def erase(connection: sa.Connection, principal: str) -> dict[str, int]:
    """A turn goes whole, with its replies and calls, so that what is left of a history is valid."""
    traces = Traces(connection, principal)

    def update(record: type, *where: sa.ColumnElement[bool], **values: Any) -> None:
        connection.execute(sa.update(tables[record]).where(*where).values(values))

    traces.delete()
    for record, table in tables.items():
        for name in (name for name in CREDITS if name in table.c and (record, name) != (Block, "principal")):
            update(record, table.c[name] == principal, **{name: NOBODY})

    here, calls = tables[Conversation].c, tables[Call].c
    # Other people's calls may have listed or recalled what the person said.
    update(Call, among(calls.id, traces.naming_them(Call, "result")), result="(This result has been erased.)")
    update(Conversation, among(here.serving, traces.ids[Wait]), serving=None)
    quoting = among(here.id, traces.shared | traces.naming_them(Conversation, "summary"))
    update(Conversation, quoting, summary="", result="")
    # A model may be writing a summary of the old history. Its turn starts again, from the new one.
    calling = sa.select(calls.conversation_id).where(calls.state == "running")
    update(Conversation, quoting, here.id.not_in(calling), epoch=here.epoch + 1)
    return _counts(traces)


def _counts(traces: Traces) -> dict[str, int]:
    return dict(sorted((tables[record].name, len(ids)) for record, ids in traces.ids.items() if ids))
