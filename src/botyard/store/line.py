"""A connection that waits out a database that has gone away."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import sqlalchemy as sa

from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger
from botyard.common.threads import in_thread
from botyard.store.databases import Database

T = TypeVar("T")
RECONNECT_EVERY_S = 0.25

log = get_logger(__name__)


class StoreError(BotyardError):
    """A failure of the database itself, which says nothing about the work that met it."""


class Unreachable(StoreError):
    def __init__(self, database: Database) -> None:
        super().__init__(f"The database {database} cannot be reached.")


class Line:
    def __init__(
        self, database: Database, connect: Callable[[], sa.Connection], *, tells: bool = False
    ) -> None:
        """One that `tells` logs the beginning and the end of each outage."""
        self._tells = tells
        self.connection = connect()
        self._database = database
        self._connect = connect
        self._reconnecting = asyncio.Lock()
        self._is_away = False
        self.is_patient = True

    @property
    def is_up(self) -> bool:
        """As far as its last use showed."""
        return not self._database.has_dropped(self.connection)

    async def patiently(self, attempt: Callable[[sa.Connection], Awaitable[T]]) -> T:
        """The attempt may be made again, so it must do no harm."""
        while True:
            if not self.is_up:
                await self._reconnect()
            try:
                return await attempt(self.connection)
            except Exception:
                if self.is_up:
                    raise

    def roll_back(self) -> None:
        if self.is_up:
            with suppress(sa.exc.DBAPIError, self.connection.dialect.loaded_dbapi.Error):
                self.connection.rollback()
                self.connection.connection.rollback()  # After a failed commit, SQLAlchemy does not tell it.

    def stop_waiting(self) -> None:
        self.is_patient = False

    def close(self) -> None:
        if not (self.is_up or self.connection.closed):
            self.connection.invalidate()
        self.connection.close()

    async def _reconnect(self) -> None:
        async with self._reconnecting:
            while not self.is_up:
                if self._is_away and not self.is_patient:
                    raise Unreachable(self._database)
                self.close()
                try:
                    self.connection = await in_thread(self._connect)
                except sa.exc.DBAPIError:
                    if self._tells and not self._is_away:
                        log.error(
                            "Lost the database %s. The yard is paused until it returns.", self._database
                        )
                    self._is_away = True
                    await asyncio.sleep(RECONNECT_EVERY_S)
            if self._tells and self._is_away:
                log.warning("The database is back, and the yard carries on.")
            self._is_away = False
