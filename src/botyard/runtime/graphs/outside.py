"""Which of a run's values hold outside content, so that a prompt or a post can mark them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from botyard.common.templates import Own, Values, check_expression, check_template, render
from botyard.definitions.graphs import ERROR, GraphSpec


@dataclass(frozen=True)
class Outside:
    names: frozenset[str]

    @classmethod
    def of(cls, graph: GraphSpec, inputs: Collection[str], *, has_read_any: bool) -> "Outside":
        """Those inputs and, once the request has read any, what tools give. An agent's words are its own."""
        names = {*inputs, ERROR} if has_read_any else set()
        for name, node in graph.nodes.items() if has_read_any else ():
            expression = node.branch or node.for_each
            if expression and check_expression(expression) & names:
                names |= {name, node.item} if node.for_each else {name}
            elif node.kind in ("tool", "graph", "fan_in"):
                names.add(name)
        return cls(frozenset(names))

    def fill(self, template: str, values: Values, marking: Callable[[str, Values], str]) -> str:
        if not self.reaches(template):
            return render(template, values)
        own = {
            name: Own(each)
            for name, each in values.items()
            if isinstance(each, str) and name not in self.names
        }
        return marking(template, {**values, **own})

    def among(self, templates: Mapping[str, Any]) -> tuple[str, ...]:
        """The keys whose values will hold some."""
        return tuple(key for key, template in templates.items() if self.reaches(template))

    def reaches(self, template: Any) -> bool:
        return bool(self.names and self.names & check_template(template))
