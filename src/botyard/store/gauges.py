"""Counts and sums over whole tables, for the console."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from botyard.common.words import Address
from botyard.store.browsing import IS_A_FAILED_INPUT
from botyard.store.columns import tables
from botyard.store.records import Input, Parcel, Post, Spend, Wait
from botyard.store.transaction import Transaction

_inputs, _parcels, _posts, _spending, _waits = (tables[each].c for each in (Input, Parcel, Post, Spend, Wait))


@dataclass(frozen=True)
class Pile:
    count: int
    oldest: datetime | None


def queue(tx: Transaction, *, uncarried: Collection[str]) -> dict[str, Pile]:
    """A post on an `uncarried` channel awaits a reader, not a delivery."""

    def pile(*selects: sa.Select[Any]) -> Pile:
        times = sa.union_all(*selects).subquery().c.created_at
        return Pile(*tx._connection.execute(sa.select(sa.func.count(times), sa.func.min(times))).one())

    inputs, posts, waits = (sa.select(each.created_at) for each in (_inputs, _posts, _waits))
    return {
        "running": pile(inputs.where(_inputs.state == "active")),
        "queued": pile(inputs.where(_inputs.state.in_(("queued", "paused")))),
        "parked": pile(waits.where(_waits.state == "open", _waits.call_id.is_not(None))),
        "undelivered": pile(posts.where(_posts.state == "pending", _posts.channel.not_in(uncarried))),
        "failed": pile(inputs.where(IS_A_FAILED_INPUT), posts.where(_posts.state == "failed")),
    }


@dataclass(frozen=True)
class Spent:
    usd: float
    unpriced_tokens: int


def spent(tx: Transaction, bots: Collection[str], start: datetime, end: datetime) -> dict[str, Spent]:
    """By bot. Naming them lets the index be used."""
    unpriced = sa.case((_spending.usd.is_(None), _spending.input_tokens + _spending.output_tokens), else_=0)
    sums = sa.select(_spending.bot, sa.func.sum(_spending.usd), sa.func.sum(unpriced)).where(
        _spending.bot.in_(bots), _spending.created_at >= start, _spending.created_at < end
    )
    rows = tx._connection.execute(sums.group_by(_spending.bot))
    return {bot: Spent(usd or 0, int(tokens)) for bot, usd, tokens in rows}


@dataclass(frozen=True)
class SentFile:
    post_id: int
    name: str | None
    """None, like the rest, once it has been tidied away."""
    media_type: str | None
    size: int | None


def sent_files(tx: Transaction, to: Address, after: int, up_to: int) -> list[SentFile]:
    """Of the posts between two ids, without reading their contents."""
    posts = sa.select(_posts.id).filter_by(**vars(to), state="sent", has_parcel=True)
    files = posts.add_columns(_parcels.name, _parcels.media_type, sa.func.length(_parcels.content))
    select = files.outerjoin(tables[Parcel], _parcels.post_id == _posts.id)
    rows = tx._connection.execute(select.where(_posts.id > after, _posts.id <= up_to))
    return [SentFile(*row) for row in rows]


def drop_sent_files(tx: Transaction, before: datetime) -> None:
    """The courier drops those that it delivers. These are the ones that their readers fetch."""
    is_old = sa.exists().where(
        _posts.id == _parcels.post_id, _posts.state == "sent", _posts.created_at < before
    )
    tx._connection.execute(sa.delete(tables[Parcel]).where(is_old))
