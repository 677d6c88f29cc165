"""Running one adapter without a yard."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from botyard.channel import Channel, Incoming, WebhookHandler
from botyard.common.clock import Clock
from botyard.testing.server import until

ChannelT = TypeVar("ChannelT", bound=Channel[Any])


class RecordingHost:
    """A `Host` that keeps in memory whatever an adapter gives it, repeats included."""

    def __init__(self) -> None:
        self.clock = Clock()
        self.events: list[Incoming] = []
        self.warnings: list[str] = []
        self.saved: dict[str, str] = {}
        self.moves: list[tuple[str, str]] = []
        self.identity: str | None = None
        self.webhook: WebhookHandler | None = None
        self.failing_commits = 0
        """How many of the next calls to `receive` raise."""
        self.commits = 0
        """How many calls to `receive` have begun."""
        self.disk = asyncio.Lock()
        """While a test holds it, they wait."""

    async def receive(self, *events: Incoming) -> None:
        self.commits += 1
        async with self.disk:
            self._keep(events)

    def _keep(self, events: tuple[Incoming, ...]) -> None:
        if events and self.failing_commits:
            self.failing_commits -= 1
            raise OSError("the commit failed")
        self.events += events
        for event in events:
            self.saved.update(event.checkpoint)

    def ready(self, identity: str) -> None:
        self.identity = identity

    def warn(self, problem: str) -> None:
        self.warnings.append(problem)

    async def checkpoints(self) -> dict[str, str]:
        return dict(self.saved)

    async def save(self, checkpoint: Mapping[str, str]) -> None:
        self.saved.update(checkpoint)

    async def room_moved(self, old_room: str, new_room: str) -> None:
        self.moves.append((old_room, new_room))

    async def serve_webhook(self, handler: WebhookHandler) -> None:
        self.webhook = handler

    @asynccontextmanager
    async def running(self, channel: ChannelT) -> AsyncIterator[ChannelT]:
        """Run the adapter from when it is ready. If `run` fails first, raise what it raised."""
        self.identity = None
        task = asyncio.create_task(channel.run())
        try:
            await until(lambda: self.identity or task.done())
            if task.done():
                task.result()
            yield channel
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            await channel.close()
