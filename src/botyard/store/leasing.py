"""Leases are only kept in a shared database."""

from datetime import UTC, datetime

import sqlalchemy as sa

from botyard.store.records import Lease
from botyard.store.rows import Rows


class LeaseRows(Rows[Lease]):
    def now(self) -> datetime:
        """By the database's clock."""
        moment: datetime = self._connection.execute(sa.select(sa.func.clock_timestamp())).scalar_one()
        return moment.astimezone(UTC)

    def current(self) -> dict[str, Lease]:
        """Those that have neither expired nor been released, by name."""
        now = self.now()
        return {each.id: each for each in self.find() if each.node and each.expires_at > now}

    def delete_expired_before(self, moment: datetime) -> None:
        self._connection.execute(sa.delete(self._table).where(self._table.c.expires_at < moment))
