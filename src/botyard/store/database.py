"""Opening the database, and bringing it up to date."""

import asyncio
import sqlite3
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from botyard.common.errors import BotyardError
from botyard.store import records  # noqa: F401  (Importing them declares the tables.)
from botyard.store.columns import metadata

MIGRATIONS = Path(__file__).with_name("migrations")
BUSY_TIMEOUT_S = 30

_VERSION = sa.Table(
    "alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True)
)


def database_file(url: str, root: Path) -> Path:
    scheme, _, name = url.partition(":///")
    if scheme != "sqlite" or name in ("", ":memory:"):
        raise BotyardError("the database must be a SQLite file, like sqlite:///.botyard/botyard.db")
    return (root / Path(name).expanduser()).resolve()


def open_database(file: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(file)),
        connect_args={"timeout": BUSY_TIMEOUT_S, "check_same_thread": False},
        hide_parameters=True,
    )
    sa.event.listen(engine, "connect", _configure)
    sa.event.listen(engine, "begin", _begin)
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(f"{file}.open.lock"), engine.execution_options(writes=True).begin() as connection:
            _upgrade(connection, file)
    except (OSError, sqlite3.Error, sa.exc.DBAPIError) as error:
        engine.dispose()
        raise BotyardError(f"Cannot open the database {file}: {getattr(error, 'orig', error)}") from None
    return engine


async def begin_writing(connection: sa.Connection) -> sa.RootTransaction:
    """Wait for another process's write without holding up this one. The connection must not wait itself."""
    async with asyncio.timeout(BUSY_TIMEOUT_S):
        while True:
            try:
                return connection.begin()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
            await asyncio.sleep(0.002)


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # The driver's own BEGIN comes too late for savepoints and DDL.
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")


def _begin(connection: sa.Connection) -> None:
    # A writer that locks only at its first write fails at once if another process got in between.
    writes = connection.get_execution_options().get("writes")
    connection.connection.cursor().execute("BEGIN IMMEDIATE" if writes else "BEGIN")


def _upgrade(connection: sa.Connection, file: Path) -> None:
    revisions = sorted(script.name.partition("_")[0] for script in MIGRATIONS.glob("versions/[0-9]*.py"))
    if not sa.inspect(connection).has_table(_VERSION.name):
        # Made from the records, which spares a first start Alembic's time and memory.
        metadata.create_all(connection)
        _VERSION.create(connection)
        connection.execute(_VERSION.insert().values(version_num=revisions[-1]))
        return
    current = connection.scalar(sa.select(_VERSION))
    if current == revisions[-1]:
        return
    if current not in revisions:
        raise BotyardError(f"{file} was written by a newer Botyard. Upgrade Botyard to open it.")

    # Imported here because most starts have nothing to migrate.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
