"""A yard in one file."""

import asyncio
import sqlite3
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout

from botyard.common.errors import BotyardError
from botyard.store import schema
from botyard.store.databases.database import Database, driver_error

BUSY_TIMEOUT_S = 30

_COUNTERS = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))


class Sqlite(Database):
    is_shared = False
    poll_s = 0.2

    def __init__(self, file: Path) -> None:
        self.file = file
        self.state_folder = file.parent

    def __str__(self) -> str:
        return str(self.file)

    def open(self) -> sa.Engine:
        self._refuse_unknown_format()
        engine = self._engine()
        sa.event.listen(engine, "connect", _configure)
        sa.event.listen(engine, "begin", _begin)
        try:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (
                FileLock(f"{self.file}.open.lock"),
                engine.execution_options(writes=True).begin() as connection,
            ):
                schema.upgrade(connection, str(self))
        except (OSError, sqlite3.Error, sa.exc.DBAPIError) as error:
            engine.dispose()
            raise self.cannot_open(error) from None
        return engine

    def as_it_is(self) -> sa.Engine | None:
        self._refuse_unknown_format()
        return self._engine(poolclass=sa.NullPool) if self.file.is_file() else None

    def writer(self, engine: sa.Engine) -> sa.Connection:
        connection = engine.connect().execution_options(writes=True)
        connection.connection.cursor().execute("PRAGMA busy_timeout = 0")
        return connection

    async def begin_writing(self, connection: sa.Connection, thread: Executor) -> sa.RootTransaction:
        async with asyncio.timeout(BUSY_TIMEOUT_S):
            while True:
                try:
                    return connection.begin()
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                        raise
                await asyncio.sleep(0.002)

    def is_at_fault(self, error: BaseException) -> bool:
        return isinstance(driver_error(error), sqlite3.OperationalError)

    def has_dropped(self, connection: sa.Connection) -> bool:
        return False

    def scrub(self) -> None:
        try:
            with closing(
                sqlite3.connect(self.file, timeout=BUSY_TIMEOUT_S, isolation_level=None)
            ) as connection:
                connection.execute("VACUUM")
                is_busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if is_busy:
                raise sqlite3.OperationalError("another process is reading it")
        except sqlite3.Error as error:
            raise BotyardError(str(error)) from None

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        if not self.file.is_file():
            raise BotyardError(f"There is no database file {self}.")
        with self._engine("ro", poolclass=sa.NullPool).connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def alone(self) -> Iterator[sa.Connection]:
        with self.unserved():
            self._refuse_unknown_format()
            engine = self._engine(poolclass=sa.NullPool)
            sa.event.listen(engine, "connect", _configure)
            sa.event.listen(engine, "begin", _begin)
            with engine.execution_options(writes=True).begin() as connection:
                yield connection

    @contextmanager
    def unserved(self) -> Iterator[None]:
        """Whoever runs turns holds the first lock, and whoever opens the file waits for the second."""
        self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with ExitStack() as held:
            try:
                for name, patience_s in (("turns", 0), ("open", BUSY_TIMEOUT_S)):
                    held.enter_context(FileLock(f"{self.file}.{name}.lock", timeout=patience_s))
            except Timeout:
                raise self.in_use() from None
            yield

    @contextmanager
    def filling(self) -> Iterator[sa.Connection]:
        """One write to a new file that nobody else knows of, which leaves no other file beside it."""
        with self._engine(poolclass=sa.NullPool).begin() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=MEMORY")
            connection.exec_driver_sql("BEGIN")
            yield connection

    def last_id(self, connection: sa.Connection, table: str) -> int:
        return connection.scalar(sa.select(_COUNTERS.c.seq).filter_by(name=table)) or 0

    def set_last_id(self, connection: sa.Connection, table: str, last: int) -> None:
        connection.execute(sa.delete(_COUNTERS).filter_by(name=table))
        connection.execute(sa.insert(_COUNTERS).values(name=table, seq=last))

    def reset_jobs(self, connection: sa.Connection) -> None:
        pass

    def _refuse_unknown_format(self) -> None:
        """Before any connection that could write, since merely closing one folds the log into the file."""
        if self.file.is_file():
            with suppress(sa.exc.DBAPIError), self.snapshot() as connection:  # Opening it tells of those.
                schema.format_of(connection, str(self))

    def _engine(self, mode: str = "rwc", **options: Any) -> sa.Engine:
        return sa.create_engine(
            sa.URL.create(
                "sqlite", database=self.file.absolute().as_uri(), query={"uri": "true", "mode": mode}
            ),
            connect_args={"timeout": BUSY_TIMEOUT_S, "check_same_thread": False},
            hide_parameters=True,
            **options,
        )


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # The driver's own BEGIN comes too late for savepoints and DDL.
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")


def _begin(connection: sa.Connection) -> None:
    # A writer that locks only at its first write fails at once if another process got in between.
    writes = connection.get_execution_options().get("writes")
    connection.connection.cursor().execute("BEGIN IMMEDIATE" if writes else "BEGIN")
