"""Whom a request to the API or to A2A is from."""

from botyard.common.errors import BotyardError
from botyard.service import tokens
from botyard.service.access import Access
from botyard.yard import Yard


class Unauthenticated(BotyardError):
    """It does not say whether the token is missing, unknown, expired or revoked."""

    def __init__(self) -> None:
        super().__init__("Send `Authorization: Bearer TOKEN`. `botyard token create` makes a token.")


async def access_of(yard: Yard, authorization: str | None) -> Access:
    """By the header's value. `Access.check` then says whether the bot still admits the principal."""
    scheme, _, secret = (authorization or "").partition(" ")
    token = await yard.store.read(lambda tx: tokens.find(tx, "api", secret.strip()))
    if token is None or scheme.lower() != "bearer":
        raise Unauthenticated
    return Access(yard, token.principal, token.bot or yard.setup().default.id, token)
