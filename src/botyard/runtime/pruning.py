"""Carrying out `yard.retention`. Each batch is a due row, so turns and schedules get their time between."""

from collections.abc import Callable
from datetime import timedelta

from botyard.runtime.facilities import Facilities
from botyard.runtime.setup import Setup
from botyard.store import Transaction
from botyard.store.records import Due

DUE = "prune"
REST = timedelta(seconds=1)


def begin(tx: Transaction, setup: Setup) -> None:
    if setup.default.yard.retention:
        tx.set_due(DUE, "", tx.now)


async def prune(facilities: Facilities, setup: Setup, due: Due) -> Callable[[Transaction], None]:
    from botyard.store.retention import next_batch  # Most yards never need it.

    if (kept_for := setup.default.yard.retention) is None:
        return lambda tx: None
    batch = await facilities.store.scan(lambda tx: next_batch(tx, tx.now - kept_for))

    def remove(tx: Transaction) -> None:
        if batch:
            batch.remove(tx)
            tx.set_due(DUE, "", tx.now + REST)

    return remove
