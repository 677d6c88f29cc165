"""A yard that several nodes share."""

import asyncio
from collections.abc import Hashable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import sqlalchemy as sa

from botyard.common import secrets
from botyard.common.errors import BotyardError
from botyard.common.extras import MissingExtra
from botyard.store import schema
from botyard.store.columns import metadata
from botyard.store.databases import job_tables
from botyard.store.databases.database import Database, driver_error

WRITE_LOCK = int.from_bytes(b"botyard")
LONGEST_PAUSE_IN_A_WRITE = "5s"
"""Then the server ends the connection, so a node that freezes with the lock holds up the rest no longer."""
LONGEST_WAIT_FOR_A_LOCK = "30s"

_CONNECTION = {
    "application_name": "botyard",
    "connect_timeout": 3,
    "tcp_user_timeout": 5000,
    "keepalives_idle": 5,
}
"""The URL can override each. Statements run on the event loop, so a silent network must fail soon."""
_TOO_LARGE = "54"
"""A class of errors that the driver counts as operational, though only the statement is to blame."""


def _find_job_tables(connection: Any, _: object) -> None:
    connection.execute(job_tables.FIND_THEM)
    connection.commit()


class Postgres(Database):
    is_shared = True
    poll_s = 0.05

    def __init__(self, url: str, state_folder: Path) -> None:
        self.state_folder = state_folder
        try:
            self.url = sa.make_url(url).set(drivername="postgresql")
            if "@" in (self.url.host or ""):
                raise ValueError
        except (ValueError, sa.exc.ArgumentError):
            raise BotyardError(
                "the database is not like postgresql://USER:PASSWORD@HOST:PORT/NAME. "
                "In a password, write @ as %40."
            ) from None
        for password in filter(None, (self.url.password, *self.url.normalized_query.get("password", ()))):
            if not secrets.is_ordinary("", password):  # Masking a plain word would garble every chat.
                secrets.remember(password)
                secrets.remember(quote(password, safe=""))

    def __str__(self) -> str:
        return self.url.set(query={}).render_as_string()

    @property
    def location(self) -> Hashable:
        url = self.url
        return url.host, url.port or 5432, url.database, url.query.get("host"), url.query.get("options")

    @property
    def connect_args(self) -> dict[str, Any]:
        return {key: value for key, value in _CONNECTION.items() if key not in self.url.query}

    def open(self) -> sa.Engine:
        # Reads see one moment, as they do in SQLite.
        engine = self._engine(isolation_level="REPEATABLE READ", pool_pre_ping=True)
        sa.event.listen(engine, "connect", _find_job_tables)
        try:
            self.state_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with engine.execution_options(isolation_level="READ COMMITTED").begin() as connection:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(WRITE_LOCK)))
                schema.upgrade(connection, str(self))
                job_tables.upgrade(connection, str(self))
        except (OSError, sa.exc.DBAPIError) as error:
            engine.dispose()
            raise self.cannot_open(error) from None
        except BotyardError:
            engine.dispose()
            raise
        return engine

    def as_it_is(self) -> sa.Engine:
        return self._engine(isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)

    def writer(self, engine: sa.Engine) -> sa.Connection:
        # Each statement must see what was committed while this transaction waited for the lock.
        connection = engine.connect().execution_options(isolation_level="READ COMMITTED")
        connection.exec_driver_sql(f"SET idle_in_transaction_session_timeout = '{LONGEST_PAUSE_IN_A_WRITE}'")
        connection.commit()
        return connection

    async def begin_writing(self, connection: sa.Connection, thread: Executor) -> sa.RootTransaction:
        transaction, cursor = connection.begin(), connection.connection.cursor()
        cursor.execute(f"SELECT pg_try_advisory_xact_lock({WRITE_LOCK})")
        if cursor.fetchall() != [(True,)]:
            waiting = f"SELECT pg_advisory_xact_lock({WRITE_LOCK})"
            await asyncio.get_running_loop().run_in_executor(thread, cursor.execute, waiting)
        return transaction

    def is_at_fault(self, error: BaseException) -> bool:
        from psycopg import InterfaceError, OperationalError, errors

        error = driver_error(error)
        gone = (
            OperationalError
            | InterfaceError
            | errors.IdleInTransactionSessionTimeout
            | errors.ReadOnlySqlTransaction
        )
        return isinstance(error, gone) and not (error.sqlstate or "").startswith(_TOO_LARGE)

    def has_dropped(self, connection: sa.Connection) -> bool:
        return connection.closed or connection.invalidated or bool(connection.connection.closed)

    def scrub(self) -> None:
        try:
            with self.as_it_is().connect() as connection:
                quoted = map(connection.dialect.identifier_preparer.format_table, metadata.sorted_tables)
                connection.exec_driver_sql(f"VACUUM FULL {', '.join(quoted)}")
        except sa.exc.DBAPIError as error:
            raise BotyardError(str(error.orig)) from None

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        with self._engine(isolation_level="REPEATABLE READ", poolclass=sa.NullPool).connect() as connection:
            yield connection.execution_options(postgresql_readonly=True)

    @contextmanager
    def alone(self) -> Iterator[sa.Connection]:
        with self._engine(isolation_level="READ COMMITTED", poolclass=sa.NullPool).begin() as connection:
            # Without a limit, a copy to another name for the same database would wait for itself.
            connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{LONGEST_WAIT_FOR_A_LOCK}'")
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(WRITE_LOCK)))
            schema.format_of(connection, str(self))
            if job_tables.have_workers(connection):
                raise self.in_use()
            yield connection

    def last_id(self, connection: sa.Connection, table: str) -> int:
        counter = connection.scalar(sa.select(sa.func.pg_get_serial_sequence(table, "id")))
        last = f"SELECT CASE WHEN is_called THEN last_value ELSE 0 END FROM {counter}"
        return int(connection.exec_driver_sql(last).scalar_one())

    def set_last_id(self, connection: sa.Connection, table: str, last: int) -> None:
        connection.exec_driver_sql("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", (table, last))

    def reset_jobs(self, connection: sa.Connection) -> None:
        job_tables.upgrade(connection, str(self))
        job_tables.empty(connection)

    def _engine(self, **options: Any) -> sa.Engine:
        try:
            engine = sa.create_engine(
                self.url.set(drivername="postgresql+psycopg"),
                connect_args=self.connect_args,
                paramstyle="format",  # Positional, as prepared statements are.
                hide_parameters=True,
                **options,
            )
        except ImportError:
            raise MissingExtra("postgres") from None
        sa.event.listen(engine, "connect", self._refuse_other_encodings, insert=True)
        return engine

    def _refuse_other_encodings(self, connection: Any, _: object) -> None:
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise BotyardError(
                f"{self} has the encoding {encoding}, and Botyard needs UTF8. Make a database with: "
                "createdb --encoding UTF8 --locale C --template template0 --owner USER NAME"
            )
