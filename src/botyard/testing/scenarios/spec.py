"""What a scenario file may say."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, create_model, model_validator

from botyard.definitions.fields import Duration, Many, Matching, Spec, short_for
from botyard.definitions.workspaces import inside
from botyard.testing.scenarios.matching import plain

ROLES = ("owner", "member", "guest", "stranger")
BARE_STEPS = ("silence", "crash", "drop_connection")
"""Those that may be written as one word."""
CEDED_STEPS = ("trigger", "put_file", "file")
"""A file can give one of these names to a person, and then has no such step."""


def _not_blank(text: str) -> str:
    if not plain(text):
        raise ValueError("has no words, so anything would match it")
    return text


def _pattern(text: str) -> str:
    try:
        matches_anything = re.search(text, "") and re.search(text, "\0")
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    if matches_anything:
        raise ValueError("matches any text")
    return text


def _arguments(value: Any) -> Any:
    if not isinstance(value, dict | str):
        raise ValueError("must be a mapping of arguments, or JSON in quotes")
    return value


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except (TypeError, ValueError):
        raise ValueError("is not a date and time. Write it like 2025-01-31T13:00") from None
    if not 1970 <= moment.year <= 3000:
        raise ValueError("must be in a year from 1970 to 3000")
    return moment


Words: TypeAlias = Annotated[str, AfterValidator(_not_blank)]
FilePath: TypeAlias = Annotated[str, AfterValidator(inside)]
_OneLine: TypeAlias = Annotated[str, Matching(r"[^\x00-\x1f\x7f]*", "must be one line of text")]
Who: TypeAlias = Annotated[
    str,
    Matching(
        rf"{'|'.join(ROLES)}|[\w-]+:\S+", f"is neither a role ({', '.join(ROLES)}) nor an id like telegram:42"
    ),
]


class Speech(Spec):
    say: str | None = Field(None, min_length=1)
    press: str | None = Field(None, min_length=1)
    """The label of a button, on the latest message that has one."""
    room: str | None = Field(None, alias="in", min_length=1)
    """A group, by any name or as `CHANNEL:ROOM`. Default: the person's direct chat."""
    mention: bool = True

    @model_validator(mode="after")
    def _one_act(self) -> Self:
        if (self.say is None) == (self.press is None):
            raise ValueError("needs exactly one of 'say' and 'press'")
        if "mention" in self.model_fields_set and not (self.say and self.room):
            raise ValueError("'mention' is for what is said in a group, so it needs 'say' and 'in'")
        return self


class Wait(Spec):
    duration: Duration


class Fire(Spec):
    id: str
    payload: str = ""
    """A webhook's body. The loader has spelled a mapping or a list as JSON."""
    headers: dict[Annotated[str, Matching(r"[A-Za-z0-9_-]+", "is not a header's name")], _OneLine] = {}


class PutFile(Spec):
    path: FilePath
    text: str = ""
    delete: bool = False


class Crash(Spec):
    down_for: Duration = timedelta(0)
    during: Literal["model", "tool", "send"] | None = None
    """Default: now, while all is quiet."""


class RateLimit(Spec):
    retry_after: Duration


class Drop(Spec):
    when: Literal["before", "after"] = "before"
    """Whether the connection is cut before or after the platform has stored the message."""


class ModelLine(Spec):
    say: str = ""
    call: str | None = None
    arguments: Annotated[Any, AfterValidator(_arguments)] = Field({}, alias="with")
    fail: bool = False
    """No model can answer."""
    agent: str | None = None
    """Only this agent's request may take the line."""
    surface: Literal["chat", "session"] | None = Field(None, alias="in")
    """Only a request on this surface may take the line."""
    asked: Words | None = None
    """Only a request whose latest prompt has these words may take the line."""

    @model_validator(mode="after")
    def _one_answer(self) -> Self:
        if bool(self.say or self.call) == self.fail:
            raise ValueError("needs 'say' or 'call', or else 'fail: true'")
        if self.arguments and not self.call:
            raise ValueError("'with' needs a 'call'")
        return self


class Stub(Spec):
    returns: Any = None
    error: str | None = None
    arguments: dict[str, Any] = Field({}, alias="with")
    """Only for calls that have these."""

    @model_validator(mode="after")
    def _one_result(self) -> Self:
        if (self.returns is None) == (self.error is None):
            raise ValueError("needs exactly one of 'returns' and 'error'")
        return self


Stubs: TypeAlias = dict[str, Many[Annotated[Stub, short_for("returns")]]]


class Message(Spec):
    says: Many[Words] = []
    exactly: Words | None = None
    matches: Annotated[str, AfterValidator(_pattern)] | None = None
    without: Many[Words] = []
    to: str | None = None
    """A person, for their direct chat, or a group."""
    buttons: Many[str] | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.buttons is None and not any(dict(self).values()):
            raise ValueError("needs the words to expect")
        return self


class Silence(Spec):
    pass


class File(Spec):
    path: FilePath
    says: Many[Words] = []
    exactly: Words | None = None


class ToolUse(Spec):
    tool: str
    arguments: dict[str, Any] = Field({}, alias="with")


class Called(ToolUse):
    result: Words | None = None
    error: Words | None = None
    times: PositiveInt | None = None

    @model_validator(mode="after")
    def _one_outcome(self) -> Self:
        if self.result and self.error:
            raise ValueError("a call has a 'result' or an 'error', not both")
        return self


class Refused(ToolUse):
    error: Words | None = None


class Step(Spec):
    """Exactly one key. `file_model` adds one for each person."""

    wait: Annotated[Wait, short_for("duration")] | None = None
    crash: Annotated[Crash, short_for("down_for")] | None = None
    trigger: Annotated[Fire, short_for("id")] | None = None
    put_file: Annotated[PutFile, short_for("path")] | None = None
    rate_limit: Annotated[RateLimit, short_for("retry_after")] | None = None
    drop_connection: Annotated[Drop, short_for("when")] | None = None
    stubs: Stubs | None = None
    model: Annotated[ModelLine, short_for("say")] | None = None

    bot: Annotated[Message, short_for("says")] | None = None
    silence: Silence | None = None
    offered: Many[str] | None = Field(None, min_length=1)
    not_offered: Many[str] | None = Field(None, min_length=1)
    called: Annotated[Called, short_for("tool")] | None = None
    not_called: Annotated[ToolUse, short_for("tool")] | None = None
    refused: Annotated[Refused, short_for("tool")] | None = None
    approval: Annotated[ToolUse, short_for("tool")] | None = None
    agent: str | None = None
    file: Annotated[File, short_for("path")] | None = None

    @model_validator(mode="after")
    def _one_key(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError("a step has one key and its value. Begin each step with '- '")
        return self

    def entry(self) -> tuple[str, Any]:
        """The key, as the file spells it, and its value."""
        (name,) = self.model_fields_set
        return type(self).model_fields[name].alias or name, getattr(self, name)


class ScenarioSpec(Spec):
    name: str = Field(min_length=1)
    start: Annotated[datetime, BeforeValidator(_moment)] = datetime.fromisoformat("2025-01-06T08:00")
    """In the bot's time zone. The default is a Monday."""
    stubs: Stubs = {}
    steps: list[Step]


class FileSpec(Spec):
    people: dict[str, Who] = {}
    env: dict[str, str] = {}
    """The only variables that the bot files see."""
    stubs: Stubs = {}
    scenarios: list[ScenarioSpec] = Field(min_length=1)


def file_model(people: Iterable[str]) -> type[FileSpec]:
    """`FileSpec`, in which these people's names are keys of a step."""
    speech = Annotated[Speech, short_for("say")] | None
    keys: dict[str, Any] = {
        name if name in CEDED_STEPS else f"person_{number}": (speech, Field(None, alias=name))
        for number, name in enumerate(people)
    }
    step: Any = create_model("Step", __base__=Step, **keys)
    scenario: Any = create_model("ScenarioSpec", __base__=ScenarioSpec, steps=(list[step], ...))
    return create_model("FileSpec", __base__=FileSpec, scenarios=(list[scenario], Field(min_length=1)))
