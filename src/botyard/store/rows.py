"""Typed access to one table."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import Any, ClassVar, Generic, Protocol, TypeAlias, TypeVar

import sqlalchemy as sa

from botyard.store.columns import tables


class Record(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def id(self) -> int | str: ...


R = TypeVar("R", bound=Record)
Shape: TypeAlias = tuple[tuple[str, str], ...]
"""A filter without its values. Building a statement costs more than running it, so each is built once."""


def _shape(where: Mapping[str, Any]) -> Shape:
    return tuple(
        (name, "null" if value is None else "in" if isinstance(value, tuple) else "=")
        for name, value in where.items()
    )


def _parameters(where: Mapping[str, Any]) -> dict[str, Any]:
    return {f"where_{name}": value for name, value in where.items() if value is not None}


def _conditions(table: sa.Table, shape: Shape) -> list[sa.ColumnElement[bool]]:
    def condition(name: str, test: str) -> sa.ColumnElement[bool]:
        if test == "null":
            return table.c[name].is_(None)
        if test == "in":
            return table.c[name].in_(sa.bindparam(f"where_{name}", expanding=True))
        return table.c[name] == sa.bindparam(f"where_{name}")

    return [condition(name, test) for name, test in shape]


@cache
def _select(table: sa.Table, shape: Shape, limit: int | None, newest_first: bool) -> sa.Executable:
    order = table.c.id.desc() if newest_first else table.c.id
    return sa.select(table).where(*_conditions(table, shape)).order_by(order).limit(limit)


@cache
def _count(table: sa.Table, shape: Shape) -> sa.Executable:
    return sa.select(sa.func.count()).select_from(table).where(*_conditions(table, shape))


@cache
def _update(table: sa.Table, shape: Shape) -> sa.Executable:
    return sa.update(table).where(*_conditions(table, shape))


@cache
def _insert(table: sa.Table) -> sa.Executable:
    return sa.insert(table).returning(table.c.id)


class Rows(Generic[R]):
    """A filter names columns: a tuple matches any of its values, and None matches NULL."""

    def __init__(self, connection: sa.Connection, kind: type[R]) -> None:
        self._connection = connection
        self._kind = kind
        self._table = tables[kind]

    def add(self, row: R) -> R:
        values = vars(row).copy()
        if row.id == 0:
            del values["id"]
        return replace(row, id=self._connection.execute(_insert(self._table), values).scalar_one())

    def get(self, row_id: int | str) -> R:
        (row,) = self.find(id=row_id)
        return row

    def find(self, **where: Any) -> list[R]:
        return self._matching(where)

    def first(self, **where: Any) -> R | None:
        return next(iter(self._matching(where, limit=1)), None)

    def last(self, **where: Any) -> R | None:
        return next(iter(self._matching(where, limit=1, newest_first=True)), None)

    def after(self, row_id: int, **where: Any) -> list[R]:
        select = sa.select(self._table).where(self._table.c.id > row_id).filter_by(**where)
        return self._fetch(select.order_by(self._table.c.id))

    def count(self, **where: Any) -> int:
        return self._scalar(_count(self._table, _shape(where)), _parameters(where))

    def update(self, row: R, **changes: Any) -> R:
        self.update_all({"id": row.id}, **changes)
        return replace(row, **changes)

    def update_all(self, where: Mapping[str, Any], **changes: Any) -> None:
        self._connection.execute(_update(self._table, _shape(where)), _parameters(where) | changes)

    def delete(self, **where: Any) -> None:
        delete = sa.delete(self._table).where(*_conditions(self._table, _shape(where)))
        self._connection.execute(delete, _parameters(where))

    def delete_older_than(self, moment: datetime) -> None:
        self._connection.execute(sa.delete(self._table).where(self._table.c.created_at < moment))

    def _matching(
        self, where: Mapping[str, Any], limit: int | None = None, newest_first: bool = False
    ) -> list[R]:
        return self._fetch(_select(self._table, _shape(where), limit, newest_first), _parameters(where))

    def _scalar(self, select: sa.Executable, parameters: Mapping[str, Any]) -> int:
        return int(self._connection.execute(select, parameters).scalar_one())

    def _fetch(self, select: sa.Executable, parameters: Mapping[str, Any] | None = None) -> list[R]:
        return [self._kind(**row) for row in self._connection.execute(select, parameters).mappings()]
