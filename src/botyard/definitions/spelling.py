"""Plain data as YAML text, the way a person would write it in a bot file."""

import re
from typing import Any, NamedTuple

WIDEST = 80
"""A list or mapping that is wider than this gets a line for each item."""

# The loader reads every scalar as text, so 42 and true need no quotes.
_PLAIN = re.compile(r"(?!(null|Null|NULL)$)(?!.*(: | #|[: ]$))[\w$/].*")
_ENDS_AN_ITEM = re.compile(r"[][{},:?]")


class Spelled(NamedTuple):
    head: str
    """What follows the key or the dash on its line."""
    body: list[str]
    """The lines below, to be indented."""


def inline(data: Any, quote: str = "", *, bracketed: bool = True) -> str:
    """On one line. Text gets the given quotes if they can hold it."""
    if isinstance(data, list):
        return f"[{', '.join(map(inline, data))}]"
    if isinstance(data, dict):
        return f"{{{', '.join(f'{inline(key)}: {inline(value)}' for key, value in data.items())}}}"
    if data is None:
        return "null"
    if data.isprintable() and quote == "'":
        return "'{}'".format(data.replace("'", "''"))
    plain = data.isprintable() and _PLAIN.fullmatch(data) and not (bracketed and _ENDS_AN_ITEM.search(data))
    return data if plain and quote != '"' else f'"{"".join(map(_escaped, data))}"'


def spelled(data: Any, quote: str = "") -> Spelled:
    """Outside brackets, where a value may take several lines."""
    if isinstance(data, str) and (quote == "|" or "\n" in data) and _fits_a_block(data):
        return Spelled("|" if data.endswith("\n") else "|-", data.splitlines())
    line = inline(data, quote, bracketed=False)
    if not isinstance(data, list | dict) or (len(line) <= WIDEST and "\\n" not in line):
        return Spelled(line, [])
    entries = data.items() if isinstance(data, dict) else ((None, item) for item in data)
    return Spelled("", [line for key, value in entries for line in entry_lines(key, value)])


def entry_lines(key: str | None, data: Any) -> list[str]:
    """An entry of a mapping or, with no key, an item of a list."""
    head, body = spelled(data)
    if key is None and not head:
        head, *body = body
    lead = "-" if key is None else f"{inline(key)}:"
    return [f"{lead} {head}".rstrip(), *indented(body, 2)]


def indented(lines: list[str], columns: int) -> list[str]:
    return [" " * columns + line if line else "" for line in lines]


def _fits_a_block(text: str) -> bool:
    return text.removesuffix("\n") == text.strip() != "" and text.replace("\n", "").isprintable()


def _escaped(character: str) -> str:
    if character in '"\\\n\t':
        return "\\" + {"\n": "n", "\t": "t"}.get(character, character)
    return character if character.isprintable() else f"\\U{ord(character):08x}"
