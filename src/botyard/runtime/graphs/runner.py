"""Moving a run on, until every branch of it waits for a conversation or it ends."""

import json
import time
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from botyard.common.errors import BotyardError
from botyard.common.templates import evaluate, render_structure
from botyard.common.words import Origin
from botyard.definitions.graphs import END
from botyard.runtime import stopping, waits
from botyard.runtime.budgets import used_up
from botyard.runtime.graphs import nodes
from botyard.runtime.graphs.commands import NODE, REPORT
from botyard.runtime.graphs.run import Run, as_text, lane_of, read_inputs, strand_in
from botyard.runtime.step import Step
from botyard.store.records import GraphRun, NodeRun, Wait

LONGEST_STRETCH_S = 3
"""Of processor time in one transaction, during which no other conversation moves."""


class Runner:
    """It lasts for one transaction. Moves are queued, so that a long chain of them is no deep recursion."""

    def __init__(self, caller: Step, wait: Wait) -> None:
        self._caller = caller
        self._tx = caller.tx
        self._wait = wait
        self._runs: dict[int, Run] = {}
        self._moves: deque[Callable[[], None]] = deque()

    def begin(self, name: str, definitions: dict[str, Any], inputs: Mapping[str, Any]) -> None:
        self._begin(name, definitions, inputs, None)
        self._make_moves()

    def hear(self, visit: NodeRun, answer: str, *, failed: bool) -> None:
        """A node's conversation has ended."""
        run = self._run(visit.run_id)
        if failed:
            self._fail(visit, answer)
        else:
            self._attempt(
                visit, lambda: self._done(visit, nodes.value_of(run.graph.nodes[visit.node], answer))
            )
        self._make_moves()

    def _make_moves(self) -> None:
        deadline = time.thread_time() + LONGEST_STRETCH_S
        while self._moves:
            if time.thread_time() > deadline:
                self._end(f"The graph computed for over {LONGEST_STRETCH_S} s at a stretch.", failed=True)
            else:
                self._moves.popleft()()

    def _run(self, run_id: int) -> Run:
        if run_id not in self._runs:
            self._runs[run_id] = Run(self._tx, self._tx.graph_runs.get(run_id))
        return self._runs[run_id]

    def _begin(
        self, name: str, definitions: dict[str, Any], inputs: Mapping[str, Any], nested_in: int | None
    ) -> None:
        row = GraphRun(
            wait_id=self._wait.id,
            input_id=self._caller.input.id,
            nested_in=nested_in,
            name=name,
            definitions=definitions,
            inputs=dict(inputs),
        )
        run = self._run(self._tx.graph_runs.add(row).id)
        self._emit("graph.started", run)
        self._moves.append(partial(self._go, run, "", run.graph.first, None))

    def _go(self, run: Run, strand: str, name: str, last: Any) -> None:
        """Take a strand to a node. `last` is the result of the one before."""
        if not self._is_live(run, strand):
            return
        if name == END:
            self._give_output(run, last)
            return
        node, here = run.graph.nodes[name], {"run_id": run.row.id, "strand": strand}
        if node.fan_in:
            self._gather(run, strand, last)
        elif node.max_visits and self._tx.node_runs.count(**here, node=name) >= node.max_visits:
            if node.on_limit:
                self._go(run, strand, node.on_limit, last)
            else:
                self._give_up(run, strand, f"The node '{name}' reached its max_visits of {node.max_visits}.")
        elif not self._caller.spend("graph_nodes"):
            self._end(used_up("graph_nodes"), failed=True)
        else:
            visit = self._visit(run, strand, name)
            self._attempt(visit, partial(self._start, run, visit))

    def _visit(self, run: Run, strand: str, name: str) -> NodeRun:
        self._emit("node.started", run, node=name)
        return self._tx.node_runs.add(
            NodeRun(wait_id=self._wait.id, run_id=run.row.id, node=name, strand=strand, result={})
        )

    def _attempt(self, visit: NodeRun, work: Callable[[], None]) -> None:
        try:
            work()
        except BotyardError as error:
            self._fail(visit, str(error))

    def _start(self, run: Run, visit: NodeRun) -> None:
        node, values = run.graph.nodes[visit.node], run.values(visit.strand)
        if node.branch is not None:
            self._done(visit, evaluate(node.branch, values))
        elif node.forks:
            self._spread(run, visit, {"items": nodes.items_of(node, values), "begun": 0, "gathered": {}})
        elif node.graph:
            inputs = read_inputs(run.definition(node.graph), render_structure(node.arguments, values))
            self._begin(node.graph, run.row.definitions, inputs, visit.id)
        else:
            task, step, caller = (
                nodes.task_of(node, values, values[visit.node]),
                self._caller,
                self._caller.conversation,
            )
            agent = node.agent or self._wait.agent
            picks = caller.picks if agent == self._wait.agent else ()
            child = step.start_child(caller, caller.bot, agent, picks=picks, modelless=node.kind != "agent")
            self._tx.node_runs.update(visit, conversation_id=child.id)
            about = {"source": self._wait.agent, "wait_id": self._wait.id, "command": NODE}
            step.enqueue(child, Origin.BOT, json.dumps(task, ensure_ascii=False), **about)

    def _done(self, visit: NodeRun, value: Any) -> None:
        run = self._run(visit.run_id)
        target = nodes.target_of(run.graph, visit.node, value)
        self._settle(visit, "done", value)
        self._moves.append(partial(self._go, run, visit.strand, target, value))

    def _fail(self, visit: NodeRun, why: str) -> None:
        run = self._run(visit.run_id)
        self._settle(visit, "failed", why)
        if target := run.graph.nodes[visit.node].on_error:
            self._moves.append(partial(self._go, run, visit.strand, target, why))
        else:
            self._give_up(run, visit.strand, f"The node '{visit.node}' failed: {why}")

    def _settle(self, visit: NodeRun, state: str, value: Any) -> None:
        self._tx.node_runs.update(visit, state=state, result={"value": value})
        self._emit("node.ended", self._run(visit.run_id), node=visit.node, state=state)

    def _spread(self, run: Run, fork: NodeRun, progress: dict[str, Any]) -> None:
        """Begin as many branches as may run or, once all are in, pass the fan-in."""
        node, items, gathered = run.graph.nodes[fork.node], progress["items"], progress["gathered"]
        if len(gathered) == len(items):
            results = [gathered[str(number)] for number in range(len(items))]
            self._settle(fork, "done", items)
            fan_in = self._visit(run, fork.strand, run.graph.fan_in_of(fork.node) or "")
            self._done(fan_in, results if node.for_each else dict(zip(items, results, strict=True)))
            return
        begun = min(len(items), len(gathered) + node.at_once)
        self._tx.node_runs.update(fork, result=progress | {"begun": begun})
        for number in range(progress["begun"], begun):
            first = run.graph.after(fork.node) if node.for_each else items[number]
            self._moves.append(partial(self._go, run, strand_in(fork, number), first, items[number]))

    def _gather(self, run: Run, strand: str, value: Any) -> None:
        lane = lane_of(strand)
        assert lane
        fork = self._tx.node_runs.get(lane[0])
        self._spread(run, fork, fork.result | {"gathered": fork.result["gathered"] | {str(lane[1]): value}})

    def _give_up(self, run: Run, strand: str, why: str) -> None:
        """A strand cannot go on, which fails whatever holds it."""
        lane = lane_of(strand)
        holder_id = lane[0] if lane else run.row.nested_in
        if holder_id is None:
            self._end(why, failed=True)
            return
        holder = self._tx.node_runs.get(holder_id)
        if lane and run.graph.nodes[holder.node].keep_going:
            self._gather(run, strand, {"error": why})
        else:
            self._cancel(run, f"{holder.strand}/{holder.id}." if lane else "")
            self._fail(holder, why)

    def _cancel(self, run: Run, under: str) -> None:
        for visit in self._tx.node_runs.find(run_id=run.row.id, state="running"):
            if visit.strand.startswith(under):
                self._settle(visit, "failed", "Cancelled.")
                if visit.conversation_id:
                    stopping.stop_child(self._tx, self._tx.conversations.get(visit.conversation_id))
                for nested in self._tx.graph_runs.find(wait_id=self._wait.id, nested_in=visit.id):
                    self._cancel(self._run(nested.id), "")

    def _is_live(self, run: Run, strand: str) -> bool:
        """A failure earlier in the queue may have cancelled it."""
        holder_id = lane[0] if (lane := lane_of(strand)) else run.row.nested_in
        return holder_id is None or self._tx.node_runs.get(holder_id).state == "running"

    def _give_output(self, run: Run, last: Any) -> None:
        try:
            output = last if run.graph.output is None else render_structure(run.graph.output, run.values(""))
        except BotyardError as error:
            self._give_up(run, "", f"The output could not be made: {error}")
            return
        if run.row.nested_in is None:
            self._end(as_text(output), failed=False)
        else:
            holder = self._tx.node_runs.get(run.row.nested_in)
            self._attempt(holder, partial(self._done, holder, output))

    def _end(self, text: str, *, failed: bool) -> None:
        tx, wait = self._tx, self._wait
        (top,) = tx.graph_runs.find(wait_id=wait.id, nested_in=None)
        self._moves.clear()
        self._cancel(self._run(top.id), "")
        self._emit("graph.ended", self._run(top.id), state="failed" if failed else "done")
        tx.node_runs.delete(wait_id=wait.id)
        tx.graph_runs.delete(wait_id=wait.id)
        if wait.call_id is not None:
            waits.end(tx, wait, text or "It finished without an output.", is_error=failed)
        else:
            waits.close(tx, wait)
            self._caller.enqueue(
                self._caller.conversation, Origin.RESULT, text, command=REPORT, is_error=failed
            )

    def _emit(self, kind: str, run: Run, **details: str) -> None:
        self._tx.emit(kind, self._caller.conversation, wait=self._wait.id, graph=run.row.name, **details)
