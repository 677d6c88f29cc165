"""What a bot file may say about agents outside the yard."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

from botyard.definitions.fields import Id, Many, Secret, Spec, short_for
from botyard.definitions.mcp import Url


def _plain(url: str) -> str:
    parts = urlsplit(url)
    if not parts.hostname or parts.port == 0 or "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("must be like https://agents.example.com/path, with no password or query")
    return url.removesuffix("/.well-known/agent-card.json").rstrip("/")


class CardSkill(Spec):
    description: str
    tags: Many[str] = []
    examples: Many[str] = []
    """Requests that it can handle."""


class OutsideAgent(Spec):
    url: Annotated[Url, AfterValidator(_plain)]
    """Its card is at /.well-known/agent-card.json under this. No other host or port is contacted."""
    token: Secret | None = None
    """Sent as a bearer token."""
    description: str = ""
    """What the model is told about it."""

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""


class A2ASpec(Spec):
    publish: bool = False
    """Whether the bot has a card and takes tasks, at /a2a/ID/."""
    skills: dict[Id, Annotated[CardSkill, short_for("description")]] = {}
    """What its card offers. Default: one, with the bot's description."""
    agents: dict[Id, Annotated[OutsideAgent, short_for("url")]] = {}
    """Outside agents, which `contacts` may name."""
