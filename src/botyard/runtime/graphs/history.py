"""Runs as the operator sees them. One goes by the id of its caller's wait."""

from datetime import timedelta
from typing import Any

from botyard.common.errors import BotyardError
from botyard.runtime.graphs.run import as_text, lane_of
from botyard.store import Transaction
from botyard.store.records import GraphRun

KEPT = 200
KEPT_FOR = timedelta(days=7)


def listed(tx: Transaction) -> list[dict[str, Any]]:
    rows = []
    for run in tx.graph_runs.find(nested_in=None):
        wait = tx.waits.get(run.wait_id)
        rows.append(
            {
                "id": wait.id,
                "bot": tx.conversations.get(wait.conversation_id).bot,
                "graph": run.name,
                "by": wait.actor.principal,
                "began": run.created_at.astimezone().isoformat(timespec="seconds"),
                "state": state_of(tx, run),
                "result": run.result,
            }
        )
    return rows


def visits_in(tx: Transaction, run: GraphRun) -> list[dict[str, Any]]:
    """In the order in which they began. `each[2].page` is the node `page` in the second branch of `each`."""
    unfinished = "running" if state_of(tx, run) == "running" else "cancelled"
    holders = {each.id: each.nested_in for each in tx.graph_runs.find(wait_id=run.wait_id)}
    paths: dict[int, str] = {}
    rows = []
    for visit in tx.node_runs.find(wait_id=run.wait_id):
        if lane := lane_of(visit.strand):
            within = f"{paths[lane[0]]}[{lane[1] + 1}]."
        else:
            within = f"{paths[holder]}." if (holder := holders[visit.run_id]) else ""
        paths[visit.id] = within + visit.node
        state = unfinished if visit.state == "running" else visit.state
        rows.append({"node": paths[visit.id], "state": state, "result": as_text(visit.result.get("value"))})
    return rows


def named(tx: Transaction, run_id: str) -> GraphRun:
    if (run := tx.graph_runs.first(wait_id=run_id, nested_in=None)) is None:
        raise BotyardError(f"There is no run '{run_id}'. `botyard graph list` shows those that are kept.")
    return run


def state_of(tx: Transaction, run: GraphRun) -> str:
    """Closing its wait is all that it takes to cancel one."""
    return "cancelled" if run.state == "running" and tx.waits.get(run.wait_id).state != "open" else run.state


def forget_old_runs(tx: Transaction) -> None:
    ended = [run for run in tx.graph_runs.find(nested_in=None) if state_of(tx, run) != "running"]
    for number, run in enumerate(reversed(ended)):
        if number >= KEPT or tx.now - run.created_at > KEPT_FOR:
            tx.node_runs.delete(wait_id=run.wait_id)
            tx.graph_runs.delete(wait_id=run.wait_id)
