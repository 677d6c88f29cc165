"""Stands between the yard and an adapter, to see what crosses and to make it go wrong."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any, Protocol

from botyard.channel import Channel, Host, Incoming, Outgoing, Place, WebhookHandler
from botyard.testing.scenarios.process import Process


class Watcher(Protocol):
    def heard(self, channel: str, event: Incoming) -> None: ...

    def opened_direct_chat(self, channel: str, person: str, place: Place) -> None: ...

    def introduce(self, channel: str, event: Incoming) -> Incoming: ...

    async def send(
        self, channel: str, send: Callable[[Outgoing], Awaitable[str]], message: Outgoing
    ) -> str: ...


class Wire(Channel[Any]):
    """The yard's channel, and the adapter's host."""

    def __init__(
        self,
        name: str,
        adapter: Callable[[Host], Channel[Any]],
        host: Host,
        process: Process,
        watcher: Watcher,
    ) -> None:
        self.clock = host.clock
        self._name = name
        self._process = process
        self._watcher = watcher
        self.host = host
        self._adapter = adapter(self)
        vars(self).update(text_limit=self._adapter.text_limit, has_buttons=self._adapter.has_buttons)

    async def run(self) -> None:
        await self._adapter.run()

    async def send(self, message: Outgoing) -> str:
        with self._process.while_alive():
            return await self._watcher.send(self._name, self._adapter.send, message)

    async def close(self) -> None:
        await self._adapter.close()

    async def find_sent(self, message: Outgoing) -> str | None:
        return await self._adapter.find_sent(message)

    async def direct_place(self, person: str) -> Place:
        place = await self._adapter.direct_place(person)
        self._watcher.opened_direct_chat(self._name, person, place)
        return place

    def prepare(self, markdown: str) -> str:
        return self._adapter.prepare(markdown)

    def measure(self, markdown: str) -> int:
        return self._adapter.measure(markdown)

    def pace(self, place: Place) -> tuple[int, float]:
        return 1, 0  # The clock stands still, so a pause would last until the next `wait`.

    async def receive(self, *events: Incoming) -> None:
        if self._process.is_dead:
            raise ConnectionError("the process is gone")
        # The fakes tell the time by the wall, and the scenario by its own clock.
        undated = (replace(event, sent_at=None) for event in events)
        await self.host.receive(*(self._watcher.introduce(self._name, event) for event in undated))
        for event in events:
            self._watcher.heard(self._name, event)

    def ready(self, identity: str) -> None:
        self.host.ready(identity)

    def warn(self, problem: str) -> None:
        self.host.warn(problem)

    async def checkpoints(self) -> dict[str, str]:
        return await self.host.checkpoints()

    async def save(self, checkpoint: Mapping[str, str]) -> None:
        await self.host.save(checkpoint)

    async def room_moved(self, old_room: str, new_room: str) -> None:
        await self.host.room_moved(old_room, new_room)

    async def serve_webhook(self, handler: WebhookHandler) -> None:
        await self.host.serve_webhook(handler)
