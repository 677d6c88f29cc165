"""The rows that only the HTTP API uses."""

from botyard.store.records import Exchange
from botyard.store.rows import Rows
from botyard.store.transaction import Transaction


def exchanges(tx: Transaction) -> Rows[Exchange]:
    return Rows(tx._connection, Exchange)
