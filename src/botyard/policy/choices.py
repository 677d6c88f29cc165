"""An agent's bindings as a person chooses among their tools."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from botyard.common.errors import BotyardError
from botyard.definitions.agents import Binding
from botyard.policy.binding import SKILL_MANAGE, Binder
from botyard.policy.toolbox import WORKSPACE
from botyard.tools import AnyTool, Mount


@dataclass(frozen=True)
class Choice:
    id: str
    tool: AnyTool | None
    """None if a file names it, and no running server lists it."""
    ticked: bool

    @property
    def toolset(self) -> str:
        return self.tool.toolset if self.tool else ""

    @property
    def names(self) -> tuple[str, ...]:
        return self.tool.names if self.tool else (self.id,)


@dataclass(frozen=True)
class Slot:
    """One binding of an agent."""

    binder: Binder
    binding: Binding
    nth: int
    """How many bindings of the same toolset come before it."""

    @property
    def stamp(self) -> str:
        """Tells it from the others, and from itself once it has been changed."""
        written = self.binding.model_dump_json(exclude_unset=True)
        return sha256(f"{self.nth} {written}".encode()).hexdigest()[:16]

    @property
    def granted(self) -> Binding:
        """With what its toolset grants to every agent."""
        return self.binding.over(self.binder.catalog.entries.get(self.binding.id))

    @property
    def mounts(self) -> list[Mount]:
        alone = Binder(self.binder.bot, self.binder.agent, self.binder.catalog)
        list(alone.bound_by(self.binding))
        return list(alone.mounts)

    @property
    def is_running(self) -> bool:
        return not any(self.binder.listing(mount).problem for mount in self.mounts)

    @cached_property
    def other_ways(self) -> list[str]:
        """The bindings that also give its tools and, if it has settings to lose, `discover`."""
        binder, own = self.binder, {each.id for each in self.choices if each.ticked}
        others = (each for each in binder.agent.toolsets or () if each is not self.binding)
        ways = [each.id for each in others if own & {bound.tool.id for bound in binder.bound_by(each)}]
        if has_settings(self.binding) and own & {each.tool.id for each in binder.discoverable()}:
            ways.append("discover")
        return list(dict.fromkeys(ways))

    @cached_property
    def choices(self) -> list[Choice]:
        binding, catalog = self.binding, self.binder.catalog
        ticked = self._tools(binding.tools)
        tools = self._tools([]) | self._tools([SKILL_MANAGE]) | ticked
        gathered = (each for ids in catalog.parts(binding.id).values() for each in sorted(ids or ()))
        known = {name for tool in tools.values() for name in tool.names}
        unlisted = (name for name in dict.fromkeys([*binding.tools, *gathered]) if name not in known)
        return [
            *(Choice(tool_id, tool, tool_id in ticked) for tool_id, tool in tools.items()),
            *(Choice(name, None, not binding.tools or name in binding.tools) for name in unlisted),
        ]

    def tools_for(self, ticked: Collection[str]) -> list[str]:
        """What `tools` must say for just these. Names that it has already stay as they are spelled."""
        if not ticked:
            raise BotyardError(
                f"Tick at least one tool, or unbind {self.binding.id}: an empty list would bind them all."
            )
        if unknown := set(ticked) - {each.id for each in self.choices}:
            raise BotyardError(f"{self.binding.id} has no tool '{min(unknown)}' now. Reload the page.")
        if set(ticked) == {each.id for each in self.choices if each.ticked}:
            return self.binding.tools
        unwanted = {name for each in self.choices if each.id not in ticked for name in each.names}
        kept = [name for name in self.binding.tools if name not in unwanted]
        added = (each for each in self.choices if each.id in ticked and set(kept).isdisjoint(each.names))
        return [*kept, *map(self._spelling, added)]

    def _spelling(self, choice: Choice) -> str:
        """A bare name, where it can mean nothing else."""
        name = choice.tool.name if choice.tool else choice.id
        has_one_home = len(self.binder.catalog.parts(self.binding.id)) == 1
        meant = [each for each in self.choices if name in each.names]
        return name if has_one_home and meant == [choice] else choice.id

    def _tools(self, names: list[str]) -> dict[str, AnyTool]:
        bound = self.binder.bound_by(self.binding.model_copy(update={"tools": names}))
        return {each.tool.id: each.tool for each in bound}


def has_settings(binding: Binding) -> bool:
    return bool(binding.model_fields_set - {"id", "tools"})


def slots(binder: Binder) -> list[Slot]:
    """If the agent lists no toolsets, those that would give it the tools that it has by default."""
    bindings = binder.bindings()
    if binder.agent.toolsets is None:
        tools: dict[str, list[str]] = {}
        # A session has all its workspace's tools, unless a written binding says which.
        for each in (each for each in bindings if each.id != WORKSPACE):
            tools.setdefault(each.id, []).extend(each.tools)
        bindings = [Binding(id=toolset_id, tools=ids) for toolset_id, ids in tools.items()]
    found, earlier = [], Counter[str]()
    for binding in bindings:
        found.append(Slot(binder, binding, earlier[binding.id]))
        earlier[binding.id] += 1
    return found


def bindable(binder: Binder) -> list[str]:
    """The toolsets that the agent has no binding of."""
    bound = {slot.binding.id for slot in slots(binder)}
    in_all = binder.catalog.parts("all") if "all" in bound else ()
    return [each for each in binder.catalog if each not in bound and each not in in_all]
