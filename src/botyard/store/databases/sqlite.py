"""A yard in one file."""

import asyncio
import sqlite3
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from botyard.common.errors import BotyardError
from botyard.store import schema
from botyard.store.databases.database import Database, driver_error

BUSY_TIMEOUT_S = 30


class Sqlite(Database):
    is_shared = False
    poll_s = 0.2

    def __init__(self, file: Path) -> None:
        self.file = file
        self.state_folder = file.parent

    def __str__(self) -> str:
        return str(self.file)

    def open(self) -> sa.Engine:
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

    def _engine(self, **options: Any) -> sa.Engine:
        return sa.create_engine(
            sa.URL.create("sqlite", database=str(self.file)),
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
