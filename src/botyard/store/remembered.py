"""Looking through what a bot remembers, across its audiences."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import sqlalchemy as sa

from botyard.store.records import Article, Memory
from botyard.store.rows import Rows


class Memories(Rows[Memory]):
    def browse(self, bot: str, kind: str, wanted: Callable[[str], bool], part: slice) -> list[Memory]:
        """By audience, of one kind (`person`, `room` or `bot`) or of any.

        `wanted` is given each one's text, author and audience, lazily. Only those on the page are read whole.
        """
        columns = self._table.c
        order = columns.audience, columns.id
        select = sa.select(columns.id, columns.text, columns.principal, columns.audience).filter_by(bot=bot)
        if kind:  # Not a range of texts, since most of PostgreSQL's locales sort without punctuation.
            select = select.where(columns.audience.startswith(f"{kind}:"))
        with self._connection.execute(select.order_by(*order)) as rows:
            found = (key for key, text, by, of in rows if wanted(f"{text} {by} {of.partition(':')[2]}"))
            ids = list(islice(found, part.start, part.stop))
        return self._fetch(sa.select(self._table).where(columns.id.in_(ids)).order_by(*order))


@dataclass(frozen=True)
class Collection:
    audience: str
    name: str
    pages: int
    unreadable: int


class Articles(Rows[Article]):
    def collections(self, bot: str, part: slice) -> list[Collection]:
        columns = self._table.c
        each = columns.audience, columns.collection
        select = sa.select(*each, sa.func.count(), sa.func.count().filter(columns.problem != ""))
        select = select.where(columns.bot == bot).group_by(*each).order_by(*each)
        return [Collection(*row) for row in self._connection.execute(select.slice(part.start, part.stop))]
