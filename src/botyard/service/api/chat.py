"""The routes for talking to the bot."""

from contextlib import nullcontext
from typing import Annotated

from fastapi import APIRouter, Header, Query

from botyard.service.api import models
from botyard.service.api.callers import Caller, Limited, needs
from botyard.service.exchanges import Exchanges, Progress

Wait = Annotated[float, Query(ge=0, le=300, description="The most seconds to wait while the bot is working.")]
Key = Annotated[
    str | None,
    Header(alias="Idempotency-Key", max_length=255, description="A repeat returns the first exchange."),
]

router = APIRouter(prefix="/chat", tags=["chat"], dependencies=[needs("chat")])


@router.post("", response_model=models.Exchange)
async def say(
    access: Caller, limits: Limited, body: models.Saying, wait: Wait = 0, key: Key = None
) -> Progress:
    """Say something to the bot. The message is stored before any waiting begins."""
    exchanges = Exchanges(access)
    with limits.holding(access) if wait else nullcontext():
        return await exchanges.progress(await exchanges.say(body.text, body.chat, key), wait)


@router.get("/{id}", response_model=models.Exchange)
async def get_exchange(access: Caller, limits: Limited, id: str, wait: Wait = 0) -> Progress:
    """All the replies to a message so far."""
    with limits.holding(access) if wait else nullcontext():
        return await Exchanges(access).progress(id, wait)
