"""People, and what they may do."""

from datetime import datetime
from typing import Literal

from botyard.store.columns import index, record, unique

ANYONE = "*"


@record("people")
class Person:
    """What a principal has chosen for themselves, across the yard."""

    id: str
    timezone: str


@record("blocks", unique("bot", "principal"))
class Block:
    id: str
    bot: str
    principal: str
    blocked_by: str


@record("escalations", index("created_at"))
class Escalation:
    """A chat that was handed to a person in the last hour or so."""

    id: int = 0
    bot: str
    principal: str
    created_at: datetime


@record("pairings", unique("bot", "principal"))
class Pairing:
    id: str
    """The code."""
    bot: str
    principal: str
    name: str
    channel: str
    room: str
    thread: str
    approved: bool = False
    denied: bool = False
    told_at: datetime


@record("grants", unique("bot", "principal", "tool", "host"))
class Grant:
    """An approver's "Always" or, where the principal is `ANYONE`, a host allowed under `ask_first`."""

    id: str
    bot: str
    principal: str
    tool: str
    host: str
    granted_by: str
    created_at: datetime


@record("tokens", unique("digest"))
class Token:
    """Stands for a principal over HTTP. The token itself is shown once, and not kept."""

    id: str
    digest: str
    use: Literal["api", "sign_in", "console"]
    """A sign-in token is in a link, and is exchanged once for a console's cookie."""
    principal: str
    bot: str = ""
    label: str = ""
    expose: tuple[str, ...] = ()
    """The only tools, toolsets and parts of the service that it opens. Empty means all."""
    expires_at: datetime | None = None
    created_at: datetime
