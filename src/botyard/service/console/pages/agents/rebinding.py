"""The forms of an agent's Tools tab."""

from collections.abc import Callable
from typing import Annotated, TypeAlias

from fastapi import APIRouter, Form, Response

from botyard.common.words import LOCAL, OPERATOR
from botyard.resources.bindings import Bindings
from botyard.runtime import pending
from botyard.service.console.pages.agents.profile import Named
from botyard.service.console.visit import Visit, Visiting
from botyard.store import Transaction
from botyard.tools import Scope

Field: TypeAlias = Annotated[str, Form()]

router = APIRouter(prefix="/{bot}/{agent}")


@router.post("/bind")
async def bind(visit: Visiting, scope: Named, toolset: Field) -> Response:
    return await _edit(visit, scope, f"Bound {toolset}.", lambda bindings: bindings.bind(toolset))


@router.post("/unbind")
async def unbind(visit: Visiting, scope: Named, stamp: Field) -> Response:
    return await _edit(visit, scope, "Unbound.", lambda bindings: bindings.unbind(stamp))


@router.post("/choose")
async def choose(
    visit: Visiting, scope: Named, stamp: Field, tool: Annotated[tuple[str, ...], Form()] = ()
) -> Response:
    listing = visit.setup.servers.listing
    return await _edit(visit, scope, "Saved.", lambda bindings: bindings.choose(stamp, tool, listing))


@router.post("/choose-all")
async def choose_all(visit: Visiting, scope: Named, stamp: Field) -> Response:
    return await _edit(visit, scope, "Bound every tool.", lambda bindings: bindings.choose_all(stamp))


@router.post("/revoke-host")
async def revoke_host(visit: Visiting, scope: Named, stamp: Field, host: Field) -> Response:
    return await _edit(visit, scope, f"Revoked {host}.", lambda bindings: bindings.revoke_host(stamp, host))


@router.post("/revoke-folder")
async def revoke_folder(visit: Visiting, scope: Named, stamp: Field) -> Response:
    return await _edit(visit, scope, "Revoked the folder.", lambda bindings: bindings.revoke_folder(stamp))


@router.post("/revoke-grant")
async def revoke_grant(visit: Visiting, grant: Field) -> Response:
    said = await visit.write(lambda tx: pending.revoke(tx, visit.setup, OPERATOR, grant))
    return visit.done(said.replace("`", ""))


async def _edit(visit: Visit, scope: Scope, done: str, edit: Callable[[Bindings], str]) -> Response:
    def change(tx: Transaction) -> str:
        with visit.yard.facilities.resources.bindings(tx, LOCAL, scope.bot.id, scope.agent_id) as bindings:
            return edit(bindings)

    _, *warnings = (await visit.write(change)).split("\n")
    return visit.done("\n".join([done, *warnings]))
