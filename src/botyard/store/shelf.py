"""Reading the stored resources and credentials, which loading a yard needs before it has a `Store`."""

import sqlite3
from collections.abc import Hashable
from pathlib import Path

import sqlalchemy as sa

from botyard.common.errors import BotyardError
from botyard.store.records import Credential, Resource
from botyard.store.rows import Rows

OAUTH = "oauth:"
"""How the names of servers' logins begin. They are no part of a yard's definitions."""

_MIGRATED = "SELECT 1 FROM sqlite_master WHERE name = 'resources'"
_REVISION = f"""
    SELECT (SELECT group_concat(id || '.' || edits) FROM resources),
           (SELECT group_concat(id) FROM credentials WHERE name NOT GLOB '{OAUTH}*')
"""
_EMPTY = (None, None)


def named_credentials(credentials: Rows[Credential]) -> list[Credential]:
    """Those that `${NAME}` can read."""
    return [each for each in credentials.find() if not each.name.startswith(OAUTH)]


class Shelf:
    """It neither creates a database nor migrates one."""

    def __init__(self, file: Path | None) -> None:
        self.file = file
        self._driver: sqlite3.Connection | None = None

    def revision(self) -> Hashable:
        """Differs after any change. It is asked several times a turn, so it goes straight to the driver."""
        try:
            self._driver = self._driver or self._connect()
            return self._driver.execute(_REVISION).fetchall()[0] if self._driver else _EMPTY
        except (OSError, sqlite3.Error) as error:
            raise BotyardError(f"Cannot open the database {self.file}: {error}") from None

    def contents(self) -> tuple[list[Resource], list[Credential]]:
        if self.revision() == _EMPTY:
            return [], []
        with sa.create_engine(
            "sqlite://", creator=self._connect, poolclass=sa.NullPool
        ).connect() as database:
            return Rows(database, Resource).find(), named_credentials(Rows(database, Credential))

    def close(self) -> None:
        if self._driver:
            self._driver.close()
        self._driver = None

    def _connect(self) -> sqlite3.Connection | None:
        if self.file is None or not self.file.is_file():
            return None
        driver = sqlite3.connect(f"{self.file.as_uri()}?mode=rw", uri=True, check_same_thread=False)
        if driver.execute(_MIGRATED).fetchall():
            return driver
        driver.close()
        return None
