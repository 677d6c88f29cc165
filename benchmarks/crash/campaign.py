"""One yard on three platforms, and the kills."""

import asyncio
import json
import shutil
from collections import Counter
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from random import Random

from botyard.runtime.step import OUTCOME_UNKNOWN
from botyard.testing.discord import FakeDiscord
from botyard.testing.model_server import FakeModelServer
from botyard.testing.script import Answer, Call, Seen
from botyard.testing.server import until
from botyard.testing.slack import FakeSlack
from botyard.testing.telegram import FakeTelegram

from . import orders
from .crowd import PEOPLE, UNANSWERED, Crowd
from .server import LOG, serving

MOST_STEPS = 60
"""A server lives for up to this many model requests and posts."""
PATIENCE_S = 90


class Campaign:
    def __init__(self, root: Path, seed: int) -> None:
        self.kills = 0
        self.model = FakeModelServer(self._answer)
        self.crowds = [Crowd(fake, seed) for fake in (FakeTelegram(), FakeSlack(), FakeDiscord())]
        self._root = root
        self._moments = Random(seed)
        self._latencies = Random(seed)

    async def run(self, kills: int) -> None:
        async with AsyncExitStack() as stack:
            for server in self.model, *(crowd.fake for crowd in self.crowds):
                await stack.enter_async_context(server)
            self._write_yard()
            await self._first_start()
            with suppress(TimeoutError):  # A yard that is stuck shows as too few kills, and lost messages.
                for _ in range(kills):
                    await self._live_and_die()
            await self._last_start()

    def figures(self) -> dict[str, dict[str, int]]:
        effects = Counter((self._root / orders.EFFECTS).read_text().split())
        return {crowd.fake.channel: crowd.figures(effects) for crowd in self.crowds}

    async def _first_start(self) -> None:
        """Discord's history is read only as far back as a bot's first start."""
        with serving(self._root) as process:
            log = self._root / LOG
            await self._until(process, lambda: log.read_text().count(": connected as ") >= len(self.crowds))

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
            await self._until(process, self._all_answered)
            # A chat's posts go out in order, so any duplicate comes before the reply to one more message.
            for crowd in self.crowds:
                for _ in PEOPLE:
                    await crowd.write()
            await self._until(process, self._all_answered)

    async def _write_more(self) -> None:
        for crowd in self.crowds:
            if crowd.unanswered() < UNANSWERED:
                await crowd.write()

    def _all_answered(self) -> bool:
        return not any(crowd.unanswered() for crowd in self.crowds)

    def _steps(self) -> int:
        return len(self.model.requests) + sum(len(crowd.fake.posts) for crowd in self.crowds)

    async def _until(self, process: BaseProcess, condition: Callable[[], bool]) -> None:
        await until(lambda: condition() or not process.is_alive(), PATIENCE_S)
        self._check_alive(process)

    def _check_alive(self, process: BaseProcess) -> None:
        if not process.is_alive():
            raise SystemExit(f"The server ended by itself. See {self._root / LOG}")

    async def _answer(self, seen: Seen) -> Answer:
        """It keeps no state, so a turn that was begun twice would order twice."""
        await asyncio.sleep(self._latencies.uniform(0, 0.05))
        wish, tag = seen.prompt.splitlines()[1].split()[-2:]  # A thread's earlier messages may follow.
        if wish == "hello":
            return f"re {tag} hello"
        if not seen.results:
            return Call("orders__place", order=tag)
        result = seen.results[0].text
        return f"re {tag} {'unknown' if result == OUTCOME_UNKNOWN else result}"

    def _write_yard(self) -> None:
        fakes = [crowd.fake for crowd in self.crowds]
        bot = {
            "instructions": "Take orders.",
            "model": self.model.spec(),
            "toolsets": ["orders"],
            "catalog": {"orders": {"python": "orders.py"}},
            "permissions": {"orders__place": "allow"},
            "limits": {"history": 20},  # So that the last kills come as quickly as the first.
            "while_busy": "queue",  # The crowd counts on one reply to each message, which nothing edits.
            "channels": {
                fake.channel: fake.settings()
                | {"allow": [fake.person_id(each) for each in PEOPLE], "streaming": False}
                for fake in fakes
            },
        }
        (self._root / "bot.yaml").write_text(json.dumps(bot))
        shutil.copy(orders.__file__, self._root)
        for name in orders.EFFECTS, LOG:
            (self._root / name).touch()
