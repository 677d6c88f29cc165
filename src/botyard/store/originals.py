"""Copies of real files, by their digest.

They have a database of their own, because they are big and the yard's is used on the event loop.
"""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from botyard.common.errors import BotyardError

ORIGINALS_FILE = "undo.db"

_SCHEMA = """
PRAGMA auto_vacuum = FULL;
CREATE TABLE IF NOT EXISTS contents (digest TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS uses (digest TEXT PRIMARY KEY, day TEXT NOT NULL);
"""


class NoCopy(BotyardError):
    pass


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Originals:
    _connection: sqlite3.Connection
    today: date

    def keep(self, content: bytes) -> str:
        digest = digest_of(content)
        self._connection.execute("INSERT OR IGNORE INTO contents VALUES (?, ?)", (digest, content))
        self._connection.execute("REPLACE INTO uses VALUES (?, ?)", (digest, self.today.isoformat()))
        return digest

    def get(self, digest: str) -> bytes:
        for (content,) in self._connection.execute("SELECT content FROM contents WHERE digest = ?", [digest]):
            return bytes(content)
        raise NoCopy(f"The copy to restore is no longer in {ORIGINALS_FILE}.")

    def forget_unused_since(self, day: date) -> None:
        for table in ("contents", "uses"):
            self._connection.execute(
                f"DELETE FROM {table} WHERE digest IN (SELECT digest FROM uses WHERE day < ?)",
                [day.isoformat()],
            )


@contextmanager
def open_originals(state_folder: Path, today: date) -> Iterator[Originals]:
    """One transaction, which is on the disk when the block ends. It blocks, so use it in a thread."""
    file = state_folder / ORIGINALS_FILE
    if not file.exists():
        file.touch(mode=0o600)
    with closing(sqlite3.connect(file, timeout=60)) as connection, connection:
        connection.executescript(_SCHEMA)
        yield Originals(connection, today)
