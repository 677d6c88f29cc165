"""Tools that the operator picks for a conversation."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from botyard.common.errors import BotyardError
from botyard.common.words import Access, Pick
from botyard.runtime.facilities import Facilities
from botyard.runtime.setup import Setup
from botyard.tools import Catalog, Scope, all_tools, find_tool


def picks_from(
    catalog: Catalog, names: Sequence[str], folder: Path | None, access: Access | None, ask_first: bool
) -> tuple[Pick, ...]:
    """Each grant goes to the picked tools that can use it. A folder that none can use brings `files`."""
    picks = [_pick(catalog, name) for name in names]

    def given_to(*built_in: str) -> list[Pick]:
        return [each for each in picks if catalog.parts(each.toolset).keys() & {*built_in, *catalog.served}]

    if folder and not given_to("files"):
        picks.append(Pick("files"))
    with_folder, with_hosts = given_to("files"), given_to("web", "bot")
    if access and not with_folder:
        raise BotyardError("--access says what may be done in a folder. Give one with --folder.")
    if ask_first and not with_hosts:
        raise BotyardError("--ask-first is for a tool that reaches hosts. Pick one, such as --tool web.")
    return tuple(
        replace(
            each,
            folder=str(folder.resolve()) if folder and each in with_folder else None,
            access=(access or ("read_only" if folder else None)) if each in with_folder else None,
            ask_first=True if ask_first and each in with_hosts else None,
        )
        for each in picks
    )


def _pick(catalog: Catalog, name: str) -> Pick:
    if name in catalog:
        return Pick(name)
    if server := catalog.server_of(name):
        return Pick(server, name)
    tool = find_tool(name, all_tools(catalog))
    return Pick(tool.toolset, tool.id)


async def check_picks(setup: Setup, facilities: Facilities, scope: Scope, picks: tuple[Pick, ...]) -> None:
    """Raises for a pick that would give the agent nothing."""
    for pick in picks:
        toolbox = await setup.ready(replace(scope, picks=picks), facilities)
        homes = setup.catalog.parts(pick.toolset)
        got = [each.tool.id for each in toolbox.offered.values() if each.tool.toolset in homes]
        if not (pick.tool in got if pick.tool else got):
            servers = [mount.name for mount in toolbox.mounts if mount.toolset in homes]
            suspects = [pick.tool or next((tool.id for tool in setup.catalog[pick.toolset]), ""), *servers]
            reason = next(filter(None, map(toolbox.withheld.get, suspects)), "there is no such tool")
            raise BotyardError(f"{scope.agent_id} cannot have {pick.tool or pick.toolset}: {reason}.")
