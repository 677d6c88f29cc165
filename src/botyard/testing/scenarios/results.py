"""How a scenario went, for people and for CI."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from textwrap import indent
from xml.etree import ElementTree

from botyard.common.secrets import redact
from botyard.testing.scenarios.scenario import Failure, Scenario

LONGEST_REMARK = 600
LAST_REMARKS = 60


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    conversation: list[tuple[str, str]]
    """Who or what, and the words, up to the failure or the end."""
    failure: Failure | None
    seconds: float

    @property
    def passed(self) -> bool:
        return self.failure is None

    def transcript(self) -> str:
        remarks = self.conversation[-LAST_REMARKS:]
        if earlier := len(self.conversation) - len(remarks):
            remarks = [("…", f"{earlier} earlier lines"), *remarks]
        width = max((len(who) for who, _ in remarks), default=0)
        below = "\n" + " " * width + " │ "
        lines = [f"{who:>{width}} │ " + below.join(_shortened(text).splitlines()) for who, text in remarks]
        return redact("\n".join(lines))

    def report(self) -> str:
        """The conversation, and then where and how it went wrong."""
        if self.failure is None:
            return self.transcript()
        where = f"{self.scenario.file_name}:{self.failure.line or self.scenario.line}"
        difference = indent(redact(str(self.failure)), "  ")
        return f"{self.transcript()}\n\n{where}\n{difference}".strip("\n")


def _shortened(text: str) -> str:
    text = redact(text)
    return text if len(text) <= LONGEST_REMARK else f"{text[:LONGEST_REMARK]}…"


def junit(results: Sequence[Result]) -> bytes:
    root = ElementTree.Element("testsuites", _totals(results))
    for file, group in groupby(results, lambda result: result.scenario.file_name):
        own = list(group)
        suite = ElementTree.SubElement(root, "testsuite", _totals(own), name=file)
        for result in own:
            scenario = result.scenario
            case = ElementTree.SubElement(
                suite,
                "testcase",
                name=_legal(scenario.name),
                classname=scenario.bot,
                file=file,
                line=str(scenario.line),
                time=f"{result.seconds:.3f}",
            )
            if result.failure:
                failure = ElementTree.SubElement(case, "failure", message=_legal(redact(str(result.failure))))
                failure.text = _legal(result.report())
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _totals(results: Sequence[Result]) -> dict[str, str]:
    return {
        "tests": str(len(results)),
        "failures": str(sum(not result.passed for result in results)),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }


def _legal(text: str) -> str:
    """XML cannot hold these, even escaped."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "", text)
