"""The process in which Rego runs. It imports nothing of Botyard's, so that it starts quickly.

It answers each line of JSON with one: an opinion on the job's `input` or, without one, the source's mistakes.
"""

import json
import os
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from regopy import Interpreter, LogLevel, RegoError

VERDICTS = ("deny", "ask", "allow")
LONGEST_REASON = 2_000

Json = dict[str, Any]
Mistake = tuple[int | None, str]


class Rules:
    def __init__(self, source: str) -> None:
        declared = re.search(r"(?m)^\s*package\s+([^\s#]+)", source)
        self._package = declared[1] if declared else "policy"
        self._lines_added = 0 if declared else 1
        self._text = source if declared else f"package policy\n{source}"
        self._rego = Interpreter()
        self._rego.log_level = LogLevel.NONE
        # Otherwise a `deny` that calls a function wrongly would just not hold.
        self._rego.strict_built_in_errors = True

    def build(self) -> None:
        self._rego.add_module("rules", self._text)
        values = ", ".join(f"[v | v := data.{self._package}.{verdict}]" for verdict in VERDICTS)
        self._bundle = self._rego.build(f"found := [{values}]")

    def mistakes(self) -> Iterator[Mistake]:
        try:
            self.build()
            with TemporaryDirectory() as folder:
                self._rego.save_bundle(folder, self._bundle)
                plan = Path(folder, "plan.json").read_text("utf-8")
        except RegoError as error:
            yield self._explain(str(error))
            return
        rules = {function["name"] for function in json.loads(plan)["funcs"]["funcs"]}
        if not any(f"g0.data.{self._package}.{verdict}" in rules for verdict in VERDICTS):
            yield None, "there is no rule named allow, ask or deny"
        # regopy itself notices these only when a call gets that far.
        statements: list[Json] = []
        json.loads(plan, object_hook=statements.append)
        for each in statements:
            if "func" in each and each["func"] not in rules and not self._rego.is_builtin(each["func"]):
                yield each["row"] + 1 - self._lines_added, f"there is no function {each['func']}"

    def opinion(self, document: Json) -> Json:
        """regopy keeps texts escaped as in JSON, so `\\s` would not match a line break.

        Given plain texts, it instead fails to match literals with escapes. The stricter reading counts.
        """
        escaped = json.dumps(document, ensure_ascii=False)
        self._rego.set_input_term(escaped)
        readings = [self._evaluate()]
        if "\\" in escaped:
            self._rego.set_input(document)
            readings.append(self._evaluate())
        return min(readings, key=lambda each: VERDICTS.index(each["verdict"]))

    def _evaluate(self) -> Json:
        try:
            output = self._rego.query_bundle(self._bundle)
            found = output[0]["found"]
        except (RegoError, ValueError, LookupError):
            return _failure("The rules met an error, such as a value of the wrong type.")
        for verdict, values in zip(VERDICTS, found, strict=True):
            value = values[0] if values else False
            if verdict == "allow" and value is not True:
                break
            if value not in (False, [], {}):
                return {"verdict": verdict, "reason": _reason(value)[:LONGEST_REASON]}
        return {"verdict": "ask", "reason": "No rule allows it."}

    def _explain(self, error: str) -> Mistake:
        place = re.search(r"\(error \d+:rules\|(\d+)", error)
        message = re.search(r"\(errormsg \d+:(.*)\)", error)
        line = self._text.encode()[: int(place[1])].count(b"\n") + 1 - self._lines_added if place else None
        return line or None, message[1] if message else "this is not valid Rego"


@lru_cache
def _built(source: str) -> Rules:
    rules = Rules(source)
    rules.build()
    return rules


def _reason(value: Any) -> str:
    """A rule may be true, a text or a set of texts."""
    return " ".join(
        each for each in (value if isinstance(value, list | dict) else [value]) if isinstance(each, str)
    )


def _failure(why: str) -> Json:
    return {"verdict": "ask", "reason": why, "failed": True}


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Rego has `print`.
    for job in map(json.loads, sys.stdin):
        source = job["source"]
        answer = _built(source).opinion(job["input"]) if "input" in job else list(Rules(source).mistakes())
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
