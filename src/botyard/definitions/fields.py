"""The kinds of value that bot files are made of, each as forgiving as it can be without guessing."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    SecretStr,
    WithJsonSchema,
)
from pydantic_core.core_schema import (
    CoreSchema,
    no_info_after_validator_function,
    no_info_before_validator_function,
)

from botyard.common import secrets
from botyard.common.durations import parse_duration
from botyard.common.timing import zone_name

T = TypeVar("T")


class Spec(BaseModel):
    """A mapping in a bot file. The docstring under a field is its help in editors."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
    )


@dataclass(frozen=True)
class OneOrMore:
    """Lets one item stand for a list of one."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return no_info_before_validator_function(
            lambda value: value if isinstance(value, list) else [value], handler(source)
        )

    def __get_pydantic_json_schema__(self, core: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        listed = handler(core)
        return {"anyOf": [listed["items"], listed]}


@dataclass(frozen=True)
class ShortFor:
    """Lets a bare value stand for a mapping with only that key."""

    key: str

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return no_info_before_validator_function(
            lambda value: value if isinstance(value, dict | BaseModel) else {self.key: value}, handler(source)
        )

    def __get_pydantic_json_schema__(self, core: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"anyOf": [{"type": "string"}, handler(core)]}


def short_for(key: str) -> ShortFor:
    return ShortFor(key)


@dataclass(frozen=True)
class Matching:
    """Text of a fixed form, with advice for whoever wrote something else."""

    pattern: str
    advice: str

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return no_info_after_validator_function(self._check, handler(source))

    def __get_pydantic_json_schema__(self, core: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return handler(core) | {"pattern": f"^({self.pattern})$"}

    def _check(self, value: str) -> str:
        if not re.fullmatch(self.pattern, value):
            raise ValueError(f"'{value}' {self.advice}")
        return value


class OnChannel(Matching):
    """Text that starts with a channel's name, which the loader checks against the installed ones."""


def _remembered_by_name(credentials: dict[str, SecretStr]) -> dict[str, SecretStr]:
    for name, value in credentials.items():
        secrets.remember_unless_ordinary(name, value.get_secret_value())
    return credentials


def _remembered(secret: SecretStr) -> SecretStr:
    secrets.remember(secret.get_secret_value())
    return secret


Many: TypeAlias = Annotated[list[T], OneOrMore()]
"""A list, or one item standing for a list of one."""

Id: TypeAlias = Annotated[
    str, Matching(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", "is not an id: use up to 40 of A-Z a-z 0-9 _ -")
]
Principal: TypeAlias = Annotated[
    str, OnChannel(r"local|[\w-]+:\S+", "needs its channel in front and no spaces, like CHANNEL:ID")
]
Room: TypeAlias = Annotated[
    str, OnChannel(r"[\w-]+:\S+", "needs its channel in front and no spaces, like CHANNEL:ROOM")
]
Secret: TypeAlias = Annotated[SecretStr, AfterValidator(_remembered)]
Credentials: TypeAlias = Annotated[dict[str, SecretStr], AfterValidator(_remembered_by_name)]
Zone: TypeAlias = Annotated[str, AfterValidator(zone_name)]
Duration: TypeAlias = Annotated[
    timedelta,
    BeforeValidator(lambda value: value if isinstance(value, timedelta) else parse_duration(str(value))),
    WithJsonSchema({"type": "string", "pattern": r"^\s*(\d+(\.\d+)?\s*[wdhmsWDHMS][A-Za-z]*\s*)+$"}),
]
