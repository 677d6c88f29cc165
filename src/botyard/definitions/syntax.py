"""The likely cause of a YAML syntax error. The library's own message quotes the file, secrets and all."""

import re

from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.scanner import ScannerError

from botyard.definitions.problems import Unreadable

QUOTE_IT = "If it is meant as text, put the value in quotes."

_QUOTES = ("'", '"')
_CLOSERS = {"[": "]", "{": "}"}
_UNCLOSED_QUOTE = "a quote opens on this line and is not closed."
_NOT_AN_ENTRY = "expected 'key: value'. Put a space after the colon, or indent text that carries on."


def explain_syntax(error: YAMLError, text: str) -> Unreadable:
    if not isinstance(error, MarkedYAMLError):
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        return Unreadable(line, "this line has a control character. Remove it, and save the file as UTF-8.")

    # The parser stopped at `found`, while it was reading something that began at `opener`.
    stop = error.problem_mark or error.context_mark
    start = error.context_mark or stop
    found, opener = text[stop.index : stop.index + 1], text[start.index : start.index + 1]
    line, start_line = stop.line + 1, start.line + 1
    above, before = f"\n{text[: stop.index]}".split("\n")[-2:]
    scanning = isinstance(error, ScannerError)

    if found == "\t" or re.match(r" *\t", before):
        return Unreadable(line, "this line has a tab, which YAML does not allow here. Use spaces.")
    for number, written in ((line - 1, above), (line, before)):
        if re.match(r" *([\w-]+:|-)?\xa0", written):
            return Unreadable(number, "this line has a no-break space, as pasted text may. Type a plain one.")
    if text.startswith("```", stop.index) and not before:
        return Unreadable(line, "this is a Markdown code fence. Remove the ``` lines.")
    if scanning and opener in _QUOTES:
        if not found or text.startswith(("---", "..."), stop.index):
            return Unreadable(_open_quote(text, start.index + 1) or start_line, _UNCLOSED_QUOTE)
        if "\\" in before[-2:]:
            return Unreadable(line, "'\\' starts an escape inside double quotes. Use single quotes.")
    if opened := _open_quote(text, stop.index):
        return Unreadable(opened, _UNCLOSED_QUOTE)
    if scanning and opener and opener in "*&!@`%|>":
        return Unreadable(start_line, f"a value cannot start with '{opener}'. {QUOTE_IT}")
    if scanning and found and found in "@`%" and start is stop:
        return Unreadable(line, f"a value cannot start with '{found}'. {QUOTE_IT}")
    if not scanning and opener in _CLOSERS:
        return Unreadable(
            start_line, f"a '{opener}' on this line lacks its '{_CLOSERS[opener]}', or a comma inside it."
        )
    if scanning and found == ":" and start is stop:
        if ": " in before:
            return Unreadable(line, "a value that contains ': ' or ends in ':' must be in quotes.")
        if re.fullmatch(r"\s*\w+:\S.*", above):
            return Unreadable(line - 1, _NOT_AN_ENTRY)
        return Unreadable(
            line,
            "this line has a ': ' but continues the value above. "
            "Check its indentation; text of several lines starts with '|'.",
        )
    if scanning and (start_line < line or not found):
        return Unreadable(start_line, _NOT_AN_ENTRY)
    if found == "-" and before.strip():
        return Unreadable(line, f"a list's '- ' must start its own line. {QUOTE_IT}")
    if not found:
        return Unreadable(text.rstrip().count("\n") + 1, "the file ends inside a '[' or '{'. Close it.")
    if before.strip():
        return Unreadable(line, "this value cannot be read. Put the whole of it in one pair of quotes.")
    return Unreadable(line, "this line's indentation does not fit the lines above it.")


def _open_quote(text: str, end: int) -> int | None:
    """The line of a quote that was left open, so that a quote on the line up to `end` closed it instead."""
    *above, last = text[:end].split("\n")
    for quote in (quote for quote in _QUOTES if quote in last):
        quoted = [(number, line) for number, line in enumerate(above, 1) if quote in line]
        for number, line in quoted[-1:]:
            if line.count(quote) % 2 and re.search(rf"([:-] +|[\[{{,] *){quote}[^{quote}]*$", line):
                return number
    return None
