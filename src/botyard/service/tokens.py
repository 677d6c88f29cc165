"""Tokens, by which a request over HTTP shows whom it is from."""

import hashlib
import secrets
from datetime import timedelta
from typing import Literal, TypeAlias

from botyard.store import Transaction
from botyard.store.records import Token, new_id

Use: TypeAlias = Literal["api", "sign_in", "console"]

PREFIX = "botyard_"


def issue(
    tx: Transaction, use: Use, principal: str, lasts: timedelta | None, *, bot: str = "", label: str = ""
) -> tuple[Token, str]:
    """The record, and the secret that is to be shown once."""
    stale = (each.id for each in tx.tokens.find(use=use) if _has_expired(tx, each))
    for token_id in stale:
        tx.tokens.delete(id=token_id)
    secret = PREFIX + secrets.token_urlsafe(32)
    token = Token(
        id=new_id(6),
        digest=_digest(secret),
        use=use,
        principal=principal,
        bot=bot,
        label=label,
        expires_at=tx.now + lasts if lasts else None,
        created_at=tx.now,
    )
    return tx.tokens.add(token), secret


def find(tx: Transaction, use: Use, secret: str) -> Token | None:
    token = tx.tokens.first(digest=_digest(secret), use=use)
    return None if token is None or _has_expired(tx, token) else token


def _has_expired(tx: Transaction, token: Token) -> bool:
    return token.expires_at is not None and token.expires_at <= tx.now


def _digest(secret: str) -> str:
    """Unsalted and quick, which is enough for 256 random bits."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
