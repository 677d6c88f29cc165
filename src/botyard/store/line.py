"""A connection that waits out a database that has gone away."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import sqlalchemy as sa

from botyard.common.errors import BotyardError
from botyard.common.threads import in_thread
from botyard.store.databases import Database

T = TypeVar("T")
RECONNECT_EVERY_S = 0.25


class StoreError(BotyardError):
    """A failure of the database itself, which says nothing about the work that met it."""


class Line:
    def __init__(self, database: Database, connect: Callable[[], sa.Connection]) -> None:
        self.connection = connect()
        self._database = database
        self._connect = connect
        self._reconnecting = asyncio.Lock()
        self._is_patient = True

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
        self._is_patient = False

    def close(self) -> None:
        if not (self.is_up or self.connection.closed):
            self.connection.invalidate()
        self.connection.close()

    async def _reconnect(self) -> None:
        async with self._reconnecting:
            while not self.is_up:
                if not self._is_patient:
                    raise StoreError(f"The database {self._database} cannot be reached.")
                self.close()
                try:
                    self.connection = await in_thread(self._connect)
                except sa.exc.DBAPIError:
                    await asyncio.sleep(RECONNECT_EVERY_S)
