"""What differs between one kind of database and another."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from pathlib import Path

import sqlalchemy as sa

from botyard.common.errors import BotyardError


class CannotOpen(BotyardError):
    """The driver could not connect to a database, or read it."""


class Database(ABC):
    """On every kind, one writer at a time holds the whole database.

    So a change may read and then write with no further lock, and events are numbered as they are committed.
    """

    state_folder: Path
    """For what is kept in files."""
    is_shared: bool
    """Several nodes can serve it."""
    poll_s: float
    """How often the event log is read for what other processes did."""

    @property
    def location(self) -> Hashable:
        """Equal for two that are plainly one."""
        return str(self)

    @abstractmethod
    def open(self) -> sa.Engine:
        """With its tables made or migrated."""

    @abstractmethod
    def as_it_is(self) -> sa.Engine | None:
        """For a look that neither creates nor migrates anything. None if there is nothing to look at."""

    @abstractmethod
    def writer(self, engine: sa.Engine) -> sa.Connection:
        """A connection for `begin_writing`."""

    @abstractmethod
    async def begin_writing(self, connection: sa.Connection, thread: Executor) -> sa.RootTransaction:
        """Wait for another process's write without holding up this one."""

    @abstractmethod
    def is_at_fault(self, error: BaseException) -> bool:
        """Whether the database failed, rather than the statement."""

    @abstractmethod
    def has_dropped(self, connection: sa.Connection) -> bool: ...

    @abstractmethod
    def scrub(self) -> None:
        """Rewrite its files, in which deleted rows linger. This blocks, and holds up other processes."""

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[sa.Connection]:
        """One moment of it as it is, read-only. It holds up no writer."""

    @abstractmethod
    def alone(self) -> AbstractContextManager[sa.Connection]:
        """One write, to it as it is. Raises `in_use` if any process runs its turns, and none can start to."""

    @abstractmethod
    def last_id(self, connection: sa.Connection, table: str) -> int:
        """The highest that a serial table has given out, though that row may be gone."""

    @abstractmethod
    def set_last_id(self, connection: sa.Connection, table: str, last: int) -> None: ...

    @abstractmethod
    def reset_jobs(self, connection: sa.Connection) -> None:
        """Empty the queue, if it has one. The next start fills that from the inbox."""

    def in_use(self) -> BotyardError:
        return BotyardError(f"{self} is in use. Stop every `botyard run` and `botyard chat` on it first.")

    def cannot_open(self, error: Exception) -> CannotOpen:
        return CannotOpen(f"Cannot open the database {self}: {driver_error(error)}")


def driver_error(error: BaseException) -> BaseException:
    """Prepared statements raise the driver's errors, and the rest SQLAlchemy's wrappers around them."""
    return error.orig or error if isinstance(error, sa.exc.DBAPIError) else error
