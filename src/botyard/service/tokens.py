"""Tokens, by which a request over HTTP shows whom it is from."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import Literal, TypeAlias, get_args

from botyard.common.errors import BotyardError
from botyard.common.secrets import TOKEN_PREFIX
from botyard.runtime.schedules.managing import held_by
from botyard.store import Transaction
from botyard.store.records import Token, new_id

Use: TypeAlias = Literal["api", "sign_in", "console"]

Part: TypeAlias = Literal["chat", "events", "pending", "sessions", "a2a"]
"""What a token can be narrowed to, besides tools and toolsets."""

PARTS: tuple[Part, ...] = get_args(Part)


def issue(
    tx: Transaction,
    use: Use,
    principal: str,
    lasts: timedelta | None,
    *,
    bot: str = "",
    label: str = "",
    expose: Sequence[str] = (),
) -> tuple[Token, str]:
    """The record, and the secret that is to be shown once."""
    stale = (each.id for each in tx.tokens.find(use=use) if _has_expired(tx, each))
    for token_id in stale:
        tx.tokens.delete(id=token_id)
    secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
    token = Token(
        id=new_id(6),
        digest=_digest(secret),
        use=use,
        principal=principal,
        bot=bot,
        label=label,
        expose=tuple(expose),
        expires_at=tx.now + lasts if lasts else None,
        created_at=tx.now,
    )
    return tx.tokens.add(token), secret


def find(tx: Transaction, use: Use, secret: str) -> Token | None:
    token = tx.tokens.first(digest=_digest(secret), use=use)
    return None if token is None or _has_expired(tx, token) else token


def tools_among(expose: Sequence[str]) -> list[str]:
    return [name for name in expose if name not in PARTS]


def stands(tx: Transaction, token: Token) -> bool:
    """Whether one that was found earlier is still good."""
    return tx.tokens.count(id=token.id) > 0 and not _has_expired(tx, token)


def live(tx: Transaction) -> list[Token]:
    found = (each for each in tx.tokens.find() if not _has_expired(tx, each))
    return sorted(found, key=lambda each: each.created_at)


def revoke(tx: Transaction, id_or_secret: str) -> tuple[Token, list[str]]:
    """Also returns the schedules that it paused. Whoever finds a leaked token has only its secret."""
    given = id_or_secret.strip()
    token = tx.tokens.first(digest=_digest(given))
    if token is None and given.isascii():
        token = tx.tokens.first(id=given.lower())
    if token is None:
        raise BotyardError("There is no such token. `botyard token list` shows their ids.")
    tx.tokens.delete(id=token.id)
    tx.emit("token.revoked", token=token.id)  # It wakes the streams, which then check their access.
    return token, _pause_schedules(tx, token)


def _pause_schedules(tx: Transaction, token: Token) -> list[str]:
    made = (each for each in held_by(tx, token.bot) if each.subscription.actor.token_id == token.id)
    active = [each for each in made if each.trigger.state == "active"]
    for schedule in active:
        schedule.disarm(tx, "paused", "The token that set it was revoked.")
    return [schedule.name for schedule in active]


def _has_expired(tx: Transaction, token: Token) -> bool:
    return token.expires_at is not None and token.expires_at <= tx.now


def _digest(secret: str) -> str:
    """Unsalted and quick, which is enough for 256 random bits."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
