"""The tables, their migrations and all SQL."""

from botyard.store.database import database_file
from botyard.store.store import Store, StoreError
from botyard.store.transaction import Transaction

__all__ = ["Store", "StoreError", "Transaction", "database_file"]
