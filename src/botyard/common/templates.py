"""Sandboxed Jinja, over JSON-like data. What the data holds is never rendered a second time."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from botyard.common.errors import BotyardError
from botyard.common.names import suggest

if TYPE_CHECKING:
    from botyard.common.jinja.programs import Form, Program

Values: TypeAlias = Mapping[str, Any]

_PLAIN = re.compile(
    r"\{\{ *(?!(?:true|false|none|not|self|range)\b)([a-z]\w*)(?:\.[a-z]\w*)* *\}\}", re.ASCII
)
_LONGEST_PLAIN = 2_000


class TemplateError(BotyardError, ValueError):
    """Being a ValueError, it can be raised from a pydantic validator."""


class Own(str):
    """A value that `render_parts` counts as the template's own text."""


def check_template(template: object, known: Collection[str] | None = None) -> set[str]:
    """The names that a text, or all the texts in a structure, use. Each must be among `known`, if given."""
    return _known({name for text in _texts(template) for name in _names(text)}, known)


def check_expression(expression: str, known: Collection[str] | None = None) -> set[str]:
    return _known(set(_compile(expression, "expression").names), known)


def render(template: str, values: Values) -> str:
    """Lists and mappings are written as JSON, and null as nothing."""
    return str(_compile(template, "text").run(values)) if _is_template(template) else template


def render_parts(template: str, values: Values) -> list[str]:
    """The template's own text and its values by turns. A number counts as its own."""
    return str(_compile(template.replace("\0", ""), "parts").run(values)).split("\0")


def evaluate(expression: str, values: Values) -> Any:
    """The expression may be written with or without its `{{ }}`."""
    return _compile(expression, "expression").run(values)


def holds(condition: str, values: Values) -> bool:
    """Like `evaluate`, but whatever is undefined is false and not an error."""
    return bool(_compile(condition, "condition").run(values))


def render_structure(structure: Any, values: Values) -> Any:
    """Render every text in nested lists and mappings, but no key. A lone `{{ x }}` keeps its type."""
    from botyard.common.jinja.limits import metering

    def fill(part: Any) -> Any:
        if isinstance(part, Mapping):
            return {key: fill(value) for key, value in part.items()}
        if isinstance(part, list | tuple):
            return [fill(item) for item in part]
        return _compile(part, "value").run(values) if _is_template(part) else part

    with metering():  # One allowance for the whole.
        return fill(structure)


def _is_template(part: object) -> bool:
    return isinstance(part, str) and any(opening in part for opening in ("{{", "{%", "{#"))


def _texts(structure: object) -> Iterator[str]:
    if isinstance(structure, Mapping | list | tuple):
        for part in structure.values() if isinstance(structure, Mapping) else structure:
            yield from _texts(part)
    elif _is_template(structure):
        yield str(structure)


def _names(text: str) -> Collection[str]:
    """A template that only names values needs no parser, which an idle yard would have to keep in memory."""
    is_plain = len(text) <= _LONGEST_PLAIN and "{" not in _PLAIN.sub("", text)
    return _PLAIN.findall(text) if is_plain else _compile(text, "text").names


def _known(names: set[str], known: Collection[str] | None) -> set[str]:
    if known is not None and (unknown := sorted(names.difference(known))):
        raise TemplateError(f"'{unknown[0]}' is not defined here. {suggest(unknown[0], known)}")
    return names


def _compile(source: str, form: "Form") -> "Program":
    from botyard.common.jinja.programs import compile_program

    return compile_program(source, form)
