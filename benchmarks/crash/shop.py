"""A bot that takes orders on three platforms, its customers, and the audit of what they got."""

import asyncio
import logging
import shutil
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from random import Random

from benchmarks.speed.report import print_table
from benchmarks.speed.subjects import write_bot
from botyard.runtime.step import OUTCOME_UNKNOWN
from botyard.testing.discord import FakeDiscord
from botyard.testing.model_server import FakeModelServer
from botyard.testing.script import Answer, Call, Seen
from botyard.testing.slack import FakeSlack
from botyard.testing.telegram import FakeTelegram

from . import orders
from .crowd import Crowd

MUST_BE_ZERO = (
    "lost messages",
    "unmarked duplicates",
    "repeated side effects",
    "misordered replies",
    "false successes",
    "stray posts",
)


class Shop:
    def __init__(self, people: int, seed: int, slowest_answer_s: float, order_s: float) -> None:
        fakes = FakeTelegram(), FakeSlack(), FakeDiscord()
        self.model = FakeModelServer(self._answer)
        self.crowds = [Crowd(fake, len(range(n, people, len(fakes))), seed) for n, fake in enumerate(fakes)]
        self._slowest_answer_s = slowest_answer_s
        self._order_s = order_s
        self._latencies = Random(seed)
        self._roots: list[Path] = []

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        logging.getLogger("aiohttp.server").addFilter(_is_news)
        async with AsyncExitStack() as stack:
            for server in self.model, *(crowd.fake for crowd in self.crowds):
                await stack.enter_async_context(server)
            yield

    def write_yard(self, root: Path, **yard: str) -> None:
        write_bot(
            root,
            instructions="Take orders.",
            model=self.model.spec(),
            toolsets=["orders"],
            catalog={"orders": {"python": "orders.py"}},
            permissions={"orders__place": "allow"},
            limits={"history": 20},  # So that the last turns are as quick as the first.
            while_busy="queue",  # The crowd counts on one reply to each message, which nothing edits.
            channels={
                crowd.fake.channel: crowd.fake.settings()
                | {"allow": [crowd.fake.person_id(each) for each in crowd.people], "streaming": False}
                for crowd in self.crowds
            },
            yard={"http": {"port": 0}, **yard},
        )
        shutil.copy(orders.__file__, root)
        (root / orders.EFFECTS).touch()
        self._roots.append(root)

    def is_all_answered(self) -> bool:
        return not sum(crowd.unanswered() for crowd in self.crowds)

    async def close_the_books(self, until: Callable[[Callable[[], bool]], Awaitable[object]]) -> None:
        """A chat's posts go out in order, so any duplicate comes before the reply to one more message."""
        await until(self.is_all_answered)
        for crowd in self.crowds:
            for _ in crowd.people:
                await crowd.write()
        await until(self.is_all_answered)

    def audit(self) -> list[str]:
        """Print the figures, and return what is wrong."""
        effects = Counter(tag for root in self._roots for tag in (root / orders.EFFECTS).read_text().split())
        columns = [crowd.figures(effects) for crowd in self.crowds]
        totals = {name: sum(column[name] for column in columns) for name in columns[0]}
        print_table(
            ["", *(crowd.fake.channel.title() for crowd in self.crowds), "All"],
            ([_label(name), *(f"{column[name]:,}" for column in [*columns, totals])] for name in totals),
        )
        problems = [f"{name}: {totals[name]}" for name in MUST_BE_ZERO if totals[name]]
        problems += self.model.violations
        for crowd in self.crowds:
            if lost := [tag for tag in crowd.sent if tag not in crowd.outcomes]:
                problems.append(f"unanswered: {' '.join(lost)}")
            problems += [*crowd.fake.violations, *(f"stray post: {text!r}" for text in crowd.strays)]
        if not totals["outcome-unknown calls"]:
            problems.append("no fault landed inside a tool, so the run proves too little. Make it longer")
        return problems

    async def _answer(self, seen: Seen) -> Answer:
        """It keeps no state, so a turn that was begun twice would order twice."""
        await asyncio.sleep(self._latencies.uniform(0, self._slowest_answer_s))
        wish, tag = seen.prompt.splitlines()[1].split()[-2:]  # A thread's earlier messages may follow.
        if wish == "hello":
            return f"re {tag} hello"
        if not seen.results:
            return Call("orders__place", order=tag, seconds=self._order_s)
        result = seen.results[0].text
        return f"re {tag} {'unknown' if result == OUTCOME_UNKNOWN else result}"


def _label(name: str) -> str:
    return f"**{name.capitalize()}**" if name in MUST_BE_ZERO else name.capitalize()


def _is_news(record: logging.LogRecord) -> bool:
    """A kill cuts off the requests that the fakes are reading."""
    return not (record.exc_info and isinstance(record.exc_info[1], ConnectionError))
