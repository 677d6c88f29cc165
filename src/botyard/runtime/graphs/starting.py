"""Beginning a run, taking it up again when a node has ended, and cancelling it."""

from collections.abc import Mapping
from typing import Any

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.definitions.bots import BotSpec
from botyard.definitions.graph_checks import nested_in
from botyard.definitions.graphs import GraphSpec
from botyard.runtime.graphs import history
from botyard.runtime.graphs.run import read_inputs
from botyard.runtime.graphs.runner import Runner
from botyard.runtime.setup import Setup
from botyard.runtime.step import Step
from botyard.store import Transaction
from botyard.store.records import Call, Conversation, GraphRun, Wait

DEEPEST = 8
"""The most conversations above one that starts a graph."""


def saved(bot: BotSpec, name: str) -> GraphSpec:
    if name not in bot.graphs:
        raise BotyardError(f"There is no graph '{name}'. {suggest(name, bot.graphs)}")
    return bot.graphs[name]


def start(
    step: Step,
    call: Call | None,
    name: str,
    graph: GraphSpec,
    given: Mapping[str, Any],
    *,
    confined: bool,
    outside: tuple[str, ...] = (),
) -> None:
    """The output ends the call. If `confined`, no node has more than the caller's tools.

    `outside` names the inputs that hold outside content.
    """
    inputs = read_inputs(graph, given)
    if _depth(step.tx, step.conversation) >= DEEPEST:
        raise BotyardError(f"Graphs and sub-agents are already nested {DEEPEST} deep. Do the work here.")
    graphs = nested_in(graph, step.setup.bots[step.conversation.bot].graphs) | {name: graph}
    definitions = {key: each.model_dump(by_alias=True, exclude_unset=True) for key, each in graphs.items()}
    wait = step.open_wait("graph", call, about=name, confined=confined)
    Runner(step, wait).begin(name, definitions, inputs, outside)


def node_ended(step: Step, wait: Wait, answer: str, *, failed: bool) -> None:
    tx = step.tx
    if visit := tx.node_runs.first(wait_id=wait.id, conversation_id=step.conversation.id, state="running"):
        _runner(tx, step.setup, tx.graph_runs.get(visit.run_id)).hear(visit, answer, failed=failed)


def cancel(tx: Transaction, setup: Setup, run_id: str) -> None:
    run = history.named(tx, run_id)
    if (state := history.state_of(tx, run)) != "running":
        raise BotyardError(f"The run '{run_id}' is not under way: it is {state}.")
    _runner(tx, setup, run).end("cancelled", "The operator cancelled the graph.")


def _runner(tx: Transaction, setup: Setup, run: GraphRun) -> Runner:
    wait = tx.waits.get(run.wait_id)
    return Runner(
        Step(tx, setup, tx.conversations.get(wait.conversation_id), tx.inputs.get(run.input_id)), wait
    )


def _depth(tx: Transaction, conversation: Conversation) -> int:
    depth = 0
    while conversation.parent_id:
        conversation, depth = tx.conversations.get(conversation.parent_id), depth + 1
    return depth
