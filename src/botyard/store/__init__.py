"""The tables, their migrations and all SQL."""

from botyard.store.databases import Database, database_at
from botyard.store.line import StoreError
from botyard.store.store import Store
from botyard.store.transaction import Transaction

__all__ = ["Database", "Store", "StoreError", "Transaction", "database_at"]
