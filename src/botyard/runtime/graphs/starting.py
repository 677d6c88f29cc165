"""Beginning a run, and taking it up again when a node has ended."""

from collections.abc import Mapping
from typing import Any

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.definitions.bots import BotSpec
from botyard.definitions.graph_checks import nested_in
from botyard.definitions.graphs import GraphSpec
from botyard.runtime.graphs.run import read_inputs
from botyard.runtime.graphs.runner import Runner
from botyard.runtime.step import Step
from botyard.store import Transaction
from botyard.store.records import Call, Conversation, Wait

DEEPEST = 8
"""The most conversations above one that starts a graph."""


def saved(bot: BotSpec, name: str) -> GraphSpec:
    if name not in bot.graphs:
        raise BotyardError(f"There is no graph '{name}'. {suggest(name, bot.graphs)}")
    return bot.graphs[name]


def start(
    step: Step, call: Call | None, name: str, graph: GraphSpec, given: Mapping[str, Any], *, confined: bool
) -> None:
    """The output ends the call. If `confined`, no node has more than the caller's tools."""
    inputs = read_inputs(graph, given)
    if _depth(step.tx, step.conversation) >= DEEPEST:
        raise BotyardError(f"Graphs and sub-agents are already nested {DEEPEST} deep. Do the work here.")
    graphs = nested_in(graph, step.setup.bots[step.conversation.bot].graphs) | {name: graph}
    definitions = {key: each.model_dump(by_alias=True, exclude_unset=True) for key, each in graphs.items()}
    wait = step.open_wait("graph", call, about=name, confined=confined)
    Runner(step, wait).begin(name, definitions, inputs)


def node_ended(step: Step, wait: Wait, answer: str, *, failed: bool) -> None:
    tx = step.tx
    if visit := tx.node_runs.first(wait_id=wait.id, conversation_id=step.conversation.id, state="running"):
        turn = tx.inputs.get(tx.graph_runs.get(visit.run_id).input_id)
        caller = Step(tx, step.setup, tx.conversations.get(wait.conversation_id), turn)
        Runner(caller, wait).hear(visit, answer, failed=failed)


def _depth(tx: Transaction, conversation: Conversation) -> int:
    depth = 0
    while conversation.parent_id:
        conversation, depth = tx.conversations.get(conversation.parent_id), depth + 1
    return depth


def drop_cancelled(tx: Transaction) -> None:
    """Closing its wait is all that it takes to cancel a run, which leaves the rows behind."""
    for run in tx.graph_runs.find(nested_in=None):
        if tx.waits.get(run.wait_id).state != "open":
            tx.node_runs.delete(wait_id=run.wait_id)
            tx.graph_runs.delete(wait_id=run.wait_id)
