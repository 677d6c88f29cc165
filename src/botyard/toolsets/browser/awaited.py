"""Under `ask_first`: the hosts that a page was kept from, and which of them to ask a person about."""

from botyard.common.hosts import HostAwaited, Hosts


class Awaited:
    """A host that the page merely loads from is asked about once, so that after a no the page still works."""

    def __init__(self) -> None:
        self._met: dict[str, bool] = {}
        """In this call, each with whether the page itself was going there."""
        self._asked: set[str] = set()

    def begin_call(self, hosts: Hosts) -> set[str]:
        """Returns the hosts that have been allowed since the page asked."""
        allowed = {host for host in self._asked if not hosts.awaits(host)}
        self._asked -= allowed
        self._met.clear()
        return allowed

    def meet(self, host: str, *, navigating: bool) -> None:
        self._met[host] = navigating or self._met.get(host, False)

    def ask(self) -> None:
        """Raises `HostAwaited` if there is a host to ask about."""
        for host, navigating in self._met.items():
            if navigating or host not in self._asked:
                self._asked.add(host)
                raise HostAwaited(host)

    def notes(self) -> list[str]:
        return (
            [f"Nothing was loaded from {', '.join(self._met)}: nobody has allowed it."] if self._met else []
        )
