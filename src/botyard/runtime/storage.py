"""A toolset's private key-value store."""

import json
from dataclasses import dataclass
from typing import Any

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
        text = json.dumps(value)
        if len(key) > LONGEST_KEY or len(text) > LONGEST_VALUE:
            raise ToolError(
                f"A key may have {LONGEST_KEY} characters, and a value {LONGEST_VALUE:,} as JSON."
            )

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
