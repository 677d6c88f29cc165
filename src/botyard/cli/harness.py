"""`botyard harness`."""

from botyard.cli.app import group

app = group("Install bundles of bots from git.")
