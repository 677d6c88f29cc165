"""What a bot file may say about the outside world that its tools reach."""

import re
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator

from botyard.common.words import Access
from botyard.definitions.fields import Credentials, Many, Secret, Spec


def _host_pattern(text: str) -> str:
    pattern = text.lower().rstrip(".").strip("[]")
    if not re.fullmatch(r"\*|(\*\.)?[\w-]+(\.[\w-]+)*|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*", pattern):
        raise ValueError(
            f"'{text}' is not a host. Write example.com or *.example.com, with no scheme, port or path"
        )
    return pattern if pattern.isascii() else pattern.encode("idna").decode()


Host: TypeAlias = Annotated[str, AfterValidator(_host_pattern)]


class Grants(Spec):
    credentials: Credentials = {}
    """Secrets that this toolset's tools are handed."""
    hosts: Many[Host] | None = None
    """The only hosts to reach. A private one works only if named exactly."""
    ask_first: bool = False
    """The first request to each host waits for a person."""
    folder: str | None = None
    """A real folder, relative to the yard, and the only one that the tools see."""
    access: Access = "read_only"
    """What the tools may do in the folder."""

    @property
    def limits_hosts(self) -> bool:
        return self.hosts is not None or self.ask_first

    @property
    def confines(self) -> bool:
        """Whether a server's program needs a sandbox for them to hold."""
        return self.limits_hosts or self.folder is not None

    def over(self, defaults: "Grants | None") -> Self:
        """With each grant that is not written here taken from `defaults`."""
        if defaults is None:
            return self
        taken = (defaults.model_fields_set & Grants.model_fields.keys()) - self.model_fields_set
        if self.folder and defaults.folder not in (None, self.folder):
            taken.discard("access")  # It was given for the other folder.
        inherited = {key: getattr(defaults, key) for key in taken}
        return self.model_copy(update=inherited | {"credentials": defaults.credentials | self.credentials})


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
