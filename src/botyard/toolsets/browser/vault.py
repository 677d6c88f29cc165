"""Where the bots' logins are kept, encrypted."""

import hashlib
import json
import os
import secrets
from base64 import urlsafe_b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile

from cryptography.fernet import Fernet, InvalidToken

from botyard.common.errors import BotyardError
from botyard.runtime.facilities import Facilities
from botyard.store import Transaction
from botyard.store.records import Login, new_id
from botyard.toolsets.browser.state import Entries, Key, merged

VARIABLE = "BOTYARD_KEY"
KEY_FILE = "browser.key"


@dataclass(frozen=True)
class Saved:
    edition: str = ""
    """Changes when a person signs in or out. A browser that loaded another edition may not write."""
    entries: Entries = field(default_factory=dict, repr=False)


class Vault:
    """One bot's logins. Each method is one transaction, so other processes can use them meanwhile."""

    def __init__(self, facilities: Facilities, bot: str) -> None:
        self._store = facilities.store
        self._env = facilities.env
        self._key_file = facilities.state_folder / KEY_FILE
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
        if key := self._key():
            with suppress(InvalidToken):
                edition, pairs = json.loads(_cipher(key).decrypt(login.sealed))
                return Saved(edition, {Key(*name): value for name, value in pairs})
        raise BotyardError(
            f"The browser logins of {self._bot} were saved with another key, and are left as they are. "
            f"Put back {VARIABLE} or the file {KEY_FILE}, or discard them: botyard browser reset {self._bot}"
        )

    def _seal(self, tx: Transaction, saved: Saved) -> Saved:
        plain = json.dumps([saved.edition, list(saved.entries.items())])
        sealed = _cipher(self._key() or self._make_key()).encrypt(plain.encode())
        tx.logins.delete(bot=self._bot)
        tx.logins.add(Login(bot=self._bot, sealed=sealed, updated_at=tx.now))
        return saved

    def _key(self) -> str:
        with suppress(FileNotFoundError):
            return self._env.get(VARIABLE) or self._key_file.read_text().strip()
        return ""

    def _make_key(self) -> str:
        """The caller's transaction keeps other processes from making one too."""
        key = secrets.token_urlsafe(32)
        with NamedTemporaryFile("w", dir=self._key_file.parent, delete=False) as file:  # Its mode is 0600.
            print(key, file=file, flush=True)
            os.fsync(file.fileno())
        Path(file.name).replace(self._key_file)
        return key


@lru_cache(maxsize=2)
def _cipher(key: str) -> Fernet:
    """Stretched, since a person may have chosen the key."""
    stretched = hashlib.scrypt(key.encode(), salt=b"botyard logins", n=2**14, r=8, p=1, dklen=32)
    return Fernet(urlsafe_b64encode(stretched))
