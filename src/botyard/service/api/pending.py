"""The routes for what awaits the caller."""

import json

from fastapi import APIRouter

from botyard.service.api import models
from botyard.service.api.callers import Caller, needs
from botyard.service.api.models import Acknowledgement
from botyard.service.awaiting import Awaiting, Item
from botyard.service.errors import ServiceError

router = APIRouter(prefix="/pending", tags=["pending"], dependencies=[needs("pending")])


@router.get("", response_model=list[models.PendingItem])
async def list_pending(access: Caller) -> list[Item]:
    """The approvals, questions, actions and pairing codes that you can act on."""
    return await Awaiting(access).list()


@router.post("/{id}/approve")
async def approve(access: Caller, id: str, body: models.Approval | None = None) -> Acknowledgement:
    """Approve a call or a pairing code."""
    said = await Awaiting(access).decide(id, "always" if body and body.always else "approve")
    return Acknowledgement(message=said)


@router.post("/{id}/deny")
async def deny(access: Caller, id: str) -> Acknowledgement:
    """Deny a call or a pairing code, or withdraw a request of your own."""
    return Acknowledgement(message=await Awaiting(access).decide(id, "deny"))


@router.post("/{id}/answer")
async def answer(access: Caller, id: str, body: models.Answer) -> Acknowledgement:
    """Answer the question of a session or a sub-agent."""
    return Acknowledgement(message=await Awaiting(access).answer(id, body.text))


@router.post("/{id}/finish")
async def finish_action(access: Caller, id: str, body: models.ActionResult) -> Acknowledgement:
    """Resume a `platform_action` with its result."""
    text = body.result if isinstance(body.result, str) else json.dumps(body.result, ensure_ascii=False)
    try:
        text.encode()
    except UnicodeError:
        raise ServiceError("invalid_arguments", "The result is not valid Unicode.", "result") from None
    return Acknowledgement(message=await Awaiting(access).finish(id, text))


@router.post("/{id}/fail")
async def fail_action(access: Caller, id: str, body: models.ActionError) -> Acknowledgement:
    """Resume a `platform_action` with an error."""
    return Acknowledgement(message=await Awaiting(access).finish(id, body.error, is_error=True))
