"""Reading transcripts. A search for spans reads all those of an audience, so use `Store.scan` for it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic_core import from_json

from botyard.store.columns import tables
from botyard.store.prepared import Prepared
from botyard.store.records import Conversation, Entry
from botyard.store.rows import Rows

_entries = tables[Entry]
_conversations = tables[Conversation]

_SHOWN_AFTER = Prepared(
    sa.select(_entries.c.id, _entries.c.input_id, sa.cast(_entries.c.message, sa.Text).label("json"))
    .where(_entries.c.conversation_id == sa.bindparam("conversation"), _entries.c.id > sa.bindparam("after"))
    .where(~_entries.c.hidden)
    .order_by(_entries.c.id)
)


class BareEntry(NamedTuple):
    """What a request needs of an entry. Each request reads hundreds, and whole records cost far more."""

    id: int
    input_id: int | None
    message: dict[str, Any]


@dataclass(frozen=True)
class Span:
    """Where a turn lies in its transcript."""

    input_id: int
    conversation_id: str
    first: int
    last: int


class Entries(Rows[Entry]):
    def shown_after(self, entry_id: int, conversation_id: str) -> list[BareEntry]:
        rows = _SHOWN_AFTER.run(self._connection, {"conversation": conversation_id, "after": entry_id})
        return [BareEntry(row["id"], row["input_id"], from_json(row["json"])) for row in rows]

    def latest_spans(
        self, most: int, *, before: int | None = None, until: datetime | None = None, **conversations: Any
    ) -> list[Span]:
        select = _spans(conversations)
        if before is not None:
            select = select.where(_entries.c.input_id < before)
        if until is not None:
            select = select.where(_entries.c.created_at < until)
        return self._as_spans(select.order_by(_entries.c.input_id.desc()).limit(most))

    def spans_of(self, input_id: int, **conversations: Any) -> list[Span]:
        return self._as_spans(_spans(conversations).where(_entries.c.input_id == input_id))

    def spans_holding(self, fragments: Sequence[str], most: int, **conversations: Any) -> list[Span]:
        """Those with the most and the rarest of the fragments, and of equals the latest."""
        flags = [sa.func.max(_holds(each)).label(f"has_{at}") for at, each in enumerate(fragments)]
        turns = _spans(conversations).add_columns(*flags).subquery()
        held = [turns.c[flag.name] for flag in flags]
        score = sum((each * 1.0 / (sa.func.sum(each).over() + 1) for each in held), sa.literal(0.0))
        select = sa.select(*list(turns.c)[:4]).where(sa.or_(*(each == 1 for each in held)))
        return self._as_spans(select.order_by(score.desc(), turns.c.input_id.desc()).limit(most))

    def within(self, span: Span) -> list[Entry]:
        select = sa.select(_entries).filter_by(conversation_id=span.conversation_id, input_id=span.input_id)
        return self._fetch(select.where(_entries.c.id.between(span.first, span.last)).order_by(_entries.c.id))

    def _as_spans(self, select: sa.Executable) -> list[Span]:
        return [Span(*row) for row in self._connection.execute(select)]


def _spans(conversations: dict[str, Any]) -> sa.Select[int, str, int, int]:
    entry = _entries.c
    theirs = sa.select(_conversations.c.id).filter_by(**conversations)
    return (
        sa.select(entry.input_id, entry.conversation_id, sa.func.min(entry.id), sa.func.max(entry.id))
        .where(entry.conversation_id.in_(theirs), entry.input_id.is_not(None), ~entry.hidden)
        .group_by(entry.input_id, entry.conversation_id)
    )


def _holds(fragment: str) -> sa.ColumnElement[int]:
    """A message is stored with all but ASCII escaped, and only ASCII is matched in either case."""
    cases = (fragment, fragment.capitalize(), fragment.upper())
    spellings = {json.dumps(each)[1:-1].lower() for each in cases}
    stored = sa.cast(_entries.c.message, sa.Text)
    return sa.case(
        (sa.or_(*(stored.icontains(each, autoescape=True) for each in sorted(spellings))), 1), else_=0
    )
