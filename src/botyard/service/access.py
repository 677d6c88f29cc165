"""The principal and bot that a service was opened for."""

from dataclasses import dataclass
from typing import Self

from botyard.common.names import suggest
from botyard.runtime.principals import Identity, UnknownPrincipal, identify
from botyard.runtime.setup import Setup
from botyard.service import tokens
from botyard.service.errors import ServiceError
from botyard.store import Transaction
from botyard.store.records import Token
from botyard.yard import Yard


@dataclass(frozen=True)
class Access:
    yard: Yard
    principal: str
    bot: str
    token: Token | None = None
    """What a caller over HTTP showed. Access lasts no longer than it does."""

    @classmethod
    def to(cls, yard: Yard, principal: str, bot: str | None = None) -> Self:
        """The default bot is settled here, so a later change to bot.yaml cannot swap it for another."""
        return cls(yard, principal, bot or yard.setup().default.id)

    @property
    def has_expired(self) -> bool:
        ends = self.token.expires_at if self.token else None
        return ends is not None and ends <= self.yard.clock.now()

    def require(self, part: tokens.Part) -> None:
        if self.token and self.token.expose and part not in self.token.expose:
            raise ServiceError("denied", f"This token's --expose leaves out `{part}`.")

    async def check(self) -> tuple[Setup, Identity]:
        """By the files and the database as they are now. Raises `ServiceError`."""
        setup = self.yard.setup()
        return setup, await self.yard.store.scan(lambda tx: self._identify(tx, setup))

    def _identify(self, tx: Transaction, setup: Setup) -> Identity:
        if self.token and not tokens.stands(tx, self.token):
            raise ServiceError("unauthenticated", "The token has expired or been revoked.")
        if self.bot not in setup.bots:
            others = "" if self.token else suggest(self.bot, setup.bots)
            raise ServiceError("unknown_bot", f"There is no such bot. {others}".strip(), "bot")
        try:
            return identify(tx, setup, self.bot, self.principal, self.token.id if self.token else "")
        except UnknownPrincipal as error:
            raise ServiceError("unknown_principal", str(error), "principal") from None
