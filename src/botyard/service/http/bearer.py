"""Whom a request to the API or to A2A is from."""

from botyard.service import tokens
from botyard.service.access import Access
from botyard.service.errors import ServiceError
from botyard.yard import Yard


async def access_of(yard: Yard, authorization: str | None) -> Access:
    """By the header's value. `Access.check` then says whether the bot still admits the principal."""
    scheme, _, secret = (authorization or "").partition(" ")
    token = await yard.store.read(lambda tx: tokens.find(tx, "api", secret.strip()))
    if token is None or scheme.lower() != "bearer":
        # It does not say whether the token is missing, unknown, expired or revoked.
        advice = "Send `Authorization: Bearer TOKEN`. `botyard token create` makes a token."
        raise ServiceError("unauthenticated", advice)
    return Access(yard, token.principal, token.bot or yard.setup().default.id, token)
