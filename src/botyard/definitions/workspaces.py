"""What a bot file may say about workspaces."""

from datetime import timedelta
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, PositiveInt, field_validator, model_validator

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.definitions.fields import Credentials, Duration, Id, Many, Matching, OnChannel, Spec
from botyard.definitions.grants import Host

DEFAULT = "default"
"""The provider and the template that are used where none is named. Both exist without being written."""
GIT_INIT = "init"
LONGEST_COMMAND = timedelta(hours=1)


def inside(path: str) -> str:
    parts = PurePosixPath(path.lstrip("/")).parts
    if not parts or ".." in parts or path.endswith("/") or not path.isprintable():
        raise ValueError(f"'{path}' is not a file's path inside the workspace, like notes/todo.md")
    if ".git" in map(str.casefold, parts):
        raise ValueError(f"'{path}' is git's own. Use `git` for a repository")
    return "/".join(parts)


Variable: TypeAlias = Annotated[
    str, Matching(r"[A-Za-z_][A-Za-z0-9_]*", "is not a variable's name: use A-Z a-z 0-9 _")
]
User: TypeAlias = Annotated[str, OnChannel(r"\*|[\w-]+:\S+", 'is neither "*" nor an id like CHANNEL:ID')]


class CommandLimits(Spec):
    time: Duration = timedelta(minutes=2)
    """How long one command may run, up to an hour."""
    memory_mb: int = Field(2048, ge=32)
    """For all of a command's processes together."""
    output_kb: int = Field(30, gt=0, le=5000)
    """Of more output than this, the start and the end are kept."""
    processes: int = Field(256, ge=8)
    """The most that one command may have at once."""
    file_mb: PositiveInt = 1000
    """The largest file that a command may write."""
    disk_mb: PositiveInt = 5000
    """The most that one workspace may hold."""

    @field_validator("time")
    @classmethod
    def _within_an_hour(cls, time: timedelta) -> timedelta:
        if not timedelta(0) < time <= LONGEST_COMMAND:
            raise ValueError("a command's time must be more than nothing and at most 1h")
        return time


class ProviderSpec(Spec):
    description: str = ""
    folder: str | None = None
    """Holds one folder for each workspace. Default: `workspaces`, beside the database."""
    sandbox: Literal["bubblewrap", "none"] = "bubblewrap"
    """With `none`, a command can do all that the yard's user can, and so asks."""
    hosts: Many[Host] = []
    """The only hosts that commands reach. Default: no network."""
    programs: Many[str] = []
    """Programs that are installed outside /usr, such as a `node` or `python3`, to show in the sandbox."""
    limits: CommandLimits = CommandLimits()
    """On each command."""
    keep_for: Duration | None = None
    """A workspace that was made for one session is deleted once unused for this long. Default: never."""


class TemplateSpec(Spec):
    description: str = ""
    provider: Id = DEFAULT
    """Where its workspaces live, and how their commands run."""
    git: str | None = None
    """A repository to clone, or `init` for a new one."""
    branch: Annotated[str, Matching(r"\w[\w./-]*", "is not the name of a branch or tag")] | None = None
    """The branch or tag to clone. Default: the repository's own."""
    folder: str | None = None
    """A folder to copy in, relative to the yard."""
    files: dict[Annotated[str, AfterValidator(inside)], str] = {}
    """Text files to start with, by path."""
    env: dict[Variable, str] = {}
    """Variables for commands."""
    credentials: Credentials = {}
    """Secret variables for commands. Whoever may use the template can read them."""
    allow: Many[User] | None = None
    """Who may use it besides the owners and the bot. Default: "*", or nobody if it has `credentials`."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.branch and not self.clones:
            raise ValueError("`branch` needs a repository to clone in `git`")
        if self.folder and self.clones:
            raise ValueError("a workspace starts from a repository or from a `folder`. Remove one of them")
        return self

    @property
    def clones(self) -> str | None:
        return None if self.git == GIT_INIT else self.git

    def admits(self, principal: str) -> bool:
        if self.allow is None:
            return not self.credentials
        return "*" in self.allow or principal in self.allow

    @property
    def variables(self) -> dict[str, str]:
        return self.env | {name: each.get_secret_value() for name, each in self.credentials.items()}


class WorkspacesSpec(Spec):
    providers: dict[Id, ProviderSpec] = {}
    """Where folders live and how commands run. `default` is used unless a template names another."""
    templates: dict[Id, TemplateSpec] = {}
    """What a new workspace starts with. `default` is used unless a session names another."""

    @property
    def all_providers(self) -> dict[str, ProviderSpec]:
        return {DEFAULT: ProviderSpec()} | self.providers

    @property
    def all_templates(self) -> dict[str, TemplateSpec]:
        return {DEFAULT: TemplateSpec()} | self.templates

    def provider(self, name: str) -> ProviderSpec:
        if name not in (known := self.all_providers):
            raise BotyardError(f"There is no workspace provider '{name}'. {suggest(name, known)}")
        return known[name]

    def template(self, name: str) -> TemplateSpec:
        if name not in (known := self.all_templates):
            raise BotyardError(f"There is no workspace template '{name}'. {suggest(name, known)}")
        return known[name]
