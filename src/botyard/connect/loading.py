"""Reading a machine's file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from botyard.connect.settings import ActionSpec, CodingAgentSpec, Settings
from botyard.definitions import DefinitionError
from botyard.definitions.files import ENV_FILE, read_text
from botyard.definitions.fitting import Fitter
from botyard.definitions.parsing import parse
from botyard.definitions.problems import Problem, Unreadable
from botyard.definitions.shapes import Shape
from botyard.definitions.source import Source
from botyard.definitions.tree import Location, Node
from botyard.definitions.validation import validate
from botyard.definitions.variables import read_environment
from botyard.runtime.machines import wire

TOKEN_VARIABLE = "BOTYARD_MACHINE_TOKEN"
_OFFERS_NOTHING = "it offers nothing. Add 'actions' or a 'coding_agent'."
_BASICS = ("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR")


@dataclass(frozen=True)
class Machine:
    file: Path
    settings: Settings
    basics: Mapping[str, str]
    """All of this process's variables that its programs are given."""
    warnings: list[Problem]

    @property
    def folder(self) -> Path:
        return self.file.parent

    @property
    def private(self) -> frozenset[Path]:
        """What may hold the token."""
        return frozenset({self.file.resolve(), (self.folder / ENV_FILE).resolve()})

    def env_for(self, program: ActionSpec | CodingAgentSpec) -> dict[str, str]:
        return {**self.basics, **{name: value.get_secret_value() for name, value in program.env.items()}}


def load_machine(file: Path, environ: Mapping[str, str]) -> Machine:
    """Raises `DefinitionError`, with every mistake."""
    source = Source(str(file))
    if not file.exists():
        advice = "Write one that says what this machine offers (see docs/machines.md), or give --config."
        raise DefinitionError([Problem(source.name, None, f"not found. {advice}")])
    file = file.parent.resolve() / file.name
    env = read_environment(file.parent, environ, Source(ENV_FILE, source.problems))
    try:
        tree = parse(read_text(file), source, _OFFERS_NOTHING)
    except Unreadable as error:
        raise DefinitionError([Problem(source.name, error.line, error.message)]) from None
    if "token" not in tree.entries:
        tree.entries["token"] = Node(f"${{{TOKEN_VARIABLE}:-}}", tree.line, "token")
    Fitter(source, env, ()).fit(tree, Shape(Settings))
    settings = validate(tree, Settings, source, "missing", context=file.parent)
    if settings and all(problem.warning for problem in source.problems):
        basics = {name: environ[name] for name in _BASICS if name in environ}
        machine = Machine(file, settings, basics, source.problems)
        for at, message in _mistakes(machine):
            node = tree.trail(at)[-1]
            source.report(node.line if at else None, node.where, message)
        if all(problem.warning for problem in source.problems):
            return machine
    raise DefinitionError(source.problems)


def _mistakes(machine: Machine) -> Iterator[tuple[Location, str]]:
    settings, agent = machine.settings, machine.settings.coding_agent
    if not (token := settings.token.get_secret_value()):
        yield (), f"there is no token. Set {TOKEN_VARIABLE} in the environment, or in {ENV_FILE} beside it."
    if not (settings.actions or agent):
        yield (), _OFFERS_NOTHING
    if len(settings.offer().model_dump_json().encode()) >= wire.LARGEST_MESSAGE:
        yield (), "what it offers is too much to send. Shorten the descriptions."
    if wire.LIST in settings.actions:
        yield ("actions", wire.LIST), "this name is how a model asks for the actions. Choose another."
    for name, action in settings.actions.items():
        yield from ((("actions", name, "command"), mistake) for mistake in action.misplaced_parameters())

    programs: dict[tuple[str, ...], ActionSpec | CodingAgentSpec] = (
        {("coding_agent",): agent} if agent else {}
    )
    programs |= {("actions", name): each for name, each in settings.actions.items()}
    for at, program in programs.items():
        if token and any(token in word for word in (*program.command, *machine.env_for(program).values())):
            yield at, "the machine's token is not for its programs. Take it out."
        takes_paths = isinstance(program, CodingAgentSpec) or any(
            each.type == "path" for each in program.parameters.values()
        )
        if takes_paths and not settings.directories:
            yield at, "needs 'directories', to which it is confined."

    open_to_it: dict[tuple[str | int, ...], Path] = {
        ("directories", index): each for index, each in enumerate(settings.directories)
    }
    if agent and agent.sandbox:
        open_to_it["coding_agent", "home"] = agent.home
    for where, directory in open_to_it.items():
        if any(each.is_relative_to(directory) for each in (machine.file, *machine.private)):
            yield where, f"{directory} holds this file, which a bot could then read or change. Move the file."
