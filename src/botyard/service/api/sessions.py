"""The routes for sessions."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from botyard.runtime.logbook import Line
from botyard.runtime.sessions.overview import Standing
from botyard.service.api import models
from botyard.service.api.callers import Caller, needs
from botyard.service.api.tools import PageSize
from botyard.service.sessions import Sessions

router = APIRouter(prefix="/sessions", tags=["sessions"], dependencies=[needs("sessions")])


@router.post("", status_code=201, response_model=models.Session)
async def start_session(access: Caller, body: models.NewSession) -> Standing:
    """Start a task in a workspace, as the bot's top agent would for you."""
    return await Sessions(access).start(body.model_dump(exclude_none=True))


@router.get("", response_model=models.Sessions)
async def list_sessions(access: Caller, limit: PageSize = 20, before: str | None = None) -> dict[str, Any]:
    """Those that you began, the newest first."""
    sessions, following = await Sessions(access).page(limit, before)
    return {"sessions": sessions, "before": following}


@router.get("/{id}", response_model=models.Session)
async def get_session(access: Caller, id: str) -> Standing:
    """How it stands, with its result once it has one."""
    return await Sessions(access).get(id)


@router.get("/{id}/logs", response_model=list[models.LogLine])
async def get_session_logs(
    access: Caller, id: str, last: Annotated[int, Query(ge=1, le=1000)] = 100
) -> list[Line]:
    """Its latest inputs, replies, calls, waits and results, the oldest first."""
    return await Sessions(access).logs(id, last)


@router.post("/{id}/cancel", response_model=models.Session)
async def cancel_session(access: Caller, id: str) -> Standing:
    """Stop it, and all that it began. Its workspace stays."""
    return await Sessions(access).cancel(id)
