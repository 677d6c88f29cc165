"""Checks what a bot file says about machines against the rest of the yard."""

from collections.abc import Iterator

from botyard.definitions import BotFile, Definitions, Problem
from botyard.policy.binding import Binder
from botyard.tools import Catalog

_TOOLS = {"bot__code", "work__local_agent"}


def check_machines(file: BotFile, definitions: Definitions, catalog: Catalog) -> Iterator[Problem]:
    bot = file.spec
    for name, machine in bot.machines.items():
        first = next(
            (
                (other.spec.id, other_name)
                for other in definitions.bots.values()
                for other_name, each in other.spec.machines.items()
                if machine.is_on and each.token == machine.token
            ),
            (bot.id, name),
        )
        if first != (bot.id, name):
            message = f"{first[0]}'s machine {first[1]} has the same token. Give each one of its own."
            yield file.problem(("machines", name, "token"), message)
    if bot.machines and not _has_the_tools(file, catalog):
        message = "has no effect, as no agent has code or local_agent. Bind the bot or the work toolset."
        yield file.problem(("machines",), message, warning=True)


def _has_the_tools(file: BotFile, catalog: Catalog) -> bool:
    binders = [Binder(file.spec.id, agent, catalog) for agent in file.spec.roster.values()]
    return any(
        each.tool.id in _TOOLS for binder in binders for each in (*binder.bound(), *binder.discoverable())
    )
