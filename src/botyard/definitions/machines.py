"""What a bot file may say about machines."""

import re
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, SecretStr

from botyard.definitions.fields import Many, Principal, Room, Secret, Spec

SHORTEST_TOKEN = 32
FEWEST_DISTINCT = 8


def _strong(token: SecretStr) -> SecretStr:
    text = token.get_secret_value()
    if text and not (
        re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},512}}", text) and len({*text}) >= FEWEST_DISTINCT
    ):
        raise ValueError(
            f"must be {SHORTEST_TOKEN} to 512 random ASCII characters, with no spaces. "
            "Make one with `openssl rand -hex 24`"
        )
    return token


Token: TypeAlias = Annotated[Secret, AfterValidator(_strong)]


class MachineSpec(Spec):
    """A machine that may connect."""

    token: Token
    """What the machine shows to be let in, as `${NAME}`. While it is empty, the machine is off."""
    allow: Many[Principal] = []
    """Who may use it besides the owners. `bot:ID` is that bot's schedules and triggers."""
    rooms: Many[Room] = []
    """Where it may be used besides direct chats, as `CHANNEL:ROOM`. Everybody there sees the results."""

    @property
    def is_on(self) -> bool:
        return bool(self.token.get_secret_value())
