"""What the operator looks through: conversations, their totals, and what awaits them."""

from dataclasses import dataclass
from typing import Any, TypeVar

import sqlalchemy as sa

from botyard.store.columns import tables
from botyard.store.records import Call, Conversation, Input, Post, Spend, Trigger, Wait
from botyard.store.transaction import Transaction

R = TypeVar("R")

_calls, _conversations, _inputs, _posts, _spending, _triggers, _waits = (
    tables[each].c for each in (Call, Conversation, Input, Post, Spend, Trigger, Wait)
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


def every(record: type[R]) -> sa.Select[Any]:
    return sa.select(tables[record])


def rows(tx: Transaction, record: type[R], select: sa.Select[Any]) -> list[R]:
    return [record(**row) for row in tx._connection.execute(select).mappings()]


def failed_inputs(tx: Transaction, most: int | None, **where: Any) -> list[Input]:
    select = every(Input).filter_by(**where).where(IS_A_FAILED_INPUT)
    return rows(tx, Input, select.order_by(_inputs.created_at.desc(), _inputs.id.desc()).limit(most))


def failed_posts(tx: Transaction, most: int | None) -> list[Post]:
    return rows(tx, Post, every(Post).filter_by(state="failed").order_by(_posts.id.desc()).limit(most))


def dismiss_failures(tx: Transaction) -> int:
    changes = (
        sa.update(tables[Input]).where(IS_A_FAILED_INPUT),
        sa.update(tables[Post]).filter_by(state="failed"),
    )
    return sum(tx._connection.execute(each.values(state="dismissed")).rowcount for each in changes)


def waits_for_people(tx: Transaction, most: int | None = None, **where: Any) -> list[Wait]:
    """The oldest first."""
    select = every(Wait).filter_by(**where).where(_AWAITS_A_PERSON)
    return rows(tx, Wait, select.order_by(_waits.created_at).limit(most))


def count_awaiting(tx: Transaction) -> int:
    counts = (
        sa.select(sa.func.count()).select_from(tables[record]).where(condition)
        for record, condition in ((Wait, _AWAITS_A_PERSON), (Input, IS_A_FAILED_INPUT))
    )
    others = tx.posts.count(state="failed") + tx.pairings.count(approved=False, denied=False)
    return others + sum(tx._connection.scalar(each) or 0 for each in counts)


def calls_on_budget(tx: Transaction, turn: Input) -> list[Call]:
    """All that followed from the same message, through handoffs, approvals and children too."""
    family = sa.select(_conversations.id).filter_by(root_id=turn.root_id)
    turns = sa.select(_inputs.id).where(
        _inputs.conversation_id.in_(family), _inputs.budget_id == turn.budget_id
    )
    select = every(Call).where(_calls.conversation_id.in_(family), _calls.input_id.in_(turns))
    return rows(tx, Call, select.order_by(_calls.id))


def conversations(tx: Transaction, part: slice, **where: Any) -> list[Conversation]:
    """The latest to have had a turn first, and then the latest to begin."""
    order = (_conversations.active_at.desc().nulls_last(), _conversations.created_at.desc())
    select = every(Conversation).filter_by(**where).order_by(*order)
    return rows(tx, Conversation, select.slice(part.start, part.stop))


def schedules(tx: Transaction, part: slice) -> list[Trigger]:
    """The soonest first, and then those that are paused."""
    select = every(Trigger).filter_by(is_schedule=True).where(_triggers.state.in_(("active", "paused")))
    select = select.order_by(_triggers.next_at.nulls_last(), _triggers.created_at, _triggers.id)
    return rows(tx, Trigger, select.slice(part.start, part.stop))


def children(tx: Transaction, parent: Conversation, most: int) -> list[Conversation]:
    """The newest first."""
    select = every(Conversation).filter_by(root_id=parent.root_id, parent_id=parent.id)
    return rows(tx, Conversation, select.order_by(_conversations.created_at.desc()).limit(most))


@dataclass(frozen=True)
class Totals:
    requests: int
    input_tokens: int
    output_tokens: int
    usd: float | None
    """None if no request has a price."""
    model_s: float
    calls: int
    calls_s: float
    usd_with_children: float | None
    """For a root, all that was spent under it."""


def totals(tx: Transaction, conversation: Conversation) -> Totals:
    def summed(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
        return sa.func.coalesce(sa.func.sum(column), 0)

    run, usd = tx._connection.execute, sa.func.sum(_spending.usd)
    sums = sa.select(
        sa.func.count(_spending.id), summed(_spending.input_tokens), summed(_spending.output_tokens)
    )
    own = sums.add_columns(usd, summed(_spending.took_ms)).where(spending_of(conversation))
    requests, sent, received, cost, model_ms = run(own).one()
    spans = run(
        sa.select(_calls.started_at, _calls.ended_at).filter_by(conversation_id=conversation.id)
    ).all()
    calls_s = sum((end - start).total_seconds() for start, end in spans if start and end)
    in_all = run(sa.select(usd).where(_spending.root_id == conversation.id)).scalar()
    return Totals(requests, sent, received, cost, model_ms / 1000, len(spans), calls_s, in_all)


def spending_of(conversation: Conversation) -> sa.ColumnElement[bool]:
    return (_spending.root_id == conversation.root_id) & (_spending.conversation_id == conversation.id)
