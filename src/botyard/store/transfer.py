"""Moving a yard's rows from one database into another, of either kind, a table at a time."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from botyard.common.errors import BotyardError
from botyard.store import records, schema
from botyard.store.columns import metadata, tables
from botyard.store.databases import Database
from botyard.store.databases.database import driver_error

ROWS_AT_ONCE = 500
FILES_AT_ONCE = 8

_OF_RUNNING_NODES = tables[records.Lease].name
_BOOKKEEPING = {tables[each].name for each in (records.Due, records.Event, records.Lease, records.Version)}
"""A yard that has only been started has rows in these."""


@dataclass(frozen=True)
class Side:
    """A database, in a transaction. It is read by its own tables, since the records fit only one format."""

    database: Database
    connection: sa.Connection

    def format(self) -> str | None:
        return schema.format_of(self.connection, str(self.database))

    def holds_data(self) -> bool:
        names = self.table_names() - _BOOKKEEPING if self.format() else ()
        return any(self.connection.scalar(sa.select(sa.exists().select_from(sa.table(n)))) for n in names)

    def table_names(self) -> set[str]:
        return set(sa.inspect(self.connection).get_table_names()) & set(metadata.tables)

    def last_ids(self) -> dict[str, int]:
        serial = (
            name for name in self.table_names() if metadata.tables[name].autoincrement_column is not None
        )
        return {name: self.database.last_id(self.connection, name) for name in serial}

    def table(self, name: str) -> sa.TableClause:
        """JSON is left untyped, so that it passes as the text that it is."""
        found = sa.inspect(self.connection).get_columns(name)
        columns = (sa.column(c["name"], None if isinstance(c["type"], sa.JSON) else c["type"]) for c in found)
        return sa.table(name, *columns)


def transfer(source: Side, target: Side) -> int:
    """Put the source's tables, in its format, in place of the target's. Returns the number of rows.

    No id that either has given out is given again, so whoever holds a cursor misses nothing.
    """
    if (stored_as := source.format()) is None:
        raise BotyardError(f"{source.database} holds no Botyard database.")
    given_out = {}
    if target.format():
        given_out = target.last_ids()
        schema.drop(target.connection)
    schema.upgrade(target.connection, str(target.database), to=stored_as)

    names = target.table_names()
    if missing := names - source.table_names():
        raise BotyardError(f"{source.database} is incomplete: it has no table {min(missing)}.")
    rows = sum(_copy_table(name, source, target) for name in sorted(names - {_OF_RUNNING_NODES}))
    for name, last in source.last_ids().items():
        if name in names and (last := max(last, given_out.get(name, 0))):
            target.database.set_last_id(target.connection, name, last)
    return rows


def _copy_table(name: str, source: Side, target: Side) -> int:
    old, new = source.table(name), target.table(name)
    if differing := set(old.c.keys()) ^ set(new.c.keys()):
        raise BotyardError(f"{source.database} does not match its format, in {name}.{min(differing)}.")
    columns = (
        sa.cast(c, sa.Text).label(c.name) if isinstance(c.type, sa.types.NullType) else c for c in old.c
    )
    size = FILES_AT_ONCE if "content" in old.c else ROWS_AT_ONCE
    select = sa.select(*columns).order_by(old.c.id).execution_options(yield_per=size)
    try:
        with source.connection.execute(select) as result:
            for batch in result.mappings().partitions(size):
                rows = [{key: _without_nul(value) for key, value in row.items()} for row in batch]
                target.connection.execute(sa.insert(new), rows)
    except (sa.exc.DataError, sa.exc.IntegrityError, TypeError, ValueError) as error:
        reason = str(driver_error(error)).partition("\n")[0]  # The next lines quote the row.
        raise BotyardError(f"A row of {name} in {source.database} cannot be copied: {reason}") from None
    had, has = (
        side.connection.execute(sa.select(sa.func.count()).select_from(sa.table(name))).scalar_one()
        for side in (source, target)
    )
    if had != has:
        raise BotyardError(f"{source.database} has {had:,} rows in {name}, but {has:,} were copied.")
    return has


def _without_nul(value: Any) -> Any:
    """Early releases let it into text, where PostgreSQL has no place for it."""
    return value.replace("\0", "") if isinstance(value, str) else value
