"""Moving a run on, until every branch of it waits for a conversation or it ends."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from botyard.common.errors import BotyardError
from botyard.common.templates import evaluate, render_structure
from botyard.common.words import Origin
from botyard.definitions.graphs import END
from botyard.runtime import waits
from botyard.runtime.budgets import used_up
from botyard.runtime.graphs import nodes
from botyard.runtime.graphs.commands import REPORT
from botyard.runtime.graphs.run import Run, as_text, lane_of, read_inputs, strand_in
from botyard.runtime.graphs.visits import Visits
from botyard.runtime.step import Step
from botyard.store.records import NodeRun, Wait

LONGEST_STRETCH_S = 3
"""Of processor time in one transaction, during which no other conversation moves."""


class Runner:
    """It lasts for one transaction. Moves are queued, so that a long chain of them is no deep recursion."""

    def __init__(self, caller: Step, wait: Wait) -> None:
        self._caller = caller
        self._tx = caller.tx
        self._wait = wait
        self._visits = Visits(caller, wait)
        self._moves: deque[Callable[[], None]] = deque()

    def begin(
        self, name: str, definitions: dict[str, Any], inputs: Mapping[str, Any], outside: tuple[str, ...]
    ) -> None:
        run = self._visits.begin_run(name, definitions, inputs, outside)
        self._go(run, "", run.graph.first, None)
        self._make_moves()

    def hear(self, visit: NodeRun, answer: str, *, failed: bool) -> None:
        """A node's conversation has ended."""
        node = self._visits.run(visit.run_id).graph.nodes[visit.node]
        if failed:
            self._fail(visit, answer)
        else:
            self._attempt(visit, lambda: self._done(visit, nodes.value_of(node, answer)))
        self._make_moves()

    def end(self, state: str, text: str) -> None:
        caller, failed = self._caller, state != "done"
        self._moves.clear()
        self._visits.end_run(state, text)
        if self._wait.call_id is not None:
            waits.end(self._tx, self._wait, text or "It finished without an output.", is_error=failed)
        else:
            waits.close(self._tx, self._wait)
            caller.enqueue(caller.conversation, Origin.RESULT, text, command=REPORT, is_error=failed)

    def _make_moves(self) -> None:
        deadline = time.thread_time() + LONGEST_STRETCH_S
        while self._moves:
            if time.thread_time() > deadline:
                self.end("failed", f"The graph computed for over {LONGEST_STRETCH_S} s at a stretch.")
            else:
                self._moves.popleft()()

    def _go(self, run: Run, strand: str, name: str, last: Any) -> None:
        """Take a strand to a node. `last` is the result of the one before."""
        if (holder := run.holder_of(strand)) and holder.state != "running":
            return  # A failure earlier in the queue has cancelled it.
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
            self.end("failed", used_up("graph_nodes"))
        else:
            visit = self._visits.open(run, strand, name)
            self._attempt(visit, partial(self._start, run, visit))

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
            outside = run.outside.among(node.arguments)
            nested = self._visits.begin_run(node.graph, run.row.definitions, inputs, outside, visit.id)
            self._moves.append(partial(self._go, nested, "", nested.graph.first, None))
        else:
            self._visits.hand_to_child(visit, node, nodes.task_of(run, visit.node, values))

    def _done(self, visit: NodeRun, value: Any) -> None:
        run = self._visits.run(visit.run_id)
        target = nodes.target_of(run.graph, visit.node, value)
        self._visits.settle(visit, "done", value)
        self._moves.append(partial(self._go, run, visit.strand, target, value))

    def _fail(self, visit: NodeRun, why: str) -> None:
        run = self._visits.run(visit.run_id)
        self._visits.settle(visit, "failed", why)
        if target := run.graph.nodes[visit.node].on_error:
            self._moves.append(partial(self._go, run, visit.strand, target, why))
        else:
            self._give_up(run, visit.strand, f"The node '{visit.node}' failed: {why}")

    def _spread(self, run: Run, fork: NodeRun, progress: dict[str, Any]) -> None:
        """Begin as many branches as may run or, once all are in, pass the fan-in."""
        node, items, gathered = run.graph.nodes[fork.node], progress["items"], progress["gathered"]
        if len(gathered) == len(items):
            results = [gathered[str(number)] for number in range(len(items))]
            self._visits.settle(fork, "done", items)
            fan_in = self._visits.open(run, fork.strand, run.graph.fan_in_of(fork.node) or "")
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
        if (holder := run.holder_of(strand)) is None:
            self.end("failed", why)
        elif strand and run.graph.nodes[holder.node].keep_going:
            self._gather(run, strand, {"error": why})
        else:
            self._visits.cancel(run, f"{holder.strand}/{holder.id}." if strand else "")
            self._fail(holder, why)

    def _give_output(self, run: Run, last: Any) -> None:
        holder = run.holder_of("")
        try:
            output = nodes.output_of(run, last, is_posted=not holder and self._wait.call_id is None)
        except BotyardError as error:
            self._give_up(run, "", f"The output could not be made: {error}")
            return
        if holder:
            self._attempt(holder, partial(self._done, holder, output))
        else:
            self.end("done", as_text(output))
