"""What a yard and a machine say to each other, one JSON message a frame. Neither trusts the other's."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeAlias
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.definitions.fields import Many, Matching, Spec

ROUTE = "/machines"
HEARTBEAT_S = 20
LARGEST_MESSAGE = 1024 * 1024
LONGEST_TEXT = 100_000
LONGEST_RESULT = 110_000
"""A text and the remarks on it. Even with every character escaped, it fits in a message."""
LONGEST_VALUE = 4096
LONGEST_ACTION_S = 600
LONGEST_CODING_S = 300
MOST_ACTIONS = 100

REPLACED, NOT_UNDERSTOOD = 4001, 4002
"""The codes of a close after which a machine does not dial again."""

LIST = "list"
"""The one action that the yard answers itself."""

Name: TypeAlias = Annotated[
    str,
    Matching(r"[a-z][a-z0-9_-]{0,39}", "is not a name: use up to 40 of a-z 0-9 _ -, starting with a letter"),
]
Line: TypeAlias = Annotated[str, Field(max_length=LONGEST_VALUE)]

_TEXT = TypeAdapter(str, config=ConfigDict(coerce_numbers_to_str=True))
_TYPES: dict[str, TypeAdapter[Any]] = {
    "string": _TEXT,
    "path": _TEXT,
    "integer": TypeAdapter(int),
    "number": TypeAdapter(float, config=ConfigDict(allow_inf_nan=False)),
    "boolean": TypeAdapter(bool),
}


class Parameter(Spec):
    type: Literal["string", "integer", "number", "boolean", "path"] = "string"
    """A path must be within one of the machine's directories."""
    description: Line = ""
    choices: Many[Line] = []
    default: Line | None = None
    """Without one, the parameter is required."""

    def spelled(self, value: Any) -> str:
        """The value as a program is given it. Raises `ValueError`."""
        try:
            typed = _TYPES[self.type].validate_python(value)
        except ValidationError:
            raise ValueError(f"must be of the type {self.type}") from None
        text = str(typed).lower() if self.type == "boolean" else str(typed)
        if len(text) > LONGEST_VALUE or "\0" in text:
            raise ValueError(f"must have at most {LONGEST_VALUE} characters, and no NUL")
        if self.choices and text not in self.choices:
            raise ValueError(f"must be one of: {', '.join(self.choices)}")
        return text


def checked(parameters: Mapping[str, Parameter], arguments: Mapping[str, Any]) -> dict[str, str]:
    """A value for each parameter."""
    values = {}
    mistakes = [
        f"There is no parameter '{name}'. {suggest(name, parameters)}"
        for name in arguments
        if name not in parameters
    ]
    for name, parameter in parameters.items():
        given = parameter.default if arguments.get(name) is None else arguments[name]
        try:
            values[name] = parameter.spelled(given)
        except ValueError as error:
            mistakes.append(f"{name}: {'is required' if given is None else error}.")
    if mistakes:
        raise BotyardError(f"Invalid arguments. {' '.join(mistakes)}")
    return values


class Message(BaseModel):
    model_config = ConfigDict(frozen=True)


class Action(Message):
    description: Line
    parameters: dict[Name, Parameter]
    changes: bool
    timeout_s: float = Field(gt=0, le=LONGEST_ACTION_S)


class Offer(Message):
    """A machine's first message. It holds for as long as the connection."""

    version: Literal[1] = 1
    actions: dict[Name, Action] = Field(max_length=MOST_ACTIONS)
    directories: list[Line] = Field(max_length=100)
    codes: bool
    """Whether it has a coding agent."""

    @property
    def summary(self) -> str:
        actions = f"the actions {', '.join(self.actions)}" if self.actions else "no actions"
        return f"{actions}, and {'a' if self.codes else 'no'} coding agent"


class Welcome(Message):
    kind: Literal["welcome"] = "welcome"
    bot: Line
    machine: Line


class Request(Message):
    id: Line = Field(default_factory=lambda: uuid4().hex)
    principal: Line
    """For the machine's log."""


class Act(Request):
    kind: Literal["act"] = "act"
    action: Line
    arguments: dict[Name, Line]


class Code(Request):
    kind: Literal["code"] = "code"
    prompt: str = Field(max_length=LONGEST_TEXT)
    directory: Line
    session: Line
    handle: Line = ""
    """What the coding agent calls the session, unless this is its first turn."""
    timeout_s: float = Field(gt=0, le=LONGEST_CODING_S)


class Cancel(Message):
    kind: Literal["cancel"] = "cancel"
    id: Line


class Result(Message):
    id: Line
    text: str = Field(max_length=LONGEST_RESULT)
    is_error: bool = False
    directory: Line = ""
    handle: Line = ""
    """With `directory`, what it takes to continue a coding session."""


FROM_THE_YARD: TypeAdapter[Welcome | Act | Code | Cancel] = TypeAdapter(
    Annotated[Welcome | Act | Code | Cancel, Field(discriminator="kind")]
)
