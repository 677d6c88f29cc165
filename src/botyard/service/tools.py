"""Listing and calling tools as one principal, through the gate that the agents' calls pass."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pydantic_core import from_json

from botyard.common.names import suggest
from botyard.common.words import Role, Surface
from botyard.runtime.calls import Failure
from botyard.runtime.direct import EVERYDAY_TOOLSETS, MANAGER_TOOLSETS, DirectScope, call_directly
from botyard.runtime.principals import Identity
from botyard.runtime.setup import Setup, own_zone
from botyard.service.access import Access
from botyard.service.errors import ServiceError, failure_of
from botyard.tools import AnyTool, Arguments, UnknownTool, find_tool

LONGEST_ARGUMENTS = 1_000_000
"""In characters of JSON."""


@dataclass(frozen=True)
class Result:
    text: str

    @property
    def value(self) -> Any:
        """The object or array that the tool returned, or else its text."""
        if self.text.startswith(("{", "[")):
            with suppress(ValueError):
                return from_json(self.text, allow_inf_nan=False)
        return self.text


def describe(tool: AnyTool) -> dict[str, Any]:
    return {"id": tool.id, "description": tool.description, "input_schema": tool.signature.schema}


@dataclass(frozen=True)
class ToolService:
    """Each method checks access afresh, and raises `ServiceError`. Calls may run side by side."""

    access: Access
    manager: bool = False
    """Adds the manager tools. Never let a remote caller choose it."""
    expose: Sequence[str] = ()
    """The only toolsets and tools to serve. Empty means all."""

    async def list(self) -> list[AnyTool]:
        setup, _, scope = await self._admit()
        offered = setup.toolbox(scope).offered
        return [offered[tool.id].tool for tool in self._exposed(setup, scope) if tool.id in offered]

    async def call(self, name: str, arguments: Arguments | str = "{}") -> Result:
        """`name` is an id or a bare name. `arguments` is an object, or its JSON."""
        setup, who, scope = await self._admit()
        tool = _find(name, self._exposed(setup, scope))
        if why := setup.toolbox(scope).withheld.get(tool.id):
            raise ServiceError("denied", f"{tool.id} cannot be called: {why}.")
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        given = _parsed(text)
        outcome = await call_directly(self.access.yard.facilities, setup, who, scope, tool.id, text)
        if outcome.is_error:
            cause = outcome.cause if isinstance(outcome, Failure) else None
            raise failure_of(tool, given, outcome.text, cause)
        return Result(outcome.text)

    async def _admit(self) -> tuple[Setup, Identity, DirectScope]:
        setup, who = await self.access.check()
        if self.manager and who.role is not Role.OWNER:
            raise ServiceError("denied", f"Only an owner of {who.bot} has the manager tools.", "manager")
        zone = await self.access.yard.store.read(lambda tx: own_zone(tx, who.principal))
        return setup, who, DirectScope(setup.bots[who.bot], who.bot, Surface.CHAT, who.role, "service", zone)

    def _exposed(self, setup: Setup, scope: DirectScope) -> Sequence[AnyTool]:
        tools = [tool for each in EVERYDAY_TOOLSETS for tool in setup.catalog[each]]
        if self.manager:
            as_member = replace(scope, role=Role.MEMBER)
            others = (tool for each in MANAGER_TOOLSETS for tool in setup.catalog[each])
            tools += [tool for tool in others if tool.withheld(as_member) and not tool.withheld(scope)]
        # No tool of the yard's own is served, so none takes a bare name away.
        tools = [replace(tool, ceded=frozenset()) if tool.ceded else tool for tool in tools]
        known = {name for tool in tools for name in (tool.toolset, *tool.names)}
        for name in set(self.expose) - known:
            message = f"Only the service's own toolsets and tools can be exposed. {suggest(name, known)}"
            raise ServiceError("unknown_tool", message, "expose")
        return [tool for tool in tools if not self.expose or {tool.toolset, *tool.names} & set(self.expose)]


def _find(name: str, tools: Iterable[AnyTool]) -> AnyTool:
    by_id = {tool.id: tool for tool in tools}
    try:
        return find_tool(name[:100], by_id.values())
    except UnknownTool:
        message = f"No one tool that is served here has that name. {suggest(name[:100], by_id)}"
        raise ServiceError("unknown_tool", message) from None


def _parsed(text: str) -> Arguments:
    if len(text) > LONGEST_ARGUMENTS:
        raise ServiceError("invalid_arguments", f"The arguments are over {LONGEST_ARGUMENTS:,} characters.")
    try:
        given = from_json(text.strip().encode() or b"{}", allow_inf_nan=False)
    except UnicodeError:
        raise ServiceError("invalid_arguments", "The arguments are not UTF-8.") from None
    except ValueError as error:  # It gives a line and a column, and quotes nothing.
        raise ServiceError("invalid_arguments", f"The arguments are not JSON: {error}.") from None
    if not isinstance(given, dict):
        raise ServiceError("invalid_arguments", "The arguments must be a JSON object, by parameter name.")
    return given
