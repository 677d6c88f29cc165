"""Names in bot files that only the higher layers know, and settings that have no effect."""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import get_args

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.common.words import PermissionClass
from botyard.definitions import BotFile, Definitions, Problem
from botyard.definitions.agents import AgentSpec, Binding
from botyard.definitions.models import ModelSpec
from botyard.definitions.tree import Location
from botyard.models import model_problem
from botyard.models.providers import misspelling
from botyard.models.transcription import voice_problem
from botyard.policy.binding import Binder
from botyard.runtime.commands import COMMANDS
from botyard.store import database_at
from botyard.tools import AnyTool, Catalog, UnknownTool, all_tools, find_tool
from botyard.yard.costs import check_caps
from botyard.yard.graphs import check_graphs
from botyard.yard.machines import check_machines
from botyard.yard.triggers import actions_in, check_triggers
from botyard.yard.workspaces import check_workspaces

_READERS = {
    "hosts": ("web", "bot", "memory", "a served toolset"),
    "ask_first": ("web", "bot", "memory", "a served toolset"),
    "folder": ("files", "a served toolset"),
    "search": ("web",),
    "secrets": ("bot",),
    "workspace": ("files",),
}
"""The toolsets that read each of a binding's settings."""


def check_names(definitions: Definitions, catalog: Catalog) -> Iterator[Problem]:
    broken = {name for bot in definitions.bots.values() for name in bot.written("catalog")} - catalog.keys()
    for bot in definitions.bots.values():
        yield from _BotCheck(definitions, catalog, broken, bot).problems()
        yield from _missing_channels(bot)
        yield from dict.fromkeys(check_caps(bot, definitions))
        for check in (check_workspaces, check_triggers, check_graphs, check_machines):
            yield from check(bot, definitions, catalog)
    yield from _shared_accounts(definitions)
    if default := definitions.default:
        try:
            database_at(default.spec.yard.database, definitions.root)
        except BotyardError as error:
            yield default.problem(("yard", "database"), str(error))


@dataclass(frozen=True)
class _BotCheck:
    definitions: Definitions
    catalog: Catalog
    broken: set[str]
    """Toolsets that did not load. They have been reported, and their tools' names cannot be known."""
    file: BotFile

    def problems(self) -> Iterator[Problem]:
        bot = self.file.spec
        yield from self._agent((), bot)
        for agent_id, agent in bot.agents.items():
            yield from self._agent(("agents", agent_id), agent)
        yield from self._policy_keys(("guests", "permissions"), bot.guests.permissions)
        yield from self._policy_keys(("approvals", "tools"), bot.approvals.tools)
        for index, name in enumerate(bot.guests.commands):
            if name.lstrip("/") not in COMMANDS:
                message = f"unknown command '{name}'. {suggest(name, COMMANDS)}"
                yield self.file.problem(("guests", "commands", index), message)
        if "guests" in bot.model_fields_set and not any("*" in each.allow for each in bot.channels.values()):
            yield self._no_effect(("guests",), 'no channel admits guests with allow: ["*"]')
        for index, schedule in enumerate(bot.schedules):
            yield from self._policy_keys(("schedules", index, "permissions"), schedule.permissions)
        for at, action in actions_in(self.file):
            yield from self._policy_keys((*at, "permissions"), action.permissions)
        for index, name in enumerate(bot.yard.money.tools):
            yield from self._tool(("yard", "money", "tools", index), name, all_tools(self.catalog))
        if problem := voice_problem(bot.voice, self.definitions.env, self.definitions.root):
            yield self.file.problem(("voice",), problem, warning=True)
        usable = {tool.name for agent in bot.roster.values() for tool in self._usable(agent)}
        if bot.contacts and "message_bot" not in usable:
            yield self._no_effect(("contacts",), "no agent has message_bot. Bind the bot toolset")
        if bot.escalate and "escalate" not in usable:
            yield self._no_effect(("escalate",), "no agent has the escalate tool. Bind the system toolset")
        if bot.knowledge and "knowledge" not in usable:
            yield self._no_effect(("knowledge",), "no agent has the knowledge tool. Bind the memory toolset")
        for name, collection in bot.knowledge.items():
            yield from self._folder(("knowledge", name), collection.folder)

    def _agent(self, at: Location, agent: AgentSpec) -> Iterator[Problem]:
        yield from self._models(at, agent.model)
        for index, binding in enumerate(agent.toolsets or ()):
            here = (*at, "toolsets", index)
            yield from self._toolset((*here, "id"), binding.id, "all")
            yield from self._binding_settings(here, binding)
            yield from self._names_in(
                binding.id, (*here, "tools"), enumerate(binding.tools), binding.aliases.values()
            )
            yield from self._names_in(
                binding.id, (*here, "aliases"), ((name, name) for name in binding.aliases)
            )
        for index, toolset_id in enumerate(agent.discover):
            yield from self._toolset((*at, "discover", index), toolset_id, "*", "all")
        yield from self._policy_keys((*at, "permissions"), agent.permissions)
        yield from self._policy_keys((*at, "policies"), agent.policies)
        for key, policies in agent.policies.items():
            for index, policy in enumerate(policies):
                yield from self._models((*at, "policies", key, index), policy.model)
        yield from self._fence(at, agent)

    def _models(self, at: Location, models: Iterable[ModelSpec]) -> Iterator[Problem]:
        for index, model in enumerate(models):
            if mistake := misspelling(model):
                yield self.file.problem((*at, "model", index), mistake)
            elif lack := model_problem(model, self.definitions.env, self.definitions.root):
                yield self.file.problem((*at, "model", index), lack, warning=True)

    def _names_in(
        self,
        toolset_id: str,
        at: Location,
        names: Iterable[tuple[str | int, str]],
        aliases: Collection[str] = (),
    ) -> Iterator[Problem]:
        parts = self.catalog.parts(toolset_id)
        held = [
            tool
            for home, ids in parts.items()
            for tool in self.catalog[home]
            if tool.id in (ids or [tool.id])
        ]
        if held and not parts.keys() & self.catalog.served.keys():
            for key, name in names:
                yield from () if name in aliases else self._tool((*at, key), name, held, exactly=True)

    def _binding_settings(self, at: Location, binding: Binding) -> Iterator[Problem]:
        homes = {
            "a served toolset" if home in self.catalog.served else home
            for home in self.catalog.parts(binding.id)
        }
        for key, readers in _READERS.items():
            if homes and key in binding.model_fields_set and homes.isdisjoint(readers):
                yield self._no_effect((*at, key), f"it is only for {', '.join(readers)}")
        if binding.folder:
            yield from self._folder((*at, "folder"), binding.folder)

    def _folder(self, at: Location, name: str) -> Iterator[Problem]:
        """Only a warning, so that a disk which is not mounted does not stop the bot."""
        if not (self.definitions.root / os.path.expanduser(name)).is_dir():  # noqa: PTH111
            message = f"there is no folder {name}. A relative path starts at the folder of bot.yaml."
            yield self.file.problem(at, message, warning=True)

    def _usable(self, agent: AgentSpec) -> list[AnyTool]:
        binder = Binder(self.file.spec.id, agent, self.catalog)
        return [each.tool for each in (*binder.discoverable(), *binder.bound())]

    def _fence(self, at: Location, agent: AgentSpec) -> Iterator[Problem]:
        bound = [each.tool for each in Binder(self.file.spec.id, agent, self.catalog).bound()]
        usable = self._usable(agent)
        for index, name in enumerate(agent.allowed_tools or ()):
            here = (*at, "allowed_tools", index)
            if agent.toolsets is not None and any(name in tool.names for tool in usable):
                yield from self._tool(here, name, usable)
            elif mistakes := list(self._tool(here, name, all_tools(self.catalog))):
                yield from mistakes
            elif (
                agent.toolsets is not None
                and name != "task_complete"
                and not (self.broken or self._unknowable(name))
            ):
                yield self._no_effect(here, f"none of the agent's toolsets has '{name}'")

        forwards = any(tool.forwards for tool in bound)
        if agent.discover and "discover" in agent.model_fields_set and not forwards:
            yield self._no_effect(
                (*at, "discover"), "the agent does not have call_tool. Bind the system toolset"
            )

    def _toolset(self, at: Location, toolset_id: str, *wildcards: str) -> Iterator[Problem]:
        if toolset_id not in (*self.catalog, *self.broken, *wildcards):
            yield self.file.problem(
                at, f"unknown toolset '{toolset_id}'. {suggest(toolset_id, self.catalog)}"
            )

    def _unknowable(self, name: str) -> bool:
        """Whether it may be a server's tool, or an alias that some binding gives."""
        bindings = (each for agent in self.file.spec.roster.values() for each in agent.toolsets or ())
        served = self.catalog.server_of(name) if "__" in name else self.catalog.served
        return bool(served) or any(name in each.aliases.values() for each in bindings)

    def _tool(
        self, at: Location, name: str, tools: Iterable[AnyTool], *, exactly: bool = False
    ) -> Iterator[Problem]:
        try:
            find_tool(name, tools)
        except UnknownTool as error:
            if self.broken:
                return
            if exactly or not self._unknowable(name):
                yield self.file.problem(at, str(error))
            elif near := get_close_matches(
                name, {each.name for each in all_tools(self.catalog)} - {name}, 1, 0.85
            ):
                yield self.file.problem(
                    at, f"unless a server has this tool, it should be '{near[0]}'.", warning=True
                )

    def _policy_keys(self, at: Location, keys: Iterable[str]) -> Iterator[Problem]:
        tools = all_tools(self.catalog)
        for key in keys:
            name, _, action = key.partition(".")
            if key in get_args(PermissionClass):
                continue
            yield from self._tool((*at, key), name, tools)
            named = [tool for tool in tools if name in tool.names]
            if action and len(named) == 1 and not {action, ""} & named[0].actions.keys():
                yield self.file.problem(
                    (*at, key), f"{name} has no action '{action}'. {suggest(action, named[0].actions)}"
                )

    def _no_effect(self, at: Location, why: str) -> Problem:
        return self.file.problem(at, f"this has no effect, because {why}.", warning=True)


def _missing_channels(file: BotFile) -> Iterator[Problem]:
    bot = file.spec
    rooms: dict[Location, str | None] = {("approvals", "in"): bot.approvals.room}
    rooms |= {("approvals", "tools", key, "in"): rule.room for key, rule in bot.approvals.tools.items()}
    rooms |= {("schedules", index, "to"): each.to for index, each in enumerate(bot.schedules)}
    rooms["escalate", "to"] = bot.escalate.to if bot.escalate else None
    for at, room in rooms.items():
        if room and (channel := room.partition(":")[0]) not in file.written("channels"):
            yield file.problem(at, f"this bot has no {channel} channel to post in.")


def _shared_accounts(definitions: Definitions) -> Iterator[Problem]:
    """Two bots on one account would each get some of its messages."""
    seen: list[tuple[BotFile, str, object]] = []
    for bot in definitions.bots.values():
        for name, settings in bot.spec.channels.items():
            if settings.why_off() is None:
                for other, other_name, connection in seen:
                    if (other_name, connection) == (name, settings.connection()):
                        yield bot.problem(
                            ("channels", name), f"{other.name} uses the same account. Each bot needs its own."
                        )
                seen.append((bot, name, settings.connection()))
