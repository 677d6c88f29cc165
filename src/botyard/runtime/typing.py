"""Shows that a bot is at work."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from botyard.channel import Channel, Place
from botyard.common.words import Address
from botyard.models.contract import Progress
from botyard.store.records import Conversation

DELAY_S = 0.3
"""A reply that comes sooner needs no typing mark, which could outlast it."""


class TypingMarks:
    """A mark is only a courtesy, so its failures are ignored. It fades in real time, not by our clock."""

    def __init__(self, connected: Callable[[Address], Channel[Any] | None]) -> None:
        self._connected = connected
        self._tasks: set[asyncio.Task[None]] = set()

    @contextmanager
    def shown(self, conversation: Conversation) -> Iterator[Progress]:
        done = asyncio.Event()
        if conversation.kind != "firing":  # Nobody is waiting for one, and it may have nothing to say.
            task = asyncio.create_task(self._renew_until(done, conversation.address))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        try:
            yield Progress()
        finally:
            done.set()

    async def _renew_until(self, done: asyncio.Event, address: Address) -> None:
        place, channel, pause = Place(address.room, address.thread), None, DELAY_S
        while not await _is_set_within(done, pause):
            if channel := self._connected(address):
                pause = channel.typing_lasts * 0.8
                with suppress(Exception):
                    await channel.typing(place, True)
        if channel:
            with suppress(Exception):
                await channel.typing(place, False)


async def _is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()
