"""`botyard workspace`."""

from botyard.cli.app import group

app = group("See and delete workspaces.")
