"""One yard on three platforms, and the kills."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.process import BaseProcess
from pathlib import Path
from random import Random

from botyard.testing.server import until

from .server import LOG, serving
from .shop import Shop

PEOPLE = 48
UNANSWERED = 8
"""A crowd writes whenever fewer of its messages than this await a reply."""
MOST_STEPS = 60
"""A server lives for up to this many model requests and posts."""
PATIENCE_S = 90


class Campaign:
    def __init__(self, root: Path, seed: int) -> None:
        self.kills = 0
        self.shop = Shop(PEOPLE, seed, slowest_answer_s=0.05, order_s=0.04)
        self._root = root
        self._moments = Random(seed)

    async def run(self, kills: int) -> None:
        async with self.shop.open():
            self.shop.write_yard(self._root)
            await self._first_start()
            with suppress(TimeoutError):  # A yard that is stuck shows as too few kills, and lost messages.
                for _ in range(kills):
                    await self._live_and_die()
            await self._last_start()

    async def _first_start(self) -> None:
        """Discord's history is read only as far back as a bot's first start."""
        with serving(self._root) as process:
            log = self._root / LOG
            await self._until(
                process, lambda: log.read_text().count(": connected as ") >= len(self.shop.crowds)
            )

    async def _live_and_die(self) -> None:
        last_step = self._steps() + self._moments.randint(1, MOST_STEPS)
        await self._write_more()  # While the bot is down.
        with serving(self._root) as process:
            async with asyncio.timeout(PATIENCE_S):
                while self._steps() < last_step:
                    self._check_alive(process)
                    await self._write_more()
                    await asyncio.sleep(0.003)
            await self._write_more()
            await asyncio.sleep(self._moments.uniform(0, 0.03))
            self._check_alive(process)
        self.kills += 1

    async def _last_start(self) -> None:
        with serving(self._root) as process, suppress(TimeoutError):
            await self.shop.close_the_books(partial(self._until, process))

    async def _write_more(self) -> None:
        for crowd in self.shop.crowds:
            if crowd.unanswered() < UNANSWERED:
                await crowd.write()

    def _steps(self) -> int:
        return len(self.shop.model.requests) + sum(len(crowd.fake.posts) for crowd in self.shop.crowds)

    async def _until(self, process: BaseProcess, condition: Callable[[], bool]) -> None:
        await until(lambda: condition() or not process.is_alive(), PATIENCE_S)
        self._check_alive(process)

    def _check_alive(self, process: BaseProcess) -> None:
        if not process.is_alive():
            raise SystemExit(f"The server ended by itself. See {self._root / LOG}")
