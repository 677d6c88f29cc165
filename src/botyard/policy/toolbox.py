"""Which tools an agent has."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from botyard.common.words import Role, Surface
from botyard.definitions import RESERVED_TOOLSETS
from botyard.definitions.agents import AgentSpec, Binding
from botyard.policy.verdicts import TASK_COMPLETE, verdicts
from botyard.tools import AnyTool, Catalog, Scope, UnknownTool, all_tools, find_tool

CORE_PRESET = (
    "system__ask_user",
    "system__switch_to_agent",
    "system__invoke_agent",
    "web__web_search",
    "web__web_fetch",
    "bot__schedule",
)
SESSION_TOOLSETS = ("workspace", "workspace_ext")


@dataclass(frozen=True)
class Bound:
    tool: AnyTool
    binding: Binding


@dataclass
class Toolbox:
    """Each mapping is by tool id."""

    offered: dict[str, Bound] = field(default_factory=dict)
    reachable: dict[str, Bound] = field(default_factory=dict)
    """What `call_tool` may call: the offered tools and the discoverable ones."""
    withheld: dict[str, str] = field(default_factory=dict)
    """Why each other tool in the catalog is not offered."""
    reachable_toolsets: dict[str, list[AnyTool]] = field(default_factory=dict)
    """The reachable tools again, by toolset id."""


def toolbox_for(scope: Scope, catalog: Catalog) -> Toolbox:
    bound = {each.tool.id: each for each in bound_tools(scope.agent, catalog)}
    discoverable = {each.tool.id: each for each in discoverable_tools(scope.agent, catalog)}
    toolbox = Toolbox()
    for tool in all_tools(catalog):
        if tool.id == TASK_COMPLETE and not tool.withheld(scope):
            toolbox.offered[tool.id] = toolbox.reachable[tool.id] = Bound(tool, Binding(id=tool.toolset))
        elif tool.id not in bound and tool.id not in discoverable:
            toolbox.withheld[tool.id] = _why_not_here(tool, scope) or "not bound to this agent"
        elif reason := _why_not_here(tool, scope) or _why_not_permitted(tool, scope):
            toolbox.withheld[tool.id] = reason
        elif tool.id in bound:
            toolbox.offered[tool.id] = toolbox.reachable[tool.id] = bound[tool.id]
        else:
            toolbox.reachable[tool.id] = discoverable[tool.id]

    forwarded = any(each.tool.forwards for each in toolbox.offered.values())
    for tool_id in toolbox.reachable.keys() - toolbox.offered.keys():
        toolbox.withheld[tool_id] = (
            f"not bound to this agent{', but call_tool reaches it' if forwarded else ''}"
        )
    if not forwarded:
        toolbox.reachable = toolbox.offered
    for toolset_id, toolset in catalog.items():
        if tools := [tool for tool in toolset if tool.id in toolbox.reachable]:
            toolbox.reachable_toolsets[toolset_id] = tools
    return toolbox


def bound_tools(agent: AgentSpec, catalog: Catalog) -> Iterator[Bound]:
    if agent.toolsets is None:
        for name in CORE_PRESET if agent.allowed_tools is None else agent.allowed_tools:
            with suppress(UnknownTool):
                tool = find_tool(name, all_tools(catalog))
                yield Bound(tool, Binding(id=tool.toolset))
        return
    # A binding by name comes last, so that its settings win over those of `all`.
    for binding in sorted(agent.toolsets, key=lambda binding: binding.id != "all"):
        for tool in tools_in(binding.id, catalog):
            if not binding.tools or set(binding.tools) & set(tool.names):
                yield Bound(tool, binding)


def tools_in(toolset_id: str, catalog: Catalog) -> list[AnyTool]:
    if toolset_id == "all":
        return [tool for tool in all_tools(catalog) if tool.toolset in RESERVED_TOOLSETS]
    return all_tools(catalog) if toolset_id == "*" else list(catalog.get(toolset_id, ()))


def discoverable_tools(agent: AgentSpec, catalog: Catalog) -> Iterator[Bound]:
    bindings = {binding.id: binding for binding in agent.toolsets or ()}
    for toolset_id in agent.discover:
        for tool in tools_in(toolset_id, catalog):
            yield Bound(
                tool, bindings.get(toolset_id) or bindings.get(tool.toolset) or Binding(id=tool.toolset)
            )


def _why_not_here(tool: AnyTool, scope: Scope) -> str | None:
    if tool.toolset in SESSION_TOOLSETS and scope.surface is not Surface.SESSION:
        return "suppressed on a chat: it exists only in a session"
    return tool.withheld(scope)


def _why_not_permitted(tool: AnyTool, scope: Scope) -> str | None:
    fence = scope.agent.allowed_tools
    if fence is not None and not set(fence) & set(tool.names):
        return "outside the allowed_tools fence"
    if set(verdicts(tool, scope)) == {"deny"}:
        return "denied to guests" if scope.role is Role.GUEST else "denied by the posture or permissions"
    return None
