"""Listing files without loading them."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from botyard.store.records import File
from botyard.store.rows import Rows


@dataclass(frozen=True)
class FileInfo:
    """A `File` without its content."""

    id: int
    bot: str
    folder: str
    audience: str
    path: str
    size: int
    updated_at: datetime


class Files(Rows[File]):
    def infos(self, **equal: Any) -> list[FileInfo]:
        """The oldest first."""
        columns = self._table.c
        select = sa.select(*(columns[field.name] for field in fields(FileInfo))).filter_by(**equal)
        return [FileInfo(*row) for row in self._connection.execute(select.order_by(columns.id))]
