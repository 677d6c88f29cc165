"""The commands of the inputs that graphs send. No person can type one."""

START = "graph start"
"""Run a saved graph, with no call waiting for it."""
REPORT = "graph report"
"""Such a run has ended."""
NODE = "graph node"
"""Do one node's work."""
