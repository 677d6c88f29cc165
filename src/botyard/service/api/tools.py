"""The routes for the caller, the tools, and the conversations that two of them read."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request

from botyard.runtime.messages import Position
from botyard.service import tokens
from botyard.service.access import Access
from botyard.service.api import models
from botyard.service.api.callers import Caller
from botyard.service.errors import ServiceError
from botyard.service.tools import ToolService, describe

PageSize = Annotated[int, Query(ge=1, le=100)]
Cursor = Annotated[str | None, Query(pattern=Position.PATTERN, description="From an earlier page.")]

_ARGUMENTS = {
    "description": "The arguments, by the tool's `input_schema`.",
    "content": {"application/json": {"schema": {"type": "object", "additionalProperties": True}}},
}

router = APIRouter()


@router.get("/me", tags=["me"])
async def get_me(access: Caller) -> models.Me:
    """Whom the token stands for."""
    _, who = await access.check()
    assert access.token
    expose, expires_at = list(access.token.expose), access.token.expires_at
    return models.Me(
        principal=who.principal, bot=who.bot, role=who.role, expose=expose, expires_at=expires_at
    )


@router.get("/tools", tags=["tools"])
async def list_tools(access: Caller) -> list[models.Tool]:
    """The tools that this token may call."""
    return [models.Tool(**describe(tool)) for tool in await _service(access).list()]


@router.post("/tools/{name}", tags=["tools"], openapi_extra={"requestBody": _ARGUMENTS})
async def call_tool(access: Caller, name: str, request: Request) -> models.ToolResult:
    """Call one, by its id or its bare name."""
    arguments = (await request.body()).decode("utf-8-sig", "surrogateescape")
    return models.ToolResult(result=(await _service(access).call(name, arguments)).value)


@router.get("/conversations", tags=["conversations"], response_model=models.Conversations)
async def list_conversations(access: Caller, limit: PageSize = 20, before: str | None = None) -> Any:
    """The chats that you may see, the newest first."""
    return await _read(access, "conversation_list", limit=limit, before=before)


@router.get("/conversations/{id}/messages", tags=["conversations"], response_model=models.Messages)
async def list_messages(
    access: Caller, id: str, limit: PageSize = 20, before: Cursor = None, after: Cursor = None
) -> Any:
    """A chat's latest messages, the oldest first."""
    return await _read(access, "message_list", conversation=id, limit=limit, before=before, after=after)


def _service(access: Access) -> ToolService:
    exposed = access.token.expose if access.token else ()
    if exposed and not tokens.tools_among(exposed):
        raise ServiceError("denied", "This token's --expose names no tools.")
    return ToolService(access, expose=tokens.tools_among(exposed))


async def _read(access: Access, tool: str, **arguments: Any) -> Any:
    try:
        return (await _service(access).call(f"messages__{tool}", arguments)).value
    except ServiceError as error:
        if error.code == "unknown_tool":
            raise ServiceError("denied", f"This token's --expose leaves out `{tool}`.") from None
        raise
