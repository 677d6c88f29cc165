"""The runs of graphs."""

from datetime import datetime
from typing import Any, Literal

from botyard.store.columns import Redacted, index, record


@record("graph_runs", index("wait_id"))
class GraphRun:
    id: int = 0
    wait_id: str
    """The caller's wait, which nested runs share and every node's conversation serves."""
    input_id: int
    """The caller's turn, whose principal and budget the nodes have."""
    nested_in: int | None = None
    """The node that runs it."""
    name: str
    definitions: Redacted[dict[str, Any]]
    """By name, the graph and those that it nests, as they were when it began."""
    inputs: Redacted[dict[str, Any]]
    outside: tuple[str, ...] = ()
    """The inputs that hold outside content."""
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    """Like the result, it is kept up only for the outermost run."""
    result: Redacted[str] = ""
    created_at: datetime


@record("node_runs", index("run_id", "strand"), index("wait_id"))
class NodeRun:
    """One visit to a node."""

    id: int = 0
    wait_id: str
    run_id: int
    node: str
    strand: str
    """The branches that it is in, each as `/FAN_OUT.NUMBER` with the id of that fan-out's visit."""
    conversation_id: str | None = None
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    result: Redacted[dict[str, Any]]
    """Its `value`. While a fan-out runs, its `items`, how many have `begun` and those `gathered`."""
