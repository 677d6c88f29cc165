"""Reading the stored resources and credentials, which loading a yard needs before it has a `Store`."""

import time
from collections.abc import Hashable
from contextlib import ExitStack

import sqlalchemy as sa

from botyard.common.errors import BotyardError
from botyard.store import schema
from botyard.store.columns import tables
from botyard.store.databases import Database
from botyard.store.prepared import Prepared
from botyard.store.records import Credential, Resource
from botyard.store.rows import Rows

OAUTH = "oauth:"
"""How the names of servers' logins begin. They are no part of a yard's definitions."""
REST_S = 5
"""How long a database that failed is left alone, since asking it holds up the event loop."""

_resources, _credentials = tables[Resource].c, tables[Credential].c
_VERSIONS = Prepared(
    sa.select(
        sa.union_all(
            sa.select(_resources.id, _resources.edits),
            sa.select(_credentials.id, sa.literal(-1)).where(
                sa.func.substr(_credentials.name, 1, len(OAUTH)) != OAUTH
            ),
        ).subquery()
    )
)


def named_credentials(credentials: Rows[Credential]) -> list[Credential]:
    """Those that `${NAME}` can read."""
    return [each for each in credentials.find() if not each.name.startswith(OAUTH)]


class Shelf:
    """It neither creates a database nor migrates one. While one is away, what was last read stands."""

    def __init__(self, database: Database | None) -> None:
        self.database = database
        self._connection: sa.Connection | None = None
        self._revision: Hashable = None
        self._contents: tuple[list[Resource], list[Credential]] = [], []
        self._rests_until = 0.0

    def revision(self) -> Hashable:
        """Differs after any change. It is asked several times a turn."""
        if self.database and time.monotonic() >= self._rests_until:
            try:
                self._look(self.database)
            except BotyardError:
                raise
            except Exception as error:
                self._get_over(self.database, error)
        return self._revision

    def contents(self) -> tuple[list[Resource], list[Credential]]:
        """As of the last `revision`."""
        return self._contents

    def close(self) -> None:
        if self._connection:
            self._connection.invalidate()  # It may have dropped, and has nothing to roll back.
            self._connection.close()
        self._connection = None

    def _look(self, database: Database) -> None:
        connection = self._connection = self._connection or _connect(database)
        versions = _VERSIONS.run(connection, {}) if connection else []
        revision = frozenset(tuple(row.values()) for row in versions)
        if connection and revision != self._revision:
            self._contents = (
                Rows(connection, Resource).find(),
                named_credentials(Rows(connection, Credential)),
            )
        self._revision = revision

    def _get_over(self, database: Database, error: Exception) -> None:
        was_connected = self._connection is not None
        self.close()
        if self._revision is None or not database.is_shared:
            raise database.cannot_open(error) from None
        if not was_connected:
            self._rests_until = time.monotonic() + REST_S


def _connect(database: Database) -> sa.Connection | None:
    if (engine := database.as_it_is()) is None:
        return None
    with ExitStack() as unwanted:
        connection = unwanted.enter_context(engine.connect())
        schema.format_of(connection, str(database))
        if not sa.inspect(connection).has_table(tables[Resource].name):
            return None
        unwanted.pop_all()
    return connection
