"""The kinds of value that bot files are made of, each as forgiving as it can be without guessing."""

import re
from collections.abc import Callable
from datetime import timedelta
from typing import Annotated, Any, TypeAlias, TypeVar
from zoneinfo import available_timezones

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, SecretStr

from botyard.common import secrets
from botyard.common.durations import parse_duration
from botyard.common.names import suggest

T = TypeVar("T")


class Spec(BaseModel):
    """A mapping in a bot file. The docstring under a field is its help in editors."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def short_for(key: str) -> BeforeValidator:
    """Lets a bare value stand for a mapping with only that key."""
    return BeforeValidator(lambda value: value if isinstance(value, dict | BaseModel) else {key: value})


def _matching(pattern: str, advice: str) -> Callable[[str], str]:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"'{value}' {advice}")
        return value

    return check


def _remembered(secret: SecretStr) -> SecretStr:
    secrets.remember(secret.get_secret_value())
    return secret


def zone_name(name: str) -> str:
    zones = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() not in zones:
        raise ValueError(f"'{name}' is not an IANA time zone. {suggest(name, zones.values())}")
    return zones[name.lower()]


Many: TypeAlias = Annotated[list[T], BeforeValidator(_listed)]
"""A list, or one item standing for a list of one."""

Id: TypeAlias = Annotated[
    str,
    AfterValidator(
        _matching(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", "is not an id: use up to 40 of A-Z a-z 0-9 _ -")
    ),
]
Principal: TypeAlias = Annotated[
    str, AfterValidator(_matching(r"local|[\w-]+:\S+", "needs its channel in front, like CHANNEL:ID"))
]
Room: TypeAlias = Annotated[
    str, AfterValidator(_matching(r"[\w-]+:\S+", "needs its channel in front, like CHANNEL:ROOM"))
]
Secret: TypeAlias = Annotated[SecretStr, AfterValidator(_remembered)]
Zone: TypeAlias = Annotated[str, AfterValidator(zone_name)]
Duration: TypeAlias = Annotated[
    timedelta,
    BeforeValidator(lambda value: value if isinstance(value, timedelta) else parse_duration(str(value))),
]
