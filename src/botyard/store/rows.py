"""Typed access to one table."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import Any, ClassVar, Generic, Protocol, TypeAlias, TypeVar

import sqlalchemy as sa

from botyard.store.columns import tables
from botyard.store.prepared import Prepared


class Record(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def id(self) -> int | str: ...


R = TypeVar("R", bound=Record)
Shape: TypeAlias = tuple[tuple[str, int | None], ...]
"""A filter without its values: each column, and how many values it may equal, or None for NULL."""


def _split(where: Mapping[str, Any]) -> tuple[Shape, dict[str, Any]]:
    shape: list[tuple[str, int | None]] = []
    values = {}
    for name, wanted in where.items():
        choices = () if wanted is None else wanted if isinstance(wanted, tuple) else (wanted,)
        shape.append((name, None if wanted is None else len(choices)))
        for position, choice in enumerate(choices):
            values[f"{name}_is_{position}"] = choice
    return tuple(shape), values


def _conditions(table: sa.Table, shape: Shape) -> list[sa.ColumnElement[bool]]:
    def condition(column: sa.Column[Any], choices: int | None) -> sa.ColumnElement[bool]:
        if choices is None:
            return column.is_(None)
        if choices == 0:
            return sa.false()
        return column.in_(
            [sa.bindparam(f"{column.name}_is_{each}", type_=column.type) for each in range(choices)]
        )

    return [condition(table.c[name], choices) for name, choices in shape]


@cache
def _select(table: sa.Table, shape: Shape, limit: int | None, newest_first: bool, after: str) -> Prepared:
    select = sa.select(table).where(*_conditions(table, shape))
    if after:
        select = select.where(table.c[after] > sa.bindparam("after"))
    return Prepared(select.order_by(table.c.id.desc() if newest_first else table.c.id).limit(limit))


@cache
def _count(table: sa.Table, shape: Shape) -> Prepared:
    return Prepared(
        sa.select(sa.func.count().label("count")).select_from(table).where(*_conditions(table, shape))
    )


@cache
def _update(table: sa.Table, shape: Shape, sets: tuple[str, ...]) -> Prepared:
    return Prepared(sa.update(table).where(*_conditions(table, shape)), sets)


@cache
def _insert(table: sa.Table, sets: tuple[str, ...]) -> Prepared:
    return Prepared(sa.insert(table).returning(table.c.id), sets)


@cache
def _delete(table: sa.Table, shape: Shape) -> Prepared:
    return Prepared(sa.delete(table).where(*_conditions(table, shape)))


class Rows(Generic[R]):
    """A filter names columns: a short tuple matches any of its values, and None matches NULL."""

    def __init__(self, connection: sa.Connection, kind: type[R]) -> None:
        self._connection = connection
        self._kind = kind
        self._table = tables[kind]

    def add(self, row: R) -> R:
        values = vars(row).copy()
        if row.id == 0:
            del values["id"]
        (assigned,) = _insert(self._table, tuple(values)).run(self._connection, values)
        return self._kind(**(values | assigned))

    def get(self, row_id: int | str) -> R:
        (row,) = self.find(id=row_id)
        return row

    def find(self, **where: Any) -> list[R]:
        return self._matching(where)

    def first(self, **where: Any) -> R | None:
        return next(iter(self._matching(where, limit=1)), None)

    def last(self, **where: Any) -> R | None:
        return next(iter(self._matching(where, limit=1, newest_first=True)), None)

    def newest(self, count: int, /, **where: Any) -> list[R]:
        return self._matching(where, limit=count, newest_first=True)

    def after(self, row_id: int, column: str = "id", /, **where: Any) -> list[R]:
        shape, values = _split(where)
        return self._run(_select(self._table, shape, None, False, column), values | {"after": row_id})

    def count(self, **where: Any) -> int:
        shape, values = _split(where)
        return int(_count(self._table, shape).run(self._connection, values)[0]["count"])

    def update(self, row: R, **changes: Any) -> R:
        self.update_all({"id": row.id}, **changes)
        return replace(row, **changes)

    def update_all(self, where: Mapping[str, Any], **changes: Any) -> None:
        shape, values = _split(where)
        _update(self._table, shape, tuple(changes)).run(self._connection, values | changes)

    def delete(self, **where: Any) -> None:
        shape, values = _split(where)
        _delete(self._table, shape).run(self._connection, values)

    def delete_older_than(self, moment: datetime) -> None:
        self._connection.execute(sa.delete(self._table).where(self._table.c.created_at < moment))

    def _matching(
        self, where: Mapping[str, Any], limit: int | None = None, newest_first: bool = False
    ) -> list[R]:
        shape, values = _split(where)
        return self._run(_select(self._table, shape, limit, newest_first, ""), values)

    def _run(self, select: Prepared, values: Mapping[str, Any]) -> list[R]:
        return [self._kind(**row) for row in select.run(self._connection, values)]

    def _fetch(self, select: sa.Executable) -> list[R]:
        """For queries that are rare enough to be built each time."""
        return [self._kind(**row) for row in self._connection.execute(select).mappings()]
