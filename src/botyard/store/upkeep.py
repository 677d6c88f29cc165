"""Backing up, restoring, copying and upgrading a database. Each blocks, and is done whole or not at all."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from tempfile import NamedTemporaryFile

import sqlalchemy as sa

from botyard.common.errors import BotyardError
from botyard.store import schema
from botyard.store.databases import Database, Sqlite
from botyard.store.databases.database import driver_error
from botyard.store.transfer import Side, transfer

_FILE_ENDINGS = ("", "-wal", "-shm")


@dataclass(frozen=True)
class Moved:
    rows: int
    format: str
    """The source's."""
    kept: Path | None = None
    """Where what the target held is now."""


def backup(database: Database, file: Path, *, overwrite: bool = False) -> Moved:
    """One moment of a database that may be in use, as a SQLite file in the same format."""
    if isinstance(database, Sqlite) and str(file.resolve()) in (f"{database}{e}" for e in _FILE_ENDINGS):
        raise BotyardError(f"{file} is the database itself. Name another file.")
    if os.path.lexists(file) and not overwrite:
        raise BotyardError(f"{file} exists. Name another file, or add --overwrite.")
    if (file.exists() and not file.is_file()) or Path(f"{file}-wal").exists():
        raise BotyardError(f"{file} is not a backup that can be overwritten. Name another file.")
    if not file.parent.is_dir():
        raise BotyardError(f"There is no folder {file.parent}. Make it first.")
    with _failing_as(f"Cannot back up {database}"), database.snapshot() as connection:
        return _write_file(Side(database, connection), file)


def restore(file: Path, database: Database, *, replacing: bool = False) -> Moved:
    backed_up = Sqlite(file.resolve())
    _refuse_itself(backed_up, database)
    with _failing_as(f"Cannot restore {file}"), ExitStack() as stack:
        if Path(f"{backed_up}.turns.lock").exists():  # It is some yard's own file.
            stack.enter_context(backed_up.unserved())
        return _move(backed_up, database, replacing)


def copy(database: Database, target: Database, *, replacing: bool = False) -> Moved:
    """The source is held still meanwhile, so that it gains nothing that the target lacks."""
    with _failing_as(f"Cannot copy {database} to {target}"):
        _stored_format(database)
        _refuse_itself(database, target)
        with database.unserved() if isinstance(database, Sqlite) else database.alone():
            return _move(database, target, replacing)


def upgrade(database: Database) -> tuple[str, str]:
    """Returns the format that it had, and the one that it has."""
    with _failing_as(f"Cannot upgrade {database}"):
        before, after = _stored_format(database), schema.formats()[-1]
        if before != after:
            with database.alone() as connection:
                schema.upgrade(connection, str(database))
                database.reset_jobs(connection)
    return before, after


def _move(database: Database, target: Database, replacing: bool) -> Moved:
    with database.snapshot() as connection:
        source = Side(database, connection)
        stored_as = _format_of(source)
        if isinstance(database, Sqlite) and not _is_sound(database):
            raise BotyardError(f"{database} is damaged. Use another backup.")
        if not isinstance(target, Sqlite) or not target.file.is_file() or _is_sound(target):
            return _fill(source, stored_as, target, replacing)
        if not replacing:
            raise BotyardError(f"{target} is damaged. Add --replace to set it aside.")
        with _set_aside(target) as kept:
            return replace(_fill(source, stored_as, target, replacing), kept=kept)


def _fill(source: Side, stored_as: str, database: Database, replacing: bool) -> Moved:
    kept = None
    with database.alone() as connection:
        target = Side(database, connection)
        if target.holds_data():
            if not replacing:
                raise BotyardError(f"{database} holds data. Add --replace, which first backs that up.")
            _write_file(target, kept := _unused_name(database, "replaced"))
        rows = transfer(source, target)
        schema.upgrade(connection, str(database))
        database.reset_jobs(connection)
    return Moved(rows, stored_as, kept)


def _write_file(source: Side, file: Path) -> Moved:
    stored_as = _format_of(source)
    with NamedTemporaryFile(dir=file.parent, prefix=f".{file.name}.", suffix=".part", delete=False) as made:
        draft = Sqlite(Path(made.name))  # Its mode is 0600.
    try:
        with draft.filling() as connection:
            rows = transfer(source, Side(draft, connection))
        draft.file.replace(file)
    finally:
        draft.file.unlink(missing_ok=True)
    folder = os.open(file.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
    return Moved(rows, stored_as)


def _refuse_itself(source: Database, target: Database) -> None:
    if source.location == target.location:
        raise BotyardError(f"{target} is the yard's own database. Name another.")


def _stored_format(database: Database) -> str:
    with database.snapshot() as connection:
        return _format_of(Side(database, connection))


def _format_of(side: Side) -> str:
    if (found := side.format()) is None:
        raise BotyardError(f"{side.database} holds no Botyard database.")
    return found


def _is_sound(database: Sqlite) -> bool:
    try:
        with database.snapshot() as connection:
            schema.format_of(connection, str(database))
            return connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok"
    except sa.exc.DatabaseError as error:
        if type(error.orig) is not sqlite3.DatabaseError:  # Its subclasses are no fault of the file's.
            raise
        return False


@contextmanager
def _set_aside(database: Sqlite) -> Iterator[Path]:
    """Its files are put back if the block fails."""

    def rename(old: Path, new: Path) -> None:
        for ending in _FILE_ENDINGS:
            Path(f"{new}{ending}").unlink(missing_ok=True)
            if (each := Path(f"{old}{ending}")).exists():
                each.rename(f"{new}{ending}")

    with database.unserved():
        rename(database.file, aside := _unused_name(database, "damaged"))
    try:
        yield aside
    except BaseException:
        rename(aside, database.file)
        raise


def _unused_name(database: Database, why: str) -> Path:
    database.state_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    stem = f"{why}-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    names = (database.state_folder / f"{stem}{f'-{n}' if n else ''}.db" for n in count())
    return next(name for name in names if not name.exists())


@contextmanager
def _failing_as(failure: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, sa.exc.DBAPIError) as error:
        reason = str(driver_error(error)).partition("\n")[0].rstrip(".")
        raise BotyardError(f"{failure}: {reason}. Nothing was changed.") from None
