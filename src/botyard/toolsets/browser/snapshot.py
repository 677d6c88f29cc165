"""Playwright's accessibility snapshot, made to fit a prompt."""

import re

PART = 10_000
LONGEST_LINK = 200

_WRAPPER = re.compile(r"- generic( \[active\])?( \[ref=\w+\])?:?")


def compact(snapshot: str) -> str:
    """Without the boxes that only hold other things, and indented by one space for each level."""
    lines = []
    parents: list[int] = []
    for line in snapshot.splitlines():
        text = line.lstrip()
        indent = len(line) - len(text)
        while parents and parents[-1] >= indent:
            parents.pop()
        if _WRAPPER.fullmatch(text):
            continue
        if text.startswith(("- link", "- button")):
            text = text.replace(" [cursor=pointer]", "")
        text = clipped(text, LONGEST_LINK) if text.startswith("- /url:") else text
        lines.append(" " * len(parents) + text.removeprefix("- "))
        parents.append(indent)
    return "\n".join(lines)


def part_of(text: str, number: int) -> str:
    """Parts end with a line, unless one line is longer than a part."""
    parts = re.findall(rf"(?s)(.{{1,{PART}}}(?=\n|\Z)|.{{{PART}}})\n?", text) or ["(Nothing is shown.)"]
    number = min(number, len(parts))
    if len(parts) == 1:
        return str(parts[0])
    more = f" The step read with part: {number + 1} shows the next." if number < len(parts) else ""
    return f"{parts[number - 1]}\n[Part {number} of {len(parts)}.{more}]"


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"
