"""Validates a fitted tree, leaving out what is wrong until what remains makes a spec."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from botyard.common.names import suggest
from botyard.definitions.source import Source
from botyard.definitions.tree import Node

M = TypeVar("M", bound=BaseModel)

_MAPPING = "must be a mapping of 'key: value' lines, indented under it."
_WHOLE_NUMBER = "must be a whole number, in digits only."
_NUMBER = "must be a number, such as 5 or 0.5."
_BOOLEAN = "must be true or false."
_COMPLAINTS = {
    "model_type": _MAPPING,
    "dict_type": _MAPPING,
    "list_type": "must be a list, such as [one, two].",
    "int_type": _WHOLE_NUMBER,
    "int_parsing": _WHOLE_NUMBER,
    "int_parsing_size": "is too large.",
    "float_type": _NUMBER,
    "float_parsing": _NUMBER,
    "finite_number": _NUMBER,
    "bool_type": _BOOLEAN,
    "bool_parsing": _BOOLEAN,
    "greater_than": "must be more than {gt:g}.",
    "greater_than_equal": "must be at least {ge:g}.",
    "less_than": "must be less than {lt:g}.",
    "less_than_equal": "must be at most {le:g}.",
    "string_too_short": "must have at least {min_length} characters.",
    "string_too_long": "must have at most {max_length} characters.",
    "too_short": "must have at least {min_length} items.",
    "too_long": "must have at most {max_length} items.",
    "pattern_regex": "is not a regular expression.",
    "url_parsing": "must be a URL, such as https://example.com.",
}


def validate(root: Node, model: type[M], source: Source, stand_in: str, context: object = None) -> M | None:
    """`stand_in` fills a required key that is missing, so that the agent or bot which lacks it is kept."""
    while not root.dropped:
        try:
            return model.model_validate(root.settle(), context=context)
        except ValidationError as failure:
            errors = failure.errors(include_url=False)
        for error in errors:
            at = error["loc"]
            if error["type"] != "missing":
                *above, node = root.trail(at)
                source.refuse(node, _complaint(error) + _origin(node))
            else:
                *above, node = root.trail(at[:-1])
                listed = any(isinstance(step, int) for step in at)
                _supply(node, str(at[-1]), None if listed else stand_in, source)
            if above and node.dropped:
                above[-1].faulty = True
    return None


def _supply(mapping: Node, key: str, stand_in: str | None, source: Source) -> None:
    """Reports a missing key. Its mapping is dropped unless the stand-in will do."""
    entry = mapping.entries.get(key)
    if entry is None:
        source.report(mapping.line, mapping.where, f"'{key}' is missing.")
    else:
        source.refuse(entry, "needs a value.")
    if stand_in is None or (entry and entry.stands_in):
        mapping.faulty = mapping.dropped = True
    else:
        mapping.entries[key] = Node(stand_in, mapping.line, mapping.where, faulty=True, stands_in=True)


def _origin(node: Node) -> str:
    return f" The value comes from {' and '.join(node.variables)}." if node.variables else ""


def _complaint(error: ErrorDetails) -> str:
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    if value is None:
        return "needs a value."
    if kind in ("value_error", "assertion_error"):
        return _sentence(str(context["error"]))
    if kind in ("string_too_short", "too_short") and not value:
        return "cannot be empty."
    if kind in ("literal_error", "enum"):
        choices = re.findall(r"'([^']*)'", context["expected"])
        if isinstance(value, str):
            return f"{value!r} is not one of the choices. {suggest(value, choices)}"
        return f"must be one of: {', '.join(choices)}."
    if kind == "string_type":
        return _not_text(value)
    return _COMPLAINTS.get(kind, "is not a value that this key can have.").format_map(context)


def _not_text(value: Any) -> str:
    if isinstance(value, dict):
        return (
            "must be text, but YAML reads ': ' or '{' as a mapping. "
            "Remove the space after the colon, or put the value in quotes."
        )
    return "must be one value, not a list. If the '[' or '- ' is meant as text, put the value in quotes."


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?", "…")) else f"{text}."
