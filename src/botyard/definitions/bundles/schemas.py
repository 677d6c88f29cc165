"""The part of JSON Schema that a manifest may use, in which no check is slow or fetches anything."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from pydantic_core import SchemaError as PatternError
from pydantic_core import SchemaValidator, core_schema

from botyard.definitions.tree import Location

MOST_VALUES = 1000
MOST_PATTERNS = 50

_REFUSED = (
    "$ref",
    "$dynamicRef",
    "$schema",
    "patternProperties",
    "unevaluatedItems",
    "unevaluatedProperties",
)


@lru_cache(MOST_PATTERNS)
def _matcher(pattern: str) -> Callable[[str], bool]:
    """Pydantic's engine takes linear time. Python's can take years, and holds up every thread meanwhile."""
    return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matcher(pattern)(value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


Validator = validators.extend(Draft202012Validator, {"pattern": _pattern})


def first_flaw(schema: dict[str, Any]) -> tuple[Location, str] | None:
    values = dict(_values(schema, ()))
    patterns = {at: each for at, each in values.items() if at[-1] == "pattern" and isinstance(each, str)}
    if len(values) > MOST_VALUES or len(patterns) > MOST_PATTERNS:
        return (), f"this is over the limit of {MOST_VALUES:,} values or {MOST_PATTERNS} patterns."
    if refused := next((at for at in values if at[-1] in _REFUSED), None):
        return refused, f"'{refused[-1]}' is not supported. Write out each override under 'properties'."
    for at, pattern in patterns.items():
        try:
            _matcher(pattern)
        except PatternError:
            return at, "this must be a regular expression with no look-around or back-reference."
    try:
        Draft202012Validator.check_schema(schema, format_checker=None)
    except SchemaError as error:
        return tuple(error.path), f"this is not a JSON Schema: {error.message}."
    return None


def _values(value: Any, at: Location) -> Iterator[tuple[Location, Any]]:
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*at, key), each
            yield from _values(each, (*at, key))
