"""A toolset's private key-value store."""

import json
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from botyard.store import Store, Transaction
from botyard.store.records import Value
from botyard.tools import ToolError
from botyard.tools.storage import Storage

LONGEST_KEY = 200
LONGEST_VALUE = 100_000
MOST_KEYS = 1000


@dataclass(frozen=True)
class StoredValues(Storage):
    _store: Store
    _bot: str
    _toolset: str

    @property
    def _own(self) -> dict[str, Any]:
        return {"bot": self._bot, "toolset": self._toolset}

    async def get(self, key: str, default: Any = None) -> Any:
        found = await self._store.read(lambda tx: tx.values.first(**self._own, key=key))
        return json.loads(found.json) if found else default

    async def set(self, key: str, value: Any) -> None:
        if not isinstance(key, str) or len(key) > LONGEST_KEY:
            raise ToolError(f"A key in storage must be text of at most {LONGEST_KEY} characters.")
        try:
            text = to_json(value).decode()
        except ValueError as error:
            raise ToolError(f"Storage holds only what JSON can. {error}") from None
        if len(text) > LONGEST_VALUE:
            raise ToolError(f"A value in storage may have at most {LONGEST_VALUE:,} characters as JSON.")

        def replace(tx: Transaction) -> None:
            tx.values.delete(**self._own, key=key)
            if tx.values.count(**self._own) >= MOST_KEYS:
                raise ToolError(f"The toolset's storage is full: it holds {MOST_KEYS:,} keys.")
            tx.values.add(Value(**self._own, key=key, json=text))

        await self._store.write(replace)

    async def delete(self, key: str) -> None:
        await self._store.write(lambda tx: tx.values.delete(**self._own, key=key))

    async def keys(self) -> list[str]:
        return sorted(each.key for each in await self._store.read(lambda tx: tx.values.find(**self._own)))
