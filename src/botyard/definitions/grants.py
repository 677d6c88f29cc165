"""What a bot file may say about the outside world that its tools reach."""

import re
from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator

from botyard.definitions.fields import Many, Secret, Spec


def _host_pattern(text: str) -> str:
    pattern = text.lower().rstrip(".").strip("[]")
    if not re.fullmatch(r"\*|(\*\.)?[\w-]+(\.[\w-]+)*|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*", pattern):
        raise ValueError(
            f"'{text}' is not a host. Write example.com or *.example.com, with no scheme, port or path"
        )
    return pattern if pattern.isascii() else pattern.encode("idna").decode()


Host: TypeAlias = Annotated[str, AfterValidator(_host_pattern)]


class SiteSecret(Spec):
    value: Secret
    host: Host
    """The only site that it may be typed into."""


class Search(Spec):
    provider: Literal["duckduckgo", "brave", "tavily", "searxng"] = "duckduckgo"
    api_key: Secret | None = None
    """Default: BRAVE_API_KEY or TAVILY_API_KEY."""
    base_url: str | None = None
    """Where the provider is. SearXNG needs it."""


class Money(Spec):
    tools: Many[str] = []
    """Tools whose calls are payments."""
    hosts: Many[Host] = []
    """Hosts at which anything but reading is a payment."""
