"""What the operator looks through: conversations, transcripts, and what awaits them."""

from typing import Any, TypeVar

import sqlalchemy as sa

from botyard.store.columns import tables
from botyard.store.records import Call, Conversation, Entry, Input, Post, Spend, Wait
from botyard.store.transaction import Transaction

R = TypeVar("R")

_calls, _conversations, _entries, _inputs, _posts, _spending, _waits = (
    tables[each].c for each in (Call, Conversation, Entry, Input, Post, Spend, Wait)
)

# A child's failure is its parent's to deal with, and a firing's is in its schedule's history.
IS_A_FAILED_INPUT = sa.and_(
    _inputs.state.in_(("failed", "set_aside")),
    _inputs.command.is_(None),
    sa.exists().where(
        _conversations.id == _inputs.conversation_id, _conversations.kind.in_(("chat", "session"))
    ),
    ~sa.exists().where(_calls.id == _inputs.call_id, _calls.by_hand),
)
_AWAITS_A_PERSON = sa.and_(
    _waits.state == "open", _waits.kind.in_(("approval", "question", "action")), _waits.call_id.is_not(None)
)


def _all(record: type[R]) -> sa.Select[Any]:
    return sa.select(tables[record])


def _rows(tx: Transaction, record: type[R], select: sa.Select[Any]) -> list[R]:
    return [record(**row) for row in tx._connection.execute(select).mappings()]


def failed_inputs(tx: Transaction, most: int | None, **where: Any) -> list[Input]:
    select = _all(Input).filter_by(**where).where(IS_A_FAILED_INPUT)
    return _rows(tx, Input, select.order_by(_inputs.created_at.desc(), _inputs.id.desc()).limit(most))


def failed_posts(tx: Transaction, most: int | None) -> list[Post]:
    return _rows(tx, Post, _all(Post).filter_by(state="failed").order_by(_posts.id.desc()).limit(most))


def dismiss_failures(tx: Transaction) -> int:
    changes = (
        sa.update(tables[Input]).where(IS_A_FAILED_INPUT),
        sa.update(tables[Post]).filter_by(state="failed"),
    )
    return sum(tx._connection.execute(each.values(state="dismissed")).rowcount for each in changes)


def waits_for_people(tx: Transaction, most: int | None = None) -> list[Wait]:
    """The oldest first."""
    return _rows(tx, Wait, _all(Wait).where(_AWAITS_A_PERSON).order_by(_waits.created_at).limit(most))


def count_awaiting(tx: Transaction) -> int:
    counts = (
        sa.select(sa.func.count()).select_from(tables[record]).where(condition)
        for record, condition in ((Wait, _AWAITS_A_PERSON), (Input, IS_A_FAILED_INPUT))
    )
    others = tx.posts.count(state="failed") + tx.pairings.count(approved=False, denied=False)
    return others + sum(tx._connection.scalar(each) or 0 for each in counts)


def calls_on_budget(tx: Transaction, turn: Input) -> list[Call]:
    family = sa.select(_conversations.id).filter_by(root_id=turn.root_id)
    turns = sa.select(_inputs.id).where(
        _inputs.conversation_id.in_(family), _inputs.budget_id == turn.budget_id
    )
    select = _all(Call).where(_calls.conversation_id.in_(family), _calls.input_id.in_(turns))
    return _rows(tx, Call, select.order_by(_calls.id))
