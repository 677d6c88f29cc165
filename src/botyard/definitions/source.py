"""A file being loaded, and the problems found in it."""

from dataclasses import dataclass, field

from botyard.definitions.problems import Problem
from botyard.definitions.tree import Node


@dataclass
class Source:
    name: str
    problems: list[Problem] = field(default_factory=list)

    def report(self, line: int | None, where: str, message: str, *, warning: bool = False) -> None:
        self.problems.append(Problem.at(self.name, line, where, message, warning=warning))

    def refuse(self, node: Node, message: str) -> None:
        """Leaves a value out of the spec, and says why unless it is already known to be wrong."""
        if not node.faulty:
            self.report(node.line, node.where, message)
        node.faulty = node.dropped = True
