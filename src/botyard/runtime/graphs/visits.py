"""What a run writes down as it goes: its rows, its events and its nodes' conversations."""

import json
from collections.abc import Mapping
from typing import Any

from botyard.common.words import Origin
from botyard.definitions.graphs import NodeSpec
from botyard.runtime import stopping
from botyard.runtime.graphs.commands import NODE
from botyard.runtime.graphs.run import Run
from botyard.runtime.step import Step
from botyard.store.records import GraphRun, NodeRun, Wait


class Visits:
    """Those of one run, and of the graphs that it nests."""

    def __init__(self, caller: Step, wait: Wait) -> None:
        self._caller = caller
        self._tx = caller.tx
        self._wait = wait
        self._runs: dict[int, Run] = {}

    def run(self, run_id: int) -> Run:
        if run_id not in self._runs:
            self._runs[run_id] = Run(self._tx, self._tx.graph_runs.get(run_id), self._wait.budget_id)
        return self._runs[run_id]

    def begin_run(
        self,
        name: str,
        definitions: dict[str, Any],
        inputs: Mapping[str, Any],
        outside: tuple[str, ...],
        nested_in: int | None = None,
    ) -> Run:
        row = GraphRun(
            wait_id=self._wait.id,
            input_id=self._caller.input.id,
            nested_in=nested_in,
            name=name,
            definitions=definitions,
            inputs=dict(inputs),
            outside=outside,
            created_at=self._tx.now,
        )
        run = self.run(self._tx.graph_runs.add(row).id)
        self._emit("graph.started", run)
        return run

    def end_run(self, state: str, result: str) -> None:
        """Only what a person may want to see afterwards is kept."""
        (top,) = self._tx.graph_runs.find(wait_id=self._wait.id, nested_in=None)
        self.cancel(self.run(top.id))
        self._emit("graph.ended", self.run(top.id), state=state)
        self._tx.graph_runs.update_all({"wait_id": self._wait.id}, definitions={}, inputs={})
        self._tx.graph_runs.update(top, state=state, result=result)

    def open(self, run: Run, strand: str, name: str) -> NodeRun:
        self._emit("node.started", run, node=name)
        return self._tx.node_runs.add(
            NodeRun(wait_id=self._wait.id, run_id=run.row.id, node=name, strand=strand, result={})
        )

    def hand_to_child(self, visit: NodeRun, node: NodeSpec, task: dict[str, Any]) -> None:
        step, caller, agent = self._caller, self._caller.conversation, node.agent or self._wait.agent
        picks = caller.picks if agent == self._wait.agent else ()
        child = step.start_child(caller, caller.bot, agent, picks=picks, modelless=node.kind != "agent")
        self._tx.node_runs.update(visit, conversation_id=child.id)
        about = {"source": self._wait.agent, "wait_id": self._wait.id, "command": NODE}
        step.enqueue(child, Origin.BOT, json.dumps({"node": visit.node} | task, ensure_ascii=False), **about)

    def settle(self, visit: NodeRun, state: str, value: Any) -> None:
        self._tx.node_runs.update(visit, state=state, result={"value": value})
        self._emit("node.ended", self.run(visit.run_id), node=visit.node, state=state)

    def cancel(self, run: Run, under: str = "") -> None:
        """Those whose strand begins with `under`, with their conversations and nested graphs."""
        for visit in self._tx.node_runs.find(run_id=run.row.id, state="running"):
            if visit.strand.startswith(under):
                self.settle(visit, "cancelled", "")
                if visit.conversation_id:
                    stopping.stop_child(self._tx, self._tx.conversations.get(visit.conversation_id))
                for nested in self._tx.graph_runs.find(wait_id=self._wait.id, nested_in=visit.id):
                    self.cancel(self.run(nested.id))

    def _emit(self, kind: str, run: Run, **details: str) -> None:
        self._tx.emit(kind, self._caller.conversation, wait=self._wait.id, graph=run.row.name, **details)
