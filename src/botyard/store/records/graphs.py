"""Graphs that are running, or have run."""

from datetime import datetime

from botyard.store.columns import record


@record("graph_runs")
class GraphRun:
    id: str
    bot: str
    created_at: datetime


@record("node_runs")
class NodeRun:
    id: str
    bot: str
    created_at: datetime
