"""From what a file says about an agent to tools with their grants. Rights come later, in the toolbox."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from botyard.common.words import Pick
from botyard.definitions.agents import AgentSpec, Binding
from botyard.definitions.catalog import Adding
from botyard.tools import AnyTool, Catalog, Listing, Mount, UnknownTool, all_tools, find_tool

MEMORY = "memory__memory"
LOAD_SKILL = "skills__load_skill"
SKILL_MANAGE = "skills__skill_manage"
"""It comes with no toolset or wildcard, but only where a file names it."""

CORE_PRESET = (
    "system__ask_user",
    "system__switch_to_agent",
    "system__invoke_agent",
    "web__web_search",
    "web__web_fetch",
    "bot__schedule",
    MEMORY,
    LOAD_SKILL,
    "search__registry_search",
    "search__registry_lookup",
)


@dataclass(frozen=True)
class Bound:
    tool: AnyTool
    binding: Binding
    """With the grants that it takes from the catalog filled in."""
    alias: str | None = None

    @property
    def name(self) -> str:
        """What a model calls it."""
        return self.alias or self.tool.id


@dataclass
class Binder:
    bot: str
    agent: AgentSpec
    catalog: Catalog
    listing: Callable[[Mount], Listing] = lambda mount: Listing()
    mounts: dict[Mount, Listing] = field(default_factory=dict)
    """Those that it has had to look at."""

    def bound(self) -> Iterator[Bound]:
        """Of two with the same tool or alias, the later counts."""
        for binding in sorted(self.bindings(), key=lambda binding: (binding.priority, binding.id != "all")):
            yield from self.bound_by(binding)

    def bindings(self) -> list[Binding]:
        """Those that are written or, if none are, one for each tool that the agent has by default."""
        return list(self._implied_bindings()) if self.agent.toolsets is None else self.agent.toolsets

    def bound_by(self, binding: Binding) -> Iterator[Bound]:
        for each in self._tools(binding.id, dict.fromkeys(self.catalog, binding)):
            if not binding.tools or set(binding.tools) & set(each.tool.names):
                yield each

    def discoverable(self) -> Iterator[Bound]:
        for toolset_id in self.agent.discover:
            yield from self._unbound(toolset_id)

    def picked(self, picks: Iterable[Pick]) -> Iterator[Bound]:
        for pick in picks:
            chosen = {"folder": pick.folder, "access": pick.access, "ask_first": pick.ask_first}
            grants = {key: value for key, value in chosen.items() if value is not None}
            for each in self._unbound(pick.toolset, grants):
                lapsed = pick.requested and self.adding(pick.toolset, each.tool) == "never"
                if pick.tool in ("", each.tool.id) and not lapsed:
                    yield each

    def requestable(self) -> Iterator[tuple[str, Bound]]:
        """Each with the toolset that it would be added from. Its own comes last."""
        for toolset_id, entry in sorted(self.catalog.entries.items(), key=lambda each: not each[1].tools):
            if {entry.add.default, *entry.add.tools.values()} != {"never"}:
                for each in self._unbound(toolset_id):
                    if self.adding(toolset_id, each.tool) != "never":
                        yield toolset_id, each

    def adding(self, toolset_id: str, tool: AnyTool) -> Adding:
        """The stricter of what that toolset and the tool's own say."""
        said: set[Adding] = set()
        for entry in filter(None, map(self.catalog.entries.get, (toolset_id, tool.toolset))):
            own = (entry.add.tools[name] for name in tool.names if name in entry.add.tools)
            said.add(next(own, entry.add.default))
        return "never" if "never" in said or not said else "ask" if "ask" in said else "allow"

    def _implied_bindings(self) -> Iterator[Binding]:
        for name in CORE_PRESET if self.agent.allowed_tools is None else self.agent.allowed_tools:
            with suppress(UnknownTool):
                if server := self.catalog.server_of(name):
                    yield Binding(id=server, tools=[name])
                else:
                    tool = find_tool(name, all_tools(self.catalog))
                    yield Binding(id=tool.toolset, tools=[tool.id])

    def _unbound(self, toolset_id: str, grants: Mapping[str, object] | None = None) -> Iterator[Bound]:
        """A tool that comes by another way still has the grants of the agent's binding for its toolset."""
        own = {each.id: each for each in sorted(self.agent.toolsets or (), key=lambda each: each.priority)}
        bindings = {
            home: (own.get(toolset_id) or own.get(home) or Binding(id=home)).model_copy(update=grants)
            for home in self.catalog.parts(toolset_id)
        }
        return self._tools(toolset_id, bindings)

    def _tools(self, toolset_id: str, bindings_by_home: Mapping[str, Binding]) -> Iterator[Bound]:
        entries = self.catalog.entries
        for home, ids in self.catalog.parts(toolset_id).items():
            binding = bindings_by_home[home].over(entries.get(toolset_id)).over(entries.get(home))
            for tool in self._at_home(home, binding):
                named = tool.id in (ids or ()) or bool(set(binding.tools) & set(tool.names))
                if (ids is None or tool.id in ids) and (named or tool.id != SKILL_MANAGE):
                    yield _bind(tool, binding)

    def _at_home(self, home: str, binding: Binding) -> Collection[AnyTool]:
        if home not in self.catalog.served:
            return list(self.catalog[home])
        mount = Mount(self.bot, home, self.catalog.served[home], binding, self.catalog.versions.get(home))
        listing = self.mounts[mount] = self.listing(mount)
        return [self.catalog.adapt(tool) for tool in listing.tools]


def _bind(tool: AnyTool, binding: Binding) -> Bound:
    tool = tool.bound_as(tool, binding)
    alias = next((binding.aliases[name] for name in tool.names if name in binding.aliases), None)
    return Bound(replace(tool, aliases=(alias, *tool.aliases)) if alias else tool, binding, alias)
