"""Sessions: how they stand, and starting, answering and cancelling them."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Response

from botyard.common.errors import BotyardError
from botyard.runtime.sessions import cancelling
from botyard.runtime.sessions.overview import find_session, standing
from botyard.service.console.pages.pending import asked_under
from botyard.service.console.paging import Paged
from botyard.service.console.visit import Visiting
from botyard.store import Transaction, browsing
from botyard.store.records import Conversation

router = APIRouter(prefix="/sessions")


@router.get("")
async def list_(visit: Visiting, paging: Paged, status: str = "") -> Response:
    filters = {"status": status} if status else {}

    def described(tx: Transaction, session: Conversation) -> dict[str, Any]:
        return {
            "session": standing(tx, session, visit.setup.default.zone),
            "is_open": session.status == "open",
            "workspace": tx.workspaces.first(id=session.workspace_id or "", deleted=False),
            "requests": asked_under(tx, visit.setup, session),
        }

    def look(tx: Transaction) -> list[dict[str, Any]]:
        found = browsing.conversations(tx, paging.part, kind="session", **filters)
        return [described(tx, each) for each in found]

    listed, bots = await visit.read(look), visit.setup.bots
    return visit.page(
        "sessions.html",
        listed=listed,
        paging=paging,
        wanted=status,
        bots=bots,
        templates=sorted({name for bot in bots.values() for name in bot.workspaces.templates}),
    )


@router.post("")
async def start(
    visit: Visiting,
    agent: Annotated[str, Form(description="BOT/AGENT")],
    task: Annotated[str, Form()] = "",
    template: Annotated[str, Form()] = "",
) -> Response:
    if not task.strip():
        raise BotyardError("The task is empty. Say what the agent is to do.")
    bot, _, agent_id = agent.rpartition("/")
    session = await visit.yard.start_session(
        agent_id, task.replace("\r\n", "\n"), bot or None, template=template or None
    )
    return visit.done("The session has begun.", go=f"/conversations/{session.id}")


@router.post("/{session_id}/cancel")
async def cancel(visit: Visiting, session_id: str) -> Response:
    await visit.write(lambda tx: cancelling.cancel(tx, find_session(tx, session_id)))
    return visit.done("Cancelled. Its workspace stays.")
