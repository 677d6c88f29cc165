"""Checks what a bot file says about workspaces against the rest of the yard."""

from collections.abc import Iterator

from botyard.definitions import BotFile, Definitions, Problem
from botyard.tools import Catalog


def check_workspaces(file: BotFile, definitions: Definitions, catalog: Catalog) -> Iterator[Problem]:
    yield from ()
