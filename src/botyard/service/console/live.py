"""Tells an open page when to load itself again."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from time import monotonic

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from botyard.service.console.signing_in import token_of
from botyard.service.console.visit import Visit, Visiting

GAP_S = 0.25
"""All that happens within it makes one message."""
LOOK_S = 1
"""An edit to a file and a signing out are not in the event log."""
HEARTBEAT_S = 15
"""Proxies close a stream that stays silent."""

router = APIRouter()


@router.get("/live")
async def live(visit: Visiting) -> Response:
    return event_source(_changes(visit))


def event_source(messages: AsyncIterator[str]) -> Response:
    return StreamingResponse(messages, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


async def _changes(visit: Visit) -> AsyncIterator[str]:
    """The first is sent at once, for whatever happened since the page was made.

    A message says nothing but "look again", so it follows the whole log and not only what is published.
    """
    yard, changed = visit.yard, asyncio.Event()
    problems, sent_at = None, monotonic()
    with yard.store.subscribed(lambda event: changed.set()):
        while await token_of(visit):
            if (latest := yard.problems) is not problems or changed.is_set():
                changed.clear()
                problems, sent_at = latest, monotonic()
                yield "data: changed\n\n"
                await asyncio.sleep(GAP_S)
            elif monotonic() - sent_at >= HEARTBEAT_S:
                sent_at = monotonic()
                yield "event: heartbeat\ndata:\n\n"
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), LOOK_S)
