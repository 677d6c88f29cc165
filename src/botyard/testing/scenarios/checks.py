"""The names in a scenario file, checked against the yard, so that no misspelling can pass for an absence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from botyard.agent.prompt import MESSAGE_BOT
from botyard.common.names import suggest
from botyard.definitions import BotFile, Problem
from botyard.definitions.bots import BotSpec
from botyard.definitions.source import Source
from botyard.definitions.tree import Location, Node
from botyard.policy.binding import Binder
from botyard.testing.scenarios.scenario import Line, Scenario
from botyard.testing.scenarios.served import Cards, StandInSignature, stand_ins
from botyard.testing.scenarios.spec import (
    ROLES,
    FileSpec,
    Fire,
    Message,
    ModelLine,
    ScenarioSpec,
    Speech,
    Stubs,
    ToolUse,
)
from botyard.testing.scenarios.tools import runs_inside_the_runtime
from botyard.tools import AnyTool, UnknownTool, all_tools, find_tool
from botyard.yard.files import Loaded

_FOR_A_SERVER = " For a server's tool, run 'botyard mcp snapshot SERVER', or stub it by its full id."


@dataclass
class Checker:
    source: Source
    tree: Node
    spec: FileSpec
    yard: Loaded
    bot_file: BotFile
    served: Cards

    @cached_property
    def _tools(self) -> list[AnyTool]:
        return [*all_tools(self.yard.catalog), *stand_ins(self.served, self.yard.catalog)]

    @property
    def bot(self) -> BotSpec:
        return self.bot_file.spec

    def scenarios(self, file: Path, root: Path) -> list[Scenario]:
        for name, who in self.spec.people.items():
            self._channel(("people", name), who)
        stubs = self._stubs(("stubs",), self.spec.stubs)
        scenarios: dict[str, Scenario] = {}
        for index, spec in enumerate(self.spec.scenarios):
            at = ("scenarios", index)
            if spec.name in scenarios:
                self._report((*at, "name"), "another scenario has this name.")
            lines = self._lines(at, spec)
            scenarios[spec.name] = Scenario(
                name=spec.name,
                file=file,
                file_name=self.source.name,
                line=self._node(at).line,
                root=root,
                bot=self.bot.id,
                channels=self.bot_file.written("channels"),
                people=self._people(lines),
                env=self.yard.definitions.env,
                start=spec.start.replace(tzinfo=spec.start.tzinfo or ZoneInfo(self.bot.timezone or "UTC")),
                stubs=stubs | self._stubs((*at, "stubs"), spec.stubs),
                lines=lines,
                served=self.served,
            )
        return list(scenarios.values())

    def _people(self, lines: list[Line]) -> dict[str, str]:
        """A role is also a person, who is there if a step names them. There is always an owner."""
        named = {line.value.to if isinstance(line.value, Message) else line.key for line in lines}
        if "owner" not in self.spec.people.values():
            named.add("owner")
        return self.spec.people | {role: role for role in ROLES if role in named - self.spec.people.keys()}

    def _lines(self, at: Location, spec: ScenarioSpec) -> list[Line]:
        entries = [step.entry() for step in spec.steps]
        rooms = {value.room for _, value in entries if isinstance(value, Speech) and value.room}
        is_whole = not any(node.faulty for node in self._node(at).walk())
        lines: list[Line] = []
        for index, (key, value) in enumerate(entries):
            here = (*at, "steps", index, key)
            line = Line(self._node(here).line, key, self._resolved(here, key, value, rooms))
            if is_whole and (line.is_expectation or key == "model") and not any(e.is_action for e in lines):
                self._report(here, "nothing has happened yet. Put a message, 'wait' or 'crash' above this.")
            lines.append(line)
        if is_whole and not any(line.is_expectation for line in lines):
            self._report(at, f"'{spec.name}' expects nothing. Add a step such as 'bot: WORDS' or 'silence'.")
        return lines

    def _resolved(self, at: Location, key: str, value: Any, rooms: set[str]) -> Any:
        """The value, with its tools named by their ids."""
        match key, value:
            case "offered" | "not_offered", names:
                return [tool.id for name in names if (tool := self._tool(at, name))]
            case "stubs", stubs:
                return self._stubs(at, stubs)
            case "agent", agent:
                self._name(at, "agent", agent, self.bot.roster)
            case _, ToolUse() if tool := self._tool(at, value.tool):
                self._parameters(at, tool, value.arguments)
                return value.model_copy(update={"tool": tool.id})
            case _, Fire():
                self._trigger(at, value)
            case _, ModelLine():
                self._reply(at, value)
            case _, Message(to=str(to)) if ":" not in to:
                self._name(at, "person or group", to, [*self.spec.people, *ROLES, *rooms])
            case _, Message(to=str(to)):
                names = {who: name for name, who in self.spec.people.items()}
                return value.model_copy(update={"to": names.get(to, to)})
            case _, Speech(room=str(room)):
                self._channel(at, room)
                if room in (*self.spec.people, *ROLES):
                    self._report(at, f"'{room}' is a person. Give the group another name.")
        return value

    def _trigger(self, at: Location, step: Fire) -> None:
        if (spec := self.bot.trigger(step.id)) is None:
            self._name(at, "or disabled trigger", step.id, [e.id for e in self.bot.triggers if e.enabled])
        elif spec.webhook and not spec.webhook.is_on:
            self._report(at, f"{step.id} is off, as its secret is empty. Set the variable under 'env:' here.")
        elif not spec.webhook and (step.payload or step.headers):
            self._report(at, f"{step.id} is not a webhook, so it has no payload or headers.")

    def _reply(self, at: Location, reply: ModelLine) -> None:
        """A misspelt call would be refused, and so pass for one that the bot's policy stops."""
        if reply.agent is not None:
            bots = self.yard.definitions.bots.values()
            self._name(at, "agent", reply.agent, [name for bot in bots for name in bot.spec.roster])
        if reply.call and (tool := self._tool(at, reply.call)) and isinstance(reply.arguments, dict):
            self._parameters(at, tool, reply.arguments)

    def _stubs(self, at: Location, stubs: Stubs) -> Stubs:
        by_id: Stubs = {}
        for name, choices in stubs.items():
            if tool := self._tool((*at, name), name):
                by_id[tool.id] = choices
                may_leave = tool.id == MESSAGE_BOT and any(bot.a2a.agents for bot in self.yard.bots.values())
                if all(map(runs_inside_the_runtime, self._forms_of(tool))) and not may_leave:
                    self._report((*at, name), f"{tool.name} is part of the runtime, and cannot be stubbed.")
                for index, stub in enumerate(choices):
                    self._parameters((*at, name, index), tool, stub.arguments)
        return by_id

    def _forms_of(self, tool: AnyTool) -> Iterator[AnyTool]:
        """A grant can change what a tool is: with a folder, the file tools leave the runtime."""
        yield tool
        for bot in self.yard.bots.values():
            for binder in (Binder(bot.id, agent, self.yard.catalog) for agent in bot.roster.values()):
                ways = (*binder.bound(), *binder.discoverable(), *(each for _, each in binder.requestable()))
                yield from (each.tool for each in ways if each.tool.id == tool.id)

    def _tool(self, at: Location, name: str) -> AnyTool | None:
        try:
            return find_tool(name, self._tools)
        except UnknownTool as error:
            self._report(at, f"{error}{_FOR_A_SERVER if self.served else ''}")
            return None

    def _parameters(self, at: Location, tool: AnyTool, names: Iterable[str]) -> None:
        if isinstance(tool.signature, StandInSignature) and tool.signature.takes_anything:
            return
        for name in names:
            self._name(at, "parameter", name, tool.signature.schema.get("properties", ()))

    def _channel(self, at: Location, address: str) -> None:
        channel, is_real, _ = address.partition(":")
        if is_real and channel not in self.bot.channels:
            self._report(at, f"{self.bot.id} has no {channel} channel. {suggest(channel, self.bot.channels)}")

    def _name(self, at: Location, kind: str, name: str, valid: Iterable[str]) -> None:
        if name not in valid:
            self._report(at, f"unknown {kind} '{name}'. {suggest(name, valid)}")

    def _node(self, at: Location) -> Node:
        return self.tree.trail(at)[-1]

    def _report(self, at: Location, message: str) -> None:
        node = self._node(at)
        self.source.problems.append(Problem.at(self.source.name, node.line, node.where, message))
