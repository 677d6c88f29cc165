"""The event stream, as server-sent events."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent

from botyard.common.errors import BotyardError
from botyard.service.api.callers import Caller, Limited, needs
from botyard.service.errors import as_service_error
from botyard.service.events import EventStream, Line

router = APIRouter(tags=["events"], dependencies=[needs("events")])


async def _opened(
    access: Caller,
    limits: Limited,
    conversation: Annotated[str | None, Query(description="Only this one, with its children.")] = None,
    after: Annotated[str | None, Query(description="The cursor to catch up from.")] = None,
    last_id: Annotated[str | None, Header(alias="Last-Event-ID", description="Overrides `after`.")] = None,
) -> AsyncIterator[tuple[Line, AsyncIterator[Line]]]:
    """The first line is read here, while a refusal can still have a status of its own."""
    with limits.holding(access):
        async with aclosing(EventStream(access, conversation).follow(last_id or after)) as lines:
            yield await anext(lines), lines


@router.get("/events", response_class=EventSourceResponse)
async def follow_events(
    opened: Annotated[tuple[Line, AsyncIterator[Line]], Depends(_opened)],
) -> AsyncIterator[ServerSentEvent]:
    """Each `data` is a JSON object with `type` and `cursor`, beginning with `ready`.

    Losing access ends the stream with an `error` event.
    """
    ready, lines = opened
    yield ServerSentEvent(data=ready, id=ready["cursor"])
    try:
        async for line in lines:
            yield ServerSentEvent(data=line, id=line["cursor"])
    except BotyardError as error:
        yield ServerSentEvent(data=as_service_error(error).as_json(), event="error")
