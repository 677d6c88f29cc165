"""Encrypting what the database must not hold in the clear."""

import hashlib
import os
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING

from botyard.common.errors import BotyardError
from botyard.store.transaction import Transaction

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

VARIABLE = "BOTYARD_KEY"
KEY_FILE = "browser.key"


@dataclass(frozen=True)
class Sealer:
    env: Mapping[str, str] = field(repr=False)
    state_folder: Path

    def seal(self, tx: Transaction, text: str) -> bytes:
        """The transaction must be a write, which keeps other processes from making a first key too."""
        if tx.jobs.are_shared and not self.env.get(VARIABLE):
            self._refuse_a_second_key(tx)
        return _cipher(self._key() or self._make_key()).encrypt(text.encode())

    def unseal(self, sealed: bytes, what: str, way_out: str) -> str:
        """`what` and `way_out` are for the error, should the key have changed."""
        if (text := self._open(sealed)) is not None:
            return text
        raise BotyardError(
            f"{what} were saved with another key, and are left as they are. "
            f"Put back {VARIABLE} or the file {KEY_FILE}, or {way_out}"
        )

    def _open(self, sealed: bytes) -> str | None:
        from cryptography.fernet import InvalidToken

        if key := self._key():
            with suppress(InvalidToken):
                return _cipher(key).decrypt(sealed).decode()
        return None

    def _refuse_a_second_key(self, tx: Transaction) -> None:
        """Each node could make a key file of its own, and then store what the others cannot read."""
        earlier = tx.credentials.first() or tx.logins.first()
        if earlier and self._open(earlier.sealed) is None:
            raise BotyardError(
                "Nothing was saved, as this node lacks the key of the yard's logins and credentials. "
                f"Set {VARIABLE} on every node, to what is in the {KEY_FILE} of the one that has it."
            )

    def _key(self) -> str:
        with suppress(FileNotFoundError):
            return self.env.get(VARIABLE) or (self.state_folder / KEY_FILE).read_text().strip()
        return ""

    def _make_key(self) -> str:
        key = secrets.token_urlsafe(32)
        with NamedTemporaryFile("w", dir=self.state_folder, delete=False) as file:  # Its mode is 0600.
            print(key, file=file, flush=True)
            os.fsync(file.fileno())
        Path(file.name).replace(self.state_folder / KEY_FILE)
        return key


@lru_cache(maxsize=2)
def _cipher(key: str) -> "Fernet":
    """Stretched, since a person may have chosen the key."""
    from cryptography.fernet import Fernet

    stretched = hashlib.scrypt(key.encode(), salt=b"botyard logins", n=2**14, r=8, p=1, dklen=32)
    return Fernet(urlsafe_b64encode(stretched))
