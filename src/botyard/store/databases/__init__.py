"""The databases that a yard can be kept in."""

from pathlib import Path

from botyard.common.errors import BotyardError
from botyard.store.databases.database import Database
from botyard.store.databases.postgres import Postgres
from botyard.store.databases.sqlite import Sqlite

__all__ = ["Database", "Postgres", "Sqlite", "database_at"]


def database_at(url: str, root: Path) -> Database:
    """It connects to nothing."""
    scheme, _, name = url.partition(":///")
    if scheme == "sqlite" and name not in ("", ":memory:"):
        return Sqlite((root / Path(name).expanduser()).resolve())
    if url.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        return Postgres(url, root / ".botyard")
    raise BotyardError(
        "the database must be a SQLite file, like sqlite:///.botyard/botyard.db, "
        "or like postgresql://USER:PASSWORD@HOST/NAME"
    )
