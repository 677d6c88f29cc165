"""The list of toolsets, and one with its tools, servers and versions."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from fastapi import APIRouter, HTTPException, Response

from botyard.common.names import suggest
from botyard.policy.binding import Binder
from botyard.runtime.setup import Setup
from botyard.service.console.visit import Visiting
from botyard.tools import AnyTool, Listing, Mount

MOST_VERSIONS = 20

router = APIRouter(prefix="/toolsets")


@router.get("")
async def toolsets(visit: Visiting) -> Response:
    users = list(_users(visit.setup))
    return visit.page(
        "toolsets/list.html",
        toolsets=[_summary(visit.setup, name, users) for name in visit.setup.catalog],
        errors=visit.yard.facilities.resources.errors(),
    )


@router.get("/{name}")
async def toolset(visit: Visiting, name: str) -> Response:
    setup, resources = visit.setup, visit.yard.facilities.resources
    check_exists(setup, name)
    bot = next((bot.id for bot in setup.bots.values() if name in bot.catalog), None)
    return visit.page(
        "toolsets/one.html",
        **_summary(setup, name, list(_users(setup))),
        home=resources.home(bot, "catalog", name) if bot else "",
        versions=await visit.read(lambda tx: tx.versions.newest(MOST_VERSIONS, kind="toolset", name=name)),
        errors=resources.errors(),
        as_json=partial(json.dumps, indent=2, ensure_ascii=False),
    )


@router.post("/{name}/start")
async def start(visit: Visiting, name: str) -> Response:
    await visit.setup.servers.ready(_servers(visit.setup, name), visit.yard.facilities)
    problems = {each.problem for each in _servers(visit.setup, name).values() if each.problem}
    return visit.refused("\n".join(sorted(problems)), 400) if problems else visit.done("Started.")


def tools_of(setup: Setup, name: str) -> dict[str, AnyTool | None]:
    """By id. One that is named, but that no running server lists, is None."""
    catalog, found = setup.catalog, dict[str, AnyTool | None]()
    for home, ids in catalog.parts(name).items():
        listed = (catalog.adapt(tool) for each in _servers(setup, home).values() for tool in each.tools)
        found |= dict.fromkeys(sorted(ids or ()))
        found |= {tool.id: tool for tool in (*catalog[home], *listed) if ids is None or tool.id in ids}
    return found


def check_exists(setup: Setup, name: str) -> None:
    if name not in setup.catalog:
        raise HTTPException(404, f"There is no toolset '{name}'. {suggest(name, setup.catalog)}")


def _summary(setup: Setup, name: str, users: list[tuple[str, str, str]]) -> dict[str, Any]:
    entry = setup.catalog.entries.get(name)
    through = (name, "all") if entry is None else (name,)
    return {
        "name": name,
        "entry": entry,
        "tools": tools_of(setup, name),
        "servers": _servers(setup, name),
        "users": list(dict.fromkeys((bot, agent) for bot, agent, bound in users if bound in through)),
    }


def _users(setup: Setup) -> Iterator[tuple[str, str, str]]:
    """Each binding's bot, agent and toolset."""
    for bot in setup.bots.values():
        for agent_id, agent in bot.roster.items():
            yield from (
                (bot.id, agent_id, each.id) for each in Binder(bot.id, agent, setup.catalog).bindings()
            )


def _servers(setup: Setup, name: str) -> dict[Mount, Listing]:
    """One for each bot and set of grants under which an agent may use it."""
    mounts = [each for each in setup.mounts() if each.toolset == name] if name in setup.catalog.served else []
    return {each: setup.servers.listing(each) for each in sorted(mounts, key=lambda each: each.bot)}
