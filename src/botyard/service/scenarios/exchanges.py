"""The steps that one action and what follows from it are written as."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from botyard.agent.prompt import SILENCE
from botyard.runtime.retrying import tool_arguments
from botyard.store.records import Call

Step: TypeAlias = dict[str, Any]

LONGEST_EXACT = 1000
"""A platform may split a longer message."""


class Inexpressible(Exception):
    """Its text finishes the sentence "It stops where …"."""


@dataclass
class Exchange:
    action: Step
    following: list[Step] = field(default_factory=list)
    stubbed: dict[str, list[Call]] = field(default_factory=dict)

    def model(self, text: str, call: Call | None, agent: str | None) -> None:
        line: Step = {"agent": agent, "say": text}
        if call:
            line |= {"call": call.name, "with": _arguments(call)}
        line = {key: value for key, value in line.items() if value}
        self.following.append({"model": text if line.keys() == {"say"} else line})

    def expect(self, kind: str, what: Any) -> None:
        self.following.append({kind: what})

    def expect_message(self, text: str) -> None:
        if text == SILENCE:
            self.expect("silence", {})
        elif len(text) > LONGEST_EXACT:
            if opening := re.search(r"\w+(?: \w+){0,9}", text):
                self.expect("bot", opening[0])
        elif has_words(text):
            self.expect("bot", {"exactly": text})

    @property
    def steps(self) -> list[Step]:
        stubs = {tool: _stubs(calls) for tool, calls in self.stubbed.items()}
        return [*([{"stubs": stubs}] if stubs else []), self.action, *self.following]


def has_words(text: str) -> bool:
    """An expectation is compared without bold and code marks, and must not be blank then."""
    return bool(re.search(r"[^\s*`]", text))


def _arguments(call: Call) -> dict[str, str] | str:
    """A scenario's scalars are all text, so anything else stays JSON."""
    try:
        given = json.loads(call.arguments or "{}")
    except ValueError:
        return call.arguments
    is_plain = isinstance(given, dict) and all(isinstance(each, str) and each for each in given.values())
    return given if is_plain and (call.permission or not given) else call.arguments


def _stubs(calls: list[Call]) -> Any:
    """The last is for any arguments."""
    stubs: list[Step] = [{"error" if call.is_error else "returns": call.result} for call in calls]
    if all(stub == stubs[0] for stub in stubs):
        return stubs[0]
    for stub, call in zip(stubs[:-1], calls, strict=False):
        given = tool_arguments(call)
        stub["with"] = {name: each for name, each in given.items() if each and isinstance(each, str | int)}
    return stubs
