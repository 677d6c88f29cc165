"""Reading a run: its graph, and the values that a node sees."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.definitions.graphs import ERROR, GraphSpec
from botyard.runtime.graphs.outside import Outside
from botyard.store import Transaction
from botyard.store.records import GraphRun, NodeRun


@dataclass(frozen=True)
class Run:
    tx: Transaction
    row: GraphRun
    budget_id: str

    @cached_property
    def graph(self) -> GraphSpec:
        return self.definition(self.row.name)

    @cached_property
    def outside(self) -> Outside:
        has_read_any = self.tx.budgets.get(self.budget_id).outside_content
        return Outside.of(self.graph, self.row.outside, has_read_any=has_read_any)

    def definition(self, name: str) -> GraphSpec:
        return GraphSpec.model_validate(self.row.definitions[name])

    def values(self, strand: str) -> dict[str, Any]:
        """A node that has not run is empty. Branches do not see each other's results."""
        values = dict.fromkeys([ERROR, *self.graph.nodes], "") | self.row.inputs
        for outer in accumulate(strand.split("/"), lambda above, lane: f"{above}/{lane}"):
            if lane := lane_of(outer):
                fork = self.tx.node_runs.get(lane[0])
                if (node := self.graph.nodes[fork.node]).for_each:
                    values[node.item] = fork.result["items"][lane[1]]
            values.update(self._results(outer))
        return values

    def holder_of(self, strand: str) -> NodeRun | None:
        """The visit to a branch's fan-out or, outside any, to the node that nests the graph."""
        holder_id = lane[0] if (lane := lane_of(strand)) else self.row.nested_in
        return None if holder_id is None else self.tx.node_runs.get(holder_id)

    def _results(self, strand: str) -> Iterator[tuple[str, Any]]:
        for visit in self.tx.node_runs.find(run_id=self.row.id, strand=strand, state=("done", "failed")):
            for number, _ in enumerate(self.graph.nodes[visit.node].fan_out or ()):
                yield from self._results(strand_in(visit, number))
            yield visit.node, visit.result["value"]
            if visit.state == "failed":
                yield ERROR, visit.result["value"]


def strand_in(fork: NodeRun, number: int) -> str:
    return f"{fork.strand}/{fork.id}.{number}"


def lane_of(strand: str) -> tuple[int, int] | None:
    """The id of the innermost fan-out's visit, and which of its branches this is."""
    fork, _, number = strand.rpartition("/")[2].partition(".")
    return (int(fork), int(number)) if strand else None


def read_inputs(graph: GraphSpec, given: Mapping[str, Any]) -> dict[str, Any]:
    for name in given:
        if name not in graph.inputs:
            raise BotyardError(f"The graph has no input '{name}'. {suggest(name, graph.inputs)}")
    for name, each in graph.inputs.items():
        if each.required and name not in given:
            raise BotyardError(f"The graph needs the input '{name}'. {each.description}".strip())
    return {name: each.read(name, given.get(name, each.default)) for name, each in graph.inputs.items()}


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
