from collections.abc import Collection, Iterable
from dataclasses import dataclass

from botyard.common.errors import BotyardError


def host_matches(host: str, patterns: Iterable[str]) -> bool:
    """`example.com` is that host alone, `*.example.com` is it and all below it, and `*` is any."""
    name = plain_host(host)
    return any(
        pattern in ("*", name, f"*.{name}") or (pattern.startswith("*.") and name.endswith(pattern[1:]))
        for pattern in patterns
    )


def plain_host(host: str) -> str:
    return host.strip("[]").lower().rstrip(".")


@dataclass(frozen=True)
class Hosts:
    """Where a tool may connect."""

    listed: Collection[str] | None = None
    """The grant's `hosts`. None is any public host."""
    allowed: Collection[str] | None = None
    """Under `ask_first`, the hosts that a person has said yes to."""
    allowed_for: str = ""
    """The tool or server that they said it of."""

    def lists(self, host: str) -> bool:
        return self.listed is None or host_matches(host, self.listed)

    def awaits(self, host: str) -> bool:
        return self.allowed is not None and plain_host(host) not in self.allowed


class HostAwaited(BotyardError):
    """A running tool met a listed host that nobody has allowed yet. The runtime then asks for it."""

    def __init__(self, host: str) -> None:
        self.host = plain_host(host)
        super().__init__(f"A person must first allow {self.host}.")
