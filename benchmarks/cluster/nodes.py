"""The `botyard run` processes of one yard, and what its database says of them."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import psycopg

from benchmarks.crash.server import LOG, serving
from botyard.store.databases.job_tables import FIND_THEM
from botyard.testing.server import until

PATIENCE_S = 90


async def query(url: str, statement: str, *values: object) -> list[tuple[Any, ...]]:
    """On a connection of its own, as the server may have been restarted."""
    async with await psycopg.AsyncConnection.connect(url, autocommit=True) as connection:
        await connection.execute(FIND_THEM)
        cursor = await connection.execute(statement, values)
        return await cursor.fetchall() if cursor.description else []


@dataclass(frozen=True)
class Node:
    root: Path
    process: BaseProcess

    @property
    def pid(self) -> int:
        assert self.process.pid
        return self.process.pid

    def has_logged(self, words: str) -> bool:
        return words in (self.root / LOG).read_text()


class Nodes(ExitStack):
    """On leaving, all are killed."""

    def __init__(self) -> None:
        super().__init__()
        self.alive: dict[int, Node] = {}
        """By process id."""

    async def start(self, root: Path) -> Node:
        node = Node(root, self.enter_context(serving(root)))
        self.alive[node.pid] = node
        await self.until(lambda: node.has_logged("Serving "))
        return node

    def kill(self, node: Node) -> None:
        self.alive.pop(node.pid).process.kill()

    async def until(self, condition: Callable[[], bool]) -> None:
        def check() -> bool:
            for node in self.alive.values():
                if not node.process.is_alive():
                    raise RuntimeError(f"A node ended by itself. See {node.root / LOG}")
            return condition()

        await until(check, PATIENCE_S)
