"""Statements that are compiled once and then run on the driver.

A turn runs dozens of small statements, and SQLAlchemy's execution of one costs several times what the
database spends on it. SQLAlchemy still writes the SQL and converts the values.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.sql.compiler import SQLCompiler

Statement = sa.Select[*tuple[Any, ...]] | sa.Insert | sa.Update | sa.Delete


def _unchanged(value: Any) -> Any:
    return value


class Prepared:
    def __init__(self, statement: Statement, sets: Sequence[str] = ()) -> None:
        """`sets` names the columns that an insert or update gives values to."""
        self._statement = statement
        self._sets = list(sets)
        self._compiled: dict[str, _Compiled] = {}

    def run(self, connection: sa.Connection, values: Mapping[str, Any]) -> list[dict[str, Any]]:
        dialect = connection.dialect
        if dialect.name not in self._compiled:
            self._compiled[dialect.name] = _Compiled(self._statement, self._sets, dialect)
        return self._compiled[dialect.name].run(connection.connection.cursor(), values)


class _Compiled:
    def __init__(self, statement: Statement, sets: list[str], dialect: sa.Dialect) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=sets)
        assert isinstance(compiled, SQLCompiler)
        self._sql = compiled.string
        self._parameters: list[tuple[str, Any, Callable[[Any], Any]]] = []
        for name in compiled.positiontup or ():
            bind = compiled.binds[name]
            encode = bind.type.dialect_impl(dialect).bind_processor(dialect)
            self._parameters.append((name, bind.value, encode or _unchanged))
        self._dialect = dialect
        self._columns = statement.exported_columns.items()
        self._results: list[tuple[str, Callable[[Any], Any]]] = []

    def run(self, cursor: Any, values: Mapping[str, Any]) -> list[dict[str, Any]]:
        cursor.execute(
            self._sql, [encode(values.get(name, fixed)) for name, fixed, encode in self._parameters]
        )
        if not self._columns:
            return []
        self._results = self._results or self._decoders(cursor.description)
        return [
            {name: decode(value) for (name, decode), value in zip(self._results, row, strict=True)}
            for row in cursor.fetchall()
        ]

    def _decoders(self, described: Sequence[Sequence[Any]]) -> list[tuple[str, Callable[[Any], Any]]]:
        """They can depend on the type that the server says a column has."""
        dialect = self._dialect
        return [
            (str(name), column.type.dialect_impl(dialect).result_processor(dialect, sent[1]) or _unchanged)
            for (name, column), sent in zip(self._columns, described, strict=True)
        ]
