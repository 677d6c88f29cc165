"""Following the event log as one principal."""

import asyncio
import re
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeAlias

from botyard.runtime.principals import Identity
from botyard.runtime.scheduler import KEEP_RECEIPTS_AND_EVENTS
from botyard.runtime.setup import Setup
from botyard.runtime.sight import Sight
from botyard.service.access import Access
from botyard.service.errors import ServiceError
from botyard.service.hints import Hints
from botyard.store import Transaction

Line: TypeAlias = dict[str, Any]

BATCH = 200
FILES_POLL_S = 1


@dataclass(frozen=True)
class Cursor:
    event: int
    seconds: int
    """No later event is older than this. So a cursor shows its own age, after its event is gone."""

    @classmethod
    def parse(cls, text: str) -> Self | None:
        found = re.fullmatch(r"([0-9]{1,18})-([0-9]{1,12})", text)
        return cls(int(found[1]), int(found[2])) if found else None

    @classmethod
    def latest(cls, tx: Transaction) -> Self:
        newest = tx.events.last()
        return cls(newest.id if newest else 0, int(tx.now.timestamp()))

    def holds(self, tx: Transaction) -> bool:
        """Whether this log issued it, and still has all that came after."""
        oldest, newest = tx.events.first(), tx.events.last()
        is_in_range = oldest.id - 1 <= self.event <= newest.id if oldest and newest else self.event == 0
        return is_in_range and self.seconds >= int((tx.now - KEEP_RECEIPTS_AND_EVENTS).timestamp())

    def __str__(self) -> str:
        return f"{self.event}-{self.seconds}"


@dataclass(frozen=True)
class EventStream:
    access: Access
    conversation: str | None = None
    """The only one to follow, with its children."""

    async def follow(self, after: str | None = None) -> AsyncGenerator[Line, None]:
        """A `ready` line, then a line for each event. Raises `ServiceError` once access is gone.

        Catching up and following are the same read of the log, a batch at a time as the reader asks.
        """
        store, changed = self.access.yard.store, asyncio.Event()
        with store.subscribed(lambda event: changed.set()):
            _, who = await self.access.check()
            cursor, is_lost = await store.read(partial(self._start, who, after))
            yield {"type": "ready", "cursor": str(cursor)}
            if is_lost:
                yield _resync(cursor)
            while True:
                changed.clear()
                setup, who = await self.access.check()
                lines, cursor, has_more = await store.scan(partial(self._batch, who, cursor))
                for line in lines:
                    yield line
                if not has_more:
                    await self._rest(changed, setup)

    async def _rest(self, changed: asyncio.Event, setup: Setup) -> None:
        """A change to the files can take access away, as can time, and neither is an event."""
        while not changed.is_set() and self.access.yard.setup() is setup and not self.access.has_expired:
            with suppress(TimeoutError):
                async with asyncio.timeout(FILES_POLL_S):
                    await changed.wait()

    def _start(self, who: Identity, after: str | None, tx: Transaction) -> tuple[Cursor, bool]:
        if self.conversation is not None and not Sight.of(tx, who).find(self.conversation):
            message = "You can see no conversation with that id. conversation_list shows yours."
            raise ServiceError("not_found", message, "conversation")
        cursor = Cursor.parse(after or "")
        return (cursor, False) if cursor and cursor.holds(tx) else (Cursor.latest(tx), after is not None)

    def _batch(self, who: Identity, cursor: Cursor, tx: Transaction) -> tuple[list[Line], Cursor, bool]:
        events = tx.events.following(cursor.event, BATCH)
        oldest = tx.events.first()
        if events and oldest == events[0] and oldest.id > cursor.event + 1:  # Tidying overtook the reader.
            cursor = Cursor.latest(tx)
            return [_resync(cursor)], cursor, False
        hints, lines = Hints(Sight.of(tx, who)), []
        for event in events:
            cursor = Cursor(event.id, int(event.created_at.timestamp()))
            if (hint := hints.of(event)) and self._is_followed(tx, hint["conversation"]):
                lines.append(hint | {"cursor": str(cursor)})
        return lines, cursor, len(events) == BATCH

    def _is_followed(self, tx: Transaction, conversation_id: str | None) -> bool:
        if self.conversation in (None, conversation_id):
            return True
        return bool(tx.conversations.count(id=conversation_id, root_id=self.conversation))


def _resync(cursor: Cursor) -> Line:
    return {"type": "resync_required", "cursor": str(cursor)}
