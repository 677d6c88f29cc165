"""The Rego that a yard's approval policies name, read and checked."""

from collections.abc import Callable, Iterator
from pathlib import Path

from botyard.common.errors import BotyardError
from botyard.definitions import BotFile, Definitions, Problem
from botyard.definitions.agents import AgentSpec
from botyard.definitions.files import read_text
from botyard.definitions.policies import Policy
from botyard.definitions.problems import Unreadable
from botyard.definitions.tree import Location
from botyard.runtime.policies.rego import missing_extra, mistakes


def load_rego(
    definitions: Definitions, locate: Callable[[str], Path]
) -> tuple[dict[str, str], list[Problem]]:
    """The text of each file, by the name that policies give it."""
    sources: dict[str, str] = {}
    problems: list[Problem] = []
    for file in definitions.bots.values():
        for at, policy in _policies(file):
            try:
                if name := policy.rego_file:
                    sources[name] = read_text(locate(name))
            except BotyardError as error:
                problems.append(file.problem(at, str(error)))
            except Unreadable as error:
                problems.append(Problem(str(name), error.line, error.message))
            else:
                if policy.rego:
                    problems += _check(file, at, name, sources[name] if name else policy.rego)
    return sources, problems


def _policies(file: BotFile) -> Iterator[tuple[Location, Policy]]:
    agents: list[tuple[Location, AgentSpec]] = [((), file.spec)]
    agents += [(("agents", name), agent) for name, agent in file.spec.agents.items()]
    for at, agent in agents:
        for key, policies in agent.policies.items():
            yield from (((*at, "policies", key, index, "rego"), each) for index, each in enumerate(policies))


def _check(file: BotFile, at: Location, name: str | None, source: str) -> Iterator[Problem]:
    if lack := missing_extra():
        yield file.problem(at, f"a person will be asked about every call. {lack}", warning=True)
        return
    for line, message in mistakes(source):
        if name:
            yield Problem(name, line, f"{message}.")
        else:
            yield file.problem(at, f"line {line} of the rules: {message}." if line else f"{message}.")
