"""The tables that grow with each firing of a trigger."""

from typing import Any

import sqlalchemy as sa

from botyard.store.rows import R, Rows


class PerFiring(Rows[R]):
    def keep_newest(self, count: int, trigger_id: str, **spared: tuple[Any, ...]) -> None:
        """Delete a trigger's older rows, but for those in which a column has one of the `spared` values."""
        columns = self._table.c
        own = columns.trigger_id == trigger_id
        newest_to_go = sa.select(columns.id).where(own).order_by(columns.id.desc()).offset(count).limit(1)
        others = (columns[name].not_in(values) for name, values in spared.items())
        old = columns.id <= newest_to_go.correlate(None).scalar_subquery()
        self._connection.execute(sa.delete(self._table).where(own, old, *others))
