"""An agent's Tools tab: its bindings, what they come to, and what it can reach."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from fastapi import APIRouter, Response

from botyard.common.words import Role, Surface
from botyard.policy.binding import SKILL_MANAGE, Binder
from botyard.policy.choices import bindable, slots
from botyard.policy.reach import Finding, findings
from botyard.policy.toolbox import Toolbox
from botyard.runtime.offers import deferred_at_first, offered_rows, withheld_rows
from botyard.service.console.pages.agents.profile import Named, heading
from botyard.service.console.visit import Visit, Visiting
from botyard.store.records import ANYONE, Grant
from botyard.tools import Scope

MOST_GRANTS = 200

router = APIRouter()


@dataclass(frozen=True)
class Result:
    surface: Surface
    toolbox: Toolbox
    offered: list[dict[str, str]]
    withheld: list[dict[str, str]]
    reach: list[Finding]


@router.get("/{bot}/{agent}/tools")
async def tools(visit: Visiting, scope: Named, role: Role = Role.OWNER) -> Response:
    """It starts no server, as that runs a program and may take half a minute."""
    setup = visit.setup
    binder = Binder(scope.bot.id, scope.agent, setup.catalog, setup.servers.listing)
    holders = _holders(setup.toolbox(each) for each in _on_both_surfaces(scope))
    grants = await visit.read(lambda tx: tx.grants.newest(MOST_GRANTS, bot=scope.bot.id))
    return visit.page(
        "agents/tools.html",
        **heading(visit, scope),
        slots=slots(binder),
        bindable=bindable(binder),
        catalog=setup.catalog,
        only_if_named=SKILL_MANAGE,
        role=role,
        roles=list(Role),
        results=[await _result(visit, each) for each in _on_both_surfaces(replace(scope, role=role))],
        model=setup.model(scope),
        grants=[each for each in grants if _is_held(each, holders)],
        has_older_grants=len(grants) == MOST_GRANTS,
        anyone=ANYONE,
    )


@router.post("/{bot}/{agent}/start")
async def start_servers(visit: Visiting, scope: Named) -> Response:
    toolbox = await visit.setup.ready(scope, visit.yard.facilities)
    failed = [f"{mount.toolset}: {each.problem}" for mount, each in toolbox.mounts.items() if each.problem]
    return visit.refused("\n".join(failed), 400) if failed else visit.done("Started.")


def _on_both_surfaces(scope: Scope) -> list[Scope]:
    return [replace(scope, surface=surface, kind=surface.value) for surface in Surface]


async def _result(visit: Visit, scope: Scope) -> Result:
    setup = visit.setup
    toolbox = setup.toolbox(scope)
    deferred = await deferred_at_first(setup, visit.yard.facilities, toolbox, "", patience_s=0)
    return Result(
        scope.surface,
        toolbox,
        offered_rows(toolbox, deferred),
        withheld_rows(toolbox, deferred),
        list(findings(scope, toolbox, setup.catalog)),
    )


def _holders(toolboxes: Iterable[Toolbox]) -> set[str]:
    """The ids of the tools that the agent may come to call, and the names of their servers."""
    return {
        name
        for toolbox in toolboxes
        for name in (*toolbox.reachable, *toolbox.requestable, *(mount.name for mount in toolbox.mounts))
    }


def _is_held(grant: Grant, holders: set[str]) -> bool:
    return any(f"{grant.tool}__".startswith(f"{name}__") for name in holders)
