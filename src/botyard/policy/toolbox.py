"""Which tools an agent has."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from botyard.common.words import Role, Surface
from botyard.definitions import RESERVED_TOOLSETS
from botyard.definitions.agents import Binding
from botyard.definitions.catalog import Adding
from botyard.policy.binding import Binder, Bound
from botyard.policy.verdicts import LOAD_TOOLS, TASK_COMPLETE, verdicts
from botyard.tools import AnyTool, Catalog, Listing, Mount, Scope, all_tools, find_tool
from botyard.tools.catalog import served_name

MOST_CATALOG_TOOLS = 15
MOST_SCHEMA_BYTES = 8000
"""Past either of these, a model is shown only some of an agent's catalog tools at a time."""

REQUEST_TOOL = "search__request_tool"
SEARCH_COLLECTIONS = "search__search_collections"
KNOWLEDGE = "memory__knowledge"
SESSION_TOOLSETS = ("workspace", "workspace_ext")
WORKSPACE = "workspace"
EXEC = "workspace__exec"
_PLAINLY_NAMED = (WORKSPACE, "workspaces", "trigger", "harness", "messages", "tasks")
"""Toolsets with tools such as `exec` and `fetch`, which a file that never names them cannot mean."""
_NOT_BOUND = "not bound to this agent"


@dataclass(frozen=True)
class Requestable:
    bound: Bound
    toolset: str
    adding: Adding


@dataclass
class Toolbox:
    """Each mapping is by tool id."""

    offered: dict[str, Bound] = field(default_factory=dict)
    """What a model may call directly, whether or not it is being shown the schema."""
    reachable: dict[str, Bound] = field(default_factory=dict)
    """What `call_tool` may call: the offered tools and the discoverable ones."""
    requestable: dict[str, Requestable] = field(default_factory=dict)
    """What `request_tool` may add."""
    withheld: dict[str, str] = field(default_factory=dict)
    """Why each other tool in the catalog is not offered. A server whose tools are unknown has one entry."""
    reachable_toolsets: dict[str, list[AnyTool]] = field(default_factory=dict)
    """The reachable tools again, by toolset id."""
    mounts: dict[Mount, Listing] = field(default_factory=dict)
    """The servers that all this depends on."""

    def find(self, name: str) -> Bound:
        """An offered tool, by any of its names."""
        exact = next((each for each in self.offered.values() if each.name == name), None)
        return exact or self.offered[find_tool(name, (each.tool for each in self.offered.values())).id]

    @cached_property
    def deferrable(self) -> dict[str, Bound]:
        """The offered catalog tools, if there are too many to show a model at once."""
        own = {key: each for key, each in self.offered.items() if each.tool.toolset not in RESERVED_TOOLSETS}
        size = sum(schema_bytes(each) for each in own.values())
        return own if len(own) > MOST_CATALOG_TOOLS or size > MOST_SCHEMA_BYTES else {}


def schema_bytes(bound: Bound) -> int:
    shown = [bound.name, bound.tool.description, bound.tool.signature.schema]
    return len(json.dumps(shown, ensure_ascii=False, separators=(",", ":")).encode())


def toolbox_for(scope: Scope, catalog: Catalog, listing: Callable[[Mount], Listing]) -> Toolbox:
    binder = Binder(scope.bot.id, scope.agent, catalog, listing)
    bound = _settled([*_automatic(scope, catalog), *binder.bound(), *binder.picked(scope.picks)])

    def usable(each: Bound | None) -> bool:
        return each is not None and not _why_not(each, scope, catalog)

    forwarded = any(each.tool.forwards and usable(each) for each in bound.values())
    discoverable = _settled(binder.discoverable()) if forwarded else {}
    may_request = usable((discoverable | bound).get(REQUEST_TOOL))
    sources = {each.tool.id: (toolset, each) for toolset, each in binder.requestable()} if may_request else {}
    candidates = {key: each for key, (_, each) in sources.items()} | discoverable | bound

    toolbox = Toolbox(mounts=binder.mounts)
    known = {tool.id: tool for tool in all_tools(catalog)}
    candidates = _with_namesakes_marked(candidates, known.values(), scope)
    if EXEC in candidates and not scope.workplace.sandboxed:
        candidates[EXEC] = replace(candidates[EXEC], tool=replace(candidates[EXEC].tool, contained=False))
    candidates = {key: _with_other_aliases(each, scope, catalog) for key, each in candidates.items()}
    for tool_id in known | candidates:
        if (each := candidates.get(tool_id)) is None:
            toolbox.withheld[tool_id] = _why_not_here(known[tool_id], scope) or _NOT_BOUND
        elif reason := _why_not(each, scope, catalog):
            toolbox.withheld[tool_id] = reason
        elif tool_id in bound:
            toolbox.offered[tool_id] = toolbox.reachable[tool_id] = each
        elif tool_id in discoverable:
            toolbox.reachable[tool_id] = each
            toolbox.withheld[tool_id] = f"{_NOT_BOUND}, but call_tool reaches it"
        else:
            toolset = sources[tool_id][0]
            toolbox.requestable[tool_id] = Requestable(each, toolset, binder.adding(toolset, each.tool))
            toolbox.withheld[tool_id] = f"{_NOT_BOUND}, but request_tool can add it"

    _settle_runtime_tools(toolbox, scope, known)
    _note_servers(toolbox, catalog)
    for toolset_id in catalog:
        parts = catalog.parts(toolset_id)
        tools = [each.tool for each in toolbox.reachable.values() if each.tool.toolset in parts]
        if tools := [tool for tool in tools if tool.id in (parts[tool.toolset] or [tool.id])]:
            toolbox.reachable_toolsets[toolset_id] = tools
    return toolbox


def _automatic(scope: Scope, catalog: Catalog) -> list[Bound]:
    """A session has its workspace's tools, unless the agent has a binding that says which."""
    binds_it = any(each.id == WORKSPACE for each in scope.agent.toolsets or ())
    tools = catalog[WORKSPACE] if scope.surface is Surface.SESSION and not binds_it else ()
    return [Bound(tool, Binding(id=WORKSPACE)) for tool in tools]


def _settled(bound: Iterable[Bound]) -> dict[str, Bound]:
    """Of two with the same tool the later stays, and of two with the same alias the later keeps it."""
    by_id: dict[str, Bound] = {}
    for each in bound:
        by_id.pop(each.tool.id, None)
        by_id[each.tool.id] = each
    holders = {each.alias: each for each in by_id.values()}
    return {
        tool_id: _without_alias(each) if each.alias and holders[each.alias] is not each else each
        for tool_id, each in by_id.items()
    }


def _without_alias(bound: Bound) -> Bound:
    aliases = tuple(name for name in bound.tool.aliases if name != bound.alias)
    return Bound(replace(bound.tool, aliases=aliases), bound.binding)


def _with_namesakes_marked(
    candidates: dict[str, Bound], known: Iterable[AnyTool], scope: Scope
) -> dict[str, Bound]:
    """A server chooses its tools' names, and must not gain what a file allows another tool of that name."""
    static = {tool.id: tool for tool in known}
    served = {tool_id: each.tool for tool_id, each in candidates.items() if tool_id not in static}
    if not served:
        return candidates
    named = {binding.id for agent in scope.bot.roster.values() for binding in agent.toolsets or ()}
    named |= {WORKSPACE} if "workspaces" in named | scope.bot.model_fields_set else set()
    everything = static | {tool_id: each.tool for tool_id, each in candidates.items()}
    unmeant = {key for key, tool in static.items() if tool.toolset in set(_PLAINLY_NAMED) - named}
    uses = Counter(name for key in everything.keys() - unmeant for name in set(everything[key].names))
    shared = {key for key, tool in served.items() if uses[tool.name] > 1}
    shared |= {key for key in unmeant if uses[static[key].name]}
    return candidates | {
        key: replace(each, tool=replace(each.tool, has_namesake=True))
        for key, each in candidates.items()
        if key in shared
    }


def _with_other_aliases(bound: Bound, scope: Scope, catalog: Catalog) -> Bound:
    """What a file forbids by an alias stays forbidden by another way, and to an agent that inherits it."""
    tool = bound.tool
    others = tuple(
        alias
        for binding in (*(scope.bot.toolsets or ()), *(scope.agent.toolsets or ()))
        for name, alias in binding.aliases.items()
        if name in tool.names and alias not in tool.names and tool.toolset in catalog.parts(binding.id)
    )
    return replace(bound, tool=replace(tool, other_aliases=others)) if others else bound


def _settle_runtime_tools(toolbox: Toolbox, scope: Scope, known: dict[str, AnyTool]) -> None:
    """Two come with the situation, whatever is bound or fenced, and two go with it."""
    reasons = {
        TASK_COMPLETE: known[TASK_COMPLETE].withheld(scope),
        LOAD_TOOLS: None if toolbox.deferrable else "no tool is deferred",
    }
    if REQUEST_TOOL in toolbox.reachable and not toolbox.requestable:
        reasons[REQUEST_TOOL] = "the catalog has no tool to add"
    if SEARCH_COLLECTIONS in toolbox.reachable and KNOWLEDGE not in toolbox.reachable:
        reasons[SEARCH_COLLECTIONS] = "the agent does not have the knowledge tool"
    for tool_id in filter(known.__contains__, reasons):
        for mapping in (toolbox.offered, toolbox.reachable, toolbox.requestable, toolbox.withheld):
            mapping.pop(tool_id, None)
        if reason := reasons[tool_id]:
            toolbox.withheld[tool_id] = reason
        else:
            added = Bound(known[tool_id], Binding(id=known[tool_id].toolset))
            toolbox.offered[tool_id] = toolbox.reachable[tool_id] = added


def _note_servers(toolbox: Toolbox, catalog: Catalog) -> None:
    for toolset_id in catalog.served.keys() - {mount.toolset for mount in toolbox.mounts}:
        toolbox.withheld[served_name(toolset_id, catalog.served[toolset_id])] = _NOT_BOUND
    accounted_for = {*toolbox.offered, *toolbox.withheld}
    for mount, listing in toolbox.mounts.items():
        toolbox.withheld |= {tool.id: _NOT_BOUND for tool in listing.tools if tool.id not in accounted_for}
        if listing.problem:
            toolbox.withheld[mount.name] = listing.problem


def _why_not(bound: Bound, scope: Scope, catalog: Catalog) -> str | None:
    tool = bound.tool
    return _why_not_here(tool, scope) or _why_unenforced(bound, catalog) or _why_not_permitted(tool, scope)


def _why_not_here(tool: AnyTool, scope: Scope) -> str | None:
    if tool.toolset in SESSION_TOOLSETS and scope.surface is not Surface.SESSION:
        return "suppressed on a chat: it exists only in a session"
    return tool.withheld(scope)


def _why_unenforced(bound: Bound, catalog: Catalog) -> str | None:
    entry, binding = catalog.entries.get(bound.tool.toolset), bound.binding
    if entry is None or entry.python is None:
        return None
    # `hosts` in the agent's own binding is only warned of, as files that have it must keep working.
    listed = any(each and each.hosts is not None for each in (entry, catalog.entries.get(binding.id)))
    if listed or binding.folder or binding.ask_first:
        return "a Python toolset is trusted code: `hosts`, `ask_first` and `folder` cannot be enforced on it"
    return None


def _why_not_permitted(tool: AnyTool, scope: Scope) -> str | None:
    fence = None if tool.toolset == WORKSPACE else scope.agent.allowed_tools
    if fence is not None and not all(set(fence) & set(names) for names in tool.readings):
        return "outside the allowed_tools fence"
    if scope.fence and tool.id not in scope.fence:
        return "not among the tools that its caller gave it"
    if set(verdicts(tool, scope)) == {"deny"}:
        return "denied to guests" if scope.role is Role.GUEST else "denied by the posture or permissions"
    return None
