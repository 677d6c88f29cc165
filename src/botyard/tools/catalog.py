"""Every toolset in a yard."""

import json
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from pydantic import SecretStr

from botyard.definitions import RESERVED_TOOLSETS
from botyard.definitions.catalog import CatalogEntry
from botyard.definitions.grants import Grants
from botyard.definitions.skills import FolderSkill
from botyard.tools.toolset import AnyTool, Toolset

MCP_PREFIX = "mcp__"


@dataclass(frozen=True)
class Mount:
    """A served toolset under one set of grants. Each has a process or a connection of its own."""

    bot: str
    toolset: str
    entry: CatalogEntry = field(compare=False)
    grants: Grants = field(compare=False)
    version: Hashable = None
    """Of the file that it is loaded from."""
    _settings: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        settings = [
            self.entry.model_dump(include={"mcp", "wasm", "storage"}),
            self.grants.model_dump(include=set(Grants.model_fields)),
        ]
        object.__setattr__(self, "_settings", _revealed(settings))

    @property
    def name(self) -> str:
        """How the ids of its tools begin."""
        return served_name(self.toolset, self.entry)


@dataclass(frozen=True)
class Listing:
    """What a mount has to offer at the moment."""

    tools: Sequence[AnyTool] = ()
    problem: str = ""
    """Why it has none."""


@dataclass(frozen=True)
class Catalog(Mapping[str, Toolset]):
    """By id, with the tools that are known without starting anything."""

    toolsets: Mapping[str, Toolset]
    entries: Mapping[str, CatalogEntry] = field(default_factory=dict)
    """What the yard says of each toolset that is not built in."""
    adapt: Callable[[AnyTool], AnyTool] = lambda tool: tool
    """What has been done to the known tools, and must be done to those that a server lists."""
    versions: Mapping[str, Hashable] = field(default_factory=dict)
    """Of the files that served toolsets are loaded from."""
    skills: Mapping[str, Mapping[str, FolderSkill]] = field(default_factory=dict)
    """By bot, and then by name."""

    def __getitem__(self, toolset_id: str) -> Toolset:
        return self.toolsets[toolset_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self.toolsets)

    def __len__(self) -> int:
        return len(self.toolsets)

    @cached_property
    def served(self) -> dict[str, CatalogEntry]:
        return {toolset_id: entry for toolset_id, entry in self.entries.items() if entry.is_served}

    def adapted(self, change: Callable[[AnyTool], AnyTool]) -> Self:
        toolsets = {toolset_id: Toolset(map(change, toolset)) for toolset_id, toolset in self.items()}
        return replace(self, toolsets=toolsets, adapt=lambda tool: change(self.adapt(tool)))

    def server_of(self, tool_id: str) -> str | None:
        """The served toolset that a tool with this id would be in."""
        starts = ((each, f"{served_name(each, entry)}__") for each, entry in self.served.items())
        return next((each for each, start in starts if tool_id.startswith(start)), None)

    def parts(self, toolset_id: str) -> dict[str, Collection[str] | None]:
        """The toolsets in which its tools are at home, each with the ids taken from it, or None for all."""
        if toolset_id == "all":
            return {each: None for each in self if each in RESERVED_TOOLSETS}
        if toolset_id == "*":
            return {each: None for each in self if self._gathered(each) is None}
        if (names := self._gathered(toolset_id)) is None:
            return {toolset_id: None} if toolset_id in self else {}
        homes = {tool.id: tool.toolset for tool in self[toolset_id]}
        homes |= {name: server for name in names if (server := self.server_of(name))}
        return {home: {each for each in homes if homes[each] == home} for home in homes.values()}

    def _gathered(self, toolset_id: str) -> list[str] | None:
        return self.entries[toolset_id].tools if toolset_id in self.entries else None


def _revealed(settings: object) -> str:
    return json.dumps(
        settings, default=lambda each: each.get_secret_value() if isinstance(each, SecretStr) else str(each)
    )


def served_name(toolset_id: str, entry: CatalogEntry) -> str:
    return f"{MCP_PREFIX}{toolset_id}" if entry.mcp else toolset_id


def all_tools(catalog: Mapping[str, Toolset]) -> list[AnyTool]:
    return list({each.id: each for toolset in catalog.values() for each in toolset}.values())
