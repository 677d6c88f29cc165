"""Creating, editing and deleting a named toolset of chosen tools."""

from hashlib import sha256
from typing import Annotated, Any, TypeAlias

from fastapi import APIRouter, Form, Response

from botyard.common.errors import BotyardError
from botyard.common.words import LOCAL
from botyard.definitions.catalog import CatalogEntry
from botyard.policy.choices import Choice
from botyard.resources import Target
from botyard.runtime.setup import Setup
from botyard.service.console.pages.toolsets.browsing import check_exists, tools_of
from botyard.service.console.visit import Visit, Visiting
from botyard.store import Transaction
from botyard.tools import AnyTool, all_tools

Field: TypeAlias = Annotated[str, Form()]
Ticks: TypeAlias = Annotated[tuple[str, ...], Form()]

router = APIRouter(prefix="/toolsets")


@router.get("/_new")
async def new(visit: Visiting) -> Response:
    """No toolset's id begins with an underscore."""
    return visit.page("toolsets/form.html", name="", description="", choices=_choices(visit.setup, {}))


@router.post("")
async def create(visit: Visiting, name: Field, description: Field = "", tool: Ticks = ()) -> Response:
    target, fields = _target(visit, name.strip()), _fields(description, tool)
    said = await visit.write(lambda tx: visit.yard.facilities.resources.create(tx, target, fields))
    return visit.done(said, go=f"/toolsets/{target.name}")


@router.get("/{name}/edit")
async def edit(visit: Visiting, name: str) -> Response:
    entry, ticked = _gathered(visit.setup, name), tools_of(visit.setup, name)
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


def _choices(setup: Setup, ticked: dict[str, AnyTool | None]) -> list[Choice]:
    served = {key: tool for name in setup.catalog.served for key, tool in tools_of(setup, name).items()}
    tools = {tool.id: tool for tool in all_tools(setup.catalog)} | served | ticked
    return [Choice(tool_id, tool, tool_id in ticked) for tool_id, tool in tools.items()]


def _gathered(setup: Setup, name: str) -> CatalogEntry:
    check_exists(setup, name)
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
