"""A channel with no platform behind it."""

import asyncio
from datetime import datetime

from botyard.channel import (
    Attachment,
    Channel,
    ChannelSettings,
    Host,
    Outgoing,
    Place,
    Preview,
    Remark,
    TooLarge,
    Undeliverable,
)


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
        self.downloads: dict[str, bytes | Exception] = {}
        """What fetching an attachment gives or raises, by its handle."""
        self.threads: dict[Place, list[Remark]] = {}
        """What was said in each thread before the bot came."""
        self.preview_pace: float | None = None
        """Set it to switch previews on."""
        self.previews: list[Preview] = []
        """Every state that has been shown."""
        self.showing: dict[str, Preview] = {}
        """The previews that are neither finished nor withdrawn, by handle. A finished one joins `sent`."""
        self.edit_errors: list[Exception] = []
        """Each try to show, finish or withdraw a preview raises the first of these."""


class MemoryChannel(Channel[MemorySettings]):
    has_buttons = True
    download_limit = 20 * 2**20
    upload_limit = 10 * 2**20

    def __init__(self, settings: MemorySettings, host: Host, memory: Memory) -> None:
        super().__init__(settings, host)
        self._memory = memory

    async def run(self) -> None:
        self._memory.hosts[self.settings.account] = self.host
        self.host.ready("memory")
        await asyncio.Future()

    async def stand_by(self) -> None:
        self.host.ready("memory")
        await asyncio.Future()

    async def send(self, message: Outgoing) -> str:
        _raise_first(self._memory.send_errors)
        self._memory.sent.append(message)
        return message.key

    async def close(self) -> None:
        if self._memory.hosts.get(self.settings.account) is self.host:
            del self._memory.hosts[self.settings.account]

    async def direct_place(self, person: str) -> Place:
        return Place(person)

    def pace(self, place: Place) -> tuple[int, float]:
        return self._memory.pace

    async def download(self, file: Attachment, most_bytes: int) -> bytes:
        content = self._memory.downloads.get(file.handle, Undeliverable("the file is gone"))
        if isinstance(content, Exception):
            raise content
        if len(content) > most_bytes:
            raise TooLarge(f"the file is over {most_bytes:,} bytes")
        return content

    async def earlier(self, place: Place, before: str, count: int) -> list[Remark]:
        remarks = self._memory.threads.get(place, [])
        return (remarks[:1] + remarks[max(1, len(remarks) - count + 1) :])[:count]

    def preview_pace(self, place: Place) -> float | None:
        return self._memory.preview_pace

    async def show(self, preview: Preview) -> str | None:
        _raise_first(self._memory.edit_errors)
        self._memory.previews.append(preview)
        self._memory.showing[preview.key] = preview
        return preview.key

    async def find_shown(self, preview: Preview, since: datetime) -> str | None:
        return preview.key if preview.key in self._memory.showing else None

    async def finish(self, handle: str, message: Outgoing) -> str:
        _raise_first(self._memory.edit_errors)
        if self._memory.showing.pop(handle, None):
            self._memory.sent.append(message)
        return handle

    async def withdraw(self, place: Place, handle: str) -> None:
        _raise_first(self._memory.edit_errors)
        self._memory.showing.pop(handle, None)


def _raise_first(errors: list[Exception]) -> None:
    if errors:
        raise errors.pop(0)
