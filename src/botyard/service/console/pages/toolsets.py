"""The yard's toolsets, and named ones of chosen tools."""

import json
from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from typing import Annotated, Any, TypeAlias

from fastapi import APIRouter, Form, HTTPException, Response

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.common.words import LOCAL
from botyard.definitions.catalog import CatalogEntry
from botyard.policy.binding import Binder
from botyard.policy.choices import Choice
from botyard.resources import Target
from botyard.runtime.setup import Setup
from botyard.service.console.visit import Visit, Visiting
from botyard.store import Transaction
from botyard.tools import AnyTool, Listing, Mount, all_tools

MOST_VERSIONS = 20

Field: TypeAlias = Annotated[str, Form()]
Ticks: TypeAlias = Annotated[tuple[str, ...], Form()]

router = APIRouter(prefix="/toolsets")


@router.get("")
async def toolsets(visit: Visiting) -> Response:
    users = list(_users(visit.setup))
    return visit.page(
        "toolsets/list.html",
        toolsets=[_summary(visit.setup, name, users) for name in visit.setup.catalog],
        errors=visit.yard.facilities.resources.errors(),
    )


@router.get("/_new")
async def new(visit: Visiting) -> Response:
    """No toolset's id begins with an underscore."""
    return visit.page("toolsets/form.html", name="", description="", choices=_choices(visit.setup, {}))


@router.post("")
async def create(visit: Visiting, name: Field, description: Field = "", tool: Ticks = ()) -> Response:
    target, fields = _target(visit, name.strip()), _fields(description, tool)
    said = await visit.write(lambda tx: visit.yard.facilities.resources.create(tx, target, fields))
    return visit.done(said, go=f"/toolsets/{target.name}")


@router.get("/{name}")
async def toolset(visit: Visiting, name: str) -> Response:
    setup, resources = visit.setup, visit.yard.facilities.resources
    _check_exists(setup, name)
    bot = next((bot.id for bot in setup.bots.values() if name in bot.catalog), None)
    return visit.page(
        "toolsets/one.html",
        **_summary(setup, name, list(_users(setup))),
        home=resources.home(bot, "catalog", name) if bot else "",
        versions=await visit.read(lambda tx: tx.versions.newest(MOST_VERSIONS, kind="toolset", name=name)),
        errors=resources.errors(),
        as_json=partial(json.dumps, indent=2, ensure_ascii=False),
    )


@router.get("/{name}/edit")
async def edit(visit: Visiting, name: str) -> Response:
    entry, ticked = _gathered(visit.setup, name), _tools(visit.setup, name)
    return visit.page(
        "toolsets/form.html",
        name=name,
        description=entry.description,
        choices=_choices(visit.setup, ticked),
        stamp=_stamp(entry),
    )


@router.post("/{name}/edit")
async def update(
    visit: Visiting, name: str, stamp: Field, description: Field = "", tool: Ticks = ()
) -> Response:
    def change(tx: Transaction) -> str:
        setup = visit.yard.setup()
        if _stamp(entry := _gathered(setup, name)) != stamp:
            raise BotyardError(f"{name} was edited meanwhile, and is left as it is. Reload the page.")
        # Those that stay keep their spelling, and so the comments beside them.
        ids = {each: tool.id for tool in setup.catalog[name] for each in tool.names}
        written = {ids.get(each, each): each for each in entry.tools or ()}
        kept = [each for tool_id, each in written.items() if tool_id in tool]
        fields = _fields(description, (*kept, *(each for each in tool if each not in written)))
        if description == entry.description:
            del fields["description"]
        return visit.yard.facilities.resources.update(tx, _target(visit, name), fields)

    return visit.done(await visit.write(change), go=f"/toolsets/{name}")


@router.post("/{name}/delete")
async def delete(visit: Visiting, name: str) -> Response:
    _gathered(visit.setup, name)
    said = await visit.write(lambda tx: visit.yard.facilities.resources.delete(tx, _target(visit, name)))
    return visit.done(said, go="/toolsets")


@router.post("/{name}/start")
async def start(visit: Visiting, name: str) -> Response:
    await visit.setup.servers.ready(_servers(visit.setup, name), visit.yard.facilities)
    problems = {each.problem for each in _servers(visit.setup, name).values() if each.problem}
    return visit.refused("\n".join(sorted(problems)), 400) if problems else visit.done("Started.")


def _summary(setup: Setup, name: str, users: list[tuple[str, str, str]]) -> dict[str, Any]:
    entry = setup.catalog.entries.get(name)
    through = (name, "all") if entry is None else (name,)
    return {
        "name": name,
        "entry": entry,
        "tools": _tools(setup, name),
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


def _tools(setup: Setup, name: str) -> dict[str, AnyTool | None]:
    """By id. One that is named, but that no running server lists, is None."""
    catalog, found = setup.catalog, dict[str, AnyTool | None]()
    for home, ids in catalog.parts(name).items():
        listed = (catalog.adapt(tool) for each in _servers(setup, home).values() for tool in each.tools)
        found |= dict.fromkeys(sorted(ids or ()))
        found |= {tool.id: tool for tool in (*catalog[home], *listed) if ids is None or tool.id in ids}
    return found


def _choices(setup: Setup, ticked: dict[str, AnyTool | None]) -> list[Choice]:
    served = {key: tool for name in setup.catalog.served for key, tool in _tools(setup, name).items()}
    tools = {tool.id: tool for tool in all_tools(setup.catalog)} | served | ticked
    return [Choice(tool_id, tool, tool_id in ticked) for tool_id, tool in tools.items()]


def _check_exists(setup: Setup, name: str) -> None:
    if name not in setup.catalog:
        raise HTTPException(404, f"There is no toolset '{name}'. {suggest(name, setup.catalog)}")


def _gathered(setup: Setup, name: str) -> CatalogEntry:
    _check_exists(setup, name)
    entry = setup.catalog.entries.get(name)
    if entry is None or entry.tools is None:
        raise BotyardError(f"{name} is not a list of chosen tools, so it cannot be changed here.")
    return entry


def _fields(description: str, tools: tuple[str, ...]) -> dict[str, Any]:
    if not tools:
        raise BotyardError("Tick at least one tool.")
    # What is typed here is text, and must not read the environment.
    return {"description": description.strip().replace("${", "$${") or None, "tools": list(tools)}


def _stamp(entry: CatalogEntry) -> str:
    return sha256(entry.model_dump_json(include={"description", "tools"}).encode()).hexdigest()[:16]


def _target(visit: Visit, name: str) -> Target:
    return Target(LOCAL, visit.setup.default.id, "toolset", name)
