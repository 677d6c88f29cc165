"""`botyard trigger`."""

from botyard.cli.app import group

app = group("See and fire triggers.")
