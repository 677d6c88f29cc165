"""Mistakes that show only when one part of a yard's files is held against another."""

from collections.abc import Iterator, Mapping

from botyard.common.names import suggest
from botyard.definitions.botfile import BotFile
from botyard.definitions.files import DEFAULT_NAMES
from botyard.definitions.problems import Problem

RESERVED_TOOLSETS = frozenset(
    {
        "all",
        "bot",
        "files",
        "harness",
        "mcp",
        "memory",
        "messages",
        "misc",
        "search",
        "skills",
        "system",
        "tasks",
        "trigger",
        "web",
        "work",
        "workspace",
        "workspace_ext",
        "workspaces",
    }
)


def check_yard(files: list[BotFile], bots: Mapping[str, BotFile]) -> Iterator[Problem]:
    toolsets: dict[str, BotFile] = {}
    for file in files:
        yield from _check_identity(file, bots)
        yield from _check_agents(file)
        yield from _check_catalog(file, toolsets)
        if file.name not in DEFAULT_NAMES and "yard" in file.written():
            yield file.problem(("yard",), "the yard's settings belong in bot.yaml. Move them there.")


def _check_identity(file: BotFile, bots: Mapping[str, BotFile]) -> Iterator[Problem]:
    if (first := bots[file.spec.id]) is not file and not file.lost("id"):
        yield file.problem(("id",), f"'{file.spec.id}' is already the id of {first.name}. Choose another.")
    if file.spec.renamed_from and (old := bots.get(file.spec.renamed_from)):
        message = f"'{old.spec.id}' is still the id of {old.name}. Only a bot that is gone can be taken over."
        yield file.problem(("renamed_from",), message)


def _check_agents(file: BotFile) -> Iterator[Problem]:
    bot = file.spec
    if bot.id in bot.agents:
        yield file.problem(("agents", bot.id), "this is the bot's own id. Give the agent another.")
    if file.lost("id") or file.lost("agents"):
        return
    known = {bot.id, *file.written("agents")}
    for at, agent in [((), bot), *((("agents", name), agent) for name, agent in bot.agents.items())]:
        for index, target in enumerate(agent.handoffs or []):
            if target not in known:
                message = f"unknown agent '{target}'. {suggest(target, known)}"
                yield file.problem((*at, "handoffs", index), message)


def _check_catalog(file: BotFile, seen: dict[str, BotFile]) -> Iterator[Problem]:
    for name in file.written("catalog"):
        at = ("catalog", name)
        if name in RESERVED_TOOLSETS:
            yield file.problem(at, f"'{name}' is reserved for built-in tools. Choose another id.")
        elif "__" in name:
            yield file.problem(at, "a toolset's id cannot contain '__', which comes before a tool's name.")
        elif (first := seen.setdefault(name, file)) is not file:
            yield file.problem(at, f"{first.name} has this toolset too, for the whole yard. Keep one.")
