"""What a machine's own file may say. Nothing else decides what the machine does."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, PositiveFloat, SecretStr, ValidationInfo, model_validator

from botyard.definitions.fields import Credentials, Many, Spec
from botyard.definitions.grants import Host
from botyard.definitions.machines import Token
from botyard.runtime.machines import wire

PLACEHOLDER = re.compile(r"\{([a-z][a-z0-9_-]*)\}")
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "fish", "ash", "csh", "tcsh"}

Step: TypeAlias = Literal["read", "search", "edit", "move", "delete", "think", "execute", "fetch", "other"]
"""The protocol's kinds of tool call, but for `switch_mode`, by which an agent could stop asking."""


def _absolute(path: Path, info: ValidationInfo) -> Path:
    try:
        return Path(info.context or "", path.expanduser()).resolve()
    except RuntimeError:
        raise ValueError(f"{path} leads nowhere") from None


def _existing(path: Path) -> Path:
    if not path.is_dir():
        raise ValueError(f"{path} is not a directory. A relative path starts at this file's folder")
    return path


def _with_a_program(command: list[str]) -> list[str]:
    if len(command) == 1 and " " in command[0] and "/" not in command[0].partition(" ")[0]:
        raise ValueError("no shell reads this, so write the program and each argument as a list: [ls, -l]")
    return command


Place: TypeAlias = Annotated[Path, AfterValidator(_absolute)]
Directory: TypeAlias = Annotated[Place, AfterValidator(_existing)]
Command: TypeAlias = Annotated[Many[str], Field(min_length=1), AfterValidator(_with_a_program)]


class ParameterSpec(wire.Parameter):
    pattern: re.Pattern[str] | None = None
    """A regular expression that the whole value must match."""

    def spelled(self, value: Any) -> str:
        text = super().spelled(value)
        if self.pattern and not self.pattern.fullmatch(text):
            raise ValueError(f"must match {self.pattern.pattern}")
        return text

    @model_validator(mode="after")
    def _valid_default(self) -> Self:
        try:
            if self.default is not None:
                self.spelled(self.default)
        except ValueError as error:
            raise ValueError(f"its default {error}") from None
        return self


class ActionSpec(Spec):
    description: wire.Line
    command: Command
    """The program and its arguments, in which `{NAME}` stands for a parameter's value."""
    parameters: dict[wire.Name, ParameterSpec] = {}
    changes: bool = True
    """Whether it changes the machine, which makes a call a write."""
    directory: Directory | None = None
    """Where it runs. Default: this file's folder."""
    env: Credentials = {}
    timeout_s: float = Field(60, gt=0, le=wire.LONGEST_ACTION_S)
    max_output: int = Field(20_000, gt=0, le=wire.LONGEST_TEXT)
    """In bytes."""

    def names_in(self, word: str) -> set[str]:
        return set(PLACEHOLDER.findall(word)) & self.parameters.keys()

    def misplaced_parameters(self) -> Iterator[str]:
        """Where a value would be lost, or be more than a value."""
        for unused in self.parameters.keys() - {
            name for word in self.command for name in self.names_in(word)
        }:
            yield f"the command has no {{{unused}}} for that parameter."
        if self.names_in(self.command[0]):
            yield "a parameter cannot choose the program."
        if self.names_in(_shell_script(self.command)):
            yield (
                "a parameter cannot be part of a shell's script. "
                """Pass it as an argument: [sh, -c, 'echo "$1"', sh, "{NAME}"]"""
            )
        if any(self.names_in(word) and re.match(r"-+\{", word) for word in self.command):
            yield "a parameter cannot name an option. Give it as a value: --depth={NAME}"


def _shell_script(command: list[str]) -> str:
    in_shell = is_next = False
    for word in command:
        if is_next and not word.startswith("-"):
            return word
        in_shell = in_shell or Path(word).name in _SHELLS
        is_next = is_next or (in_shell and bool(re.fullmatch(r"-[a-z]*c[a-z]*", word)))
    return ""


class CodingAgentSpec(Spec):
    command: Command
    """A program that speaks the Agent Client Protocol on its standard streams."""
    env: Credentials = {}
    sandbox: bool = True
    hosts: Many[Host] = []
    """What it may reach from the sandbox."""
    home: Place = Field(Path("~/.local/state/botyard/coding-agent"), validate_default=True)
    """Its HOME in the sandbox, where it keeps its login and its sessions."""
    readable: Many[Directory] = []
    """What else it may read in the sandbox, such as a toolchain."""
    allow: Many[Step] | None = None
    """The kinds of step that it is given leave for. Default: all in a sandbox, and else those on files."""
    idle_s: PositiveFloat = 900
    """It is ended when it has had no turn for this long."""

    @model_validator(mode="after")
    def _enforceable(self) -> Self:
        if not self.sandbox and (keys := {"hosts", "home", "readable"} & self.model_fields_set):
            raise ValueError(f"'{min(keys)}' needs the sandbox")
        return self


class Settings(Spec):
    token: Token = SecretStr("")
    """Default: the variable BOTYARD_MACHINE_TOKEN."""
    directories: Annotated[Many[Directory], Field(max_length=100)] = []
    """Where the coding agent may work, and what a parameter of the type `path` may name."""
    actions: dict[wire.Name, ActionSpec] = Field({}, max_length=wire.MOST_ACTIONS)
    coding_agent: CodingAgentSpec | None = None

    def offer(self) -> wire.Offer:
        shared = {"description", "changes", "timeout_s", "parameters"}
        return wire.Offer.model_validate(
            {
                "actions": {
                    name: each.model_dump(include=shared, exclude={"parameters": {"__all__": {"pattern"}}})
                    for name, each in self.actions.items()
                },
                "directories": list(map(str, self.directories)),
                "codes": self.coding_agent is not None,
            }
        )
