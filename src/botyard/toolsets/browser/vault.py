"""Where the bots' logins are kept, encrypted."""

import json
from dataclasses import dataclass, field

from botyard.runtime.facilities import Facilities
from botyard.store import Transaction
from botyard.store.records import Login, new_id
from botyard.toolsets.browser.state import Entries, Key, merged


@dataclass(frozen=True)
class Saved:
    edition: str = ""
    """Changes when a person signs in or out. A browser that loaded another edition may not write."""
    entries: Entries = field(default_factory=dict, repr=False)


class Vault:
    """One bot's logins. Each method is one transaction, so other processes can use them meanwhile."""

    def __init__(self, facilities: Facilities, bot: str) -> None:
        self._store = facilities.store
        self._sealer = facilities.sealer
        self._bot = bot

    async def read(self) -> Saved:
        return await self._store.read(self._unseal)

    async def open(self) -> Saved:
        """Like `read`, but it has an edition even if it is empty, so that a reset always shows."""

        def begin(tx: Transaction) -> Saved:
            saved = self._unseal(tx)
            return saved if saved.edition else self._seal(tx, Saved(new_id()))

        return await self._store.write(begin)

    async def merge(self, edition: str, before: Entries, after: Entries) -> Saved:
        """Save what a browser changed, if its edition still stands. Returns what is saved now."""

        def change(tx: Transaction) -> Saved:
            saved = self._unseal(tx)
            entries = merged(saved.entries, before, after)
            if saved.edition != edition or entries == saved.entries:
                return saved
            return self._seal(tx, Saved(edition, entries))

        return await self._store.write(change)

    async def revise(self, before: Entries, after: Entries) -> None:
        """Save what a person changed, as a new edition."""
        await self._store.write(
            lambda tx: self._seal(tx, Saved(new_id(), merged(self._unseal(tx).entries, before, after)))
        )

    def _unseal(self, tx: Transaction) -> Saved:
        if not (login := tx.logins.first(bot=self._bot)):
            return Saved()
        what, way_out = (
            f"The browser logins of {self._bot}",
            f"discard them: botyard browser reset {self._bot}",
        )
        edition, pairs = json.loads(self._sealer.unseal(login.sealed, what, way_out))
        return Saved(edition, {Key(*name): value for name, value in pairs})

    def _seal(self, tx: Transaction, saved: Saved) -> Saved:
        plain = json.dumps([saved.edition, list(saved.entries.items())])
        sealed = self._sealer.seal(tx, plain)
        tx.logins.delete(bot=self._bot)
        tx.logins.add(Login(bot=self._bot, sealed=sealed, updated_at=tx.now))
        return saved
