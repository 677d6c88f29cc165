"""The tables that are asked more than plain filters can say."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from botyard.common.words import Actor, Address, Audience, Origin
from botyard.store.columns import tables
from botyard.store.prepared import Prepared
from botyard.store.records import (
    Conversation,
    Due,
    Event,
    Input,
    Post,
    Receipt,
    Spend,
    Subscription,
    Trigger,
    Wait,
)
from botyard.store.rows import R, Rows

_conversations = tables[Conversation]
_events = tables[Event]
_waits = tables[Wait]
_receipts = tables[Receipt]

_RECEIPTS_BETWEEN = Prepared(
    sa.select(sa.func.count().label("count")).where(
        _receipts.c.bot == sa.bindparam("bot"),
        _receipts.c.principal == sa.bindparam("principal"),
        _receipts.c.sent_at > sa.bindparam("start"),
        _receipts.c.sent_at <= sa.bindparam("end"),
    )
)
_EVENTS_OF_OTHERS = Prepared(
    sa.select(_events)
    .where(_events.c.id > sa.bindparam("after"), _events.c.node != sa.bindparam("node"))
    .order_by(_events.c.id)
)


class Paged(Rows[R]):
    """A table that is read a page at a time, by id."""

    def following(self, row_id: int, most: int, /, **where: Any) -> list[R]:
        return self._fetch(self._page(most, where).where(self._table.c.id > row_id).order_by("id"))

    def up_to(self, row_id: int, most: int, /, **where: Any) -> list[R]:
        """The newest first."""
        return self._fetch(self._page(most, where).where(self._table.c.id <= row_id).order_by(sa.desc("id")))

    def _page(self, most: int, where: Mapping[str, Any]) -> sa.Select[Any]:
        choices = {name: each if isinstance(each, tuple) else (each,) for name, each in where.items()}
        return (
            sa.select(self._table)
            .where(*(self._table.c[name].in_(choices[name]) for name in choices))
            .limit(most)
        )


class Events(Paged[Event]):
    def of_others(self, node: str, *, after: int) -> list[Event]:
        return self._run(_EVENTS_OF_OTHERS, {"node": node, "after": after})


class Conversations(Rows[Conversation]):
    def at(self, address: Address, **where: Any) -> list[Conversation]:
        return self.find(
            home=address.bot, channel=address.channel, room=address.room, thread=address.thread, **where
        )

    def chat_at(self, address: Address) -> Conversation | None:
        return next(iter(self.at(address, key="")), None)

    def busy_at(self, address: Address) -> list[Conversation]:
        """The roots here under which anything is running, queued or waiting."""
        inputs, here = tables[Input].c, self._table.c
        working = sa.exists().where(inputs.state.in_(("queued", "active")), inputs.root_id == here.id)
        waiting = sa.exists().where(_waits.c.state == "open", _waits.c.root_id == here.id)
        place = {
            "home": address.bot,
            "channel": address.channel,
            "room": address.room,
            "thread": address.thread,
        }
        return self._fetch(sa.select(self._table).filter_by(**place).where(working | waiting))

    def last_heard(self, principal: str, **where: Any) -> Actor | None:
        """A person as they last spoke in one of these chats. With no `audience`, use `Store.scan`."""
        inputs = tables[Input].c
        chats = sa.select(self._table.c.id).filter_by(kind="chat", **where)
        theirs = sa.select(inputs.actor).where(
            inputs.conversation_id.in_(chats),
            inputs.origin == Origin.PERSON,
            inputs.actor["principal"].as_string() == principal,
        )
        actor: Actor | None = self._connection.scalar(theirs.order_by(inputs.id.desc()).limit(1))
        return actor

    def with_work(self) -> list[Conversation]:
        """Those with an input that is queued or was cut short."""
        inputs = tables[Input]
        busy = sa.select(inputs.c.conversation_id).where(inputs.c.state.in_(("queued", "active")))
        return self._fetch(sa.select(self._table).where(self._table.c.id.in_(busy)))


class Dues(Rows[Due]):
    def set(self, due: Due) -> None:
        self.delete(kind=due.kind, subject=due.subject)
        self.add(due)

    def earliest(self, channel: str | None) -> Due | None:
        select = sa.select(self._table).order_by(self._table.c.at, self._table.c.id).limit(1)
        return next(iter(self._fetch(select.filter_by(channel=channel) if channel else select)), None)


class Posts(Paged[Post]):
    def asking_in_room(self, address: Address) -> list[Post]:
        """The room's posts whose waits are still open."""
        open_waits = sa.select(_waits.c.id).where(_waits.c.state == "open")
        select = sa.select(self._table).where(self._table.c.wait_id.in_(open_waits))
        return self._fetch(select.filter_by(bot=address.bot, channel=address.channel, room=address.room))


class Receipts(Rows[Receipt]):
    def count_between(self, start: datetime, end: datetime, *, bot: str, principal: str) -> int:
        values = {"start": start, "end": end, "bot": bot, "principal": principal}
        return int(_RECEIPTS_BETWEEN.run(self._connection, values)[0]["count"])

    def busiest(self, bot: str, *, since: datetime) -> list[tuple[str, int]]:
        columns, count = self._table.c, sa.func.count()
        select = sa.select(columns.principal, count).where(columns.bot == bot, columns.created_at > since)
        top = select.group_by(columns.principal).order_by(count.desc()).limit(10)
        return [(principal, sent) for principal, sent in self._connection.execute(top)]


class Triggers(Rows[Trigger]):
    def live_for(self, bot: str) -> list[Trigger]:
        """The active and paused ones that a bot runs, or that post in its chats."""
        columns, subscriptions = self._table.c, tables[Subscription].c
        in_its_chats = sa.select(subscriptions.trigger_id).where(subscriptions.home == bot)
        select = sa.select(self._table).where(
            columns.state.in_(("active", "paused")), (columns.bot == bot) | columns.id.in_(in_its_chats)
        )
        return self._fetch(select.order_by(columns.created_at, columns.name))


@dataclass(frozen=True)
class Total:
    requests: int
    tokens: int
    usd: float
    unpriced: int
    """The requests whose cost is unknown, and so not in `usd`."""


class Spending(Rows[Spend]):
    def latest(self, bot: str) -> Spend | None:
        """By the index, where `last` would sort all the bot's rows."""
        newest_first = sa.select(self._table).filter_by(bot=bot).order_by(self._table.c.created_at.desc())
        return next(iter(self._fetch(newest_first.limit(1))), None)

    def total(self, since: datetime, **where: Any) -> Total:
        return Total(*self._connection.execute(self._sums(since, where)).one())

    def totals(self, since: datetime, by: str, **where: Any) -> dict[str, Total]:
        """For each value of a column, the dearest first."""
        column = self._table.c[by]
        rows = self._connection.execute(self._sums(since, where).add_columns(column).group_by(column))
        totals = {key: Total(*sums) for *sums, key in rows}
        return dict(sorted(totals.items(), key=lambda each: (-each[1].usd, -each[1].tokens)))

    def _sums(self, since: datetime, where: Mapping[str, Any]) -> sa.Select[int, int, float, int]:
        columns = self._table.c
        sums = sa.select(
            sa.func.count(columns.id),
            sa.func.coalesce(sa.func.sum(columns.input_tokens + columns.output_tokens), 0),
            sa.func.coalesce(sa.func.sum(columns.usd), 0.0),
            sa.func.count(columns.id) - sa.func.count(columns.usd),
        )
        return sums.where(columns.created_at >= since).filter_by(**where)


def rename_bot(connection: sa.Connection, old: str, new: str) -> None:
    """Move everything from one bot's id to another's. The top agent's id is the bot's, so it moves too."""
    own = sa.select(_conversations.c.id).where(_conversations.c.bot == old)
    for table in tables.values():
        if "agent" in table.c:
            belongs = table.c.bot == old if "bot" in table.c else table.c.conversation_id.in_(own)
            connection.execute(sa.update(table).where(table.c.agent == old, belongs).values(agent=new))
    for table in tables.values():
        if "actor" in table.c:
            itself = table.c.actor["principal"].as_string() == Actor.of_bot(old).principal
            connection.execute(sa.update(table).where(itself).values(actor=Actor.of_bot(new)))
    renames = {"bot": (old, new), "home": (old, new)}
    renames |= {"audience": (Audience.bot(old), Audience.bot(new))}
    renames |= {"principal": (Actor.of_bot(old).principal, Actor.of_bot(new).principal)}
    for table in tables.values():
        for column, (before, after) in renames.items():
            if column in table.c:
                connection.execute(sa.update(table).where(table.c[column] == before).values({column: after}))


def has_data_of(connection: sa.Connection, bot: str) -> bool:
    kept = (table for table in tables.values() if "bot" in table.c and table is not _events)
    return any(connection.scalar(sa.select(sa.exists().where(table.c.bot == bot))) for table in kept)


def move_room(connection: sa.Connection, old: Address, new_room: str) -> None:
    """Follow a room to its new id. A chat that has begun there already is left as it is."""
    for table in tables.values():
        if "room" in table.c:
            here = {"home" if "home" in table.c else "bot": old.bot, "channel": old.channel}
            move = sa.update(table).filter_by(**here, room=old.room).values(room=new_room)
            if table is _conversations:
                other = table.alias()
                taken = sa.select(other.c.thread).filter_by(**here, room=new_room, key="")
                move = move.where(sa.or_(table.c.key != "", table.c.thread.not_in(taken)))
            connection.execute(move)
        if "audience" in table.c:
            before, after = Audience.room(old.channel, old.room), Audience.room(old.channel, new_room)
            connection.execute(sa.update(table).where(table.c.audience == before).values(audience=after))
