"""Where the dispatcher's work comes from."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Protocol

from botyard.runtime.lanes import Lanes
from botyard.store import Store, Transaction


class Source(Protocol):
    """It wakes the lanes of the conversations that this process is to work on."""

    def running(self) -> AbstractAsyncContextManager[None]:
        """It is left after the lanes have closed."""

    async def look_for_work(self) -> None:
        """For inputs that no event will announce."""

    def input_added(self, conversation_id: str) -> None: ...

    def is_ours(self, tx: Transaction, conversation_id: str) -> bool: ...

    def may_claim(self, tx: Transaction, conversation_id: str) -> bool: ...


class EveryInbox:
    """For the one process that runs a SQLite yard's turns."""

    def __init__(self, store: Store, lanes: Lanes[str], channel: str | None) -> None:
        self._store = store
        self._lanes = lanes
        self._channel = channel

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        yield

    async def look_for_work(self) -> None:
        for conversation in await self._store.read(lambda tx: tx.conversations.with_work()):
            if self._channel in (None, conversation.channel):
                self._lanes.wake(conversation.id)

    def input_added(self, conversation_id: str) -> None:
        self._lanes.wake(conversation_id)

    def is_ours(self, tx: Transaction, conversation_id: str) -> bool:
        return True

    may_claim = is_ours
