"""Putting a scenario between a tool call that has been allowed and the tool."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from pydantic_core import to_jsonable_python

from botyard.runtime.contexts import AtomicContext, CallContext
from botyard.runtime.machines.access import permitted_machines
from botyard.store import Transaction
from botyard.store.records import Page
from botyard.testing.scenarios.matching import as_json, fits
from botyard.testing.scenarios.scenario import Failure
from botyard.testing.scenarios.served import StandInSignature
from botyard.testing.scenarios.spec import Stubs
from botyard.tools import AnyTool, Arguments, Catalog, ToolContext, ToolError, all_tools
from botyard.tools.tool import Tool
from botyard.toolsets import BUILT_IN
from botyard.toolsets.browser.steps import all_steps

Runner: TypeAlias = Callable[[AnyTool, ToolContext, Arguments], Awaitable[Any]]

_IN_THE_COPY = ("workspace", "workspaces", "workspace_ext")
_REACH_OUTSIDE = {
    tool.id for tool in all_tools(BUILT_IN) if tool.outside_content and tool.toolset not in _IN_THE_COPY
}
_EXEC = "workspace__exec"
_BROWSER = "bot__browser"
_ON_A_MACHINE = ("bot__code", "work__local_agent")


def runs_inside_the_runtime(tool: AnyTool) -> bool:
    return tool.forwards or tool.signature.context_type is AtomicContext


@dataclass(frozen=True, eq=False, kw_only=True)
class _Intercepted(Tool[..., Any]):
    runner: Runner

    async def run(self, context: ToolContext, arguments: Arguments) -> Any:
        return await self.runner(self, context, arguments)


def intercepted(catalog: Catalog, runner: Runner) -> Catalog:
    return catalog.adapted(lambda tool: _Intercepted(**vars(_unconnected(tool)), runner=runner))


def _unconnected(tool: AnyTool) -> AnyTool:
    """No machine joins a scenario, so only the right to use one is checked."""

    async def machine(context: CallContext, arguments: Arguments) -> list[str]:
        return permitted_machines(context)[:1]

    if tool.id not in _ON_A_MACHINE:
        return tool
    return replace(tool, hosts_of=machine, as_called=lambda itself, context, arguments: itself)


async def run_or_stub(stubs: Stubs, tool: AnyTool, context: ToolContext, arguments: Arguments) -> Any:
    given = to_jsonable_python(arguments, fallback=str)
    if tool.id not in stubs:
        if _reaches_outside(tool) or _is_let_out(tool, context, arguments):
            raise Failure(
                f"{tool.name} would reach outside, with {as_json(given)}.\n"
                f"Give it a stub, such as: stubs: {{{tool.name}: What it returns}}"
            )
        return await Tool.run(tool, context, arguments)
    stub = next((stub for stub in stubs[tool.id] if fits(given, stub.arguments)), None)
    if stub is None:
        raise Failure(f"No stub of {tool.name} is for {as_json(given)}.")
    if stub.error is not None:
        raise ToolError(stub.error)
    if tool.id == _BROWSER and isinstance(context, CallContext):
        await context.facilities.store.write(lambda tx: _keep_page_open(tx, context, arguments))
    return stub.returns


def _reaches_outside(tool: AnyTool) -> bool:
    is_on_disk = tool.toolset == "harness" or (tool.toolset == "files" and not tool.contained)
    edits_a_real_folder = is_on_disk and tool.permission != "read"
    return tool.id in _REACH_OUTSIDE or edits_a_real_folder or isinstance(tool.signature, StandInSignature)


def _is_let_out(tool: AnyTool, context: ToolContext, arguments: Arguments) -> bool:
    """To some hosts or, for a command, from its sandbox."""
    if not isinstance(context, CallContext):
        return False
    is_command = tool.id == _EXEC
    is_loose = is_command and (not context.scope.workplace.sandboxed or tool.asks(context, arguments))
    return bool(context.hosts or is_loose)


def _keep_page_open(tx: Transaction, context: ToolContext, arguments: Arguments) -> None:
    """The policy for the next call goes by the site that this one ended on."""
    for step in all_steps(arguments["url"], arguments["steps"]):
        if step.action == "goto":
            tx.pages.delete(conversation_id=context.conversation_id)
            tx.pages.add(Page(conversation_id=context.conversation_id, url=step.url, updated_at=tx.now))
