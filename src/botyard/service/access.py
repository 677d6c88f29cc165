"""The principal and bot that a service was opened for."""

from dataclasses import dataclass
from typing import Self

from botyard.common.names import suggest
from botyard.runtime.principals import Identity, UnknownPrincipal, identify
from botyard.runtime.setup import Setup
from botyard.service.errors import ServiceError
from botyard.yard import Yard


@dataclass(frozen=True)
class Access:
    yard: Yard
    principal: str
    bot: str

    @classmethod
    def to(cls, yard: Yard, principal: str, bot: str | None = None) -> Self:
        """The default bot is settled here, so a later change to bot.yaml cannot swap it for another."""
        return cls(yard, principal, bot or yard.setup().default.id)

    async def check(self) -> tuple[Setup, Identity]:
        """By the files and the database as they are now. Raises `ServiceError`."""
        setup = self.yard.setup()
        if self.bot not in setup.bots:
            raise ServiceError("unknown_bot", f"There is no such bot. {suggest(self.bot, setup.bots)}", "bot")
        try:
            return setup, await self.yard.store.scan(lambda tx: identify(tx, setup, self.bot, self.principal))
        except UnknownPrincipal as error:
            raise ServiceError("unknown_principal", str(error), "principal") from None
