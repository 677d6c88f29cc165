"""A channel with no platform behind it."""

import asyncio

from botyard.channel import Channel, ChannelSettings, Host, Outgoing, Place


class MemorySettings(ChannelSettings):
    account: str = ""
    """Tells apart the bots that share a `Memory`."""


class Memory:
    """The far end of a `MemoryChannel`. To write to a bot, call `receive` on its host."""

    def __init__(self) -> None:
        self.hosts: dict[str, Host] = {}
        """Those that are connected, by account."""
        self.sent: list[Outgoing] = []
        self.send_errors: list[Exception] = []
        """Each try to send raises the first of these."""
        self.pace: tuple[int, float] = (1000, 1)


class MemoryChannel(Channel[MemorySettings]):
    has_buttons = True

    def __init__(self, settings: MemorySettings, host: Host, memory: Memory) -> None:
        super().__init__(settings, host)
        self._memory = memory

    async def run(self) -> None:
        self._memory.hosts[self.settings.account] = self.host
        self.host.ready("memory")
        await asyncio.Future()

    async def send(self, message: Outgoing) -> str:
        if self._memory.send_errors:
            raise self._memory.send_errors.pop(0)
        self._memory.sent.append(message)
        return message.key

    async def close(self) -> None:
        self._memory.hosts.pop(self.settings.account, None)

    async def direct_place(self, person: str) -> Place:
        return Place(person)

    def pace(self, place: Place) -> tuple[int, float]:
        return self._memory.pace
