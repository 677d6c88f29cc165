"""The list of agents, and what the files say of one."""

from typing import Annotated, Any, TypeAlias

from fastapi import APIRouter, Depends, HTTPException, Response

from botyard.common.errors import BotyardError
from botyard.service.console.visit import Visit, Visiting
from botyard.tools import Scope

router = APIRouter()


async def _named(visit: Visiting, bot: str, agent: str) -> Scope:
    try:
        return visit.yard.scope(bot, agent)
    except BotyardError as error:
        raise HTTPException(404, str(error)) from None


Named: TypeAlias = Annotated[Scope, Depends(_named)]
"""The agent in the address."""


@router.get("")
async def agents(visit: Visiting) -> Response:
    errors = visit.yard.facilities.resources.errors()
    return visit.page("agents/list.html", bots=visit.setup.bots.values(), errors=errors)


@router.get("/{bot}/{agent}")
async def profile(visit: Visiting, scope: Named) -> Response:
    return visit.page("agents/profile.html", **heading(visit, scope), handoffs=scope.handoff_targets)


def heading(visit: Visit, scope: Scope) -> dict[str, Any]:
    """What both of an agent's tabs show."""
    resources, bot = visit.yard.facilities.resources, scope.bot
    return {
        "bot": bot,
        "name": scope.agent_id,
        "agent": scope.agent,
        "url": f"/agents/{bot.id}/{scope.agent_id}",
        "home": resources.home(bot.id, *(() if scope.agent_id == bot.id else ("agents", scope.agent_id))),
        "errors": resources.errors(),
    }
